EXTRA_DIST += bench/applications.py bench/call_cost.py bench/flush_skew.py bench/footprint.py \
    bench/front.py bench/harness.py bench/openmp.py bench/own_cost.py bench/programs bench/run.py bench/sampling.py \
    bench/analyzer_speed.py bench/pages.py bench/polls.py bench/functions.py bench/what_if.py

bench: all bench/analyzer/generate
	$(PYTHON) -B $(srcdir)/bench/run.py --build $(abs_builddir) $(BENCH_FLAGS)

.PHONY: bench
