check_PROGRAMS += bench/analyzer/generate tests/analyzer/list_timeline
bench_analyzer_generate_LDADD = $(OTF2_LIBS)
tests_analyzer_list_timeline_LDADD = libanalyzer.la
