/* Ranks that wait for each other in a circle when the trace ends. */
#include <stdlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/findings/rules.h"

enum { MOST_NAMED = 4 };

static const struct last_call *stuck_call(const struct result *result, uint32_t rank)
{
    for (size_t i = 0; i < result->last_call_count; i++)
        if (result->last_calls[i].rank == rank && result->last_calls[i].unfinished)
            return &result->last_calls[i];
    return NULL;
}

static struct words awaited_text(const struct last_call *call, uint32_t next)
{
    bool takes_any = false, names_next = false;
    for (size_t i = 0; call && i < call->awaited_count; i++) {
        const struct awaited *awaited = &call->awaited[i];
        takes_any |= awaited->kind == AWAITED_SENDER && awaited->peer == NONE;
        names_next |= awaited->peer == next;
    }
    return takes_any && !names_next ? words_of("any rank, but all that could send are stuck")
                                    : words_of("rank %u", next);
}

void find_deadlock(struct search *search)
{
    const struct result *result = search->result;
    size_t length = result->deadlock_length;
    if (!length)
        return;
    struct finding finding = {"deadlock", .site = NONE, .rank = result->deadlock[0]};
    FOR_EACH (call, result->last_calls, result->last_call_count)
        if (call->unfinished)
            finding.cost_s += call->last_seen_at_s - call->entered_at_s;
    char *cycle = format_text("Deadlock:");
    for (size_t i = 0; i < length && i < MOST_NAMED; i++) {
        const struct last_call *call = stuck_call(result, result->deadlock[i]);
        uint32_t site = call ? call->site : NONE;
        append_text(&cycle, i ? "; " : " ", "rank %u waits in %s for %s", result->deadlock[i],
                    call_text(result, site).text,
                    awaited_text(call, result->deadlock[(i + 1) % length]).text);
        if (i == 0)
            finding.site = site;
    }
    add_finding(search, finding,
                "%s%s. Check that they make their calls in the same order; in an exchange, use "
                "MPI_Sendrecv or post the receives first with MPI_Irecv.",
                cycle,
                length > MOST_NAMED ? words_of("; and so on round %zu ranks", length).text : "");
    free(cycle);
}
