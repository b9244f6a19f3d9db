/* An executable or shared library on disk, with its debug information, wherever on this machine
 * that is kept. Nothing is fetched from the network. */
#ifndef MPITRACE_SOURCE_MODULE_H
#define MPITRACE_SOURCE_MODULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each string is null if unknown, and lasts as long as the module. */
struct source_line {
    const char *function;
    bool is_as_written; /* and not a symbol */
    const char *file;
    const char *directory; /* that a relative file name starts from */
    uint32_t line;
    bool approximate;
};

/* The calls in one module that were seen to fork an OpenMP team. */
struct forks {
    const uint64_t *addresses; /* ascending */
    size_t count;
};

struct module;

/* Null if it cannot be read, or has another build id than the given one, which may be empty. */
struct module *module_open(const char *path, const void *build_id, size_t build_id_bytes);

/* `address` is one of the file's own, before any load bias. If it is one of `forks`, which is
 * null otherwise, this gives the directive's line. */
struct source_line module_look_up(struct module *module, uint64_t address,
                                  const struct forks *forks);

/* Takes null too. */
void module_close(struct module *module);

#endif
