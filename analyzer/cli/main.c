#include <stdlib.h>

#include "analyzer/cli/options.h"
#include "analyzer/report/json/fields.h"
#include "analyzer/report/json/json.h"

int main(int argc, char **argv)
{
    bool leader = analysis_begin(&argc, &argv);
    json_use_checked_memory();
    struct options options;
    struct analysis_outcome outcome = {.status = ANALYSIS_BAD_SELECTION};
    char *error = parse_options(argc, argv, &options);
    options.analysis.path = options.inputs[0];
    if (!error)
        outcome = analyze(&options.analysis);
    if (leader && outcome.status)
        fprintf(stderr, "mpitrace-stats: %s\n", error ? error : outcome.error);
    else if (leader)
        write_json(stdout, outcome.result);
    free(error);
    result_free(outcome.result);
    options_free(&options);
    analysis_end();
    return outcome.status;
}
