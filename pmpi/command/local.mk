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
$(mpitrace_OBJECTS): | generated/paths.h
mpitrace_LDADD = libcommon.la
mpitrace_LDFLAGS = $(WITHOUT_MPI)
dist_man_MANS += doc/mpitrace.1

libmpitrace_la_SOURCES += pmpi/command/lookout.c
