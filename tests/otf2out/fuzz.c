/* A libFuzzer target for the whole conversion. It mends the checksums of its input, so that
 * changes get past them, and takes that as the journal of rank 0. Whatever the journal says, the
 * result must be an error message or an archive that keeps the rules. */
#include "tests/otf2out/fuzz.h"

#include "otf2out/convert.h"
#include "otf2out/format/journal.h"
#include "otf2out/journal/cursor.h"
#include "otf2out/output/folder.h"
#include "tests/otf2out/rules.h"

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* A job of a million ranks is no fault, but takes minutes to write. */
enum { MOST_RANKS = 8 };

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
    mend_checksums(journal.at, size);
    require((size == 0 || fwrite(journal.at, size, 1, file)) && fclose(file) == 0, "disk space");
    VECTOR_FREE(&journal);

    struct conversion_result result;
    bool converted = convert_directory(directory.text, NULL, true, &result);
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
