/* Joins what the workers have read into the trace's arrays, and numbers its sites. */
#include <stdlib.h>
#include <string.h>

#include "analyzer/base/mail.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/order.h"
#include "analyzer/base/spill.h"
#include "analyzer/read/reader.h"

enum { ROOM_FOR_OUTER_NODES = 4 }; /* one for so many calls */

_Static_assert(sizeof(struct call) == sizeof(struct span), "both arrays get the same padding");

struct joining {
    struct reader *readers;
    struct offsets *offsets;
};

static uint32_t moved(uint32_t index, size_t offset)
{
    return index == NONE ? NONE : index + (uint32_t)offset;
}

void move_calls(struct call *calls, size_t count, struct offsets at)
{
    FOR_EACH (call, calls, count) {
        call->series += at.series;
        if (call->flags & CALL_EXTRA)
            call->detail += at.extra;
    }
}

void move_series(struct series *series, size_t count, struct offsets at)
{
    FOR_EACH (each, series, count)
        each->outer = moved(each->outer, at.series);
}

void move_operations(struct operation_record *operations, size_t count, struct offsets at)
{
    FOR_EACH (operation, operations, count) {
        operation->post += at.call;
        operation->done = moved(operation->done, at.call);
    }
}

/* Even numbers stand for a worker's calls, and odd ones for its operations. */
static void renumber(void *context, unsigned worker, uint32_t number)
{
    (void)worker;
    const struct joining *joining = context;
    struct reader *reader = &joining->readers[number / 2];
    struct offsets at = joining->offsets[number / 2];
    if (number % 2) {
        move_operations(reader->operations.at, reader->operations.count, at);
    } else {
        move_calls(reader->calls.at, reader->calls.count, at);
        move_series(reader->series.at, reader->series.count, at);
    }
}

static void take_arrays(struct trace *trace, struct reader *reader, struct offsets total)
{
    VECTOR_TAKE(&trace->operations, &reader->operations);
    VECTOR_TAKE(&trace->calls, &reader->calls);
    VECTOR_TAKE(&trace->measured.spans, &reader->spans);
    VECTOR_TAKE(&trace->extras, &reader->extras);
    VECTOR_TAKE(&trace->series, &reader->series);
    VECTOR_TAKE(&trace->pauses, &reader->pauses);
    /* An array whose pages came from several others can grow only by being copied. */
    VECTOR_RESERVE(&trace->operations, total.operation);
    VECTOR_RESERVE(&trace->calls, total.call + total.call / ROOM_FOR_OUTER_NODES);
    VECTOR_RESERVE(&trace->measured.spans, total.call + total.call / ROOM_FOR_OUTER_NODES);
}

void move_location(struct trace *trace, uint32_t location, struct offsets at)
{
    struct thread *thread = &trace->threads[location];
    thread->first_call += at.call;
    thread->end_call += at.call;
    thread->first_series += at.series;
    thread->end_series += at.series;
    thread->first_pause += at.pause;
    thread->end_pause += at.pause;
    uint32_t rank = rank_of_location(trace, location);
    if (rank == NONE || trace->definitions.ranks.at[rank].first_location != location)
        return;
    struct own_rank *own = &trace->ranks[rank];
    own->first_operation += at.operation;
    own->end_operation += at.operation;
    own->startup = moved(own->startup, at.call);
    own->shutdown = moved(own->shutdown, at.call);
}

void join_arrays(struct trace *trace, struct reader *readers, const unsigned *worker_of_location)
{
    struct offsets *at = allocate(trace->workers + 1, sizeof *at);
    for (unsigned i = 0; i < trace->workers; i++) {
        if (i + 1 < trace->workers) {
            VECTOR_PAD(&readers[i].calls);
            VECTOR_PAD(&readers[i].spans);
            VECTOR_PAD(&readers[i].operations);
        }
        at[i + 1] = (struct offsets){
            at[i].call + readers[i].calls.count, at[i].extra + readers[i].extras.count,
            at[i].series + readers[i].series.count, at[i].pause + readers[i].pauses.count,
            at[i].operation + readers[i].operations.count};
    }
    check_fits(at[trace->workers].call);
    check_fits(at[trace->workers].operation);
    workers_run(trace->workers, 2, 2 * trace->workers, renumber, &(struct joining){readers, at});
    for (unsigned i = 0; i < trace->workers; i++)
        take_arrays(trace, &readers[i], at[trace->workers]);
    trace->call_count = (uint32_t)trace->calls.count;
    for (uint32_t location = trace->first_location; location < trace->end_location; location++)
        move_location(trace, location, at[worker_of_location[location]]);
    free(at);
}

typedef VECTOR(struct site_key) site_vector;

static void add_if_new(site_vector *sorted, struct site_key site)
{
    if (!sorted->count || memcmp(&sorted->at[sorted->count - 1], &site, sizeof site) != 0)
        *VECTOR_PUSH(sorted) = site;
}

/* Turns each process's sites into those of all. */
static void share_sites(site_vector *sites)
{
    MAIL_GATHER(sites);
    VECTOR_SORT(sites, routine, 2);
    site_vector all = {0};
    FOR_EACH (site, sites->at, sites->count)
        add_if_new(&all, *site);
    struct mail mail = mail_open(sizeof(struct site_key));
    for (uint32_t process = 0; process < team_size(); process++)
        FOR_EACH (site, all.at, all.count)
            *MAIL_POST(&mail, process, struct site_key) = *site;
    VECTOR_FREE(&all);
    VECTOR_FREE(sites);
    mail_exchange(&mail);
    vector_take(&sites->raw, &mail.inbox, sizeof(struct site_key));
    mail_close(&mail);
}

void number_sites(struct trace *trace)
{
    struct use {
        struct site_key site;
        uint32_t series;
    };
    VECTOR(struct use) uses = {0};
    for (uint32_t i = 0; i < trace->series.count; i++)
        if (trace->series.at[i].routine != NONE)
            *VECTOR_PUSH(&uses) =
                (struct use){{trace->series.at[i].routine, trace->series.at[i].context}, i};
    VECTOR_SORT(&uses, site, 2);
    site_vector sites = {0};
    FOR_EACH (use, uses.at, uses.count)
        add_if_new(&sites, use->site);
    if (team_size() > 1)
        share_sites(&sites);
    uint32_t number = 0;
    FOR_EACH (use, uses.at, uses.count) {
        while (memcmp(&sites.at[number], &use->site, sizeof use->site) != 0)
            number++;
        trace->series.at[use->series].site = number;
    }
    VECTOR_FREE(&uses);
    VECTOR_TAKE(&trace->sites, &sites);
}
