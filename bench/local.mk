EXTRA_DIST += bench/applications.py bench/call_cost.py bench/flush_skew.py bench/footprint.py \
    bench/front.py bench/harness.py bench/openmp.py bench/own_cost.py bench/programs bench/run.py bench/sampling.py \
    bench/analyzer_speed.py bench/pages.py bench/polls.py bench/functions.py bench/what_if.py
EXTRA_DIST += bench/conversion.py

check_PROGRAMS += bench/otf2/floor
bench_otf2_floor_LDADD = $(OTF2_LIBS)

bench: all bench/analyzer/generate bench/otf2/floor
	$(PYTHON) -B $(srcdir)/bench/run.py --build $(abs_builddir) $(BENCH_FLAGS)

.PHONY: bench
