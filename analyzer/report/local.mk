bin_PROGRAMS += mpitrace-stats
mpitrace_stats_LDADD = $(ANALYZER_LIBS) $(HWLOC_LIBS) $(ZLIB_LIBS)
mpitrace_stats_LDFLAGS = $(WITHOUT_MPI)
mpitrace_stats_SOURCES = \
    analyzer/cli/main.c \
    analyzer/cli/options.c \
    analyzer/cli/profile.c \
    analyzer/cli/profile_samples.c \
    analyzer/cli/progress.c \
    analyzer/cli/values.c \
    analyzer/compare/gate.c \
    analyzer/compare/scaled_code.c \
    analyzer/compare/scaling.c \
    analyzer/compare/scaling_findings.c \
    analyzer/findings/advice.c \
    analyzer/findings/budget.c \
    analyzer/findings/cpu_loss.c \
    analyzer/findings/cpus.c \
    analyzer/findings/crash.c \
    analyzer/findings/culprit.c \
    analyzer/findings/deadlock.c \
    analyzer/findings/degradation.c \
    analyzer/findings/file_access.c \
    analyzer/findings/findings.c \
    analyzer/findings/functions.c \
    analyzer/findings/headlines.c \
    analyzer/findings/hubs.c \
    analyzer/findings/imbalance.c \
    analyzer/findings/lateness.c \
    analyzer/findings/machine.c \
    analyzer/findings/needless_calls.c \
    analyzer/findings/one_off.c \
    analyzer/findings/openmp.c \
    analyzer/findings/other_run.c \
    analyzer/findings/range.c \
    analyzer/findings/remedy.c \
    analyzer/findings/slow_calls.c \
    analyzer/findings/slow_files.c \
    analyzer/findings/spread.c \
    analyzer/findings/trace_size.c \
    analyzer/findings/trust.c \
    analyzer/report/document/document.c \
    analyzer/report/document/excerpt.c \
    analyzer/report/document/extremes.c \
    analyzer/report/document/plot.c \
    analyzer/report/formats/csv.c \
    analyzer/report/formats/folded.c \
    analyzer/report/formats/gzip.c \
    analyzer/report/formats/output.c \
    analyzer/report/formats/perfetto.c \
    analyzer/report/formats/reference.c \
    analyzer/report/formats/text.c \
    analyzer/report/formats/text_plot.c \
    analyzer/report/html/comparison.c \
    analyzer/report/html/finding.c \
    analyzer/report/html/flame.c \
    analyzer/report/html/html.c \
    analyzer/report/html/markup.c \
    analyzer/report/html/pictures.c \
    analyzer/report/html/svg_plot.c \
    analyzer/report/html/table.c \
    analyzer/report/json/fields.c \
    analyzer/report/json/figures.c \
    analyzer/report/json/json.c \
    analyzer/base/order.c \
    analyzer/report/sections/call_tree.c \
    analyzer/report/sections/calls.c \
    analyzer/report/sections/causes.c \
    analyzer/report/sections/comms.c \
    analyzer/report/sections/computing.c \
    analyzer/report/sections/declared.c \
    analyzer/report/sections/diff.c \
    analyzer/report/sections/diff_lead.c \
    analyzer/report/sections/diff_side.c \
    analyzer/report/sections/flush_skew.c \
    analyzer/report/sections/functions.c \
    analyzer/report/sections/intervals.c \
    analyzer/report/sections/last_calls.c \
    analyzer/report/sections/openmp.c \
    analyzer/report/sections/ranks.c \
    analyzer/report/sections/scaling.c \
    analyzer/report/sections/sections.c \
    analyzer/report/sections/summary.c \
    analyzer/report/sections/trace_size.c \
    analyzer/report/sections/traffic.c \
    analyzer/report/sections/waits.c \
    analyzer/report/sections/what_if.c \
    analyzer/report/sketch/bins.c \
    analyzer/report/sketch/labels.c \
    analyzer/report/sketch/lag.c \
    analyzer/report/sketch/pack.c \
    analyzer/report/sketch/sheet.c \
    analyzer/report/sketch/sieve.c \
    analyzer/report/sketch/sketch.c \
    analyzer/words/endings.c \
    analyzer/words/stacks.c
dist_man_MANS += doc/mpitrace-stats.1

# The page's own files are compiled in, as lists of bytes.
html_dir = analyzer/report/html
timeline_scripts = unpack shares leaders axes layout raster paint-bars paint-marks paint tips notes overview \
    viewer input controls findings predictions main
report_scripts = common address theme sections filter table-rows tables groups waiting matrix \
    flame-tree flame
page_styles = style findings tables pictures timeline/style phone print
page_scripts = $(report_scripts:%=$(html_dir)/page/%.js) \
    $(timeline_scripts:%=$(html_dir)/page/timeline/%.js)
page_lists = $(html_dir)/frame.inc $(html_dir)/style.inc $(html_dir)/dark.inc \
    $(html_dir)/script.inc
analyzer/report/html/frame.inc: $(html_dir)/page/frame.html
analyzer/report/html/style.inc: $(page_styles:%=$(html_dir)/page/%.css)
analyzer/report/html/dark.inc: $(html_dir)/page/dark.css
analyzer/report/html/script.inc: $(page_scripts)
$(page_lists):
	$(AM_V_GEN)$(MKDIR_P) $(@D) && od -An -v -tu1 $^ | sed 's/[0-9][0-9]*/&,/g' >$@.new && mv $@.new $@
$(html_dir)/html.$(OBJEXT): $(page_lists)
CLEANFILES += $(page_lists)
EXTRA_DIST += $(html_dir)/page
