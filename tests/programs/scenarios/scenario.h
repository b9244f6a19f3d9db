/* The files of this folder make one program: `scenarios NAME [ARGUMENT]` runs the named scenario.
 * What a scenario needs only for itself it asks of PMPI, so a trace holds just the calls under
 * test. A comment that holds only a name in brackets marks a line for the call-site tests. */
#ifndef MPITRACE_TESTS_SCENARIO_H
#define MPITRACE_TESTS_SCENARIO_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* Open MPI 5 has all of MPI 4.0 but the large counts, and says 3.1. */
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define HAVE_MPI_4 1
#endif

#define WORLD MPI_COMM_WORLD

extern int rank, size;
extern const char *argument;
extern int out[4096], in[4096];

enum start { START_INIT, START_THREADS, START_BARE };

void add_scenario(const char *name, void (*run)(void), enum start start);
void init(void);
void sleep_ms(long ms);
long number_argument(void);
void check(int holds, const char *condition, const char *file, int line);
MPI_Comm named(MPI_Comm comm, const char *name);
/* Between the even and the odd ranks, or between rank 0 and the rest if `uneven`. */
MPI_Comm make_intercomm(int uneven);

#define CHECK(condition) check(!!(condition), #condition, __FILE__, __LINE__)

#define DEFINE_SCENARIO(name, start)                                                               \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void add_##name(void)                                      \
    {                                                                                              \
        add_scenario(#name, name, start);                                                          \
    }                                                                                              \
    static void name(void)

/* Runs between MPI_Init and MPI_Finalize; the same with MPI_THREAD_MULTIPLE; or without them. */
#define SCENARIO(name) DEFINE_SCENARIO(name, START_INIT)
#define THREADED_SCENARIO(name) DEFINE_SCENARIO(name, START_THREADS)
#define BARE_SCENARIO(name) DEFINE_SCENARIO(name, START_BARE)

#endif
