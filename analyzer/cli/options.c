#include "analyzer/cli/options.h"

#include <getopt.h>
#include <stdlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/cli/values.h"

static const struct option long_options[] = {
    {"format", required_argument, NULL, 'f'},  {"ranks", required_argument, NULL, 'R'},
    {"from", required_argument, NULL, 'F'},    {"to", required_argument, NULL, 'T'},
    {"threads", required_argument, NULL, 'j'}, {0}};

char *parse_options(int argc, char **argv, struct options *options)
{
    *options = (struct options){0};
    struct analysis_options *analysis = &options->analysis;
    size_t threads = 0;
    for (int key; (key = getopt_long(argc, argv, "", long_options, NULL)) != -1;)
        if (!((key == 'f' && is_word(optarg, "json")) ||
              (key == 'R' && parse_ranks(optarg, (struct rank_range **)&analysis->ranks,
                                         &analysis->rank_range_count)) ||
              (key == 'F' && parse_seconds(optarg, &analysis->from_s)) ||
              (key == 'T' && parse_seconds(optarg, &analysis->to_s)) ||
              (key == 'j' && parse_count(optarg, &threads))))
            return format_text("bad option");
    analysis->threads = (unsigned)threads;
    options->inputs[0] = argv[optind];
    return optind + 1 == argc ? NULL : format_text("name one trace");
}

void options_free(struct options *options)
{
    free((void *)options->analysis.ranks);
}
