noinst_LTLIBRARIES += libcommon.la
libcommon_la_SOURCES = \
    otf2out/common/back_ends.c \
    otf2out/common/descriptor.c \
    otf2out/common/dictionary.c \
    otf2out/common/failure.c \
    otf2out/common/files.c \
    otf2out/common/launcher.c \
    otf2out/common/map.c \
    otf2out/common/notes.c \
    otf2out/common/team.c \
    otf2out/common/text.c \
    otf2out/common/values.c \
    otf2out/common/vector.c \
    otf2out/format/owners.c \
    otf2out/format/routines.c
libcommon_la_LIBADD = $(ZLIB_LIBS) $(JANSSON_LIBS) -ldl
$(libcommon_la_OBJECTS): | generated/routine_kinds.h generated/paths.h

generated/paths.h: Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && printf '#define LIBDIR_FROM_BINDIR "%s"\n' \
	    "$$(realpath -ms --relative-to='$(bindir)' '$(libdir)')" >$@
CLEANFILES += generated/paths.h

# The tools' way to MPI, which they load under a launcher.
noinst_LTLIBRARIES += libexchange.la
libexchange_la_SOURCES = otf2out/common/exchange.c
backendexec_LTLIBRARIES += libmpitrace-team.la
libmpitrace_team_la_SOURCES = otf2out/common/team_mpi.c
libmpitrace_team_la_LIBADD = libexchange.la
# It finds its MPI where no module is loaded, and yields to a module's LD_LIBRARY_PATH.
libmpitrace_team_la_LDFLAGS = -module -avoid-version -R$(MPI_LIBDIR) -Wl,--enable-new-dtags

noinst_LTLIBRARIES += libotf2out.la
libotf2out_la_SOURCES = \
    otf2out/archive/code.c \
    otf2out/archive/global.c \
    otf2out/archive/handles.c \
    otf2out/archive/part.c \
    otf2out/archive/ranks.c \
    otf2out/archive/sampling.c \
    otf2out/archive/threads.c \
    otf2out/convert.c \
    otf2out/events/emit.c \
    otf2out/events/files.c \
    otf2out/events/location.c \
    otf2out/events/messages.c \
    otf2out/events/openmp.c \
    otf2out/events/sample_queue.c \
    otf2out/events/samples.c \
    otf2out/events/sharers.c \
    otf2out/events/stream.c \
    otf2out/events/windows.c \
    otf2out/gather/gather.c \
    otf2out/gather/nodes.c \
    otf2out/gather/parcel.c \
    otf2out/journal/catalog.c \
    otf2out/journal/command.c \
    otf2out/journal/definitions.c \
    otf2out/journal/reader.c \
    otf2out/journal/sampling.c \
    otf2out/journal/writer.c \
    otf2out/output/folder.c \
    otf2out/output/library.c \
    otf2out/output/lock.c \
    otf2out/profile/counters.c \
    otf2out/profile/json.c \
    otf2out/profile/stack_totals.c \
    otf2out/profile/stacks.c \
    otf2out/profile/summary.c \
    otf2out/profile/totals.c \
    otf2out/source/bodies.c \
    otf2out/source/functions.c \
    otf2out/source/module.c \
    otf2out/source/names.c \
    otf2out/source/outlined.c \
    otf2out/source/places.c \
    otf2out/source/ranges.c \
    otf2out/source/scopes.c \
    otf2out/source/symbols.c \
    otf2out/unify/clocks.c \
    otf2out/unify/communicators.c \
    otf2out/unify/job.c \
    otf2out/unify/losses.c \
    otf2out/unify/tree.c
libotf2out_la_CFLAGS = $(AM_CFLAGS) -fno-plt
libotf2out_la_LIBADD = libcommon.la $(OTF2_LIBS) $(ZLIB_LIBS) $(LIBDW_LIBS) $(JANSSON_LIBS) -ldl

bin_PROGRAMS += mpitrace-recover
mpitrace_recover_SOURCES = otf2out/recover/main.c
mpitrace_recover_LDADD = libotf2out.la
mpitrace_recover_LDFLAGS = $(WITHOUT_MPI)
dist_man_MANS += doc/mpitrace-recover.1
EXTRA_DIST += otf2out/convert.h $(wildcard $(srcdir)/otf2out/*/*.h)
