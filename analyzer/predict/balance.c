/* Gives every rank the mean of a target's work.
 *
 * The collectives of all ranks cut the run into *epochs*. If all ranks make the same calls in an
 * epoch, each stretch of it is a *slot* whose work is evened out by itself. Otherwise the stretches
 * cannot be paired, and the whole epoch is one slot.
 */
#include "analyzer/base/memory.h"
#include "analyzer/base/order.h"
#include "analyzer/predict/target.h"

/* Where a rank did less of the work than this part, that says little of where it would do more. */
enum { MOST_GROWTH = 8 };

/* Sums over the ranks. The hashes are of the routines that each one called. */
struct epoch {
    uint64_t ranks, stretches, hashes, squared_hashes;
};

enum ending { ENDS_NOTHING, ENDS_STRETCH, ENDS_EPOCH };

struct balancing {
    struct draft *draft;
    uint8_t *endings; /* by series */
    VECTOR(struct epoch) epochs;
    number_vector work;    /* by slot, summed over the ranks */
    number_vector surplus; /* by slot, for a target that is one rank: its work */
    uint32_t only_rank;    /* or NONE */
};

static uint8_t *endings_of_series(const struct draft *draft)
{
    const struct trace *trace = draft->trace;
    uint8_t *endings = allocate(trace->series.count, sizeof *endings);
    for (size_t i = 0; i < trace->series.count; i++) {
        const struct series *series = &trace->series.at[i];
        bool of_all =
            (series->class == ROUTINE_BARRIER || series->class == ROUTINE_COLLECTIVE) &&
            series->comm != NONE && !(series->traits & TRAIT_NEIGHBOURS) &&
            comm_size(&trace->definitions, series->comm) == trace->definitions.ranks.count;
        endings[i] = of_all ? ENDS_EPOCH : draft->communicates[i] ? ENDS_STRETCH : ENDS_NOTHING;
    }
    return endings;
}

static inline enum ending ending_at(const struct balancing *balancing, size_t call)
{
    const struct call *entry = &balancing->draft->trace->calls.at[call];
    return entry->flags & (CALL_EMPTY_POLL | CALL_CONTINUED) ? ENDS_NOTHING
                                                             : balancing->endings[entry->series];
}

static struct slice main_calls(const struct draft *draft, uint32_t rank)
{
    const struct rank_def *def = &draft->trace->definitions.ranks.at[rank];
    return def->first_location < def->end_location
               ? calls_in_run(draft, draft->trace->ranks[rank].main_location)
               : (struct slice){0, 0};
}

static void count_stretches(struct balancing *balancing, uint32_t rank)
{
    const struct trace *trace = balancing->draft->trace;
    struct slice calls = main_calls(balancing->draft, rank);
    uint64_t stretches = 0, hash = 0;
    for (size_t call = calls.first, number = 0; call < calls.end; call++) {
        enum ending ending = call + 1 == calls.end ? ENDS_EPOCH : ending_at(balancing, call);
        if (ending == ENDS_NOTHING)
            continue;
        stretches++;
        hash = hash * 0x9e3779b97f4a7c15 + series_of(trace, (uint32_t)call)->routine + 1;
        if (ending == ENDS_STRETCH)
            continue;
        if (number == balancing->epochs.count)
            VECTOR_PUSH(&balancing->epochs);
        struct epoch *epoch = &balancing->epochs.at[number++];
        hash = hash_of(key_of(hash, stretches, 0));
        *epoch = (struct epoch){epoch->ranks + 1, epoch->stretches + stretches,
                                epoch->hashes + hash, epoch->squared_hashes + hash * hash};
        stretches = hash = 0;
    }
}

/* Numbers are all the same if their variance is zero, which sums alone can tell. */
static size_t slots_of(const struct epoch *epoch)
{
    bool alike = epoch->ranks * epoch->squared_hashes == epoch->hashes * epoch->hashes;
    return alike ? epoch->stretches / epoch->ranks : 1;
}

/* Goes through the slots of one rank. */
struct cursor {
    struct slice rest, calls;
    size_t epoch, slot, next_slot, slots_left;
    ticks work;
};

/* A main thread that waits for its team waits for more of the work that it has just done. */
static bool next_slot(const struct balancing *balancing, struct cursor *cursor)
{
    const struct draft *draft = balancing->draft;
    if (cursor->rest.first >= cursor->rest.end)
        return false;
    if (!cursor->slots_left) {
        cursor->epoch += cursor->next_slot > 0;
        cursor->slots_left = slots_of(&balancing->epochs.at[cursor->epoch]);
    }
    enum ending wanted = --cursor->slots_left ? ENDS_STRETCH : ENDS_EPOCH;
    size_t call = cursor->rest.first;
    ticks work = 0, recent_work = 0, recent_code = 0;
    do {
        work += draft->touched.at[call];
        if (RARELY(draft->trace->definitions.has_openmp)) {
            recent_work += draft->touched.at[call];
            recent_code += drafted_code(draft, (uint32_t)call);
            if (is_idle(draft->trace, (uint32_t)call)) {
                work += part_of(time_in(draft->trace, draft->base, (uint32_t)call),
                                ratio((double)recent_work, (double)recent_code));
                recent_work = recent_code = 0;
            }
        }
        work = earlier_of(work, MAX_TICKS);
    } while (ending_at(balancing, call++) < wanted && call < cursor->rest.end);
    cursor->calls = (struct slice){cursor->rest.first, call};
    cursor->rest.first = call;
    cursor->slot = cursor->next_slot++;
    cursor->work = work;
    return true;
}

static void scale_work(struct draft *draft, struct slice calls, ticks from, ticks to)
{
    double scale = (double)to / (double)from;
    for (size_t call = calls.first; from != to && call < calls.end; call++)
        if (draft->touched.at[call])
            draft->touched.at[call] = ticks_within_range((double)draft->touched.at[call] * scale);
}

/* A thread that had next to none of the work does it where it used to wait. */
static void add_work(struct draft *draft, struct slice calls, ticks work)
{
    const struct span *spans = draft->base->spans.at;
    double all = 0;
    for (size_t call = calls.first; call < calls.end; call++)
        all += (double)(spans[call].leave - spans[call].enter);
    for (size_t call = calls.first, start = call; call < calls.end; call++) {
        if (!(draft->trace->calls.at[call - 1].flags & CALL_IN_LOOP) &&
            !is_idle(draft->trace, (uint32_t)call))
            start = call;
        draft->touched.at[start] +=
            part_of(work, all > 0 ? (double)(spans[call].leave - spans[call].enter) / all
                                  : call + 1 == calls.end);
    }
}

void even_out(struct draft *draft, struct slice calls, ticks work, ticks wanted)
{
    if (work)
        scale_work(draft, calls, work, wanted);
    else if (wanted)
        add_work(draft, calls, wanted);
}

/* The rank's other threads keep their part of its work. */
static void scale_other_threads(struct draft *draft, uint32_t rank, const struct cursor *cursor,
                                ticks wanted)
{
    const struct trace *trace = draft->trace;
    const struct rank_def *def = &trace->definitions.ranks.at[rank];
    const struct span *spans = draft->base->spans.at;
    for (uint32_t location = def->first_location; location < def->end_location; location++) {
        if (location == trace->ranks[rank].main_location)
            continue;
        struct slice calls = calls_in_run(draft, location);
        calls.first = FIRST_WHERE(call, calls.first, calls.end,
                                  spans[call - 1].leave >= spans[cursor->calls.first - 1].leave);
        calls.end = FIRST_WHERE(call, calls.first, calls.end,
                                spans[call - 1].leave >= spans[cursor->calls.end - 1].leave);
        scale_work(draft, calls, cursor->work, wanted);
    }
}

/* If only one rank is to do the mean, the others share the difference. */
static ticks wanted_of(const struct balancing *balancing, uint32_t rank,
                       const struct cursor *cursor)
{
    uint64_t ranks = balancing->epochs.at[cursor->epoch].ranks;
    ticks mean = (ticks)(balancing->work.at[cursor->slot] / ranks);
    if (balancing->only_rank == NONE || balancing->only_rank == rank || ranks < 2)
        return mean;
    return later_of(0, cursor->work + ((ticks)balancing->surplus.at[cursor->slot] - mean) /
                                          (ticks)(ranks - 1));
}

void balance_ranks(struct draft *draft, uint32_t only_rank)
{
    const struct trace *trace = draft->trace;
    struct balancing balancing = {draft, endings_of_series(draft), .only_rank = only_rank};
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++)
        count_stretches(&balancing, rank);
    size_t epochs = (size_t)team_max((int64_t)balancing.epochs.count), slots = 0;
    VECTOR_EXTEND(&balancing.epochs, epochs - balancing.epochs.count);
    team_sum((uint64_t *)balancing.epochs.at, epochs * sizeof(struct epoch) / sizeof(uint64_t));
    FOR_EACH (epoch, balancing.epochs.at, epochs)
        slots += slots_of(epoch);

    VECTOR_EXTEND(&balancing.work, slots);
    VECTOR_EXTEND(&balancing.surplus, only_rank == NONE ? 0 : slots);
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++)
        for (struct cursor at = {.rest = main_calls(draft, rank)}; next_slot(&balancing, &at);) {
            balancing.work.at[at.slot] += (uint64_t)at.work;
            if (rank == only_rank)
                balancing.surplus.at[at.slot] = (uint64_t)at.work;
        }
    team_sum(balancing.work.at, slots);
    if (only_rank != NONE)
        team_sum(balancing.surplus.at, slots);

    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++) {
        const struct rank_def *def = &trace->definitions.ranks.at[rank];
        for (struct cursor at = {.rest = main_calls(draft, rank)}; next_slot(&balancing, &at);) {
            if (!balancing.work.at[at.slot])
                continue;
            ticks wanted = wanted_of(&balancing, rank, &at);
            bool has_threads = def->end_location - def->first_location > 1;
            if (at.work < wanted / MOST_GROWTH && !has_threads)
                add_work(draft, at.calls, wanted - at.work);
            else
                even_out(draft, at.calls, at.work, wanted);
            if (at.work && has_threads)
                scale_other_threads(draft, rank, &at, wanted);
        }
    }
    free(balancing.endings);
    VECTOR_FREE(&balancing.epochs);
    VECTOR_FREE(&balancing.work);
    VECTOR_FREE(&balancing.surplus);
}
