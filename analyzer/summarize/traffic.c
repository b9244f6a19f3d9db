/* Bytes and sizes by site and rank, the communication matrix, and file access. */
#include "analyzer/summarize/summarize.h"

/* The ids of a TOPIC_VOLUME row. */
enum { SITE, KIND, RANK, PEER, SIZE_CLASS };

static void add_volume(struct volume *volume, const struct row *row)
{
    volume->bytes += row->sum[1];
    volume->sizes[row->key.id[SIZE_CLASS]] += row->sum[0];
}

static void add_link(struct result *result, enum link_kind kind, const struct row *row)
{
    const uint32_t *id = row->key.id;
    if (id[SITE] == NONE || id[PEER] == NONE)
        return;
    struct link *link = result->link_count ? &result->links[result->link_count - 1] : NULL;
    if (!link || link->site != id[SITE] || link->kind != kind || link->rank != id[RANK] ||
        link->peer != id[PEER]) {
        link = &result->links[result->link_count++];
        *link = (struct link){id[SITE], kind, id[RANK], id[PEER], 0, 0};
    }
    link->transfers += row->sum[0];
    link->bytes += row->sum[1];
}

static void add_cell(struct tally *cells, uint32_t from, uint32_t to, const struct row *row)
{
    if (from == NONE || to == NONE)
        return;
    struct row *cell = TALLY(cells, 0, from, to);
    cell->sum[0] += row->sum[0];
    cell->sum[1] += row->sum[1];
}

static void list_matrix(struct tally *cells, struct result *result)
{
    tally_sort(cells);
    RESULT_ARRAY(result, result->matrix, cells->rows.count);
    FOR_ROWS (cell, cells, 0)
        result->matrix[result->matrix_count++] =
            (struct traffic){cell->key.id[0], cell->key.id[1], cell->sum[0], cell->sum[1]};
    tally_free(cells);
}

static void list_files(const struct trace *trace, const struct tally *facts, struct result *result)
{
    size_t count = trace->definitions.files.count;
    struct file_io *files = RESULT_ARRAY(result, result->files, count);
    struct map users = {0};
    FOR_ROWS (row, facts, TOPIC_VOLUME) {
        const uint32_t *id = row->key.id;
        if (id[KIND] != OP_READ && id[KIND] != OP_WRITE)
            continue;
        struct file_io *file = &files[id[PEER]];
        uint32_t *seen = map_at(&users, key_of(id[PEER], id[RANK], 0));
        file->ranks += *seen == NONE;
        *seen = 0;
        bool reads = id[KIND] == OP_READ;
        *(reads ? &file->reads : &file->writes) += row->sum[0];
        *(reads ? &file->read_bytes : &file->written_bytes) += row->sum[1];
        *(reads ? &file->read_s : &file->write_s) += seconds_of(trace, row->sum[2]);
    }
    map_free(&users);
    for (size_t i = 0; i < count; i++) {
        if (files[i].ranks == 0)
            continue;
        files[i].name = result_string(result, trace->definitions.files.at[i]);
        files[result->file_count++] = files[i];
    }
}

static void count_messages(const struct trace *trace, const struct tally *facts,
                           struct messages *messages)
{
    uint64_t *const counts[MESSAGE_COUNTS] = {
        [COUNT_MATCHED] = &messages->matched,
        [COUNT_UNMATCHED_SENDS] = &messages->unmatched_sends,
        [COUNT_UNMATCHED_RECEIVES] = &messages->unmatched_receives,
        [COUNT_HIDDEN] = &messages->hidden,
        [COUNT_CANCELLED] = &messages->cancelled,
        [COUNT_INCOMPLETE_COLLECTIVES] = &messages->incomplete_collectives,
        [COUNT_CLOCK_VIOLATIONS] = &messages->clock_violations};
    FOR_ROWS (row, facts, TOPIC_MESSAGES) {
        *counts[row->key.id[0]] = row->sum[0];
        if (row->key.id[0] == COUNT_CLOCK_VIOLATIONS)
            messages->worst_violation_s = seconds_of(trace, (uint64_t)row->peak);
    }
}

void summarize_traffic(const struct trace *trace, const struct tally *facts, struct result *result)
{
    struct tally cells = {0};
    RESULT_ARRAY(result, result->links, row_count(facts, TOPIC_VOLUME));
    FOR_ROWS (row, facts, TOPIC_VOLUME) {
        const uint32_t *id = row->key.id;
        if (id[SITE] != NONE) {
            add_volume(&result->sites[id[SITE]].volume, row);
            add_volume(&result->routines[result->sites[id[SITE]].routine].volume, row);
        }
        if (id[KIND] == OP_SEND) {
            result->ranks[id[RANK]].sent_bytes += row->sum[1];
            result->messages.sizes[id[SIZE_CLASS]] += row->sum[0];
            add_link(result, LINK_SEND, row);
            add_cell(&cells, id[RANK], id[PEER], row);
        } else if (id[KIND] == OP_RECEIVE) {
            result->ranks[id[RANK]].received_bytes += row->sum[1];
            add_link(result, LINK_RECEIVE, row);
        } else if (id[KIND] == OP_PUT) {
            add_link(result, LINK_PUT, row);
            add_cell(&cells, id[RANK], id[PEER], row);
        } else if (id[KIND] == OP_GET) {
            add_link(result, LINK_GET, row);
            add_cell(&cells, id[PEER], id[RANK], row);
        }
    }
    list_matrix(&cells, result);
    list_files(trace, facts, result);
    count_messages(trace, facts, &result->messages);
}
