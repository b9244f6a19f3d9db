/* The one thing about datatypes that the tracer has to see. */
#ifndef MPITRACE_INTERCEPT_DATATYPE_H
#define MPITRACE_INTERCEPT_DATATYPE_H

#include "pmpi/intercept/hooks.h"

struct datatype_arguments {
    MPI_Datatype *type;
};

void free_type_before(struct call *call, struct datatype_arguments *arguments);

#endif
