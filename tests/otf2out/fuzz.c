/* A libFuzzer target for the whole conversion. It mends the checksums of its input, so that
 * changes get past them, and takes that as the journal of rank 0. Whatever the journal says, the
 * result must be an error message or an archive that libotf2 reads, with times in order and
 * regions that nest. */
#include "tests/otf2out/fuzz.h"

#include "otf2out/archive/folder.h"
#include "otf2out/convert.h"
#include "otf2out/format/journal.h"
#include "otf2out/journal/cursor.h"

#include <endian.h>
#include <otf2/otf2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* A job of a million ranks is no fault, but takes minutes to write. */
enum { MOST_RANKS = 8 };

struct reading {
    number_vector locations;
    uint64_t declared_events, now_ticks;
    id_vector open;
};

static void require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "violated: %s\n", what);
    abort();
}

static bool claims_many_ranks(struct cursor payload)
{
    while (cursor_left(&payload)) {
        uint64_t kind = cursor_number(&payload);
        struct cursor fields = cursor_string(&payload);
        cursor_number(&fields);
        if (kind == DEFINE_RANK && cursor_number(&fields) > MOST_RANKS)
            return true;
    }
    return false;
}

/* A chunk with the top bit of its flags set stays as it is, and so is probably damaged. */
static void mend_checksums(uint8_t *data, size_t size)
{
    struct chunk_header header;
    for (size_t at = 0; at + sizeof header <= size; at++) {
        memcpy(&header, data + at, sizeof header);
        size_t stored = le32toh(header.stored_bytes), end = at + sizeof header + stored;
        if (le32toh(header.magic) != JOURNAL_MAGIC || end > size || header.flags & 0x80 ||
            (header.kind == CHUNK_DEFINITIONS &&
             claims_many_ranks((struct cursor){data + end - stored, data + end, false})))
            continue;
        size_t checked = at + offsetof(struct chunk_header, version);
        header.crc = htole32((uint32_t)crc32_z(0, data + checked, end - checked));
        memcpy(data + at, &header, sizeof header);
        at = end - 1;
    }
}

static OTF2_CallbackCode on_location(void *data, OTF2_LocationRef self, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events,
                                     OTF2_LocationGroupRef group)
{
    (void)name, (void)type, (void)group;
    struct reading *reading = data;
    reading->declared_events += events;
    require(VECTOR_PUSH(&reading->locations, self), "memory");
    return OTF2_CALLBACK_SUCCESS;
}

static void pass_time(struct reading *reading, uint64_t ticks)
{
    require(ticks >= reading->now_ticks, "time does not go back");
    reading->now_ticks = ticks;
}

static OTF2_CallbackCode on_enter(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t number,
                                  void *data, OTF2_AttributeList *attributes, OTF2_RegionRef region)
{
    (void)location, (void)number, (void)attributes;
    struct reading *reading = data;
    pass_time(reading, ticks);
    require(region != OTF2_UNDEFINED_REGION && VECTOR_PUSH(&reading->open, region), "a region");
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_leave(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t number,
                                  void *data, OTF2_AttributeList *attributes, OTF2_RegionRef region)
{
    (void)location, (void)number, (void)attributes;
    struct reading *reading = data;
    pass_time(reading, ticks);
    require(reading->open.count && reading->open.items[--reading->open.count] == region, "nesting");
    return OTF2_CALLBACK_SUCCESS;
}

static uint64_t read_location(OTF2_Reader *reader, uint64_t location, struct reading *reading)
{
    uint64_t count;
    OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(reader, location);
    OTF2_DefReader *definitions = OTF2_Reader_GetDefReader(reader, location);
    require(events && definitions &&
                OTF2_Reader_ReadAllLocalDefinitions(reader, definitions, &count) == OTF2_SUCCESS,
            "local definitions are readable");
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_leave);
    OTF2_Reader_RegisterEvtCallbacks(reader, events, callbacks, reading);
    OTF2_EvtReaderCallbacks_Delete(callbacks);
    reading->now_ticks = 0;
    require(OTF2_Reader_ReadAllLocalEvents(reader, events, &count) == OTF2_SUCCESS,
            "events are readable");
    require(reading->open.count == 0, "all regions are left");
    OTF2_Reader_CloseDefReader(reader, definitions);
    OTF2_Reader_CloseEvtReader(reader, events);
    return count;
}

static void check_archive(const char *anchor)
{
    struct reading reading = {0};
    uint64_t count, events = 0;
    OTF2_Reader *reader = OTF2_Reader_Open(anchor);
    require(reader, "the anchor is readable");
    OTF2_Reader_SetSerialCollectiveCallbacks(reader);
    OTF2_GlobalDefReader *global = OTF2_Reader_GetGlobalDefReader(reader);
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, on_location);
    OTF2_Reader_RegisterGlobalDefCallbacks(reader, global, callbacks, &reading);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    require(OTF2_Reader_ReadAllGlobalDefinitions(reader, global, &count) == OTF2_SUCCESS,
            "global definitions are readable");
    OTF2_Reader_OpenDefFiles(reader);
    OTF2_Reader_OpenEvtFiles(reader);
    for (size_t i = 0; i < reading.locations.count; i++)
        events += read_location(reader, reading.locations.items[i], &reading);
    require(events == reading.declared_events, "the number of events is as declared");
    OTF2_Reader_Close(reader);
    free(reading.locations.items);
    free(reading.open.items);
}

bool fuzz_one(const uint8_t *data, size_t size)
{
    struct failure failure = {0};
    const char *scratch = getenv("TMPDIR");
    struct path directory = path_join(scratch ? scratch : "/tmp", "mpitrace-fuzz-XXXXXX", &failure);
    require(mkdtemp(directory.text), "a scratch folder");
    struct path path = path_join(directory.text, JOURNAL_FOLDER, &failure);
    folder_make(path.text, &failure);
    path = path_of_journal(directory.text, 0, &failure);
    byte_vector journal = {0};
    FILE *file = fopen(path.text, "wb");
    require(file && bytes_append(&journal, data, size), "a scratch file");
    mend_checksums(journal.items, size);
    require((size == 0 || fwrite(journal.items, size, 1, file)) && fclose(file) == 0, "disk space");
    free(journal.items);

    struct conversion_result result;
    bool converted = convert_directory(directory.text, MPI_COMM_NULL, true, &result);
    require(converted == !result.error[0], "an error has a message");
    require(!strstr(result.error, "libotf2"), result.error);
    path = path_join(directory.text, ARCHIVE_NAME ".otf2", &failure);
    if (converted && !result.profile)
        check_archive(path.text);
    folder_discard(directory.text);
    return converted;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_one(data, size);
    return 0;
}
