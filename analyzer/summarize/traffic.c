/* Bytes by rank and peer, the communication matrix, and file access. */
#include "analyzer/base/order.h"
#include "analyzer/summarize/summarize.h"

static void list_matrix(const link_vector *links, struct result *result)
{
    VECTOR(struct traffic) cells = {0};
    FOR_EACH (link, links->at, links->count) {
        bool gets = link->kind == LINK_GET;
        if (link->kind != LINK_RECEIVE)
            *VECTOR_PUSH(&cells) =
                (struct traffic){gets ? link->peer : link->rank, gets ? link->rank : link->peer,
                                 link->transfers, link->bytes};
    }
    VECTOR_SORT(&cells, from, 2);
    struct traffic *sum = NULL;
    FOR_EACH (cell, cells.at, cells.count) {
        if (sum && sum->from == cell->from && sum->to == cell->to) {
            sum->transfers += cell->transfers;
            sum->bytes += cell->bytes;
        } else {
            *(sum = &cells.at[result->matrix_count++]) = *cell;
        }
    }
    result->matrix = result_take(result, &cells.raw);
}

static void list_files(const struct trace *trace, const struct tally *facts, struct result *result)
{
    size_t count = trace->definitions.files.count;
    struct file_io *files = RESULT_ARRAY(result, result->files, count);
    struct map users = {0};
    FOR_ENTRIES (volume, entry, facts) {
        if (entry->operation != OP_READ && entry->operation != OP_WRITE)
            continue;
        struct file_io *file = &files[entry->file];
        uint32_t *seen = map_at(&users, key_of(entry->file, entry->rank, 0));
        file->ranks += *seen == NONE;
        *seen = 0;
        bool reads = entry->operation == OP_READ;
        *(reads ? &file->reads : &file->writes) += entry->count;
        *(reads ? &file->read_bytes : &file->written_bytes) += entry->bytes;
        *(reads ? &file->read_s : &file->write_s) += seconds_of(trace, entry->file_time);
    }
    map_free(&users);
    for (size_t i = 0; i < count; i++) {
        if (files[i].ranks == 0)
            continue;
        files[i].name = result_string(result, trace->definitions.files.at[i]);
        files[result->file_count++] = files[i];
    }
}

void summarize_traffic(const struct trace *trace, const struct tally *facts, link_vector *links,
                       struct result *result)
{
    FOR_ENTRIES (volume, entry, facts) {
        if (entry->operation == OP_SEND) {
            result->ranks[entry->rank].sent_bytes += entry->bytes;
            result->messages.sizes[entry->size_class] += entry->count;
        } else if (entry->operation == OP_RECEIVE) {
            result->ranks[entry->rank].received_bytes += entry->bytes;
        }
    }
    list_matrix(links, result);
    result->link_count = FIRST_WHERE(i, 0, links->count, links->at[i].site == NONE);
    result->links = result_take(result, &links->raw);
    list_files(trace, facts, result);
}
