"""Collective records and their bytes: programs/scenarios/collectives.c."""
import re

import pytest

from support.archive import enum_name
from support.transcript import lines_of, transcript

# Routine: the region's role, and bytes sent/received on each of three ranks.
FIGURES = {
    "Barrier": ("barrier", "0/0 0/0 0/0"),
    "Bcast": ("coll_one2all", "0/8 24/8 0/8"),
    "Scatter": ("coll_one2all", "0/8 24/8 0/8"),
    "Scatterv": ("coll_one2all", "0/4 24/8 0/12"),
    "Gather": ("coll_all2one", "8/0 8/24 8/0"),
    "Gatherv": ("coll_all2one", "4/0 8/24 12/0"),
    "Reduce": ("coll_all2one", "8/0 8/24 8/0"),
    "Allreduce": ("coll_all2all", "24/24 24/24 24/24"),
    "Allgather": ("coll_all2all", "24/24 24/24 24/24"),
    "Allgatherv": ("coll_all2all", "12/24 24/24 36/24"),
    "Alltoall": ("coll_all2all", "24/24 24/24 24/24"),
    "Alltoallv": ("coll_all2all", "24/12 24/24 24/36"),
    "Alltoallw": ("coll_all2all", "28/24 28/24 28/36"),
    "Reduce_scatter": ("coll_all2all", "24/12 24/24 24/36"),
    "Reduce_scatter_block": ("coll_all2all", "24/24 24/24 24/24"),
    "Scan": ("coll_other", "24/8 16/16 8/24"),
    "Exscan": ("coll_other", "16/0 8/8 0/16"),
}
FORMS = ["blocking", "nonblocking", "persistent"]


def figures(name, rank):
    role, sizes = FIGURES[name]
    return f"{name.lower()}{' root=1' * ('one' in role)} {sizes.split()[rank]}"


def in_form(form, operations):
    """The transcript of (routine, record) pairs when they are run in that form."""
    for number, (name, record) in enumerate(operations, 1):
        if form == "blocking":
            yield f"{name}: {record}"
        elif form == "nonblocking":
            yield from [f"I{name.lower()}: start", f"Wait: done {record}"]
        else:
            yield from ["Start: start", f"Wait: done {record} lane={number}"] * 2


def without_requests(archive, rank):
    return [re.sub(r"#\d+", "", line) for line in transcript(archive, rank)]


@pytest.mark.parametrize("form", FORMS)
def test_every_collective(job, form):
    if form == "persistent":
        job.needs("MPI_Bcast_init")
        # MPICH 4.0's usual algorithm for Scatter cannot be started as a persistent request.
        job.environment["MPIR_CVAR_ISCATTER_INTRA_ALGORITHM"] = "tsp_tree"
    archive = job.trace(3, f"collectives {form}")
    for rank in range(3):
        assert without_requests(archive, rank) == list(
            in_form(form, [(name, figures(name, rank)) for name in FIGURES]))
    if form == "blocking":
        assert {name: enum_name(archive.call(0, f"MPI_{name}").region.region_role)
                for name in FIGURES} == {name: role for name, (role, _) in FIGURES.items()}


@pytest.mark.parametrize("form", FORMS)
def test_neighbour_collectives(job, form):
    if form == "persistent":
        job.needs("MPI_Neighbor_allgather_init")
    archive = job.trace(3, f"neighbours {form}")
    names = ["allgather", "allgatherv", "alltoall", "alltoallv", "alltoallw"]
    for rank, sources in enumerate([(1,), (0, 2), (1,)]):
        size = 8 * len(sources)
        assert without_requests(archive, rank) == list(in_form(
            form, [(f"Neighbor_{name}", f"{name} {size}/{size} on=line") for name in names]))
        assert {record.sources for call in archive.calls(rank) for record in call.records
                if record.collective_op is not None} == {sources}


def test_directed_neighbours(job):
    archive = job.trace(3, "directed_neighbours")
    assert [(record.size_sent, record.size_received, record.sources) for rank in range(3)
            for record in archive.records(rank, "MpiCollectiveEnd")] == [
        (0, 4, (2,)), (0, 8, (2,)), (12, 0, ())]


@pytest.mark.parametrize("datatype", ["null", "garbage"])
def test_ignored_arguments_are_not_read(job, datatype):
    archive = job.trace(3, f"ignored_arguments {datatype}")
    names = ["Scatter", "Scatterv", "Gather", "Gatherv", "Allgather", "Allgatherv", "Alltoall"]
    for rank in range(3):
        assert transcript(archive, rank) == [f"{name}: {figures(name, rank)}" for name in names]


def test_in_place_alltoallv_and_w(job):
    assert transcript(job.trace(3, "in_place_vectors"), 0) == [
        "Alltoallv: alltoallv 24/24", "Alltoallw: alltoallw 24/24"]


def test_root_and_proc_null_on_an_intercommunicator(job):
    archive = job.trace(4, "intercomm_collectives")
    assert transcript(archive, 0) == lines_of("""
        Bcast: bcast root=1 0/8 on=inter
        Reduce: reduce root=1 8/0 on=inter
        Gatherv: gatherv root=1 4/0 on=inter
        Scatterv: scatterv root=1 0/4 on=inter
        Allgather: allgather 24/24 on=inter""")
    assert transcript(archive, 2) == lines_of("""
        Bcast: bcast root=self 8/0 on=inter
        Reduce: reduce root=self 0/8 on=inter
        Gatherv: gatherv root=self 0/4 on=inter
        Scatterv: scatterv root=self 4/0 on=inter
        Allgather: allgather 8/8 on=inter""")
    assert transcript(archive, 3) == [
        f"{name}: {name.lower()} root=this_group 0/0 on=inter"
        for name in ("Bcast", "Reduce", "Gatherv", "Scatterv")
    ] + ["Allgather: allgather 8/8 on=inter"]


def test_large_count_collectives(job):
    job.needs("MPI_Bcast_c")
    archive = job.trace(3, "large_count_collectives")
    names = ["Bcast", "Scatterv", "Gatherv", "Allgatherv", "Alltoallv", "Reduce_scatter"]
    for rank in range(3):
        assert transcript(archive, rank) == [f"{name}_c: {figures(name, rank)}" for name in names]
