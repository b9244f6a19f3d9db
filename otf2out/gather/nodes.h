/* What the output directory tells the nodes of a job: whether they share it, and where the journals
 * are that it lacks. For the library's start and end, and for gathering. */
#ifndef MPITRACE_GATHER_NODES_H
#define MPITRACE_GATHER_NODES_H

#include "otf2out/output/folder.h"

/* One process sets a mark, and those that see it share its directory. An earlier run may have left
 * the same path on another node's own disk, so the path alone proves nothing. Returns 0 or an errno
 * value. */
int mark_set(const char *directory, uint64_t mark);
bool mark_is_visible(const char *directory, uint64_t mark);
void mark_remove(const char *directory, uint64_t mark);

/* The note that names the folder in which each node keeps its journals. */
void on_nodes_write(const char *directory, const char *folder);
bool on_nodes_read(const char *directory, struct path *folder);
void on_nodes_remove(const char *directory);

#endif
