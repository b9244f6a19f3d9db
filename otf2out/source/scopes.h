/* Finds the user's function and line for an address in a compilation unit. */
#ifndef MPITRACE_SOURCE_SCOPES_H
#define MPITRACE_SOURCE_SCOPES_H

#include "otf2out/source/module.h"

#include <elfutils/libdw.h>

struct source_line scopes_look_up(Dwarf_Die *unit, Dwarf_Addr address);

#endif
