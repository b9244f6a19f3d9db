/* How many bytes each call site moved, in what sizes, and with whom. */
#include "analyzer/base/memory.h"
#include "analyzer/base/order.h"
#include "analyzer/base/spill.h"
#include "analyzer/measure/meter.h"

enum { RECENT_LINKS = 1 << 14 };

/* There may be a link for every message, so links are no tally: they take less than half of its
 * memory, and need no index. One that is not found among the recent ones is listed again. */
struct link_list {
    link_vector links;
    struct {
        uint32_t hash, index;
    } recent[RECENT_LINKS];
};

struct metering {
    struct trace *trace;
    struct link_list *lists;         /* by worker */
    VECTOR(struct tally_hint) hints; /* two for each series: to receive, and for all else */
};

static bool have_same_ends(const struct link *a, const struct link *b)
{
    return a->site == b->site && a->kind == b->kind && a->rank == b->rank && a->peer == b->peer;
}

ALWAYS_INLINE void add_link(struct link_list *list, struct link link)
{
    uint64_t hash =
        hash_of(key_of(pair_of(link.site, link.kind), pair_of(link.rank, link.peer), 0));
    __auto_type recent = &list->recent[(hash >> 32) % RECENT_LINKS];
    if (recent->hash == ((uint32_t)hash | 1) &&
        have_same_ends(&list->links.at[recent->index], &link)) {
        list->links.at[recent->index].transfers++;
        list->links.at[recent->index].bytes += link.bytes;
        return;
    }
    recent->hash = (uint32_t)hash | 1;
    recent->index = (uint32_t)list->links.count;
    *VECTOR_PUSH(&list->links) = link;
}

static void measure_rank_volume(void *context, unsigned worker, uint32_t rank)
{
    static const enum link_kind link_kinds[] = {[OP_SEND] = LINK_SEND,
                                                [OP_RECEIVE] = LINK_RECEIVE,
                                                [OP_PUT] = LINK_PUT,
                                                [OP_GET] = LINK_GET};
    struct metering *metering = context;
    struct trace *trace = metering->trace;
    const struct span *spans = trace->measured.spans.at;
    for (size_t i = trace->ranks[rank].first_operation; i < trace->ranks[rank].end_operation; i++) {
        const struct operation_record *operation = &trace->operations.at[i];
        enum operation_kind kind = operation->kind;
        if (kind == OP_NEW_COMM)
            TALLY_ONCE(&trace->tallies[worker], new_comm, .comm = operation->comm,
                       .site = series_of(trace, operation->post)->site)
                ->ranks++;
        if (kind != OP_SEND && kind != OP_RECEIVE && kind != OP_COLLECTIVE &&
            (kind < OP_PUT || kind > OP_OUTSIDE))
            continue;
        bool has_file = kind == OP_READ || kind == OP_WRITE;
        bool accesses_file = has_file && operation->done != NONE;
        if (accesses_file)
            trace->calls.at[operation->done].flags |= CALL_ENDS_FILE_ACCESS;
        /* A matched probe posts the receive, but is given no buffer. */
        uint32_t call = (operation->flags & OP_PROBED) && operation->done != NONE ? operation->done
                                                                                  : operation->post;
        if (!is_counted(trace, rank, call))
            continue;
        uint32_t site = series_of(trace, call)->site;
        struct tally_hint *hint =
            &metering->hints.at[2 * (size_t)trace->calls.at[call].series + (kind == OP_RECEIVE)];
        struct volume_entry *entry =
            TALLY_AGAIN(&trace->tallies[worker], hint, volume, .site = site, .operation = kind,
                        .rank = rank, .file = has_file ? operation->peer : NONE,
                        .size_class = size_class_of(operation->amount));
        entry->count++;
        entry->bytes += operation->amount;
        if (accesses_file)
            entry->file_time +=
                (uint64_t)later_of(0, spans[operation->done].leave - spans[call].enter);
        if (kind != OP_COLLECTIVE && kind <= OP_GET && operation->peer != NONE)
            add_link(
                &metering->lists[worker],
                (struct link){site, link_kinds[kind], rank, operation->peer, 1, operation->amount});
    }
    tally_move_on(&trace->tallies[worker]);
}

static void merge_equal_links(link_vector *links)
{
    size_t kept = 0;
    FOR_EACH (link, links->at, links->count) {
        if (kept && have_same_ends(&links->at[kept - 1], link)) {
            links->at[kept - 1].transfers += link->transfers;
            links->at[kept - 1].bytes += link->bytes;
        } else {
            links->at[kept++] = *link;
        }
    }
    links->count = kept;
}

link_vector measure_volume(struct trace *trace)
{
    struct metering metering = {trace, .lists = allocate(trace->workers, sizeof(struct link_list))};
    VECTOR_EXTEND(&metering.hints, 2 * trace->series.count);
    workers_run(trace->workers, trace->first_rank, trace->end_rank, measure_rank_volume, &metering);
    link_vector links = {0};
    FOR_EACH (list, metering.lists, trace->workers)
        VECTOR_TAKE(&links, &list->links);
    free(metering.lists);
    VECTOR_FREE(&metering.hints);
    MAIL_GATHER(&links);
    VECTOR_SORT(&links, site, 4);
    merge_equal_links(&links);
    return links;
}
