check_PROGRAMS += bench/analyzer/generate
bench_analyzer_generate_SOURCES = \
    bench/analyzer/generate.c bench/analyzer/patterns.c bench/analyzer/patterns.h
bench_analyzer_generate_LDADD = $(OTF2_LIBS)

# Beside the tools, where it finds the back end for its launcher as they do.
check_PROGRAMS += list-timeline
list_timeline_SOURCES = tests/analyzer/list_timeline.c
list_timeline_LDADD = $(ANALYZER_LIBS)

# The analyzer with one more figure set.
check_PROGRAMS += tests/analyzer/extended-stats
tests_analyzer_extended_stats_SOURCES = $(mpitrace_stats_SOURCES) tests/analyzer/longest_calls.c
tests_analyzer_extended_stats_LDADD = $(mpitrace_stats_LDADD)
