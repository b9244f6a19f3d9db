/* Finds the rest of mpitrace from where the command itself lies, so that it works in the build
 * tree and in a prefix that was moved. Each path is absolute. Without a library, each function
 * ends the command. */
#ifndef MPITRACE_COMMAND_INSTALLATION_H
#define MPITRACE_COMMAND_INSTALLATION_H

#define LIBRARY_NAME "libmpitrace.so"

const char *installed_command(void);

/* Of mpitrace-stats or mpitrace-recover. It need not exist. */
const char *installed_tool(const char *name);

/* The folder of libmpitrace. */
const char *installed_library_folder(void);

#endif
