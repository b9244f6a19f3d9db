/* The variables that make a process traced, in the command's own environment, which its children
 * inherit. Each change may be repeated. */
#ifndef MPITRACE_COMMAND_ENVIRONMENT_H
#define MPITRACE_COMMAND_ENVIRONMENT_H

#include "pmpi/command/base.h"

#define SETTING_PREFIX "MPITRACE_"

void set_variable(const char *name, const char *value);

/* Whether `word` is NAME or NAME=VALUE. */
bool is_about_variable(const char *word, const char *name);

/* The names of all variables that begin with `prefix`. */
struct words variables_named(const char *prefix);

/* A value of LD_PRELOAD with libmpitrace in it, once. `list` may be null. */
const char *preload_with_library(const char *list);
bool preload_has_library(const char *list);

void environment_add_library(void);

/* The names of the variables that must reach every rank. */
struct words environment_for_ranks(void);

#endif
