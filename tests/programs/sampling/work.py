import time

from mpi4py import MPI


def größe() -> None:
    end = time.thread_time() + 0.2
    while (left := end - time.thread_time()) > 0:  # seldom, for the reason in spin.h
        earliest_end = time.monotonic() + left
        while time.monotonic() < earliest_end:
            sum(range(20000))  # [sum]


def dozes() -> None:
    time.sleep(0.2)  # [sleep]


def step() -> None:
    größe()  # [call]
    dozes()
    MPI.COMM_WORLD.Barrier()


step()
