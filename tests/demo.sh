#!/bin/sh
# usage, from a build directory: demo.sh SOURCE_DIR FLAVOUR MPICC MPIEXEC
# Traces a program with planted waits on four ranks, and prints the report.
set -eu
source_dir=$1 flavour=$2 mpicc=$3 mpiexec=$4

rm -rf demo
mkdir demo
$mpicc -g -o demo/waits "$source_dir/tests/programs/waits.c"

if [ "$flavour" = openmpi ]; then
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    # As a flag, this one leaves Open MPI 5 without any interface.
    export OMPI_MCA_oob_tcp_if_include=lo
    set -- --oversubscribe --bind-to none --mca mpi_yield_when_idle 1 \
        --mca pml ob1 --mca btl self,vader
else
    export UCX_TLS=sm,self
    set -- -iface lo
fi
./mpitrace --dir demo/trace "$mpiexec" "$@" -n 4 demo/waits </dev/null 2>&1
# The command's status is the job's, even if nothing was traced.
test -e demo/trace/trace.otf2
