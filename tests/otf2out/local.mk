EXTRA_DIST += tests/otf2out/check_rules.c tests/otf2out/sites tests/otf2out/versions

check_PROGRAMS += tests/otf2out/replay tests/otf2out/mutate
tests_otf2out_replay_LDADD = libotf2out.la libexchange.la
tests_otf2out_mutate_SOURCES = tests/otf2out/mutate.c tests/otf2out/fuzz.c tests/otf2out/fuzz.h \
    tests/otf2out/rules.c tests/otf2out/rules.h
tests_otf2out_mutate_LDADD = libotf2out.la

if HAVE_CMOCKA
check_PROGRAMS += tests/otf2out/shared tests/otf2out/unit
TESTS += tests/otf2out/shared tests/otf2out/unit
tests_otf2out_shared_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_otf2out_shared_LDADD = libcommon.la $(CMOCKA_LIBS)
tests_otf2out_unit_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_otf2out_unit_LDADD = libotf2out.la $(CMOCKA_LIBS)
endif

# Fuzzes the conversion with clang's libFuzzer, starting from the checked-in journals.
FUZZ_FLAGS = -max_total_time=60
fuzz: generated/routine_kinds.h generated/paths.h
	OMPI_CC=clang MPICH_CC=clang $(CC) -std=c11 -g -O1 $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) \
	    -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -o fuzz-journal \
	    $(addprefix $(srcdir)/,tests/otf2out/fuzz.c tests/otf2out/rules.c \
	        $(filter %.c,$(libcommon_la_SOURCES) $(libotf2out_la_SOURCES))) \
	    $(filter-out %.la,$(libotf2out_la_LIBADD))
	mkdir -p fuzz-corpus
	./fuzz-journal $(FUZZ_FLAGS) fuzz-corpus $(wildcard $(srcdir)/tests/otf2out/versions/*/journal)

CLEANFILES += fuzz-journal
.PHONY: fuzz
