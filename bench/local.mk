EXTRA_DIST += bench/applications.py bench/call_cost.py bench/flush_skew.py bench/footprint.py \
    bench/front.py bench/harness.py bench/openmp.py bench/own_cost.py bench/programs bench/run.py bench/sampling.py \
    bench/analyzer_speed.py bench/pages.py bench/polls.py bench/functions.py bench/what_if.py
EXTRA_DIST += bench/conversion.py

check_PROGRAMS += bench/otf2/floor
bench_otf2_floor_LDADD = $(OTF2_LIBS)

# Only Debian's own Python finds its python3-websocket, which drives the browsers.
bench: all bench/analyzer/generate bench/otf2/floor
	python=$(PYTHON); /usr/bin/python3 -c 'import websocket' 2>/dev/null && python=/usr/bin/python3; \
	$$python -B $(srcdir)/bench/run.py --build $(abs_builddir) $(BENCH_FLAGS)

.PHONY: bench
