/* Prints what the analyzer's sink is shown of a trace, a line each, with times in microseconds.
 */
#include <inttypes.h>
#include <stdio.h>

#include "analyzer/analyze.h"
#include "otf2out/common/team.h"

static const struct result *shown;

static void begin(void *context, const struct result *result)
{
    (void)context;
    shown = result;
}

static void print_times(const struct call_times *times)
{
    printf(" %.3f %.3f %.3f", 1e6 * times->enter_at_s, 1e6 * times->leave_at_s,
           1e6 * times->wait_s);
}

static void print_call(void *context, const struct exported_call *call)
{
    (void)context;
    printf("call %u %s", call->rank,
           call->site == NONE ? openmp_kind_names[call->construct]
                              : shown->routines[shown->sites[call->site].routine].name);
    print_times(&call->measured);
    print_times(&call->corrected);
    putchar('\n');
}

static void print_pause(void *context, const struct exported_pause *pause)
{
    (void)context;
    printf("pause %u %u %.3f %.3f %.3f\n", pause->rank, pause->cause, 1e6 * pause->at_s,
           1e6 * pause->time_s, 1e6 * pause->corrected_at_s);
}

static void print_message(void *context, const struct exported_message *message)
{
    (void)context;
    printf("message %u %u %" PRIu64 " %.3f %.3f\n", message->to_rank, message->from_rank,
           message->bytes, 1e6 * message->corrected.sent_at_s,
           1e6 * message->corrected.received_at_s);
}

int main(int argc, char **argv)
{
    team_join(&argc, &argv);
    struct sink sink = {NULL, begin, print_call, print_pause, .message = print_message};
    struct analysis_outcome outcome =
        analyze(&(struct analysis_options){.path = argc > 1 ? argv[1] : ".", .sink = &sink});
    fputs(outcome.error, stderr);
    result_free(outcome.result);
    team_leave();
    return (int)outcome.status;
}
