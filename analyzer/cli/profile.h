/* Loads a profile.json into the model that a trace fills, so that the same reports show it. */
#ifndef MPITRACE_CLI_PROFILE_H
#define MPITRACE_CLI_PROFILE_H

#include "analyzer/analyze.h"

/* The profile that a path stands for, or NULL if it is for the trace reader. Free it. */
char *find_profile(const char *path);
struct analysis_outcome load_profile(const char *path);

#endif
