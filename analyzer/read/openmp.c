/* The second reading of a location, for OpenMP. The first has already reported what is wrong with
 * its files, so this one just stops there. */
#include <inttypes.h>

#include "analyzer/openmp/walk.h"
#include "analyzer/read/reader.h"

/* Far beyond any runtime's limit, and small enough to size a table by. */
enum { MAX_TEAM_SIZE = 1 << 16 };

struct rereader {
    struct reader reader; /* for its definitions and its clock */
    struct walk *walk;
    double own_ticks_per_second;
    uint32_t team;
    uint32_t mpi_depth;
    ticks mpi_enter, active_before_mpi;
};

static bool advance(struct rereader *again, OTF2_TimeStamp time)
{
    if (time >= MAX_TICKS || (ticks)time + 1 < again->reader.now)
        return false;
    again->reader.now = (ticks)time + 1;
    walk_advance(again->walk, again->reader.now);
    return true;
}

static struct region_def region_of(const struct rereader *again, OTF2_RegionRef id)
{
    const struct definitions *definitions = again->reader.definitions;
    uint32_t index = definitions_index(definitions, REF_REGION, id);
    return index == NONE ? (struct region_def){REGION_IS_CODE, NONE, NONE}
                         : definitions->regions.at[index];
}

static void enter_construct(struct rereader *again, enum openmp_kind kind,
                            const OTF2_AttributeList *list)
{
    struct attributes attributes;
    read_attributes(&again->reader, list, &attributes);
    uint32_t place = definitions_index(again->reader.definitions, REF_CONTEXT,
                                       value_or(&attributes, AT_CALL_SITE, UINT64_MAX));
    if (place != NONE)
        place = again->walk->places[place];
    if (kind != OPENMP_PARALLEL) {
        walk_enter(again->walk, kind, place);
        return;
    }
    uint64_t size = value_or(&attributes, AT_TEAM_SIZE, 1);
    uint64_t number = value_or(&attributes, AT_THREAD_NUMBER, 0);
    if (size > MAX_TEAM_SIZE || number >= size) {
        size = 1;
        number = 0;
    }
    walk_enter_team(again->walk,
                    (struct membership){.region = place,
                                        .team = again->team,
                                        .size = (uint32_t)size,
                                        .number = (uint32_t)number,
                                        .barrier = value_or(&attributes, AT_TEAM_BARRIERS, 0)});
}

/* Of merged polls, only a part of the span is inside MPI. */
static void leave_mpi(struct rereader *again, const OTF2_AttributeList *list)
{
    struct attributes attributes;
    read_attributes(&again->reader, list, &attributes);
    double span = (double)(again->reader.now - again->mpi_enter), share = 1;
    if (has(&attributes, AT_CALL_TICKS) && span > 0 && again->own_ticks_per_second > 0)
        share = (double)attributes.value[AT_CALL_TICKS] / again->own_ticks_per_second *
                again->reader.definitions->ticks_per_second / span;
    ticks active = walk_active(again->walk) - again->active_before_mpi;
    walk_note_mpi(again->walk, share < 1 ? (ticks)((double)active * share) : active);
}

static OTF2_CallbackCode on_enter(EVENT, OTF2_RegionRef id)
{
    struct rereader *again = data;
    if (!advance(again, time))
        return OTF2_CALLBACK_INTERRUPT;
    struct region_def region = region_of(again, id);
    if (region.kind == REGION_IS_CODE && region.index != NONE) {
        enter_construct(again, (enum openmp_kind)region.index, list);
    } else if (region.kind == REGION_IS_MPI && again->mpi_depth++ == 0) {
        again->mpi_enter = again->reader.now;
        again->active_before_mpi = walk_active(again->walk);
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_leave(EVENT, OTF2_RegionRef id)
{
    struct rereader *again = data;
    if (!advance(again, time))
        return OTF2_CALLBACK_INTERRUPT;
    struct region_def region = region_of(again, id);
    if (region.kind == REGION_IS_CODE && region.index != NONE)
        walk_leave(again->walk);
    else if (region.kind == REGION_IS_MPI && again->mpi_depth && --again->mpi_depth == 0)
        leave_mpi(again, list);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_fork(EVENT, OTF2_Paradigm model, uint32_t requested)
{
    (void)model, (void)requested;
    struct rereader *again = data;
    if (!advance(again, time))
        return OTF2_CALLBACK_INTERRUPT;
    walk_enter(again->walk, OPENMP_FORK, NONE);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_join(EVENT, OTF2_Paradigm model)
{
    (void)model;
    struct rereader *again = data;
    if (!advance(again, time))
        return OTF2_CALLBACK_INTERRUPT;
    walk_leave(again->walk);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_team_begin(EVENT, OTF2_CommRef team)
{
    struct rereader *again = data;
    again->team = team;
    return advance(again, time) ? OTF2_CALLBACK_SUCCESS : OTF2_CALLBACK_INTERRUPT;
}

static OTF2_CallbackCode on_recording(EVENT, OTF2_MeasurementMode mode)
{
    struct rereader *again = data;
    if (!advance(again, time))
        return OTF2_CALLBACK_INTERRUPT;
    again->walk->recording_is_off = mode == OTF2_MEASUREMENT_OFF;
    return OTF2_CALLBACK_SUCCESS;
}

void read_openmp_events(const struct trace *trace, uint32_t location, struct walk *walk)
{
    const struct definitions *definitions = &trace->definitions;
    const struct location_def *def = &definitions->locations.at[location];
    struct rereader again = {.reader = {.definitions = definitions},
                             .walk = walk,
                             .own_ticks_per_second =
                                 definitions->ranks.at[def->rank].ticks_per_second};
    uint64_t bytes = archive_file_bytes(&definitions->archive, "/%" PRIu64 ".evt", def->id);
    OTF2_Reader *archive = bytes ? archive_open(&definitions->archive) : NULL;
    if (!archive)
        return;
    OTF2_EvtReader *source = reader_open_events(&again.reader, archive, def->id);
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_leave);
    OTF2_EvtReaderCallbacks_SetThreadForkCallback(callbacks, on_fork);
    OTF2_EvtReaderCallbacks_SetThreadJoinCallback(callbacks, on_join);
    OTF2_EvtReaderCallbacks_SetThreadTeamBeginCallback(callbacks, on_team_begin);
    OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(callbacks, on_recording);
    uint64_t events;
    if (source &&
        OTF2_Reader_RegisterEvtCallbacks(archive, source, callbacks, &again) == OTF2_SUCCESS)
        OTF2_Reader_ReadLocalEvents(archive, source, bytes, &events);
    OTF2_EvtReaderCallbacks_Delete(callbacks);
    OTF2_Reader_Close(archive);
}
