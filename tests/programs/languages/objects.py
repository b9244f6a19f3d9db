"""mpi4py passes Python objects through matched probes."""
from mpi4py import MPI


def exchange(comm):
    if comm.rank == 0:
        comm.send({"answer": 42}, dest=1, tag=5)  # [send]
    else:
        print(comm.recv()["answer"])  # [recv]
    comm.Barrier()  # [first]
    comm.Barrier()  # [second]


exchange(MPI.COMM_WORLD)
