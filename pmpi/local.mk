lib_LTLIBRARIES += libmpitrace.la
include_HEADERS += pmpi/mpitrace.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = pmpi/mpitrace.pc

loader_sources = pmpi/loader/definers.c pmpi/loader/executable.c pmpi/loader/module.c \
    pmpi/loader/openmp.c

# The front. A sanitizer's runtime calls it while starting, so it is never built with one.
libmpitrace_la_SOURCES = $(loader_sources) \
    otf2out/common/back_ends.c \
    otf2out/common/descriptor.c \
    otf2out/common/launcher.c \
    otf2out/common/notes.c \
    otf2out/common/values.c \
    pmpi/front/choice.c \
    pmpi/front/dlsym.c \
    pmpi/front/front.c \
    pmpi/front/routes.c \
    pmpi/front/stubs.c \
    pmpi/front/survey.c \
    pmpi/front/untraced.c
libmpitrace_la_CFLAGS = -std=c11 -fvisibility=hidden -fno-lto $(WARNING_CFLAGS)
libmpitrace_la_LIBADD = -ldl
EXTRA_libmpitrace_la_DEPENDENCIES = pmpi/front/exports.map
# Before glibc 2.34, two of the functions that the stubs lead to are only in libpthread. Some
# libtools move --as-needed to the front of the line, so it cannot be used to switch back.
libmpitrace_la_LDFLAGS = -version-info 0:0:0 -Wl,--version-script=$(srcdir)/pmpi/front/exports.map \
    -Wl,-z,nodelete -Wl,-z,now $(WITHOUT_MPI) \
    -Wl,--push-state,--no-as-needed,-lpthread,--pop-state

backendexec_LTLIBRARIES += libmpitrace-mpi.la
back_end_sources = $(loader_sources) \
    otf2out/common/exchange.c \
    pmpi/base/app_state.c \
    pmpi/base/clock.c \
    pmpi/base/file.c \
    pmpi/base/large_stack.c \
    pmpi/base/say.c \
    pmpi/base/topology.c \
    pmpi/core/definitions.c \
    pmpi/core/recorder.c \
    pmpi/core/settings.c \
    pmpi/flush/background.c \
    pmpi/flush/drain.c \
    pmpi/flush/flusher.c \
    pmpi/flush/live.c \
    pmpi/flush/progress.c \
    pmpi/flush/size_limit.c \
    pmpi/intercept/communicator.c \
    pmpi/intercept/freeing.c \
    pmpi/intercept/fortran.c \
    pmpi/intercept/io.c \
    pmpi/intercept/redirect.c \
    pmpi/intercept/rma.c \
    pmpi/openmp/constructs.c \
    pmpi/openmp/program.c \
    pmpi/record/callers.c \
    pmpi/record/early.c \
    pmpi/record/patterns.c \
    pmpi/record/pool.c \
    pmpi/record/selection.c \
    pmpi/record/skipped.c \
    pmpi/record/stream.c \
    pmpi/record/thread.c \
    pmpi/record/totals.c \
    pmpi/run/clock_offset.c \
    pmpi/run/closing_message.c \
    pmpi/run/directory.c \
    pmpi/run/environment.c \
    pmpi/run/fatal_errors.c \
    pmpi/run/keyvals.c \
    pmpi/run/loading.c \
    pmpi/run/local_ranks.c \
    pmpi/run/placement.c \
    pmpi/run/roll_call.c \
    pmpi/run/round_trips.c \
    pmpi/run/shutdown.c \
    pmpi/run/sigaction.c \
    pmpi/run/signals.c \
    pmpi/run/startup.c \
    pmpi/sampling/account.c \
    pmpi/sampling/code_map.c \
    pmpi/sampling/collector.c \
    pmpi/sampling/counter_names.c \
    pmpi/sampling/counter_set.c \
    pmpi/sampling/counters.c \
    pmpi/sampling/frame_rules.c \
    pmpi/sampling/memory.c \
    pmpi/sampling/method.c \
    pmpi/sampling/output.c \
    pmpi/sampling/perf.c \
    pmpi/sampling/problems.c \
    pmpi/sampling/proc.c \
    pmpi/sampling/processor.c \
    pmpi/sampling/python_stack.c \
    pmpi/sampling/sampling.c \
    pmpi/sampling/signal_state.c \
    pmpi/sampling/stacks.c \
    pmpi/sampling/threads.c \
    pmpi/sampling/timer.c \
    pmpi/sampling/unwind.c \
    pmpi/sampling/yields.c \
    pmpi/sites/coarrays.c \
    pmpi/sites/libraries.c \
    pmpi/sites/modules.c \
    pmpi/sites/python.c \
    pmpi/sites/python_frames.c \
    pmpi/sites/sites.c \
    pmpi/sites/stack.c \
    pmpi/sources/command.c \
    pmpi/sources/hardware.c \
    pmpi/sources/phases.c \
    pmpi/sources/stolen_time.c \
    pmpi/sources/usage.c \
    pmpi/track/comms.c \
    pmpi/track/neighbours.c \
    pmpi/track/objects.c
if HAVE_OMPT
back_end_sources += pmpi/openmp/tool.c
AM_CPPFLAGS += $(OMPT_CPPFLAGS)
endif
# Compiled as part of generated/hot.c, so that the hot wrappers can inline all of them.
hot_sources = \
    pmpi/intercept/calibration.c \
    pmpi/intercept/collective.c \
    pmpi/intercept/completion.c \
    pmpi/intercept/p2p.c \
    pmpi/intercept/shortcuts.c \
    pmpi/record/call.c \
    pmpi/record/cost.c \
    pmpi/record/pace.c \
    pmpi/record/polls.c \
    pmpi/record/transfer.c \
    pmpi/track/datatypes.c \
    pmpi/track/requests.c
libmpitrace_mpi_la_SOURCES = $(back_end_sources)
nodist_libmpitrace_mpi_la_SOURCES = $(generated)
libmpitrace_mpi_la_CFLAGS = $(AM_CFLAGS) -fno-plt -include generated/optional.h
libmpitrace_mpi_la_LIBADD = libotf2out.la -ldl -lm
EXTRA_libmpitrace_mpi_la_DEPENDENCIES = pmpi/exports.map libmpitrace.la
# Symbolic: a Fortran binding is redirected to our wrapper, not to the front's stub.
# Nodelete: the signal handlers and the flusher outlive a dlclose.
# The front is named behind libtool's back, which would link once more as it installs.
libmpitrace_mpi_la_LDFLAGS = -module -avoid-version -Wl,--version-script=$(srcdir)/pmpi/exports.map \
    -Wl,-Bsymbolic-functions -Wl,-z,nodelete -Wl,-z,now $(WITHOUT_MPI) -Wl,.libs/libmpitrace.so

generator = \
    otf2out/format/routines.txt \
    pmpi/front/names.txt \
    pmpi/generate/fortran.py \
    pmpi/generate/front.py \
    pmpi/generate/generate.py \
    pmpi/generate/installed.py \
    pmpi/generate/rules.py \
    pmpi/generate/wrappers.py
generated = generated/routines.h generated/wrappers.c generated/hot.c generated/fortran.c \
    generated/routine_kinds.h generated/optional.h generated/stubs.h

generated/routines.h: $(generator) $(wildcard $(srcdir)/pmpi/intercept/*.h)
	$(AM_V_GEN)$(PYTHON) -B $(srcdir)/pmpi/generate/generate.py \
	    --cc '$(CC)' --fc '$(MPIFC)' --nm '$(NM)' generated $(hot_sources)
$(filter-out generated/routines.h,$(generated)): generated/routines.h ;

$(libmpitrace_la_OBJECTS) $(libmpitrace_mpi_la_OBJECTS): | generated/routines.h
CLEANFILES += $(generated)
EXTRA_DIST += $(generator) $(hot_sources) pmpi/exports.map pmpi/front/exports.map \
    $(wildcard $(srcdir)/pmpi/*/*.h)
