/* Looks over a running thread's shoulder: its polls and its call in progress, which are not in its
 * block yet, and are all that tells of a hang. For the drainer. */
#include "pmpi/flush/drain.h"

#include "pmpi/base/clock.h"
#include "pmpi/core/data_source.h"

static void put_unfinished(struct stream *stream, const struct awaited *awaited, uint32_t site)
{
    uint32_t count = PEEK(awaited->site) == site ? ACQUIRE(awaited->count) : 0;
    for (uint32_t i = 0; i < count; i++) {
        int32_t peer = PEEK(awaited->channels[i].peer);
        STREAM_ITEM(stream, ITEM_AWAITING, PEEK(awaited->channels[i].operation),
                    PEEK(awaited->channels[i].comm), peer < 0 ? 0 : (uint32_t)peer + 1,
                    (uint32_t)PEEK(awaited->channels[i].tag) + 1);
    }
    STREAM_ITEM(stream, ITEM_UNFINISHED);
}

static bool has_site(const struct poll_run *run, uint32_t site)
{
    for (unsigned i = 0; i < run->used; i++)
        if (run->sites[i].site == site)
            return true;
    return false;
}

/* The run's last region is the one marked unfinished, so make that a poll and not a timer. */
static uint32_t put_poll_last(struct poll_run *run, uint32_t preferred_site)
{
    struct poll *last = &run->sites[run->used - 1];
    for (struct poll *poll = run->sites; poll < last; poll++) {
        if (poll->empty && (poll->site == preferred_site || !last->empty)) {
            struct poll other = *last;
            *last = *poll;
            *poll = other;
            last->first_enter_ticks = other.first_enter_ticks;
        }
    }
    return last->site;
}

static size_t encode_outside_mpi(const struct thread *thread, uint8_t *items)
{
    size_t bytes = 0;
    EACH_DATA_SOURCE (each)
        if (!bytes && (*each)->progress)
            bytes = (*each)->progress(thread, items);
    return bytes;
}

size_t progress_encode(const struct thread *thread, bool mark_unfinished,
                       uint8_t items[PROGRESS_MAX_BYTES])
{
    struct poll_run run = polls_copy(&thread->polls);
    uint32_t depth = ACQUIRE(thread->depth);
    const struct open_call *open = &thread->calls[depth ? depth - 1 : 0];
    uint32_t site = PEEK(open->site);
    uint64_t enter_ticks = PEEK(open->enter_ticks), now = now_ticks();
    bool in_poll = depth && has_site(&run, site);
    bool in_call =
        mark_unfinished && depth && PEEK(open->pending) && !in_poll && enter_ticks != UNTIMED;
    if (!run.used && !in_call)
        return encode_outside_mpi(thread, items);

    uint64_t start_ticks = run.used ? run.sites[0].first_enter_ticks : enter_ticks;
    struct stream stream = {.cursor = items,
                            .limit = items + PROGRESS_MAX_BYTES - ITEM_MAX_BYTES,
                            .clock_ticks = start_ticks};
    STREAM_ITEM(&stream, ITEM_SYNC, start_ticks);
    bool still_polling = mark_unfinished && !in_call && run.polling &&
                         (in_poll || now < run.leave_ticks + clock_ticks_in(LONGEST_POLL_RUN_NS));
    if (still_polling) {
        site = put_poll_last(&run, PEEK(thread->awaited.site));
        run.sites[0].first_enter_ticks = start_ticks;
    }
    polls_flush(&run, &stream, in_call ? enter_ticks : now);
    if (in_call)
        stream_call(&stream, site, enter_ticks, now);
    if (in_call || still_polling)
        put_unfinished(&stream, &thread->awaited, site);
    return (size_t)(stream.cursor - items);
}
