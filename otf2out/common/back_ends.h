/* The installed back ends: a folder for each, named FAMILY-VERSION-TAG after the MPI that it was
 * built with. For the front and the tools; needs only the C library. */
#ifndef MPITRACE_COMMON_BACK_ENDS_H
#define MPITRACE_COMMON_BACK_ENDS_H

#include <limits.h>
#include <stdbool.h>

#define BACK_ENDS_FOLDER "mpitrace"        /* beside libmpitrace.so */
#define BACK_END_FILE "libmpitrace-mpi.so" /* the wrappers and the recorder; links no MPI */
#define TEAM_FILE "libmpitrace-team.so"    /* see team_mpi.h; links its MPI */
#define LAUNCHER_FOLDER_FILE "launcher-folder"

/* The MPIs of one family share an ABI, so any of its back ends serves them all. */
enum mpi_family { FAMILY_OPEN_MPI, FAMILY_MPICH, FAMILY_STANDARD_ABI, FAMILY_UNKNOWN };

const char *family_title(enum mpi_family family);
enum mpi_family back_end_family(const char *name);

/* Each finds the best one in `folder`, and is false if there is none. One that MPITRACE_BACK_END
 * names goes first. The first keeps to the family, and looks for the nearest version. The second is
 * for a process that has no MPI to go by. */
bool back_end_for_mpi(const char *folder, enum mpi_family family, const char *version,
                      char name[static NAME_MAX + 1]);
bool back_end_for_launcher(const char *folder, char name[static NAME_MAX + 1]);

/* As dlopen. */
void *back_end_open(const char *folder, const char *name, const char *file, int flags);

#endif
