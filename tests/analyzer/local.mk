EXTRA_DIST += tests/analyzer

check_PROGRAMS += bench/analyzer/generate
bench_analyzer_generate_LDADD = $(OTF2_LIBS)
