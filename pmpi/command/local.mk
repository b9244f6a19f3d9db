bin_PROGRAMS += mpitrace
mpitrace_SOURCES = \
    pmpi/command/absence.c \
    pmpi/command/base.c \
    pmpi/command/child.c \
    pmpi/command/environment.c \
    pmpi/command/gatherer.c \
    pmpi/command/inbox.c \
    pmpi/command/installation.c \
    pmpi/command/launch_line.c \
    pmpi/command/main.c \
    pmpi/command/open_mpi.c \
    pmpi/command/runs.c \
    pmpi/command/witness.c
mpitrace_CPPFLAGS = $(AM_CPPFLAGS) -DBINDIR='"$(bindir)"' -DLIBDIR='"$(libdir)"'
mpitrace_LDADD = libcommon.la
# The compiler is MPI's wrapper, which names MPI's library for every program.
mpitrace_LDFLAGS = -Wl,--as-needed
dist_man_MANS += doc/mpitrace.1

libmpitrace_la_SOURCES += pmpi/command/lookout.c
