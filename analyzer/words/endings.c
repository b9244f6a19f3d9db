/* What a thread was doing when its run hung, crashed or was killed. */
#include <string.h>

#include "analyzer/words/names.h"

static struct words awaited_text(const struct result *result, const struct awaited *awaited)
{
    struct words peer =
        awaited->peer == NONE ? words_of("any rank") : words_of("rank %u", awaited->peer);
    struct words tag =
        awaited->tag == NONE ? words_of("any tag") : words_of("tag %u", awaited->tag);
    const char *name = awaited->comm == NONE ? "MPI_COMM_WORLD" : result->comms[awaited->comm].name;
    struct words on = strcmp(name, "MPI_COMM_WORLD") == 0
                          ? (struct words){""}
                          : words_of(" on %s", short_name(name).text);
    if (awaited->kind != AWAITED_COLLECTIVE)
        return words_of("%s to %s, %s%s", peer.text,
                        awaited->kind == AWAITED_SENDER ? "send" : "receive", tag.text, on.text);
    if (awaited->peer == NONE)
        return words_of("the collective to end%s", on.text);
    return words_of("%s%s to join%s", peer.text,
                    awaited->absent > 1 ? words_of(" and %u more", awaited->absent - 1).text : "",
                    on.text);
}

struct words last_state_text(const struct result *result, const struct last_call *call)
{
    if (call->function)
        return words_of("%s in %s%s%s", call->blocked ? "blocked" : "running",
                        code_text(call->function, call->file, call->line).text,
                        call->library_call ? " > " : "",
                        call->library_call ? library_call_text(call->library_call).text : "");
    if (!call->awaited_count)
        return (struct words){""};
    return words_of("for %s%s", awaited_text(result, call->awaited).text,
                    call->awaited_count > 1 ? words_of(" (+%zu)", call->awaited_count - 1).text
                                            : "");
}
