"""Whole programs, unmodified: planted waits, LAMMPS and hpcc."""
import pathlib
import re
import shutil

import pytest

from support.job import unshare

pytestmark = pytest.mark.lengthy

# Kind: {rank that waits: milliseconds}, and the rank that most of it is for.
PLANTED = {
    "late_sender": ({0: 100, 2: 120}, {1, 3}),
    "late_receiver": ({3: 80}, {1}),
    "wait_at_nxn": ({1: 70}, {3}),
    "late_broadcast": ({0: 50, 1: 50, 3: 50}, {2}),
    "early_reduce": ({0: 90}, {3}),
}
STRETCH = 4


def largest(seconds, count):
    return set(sorted(range(len(seconds)), key=seconds.__getitem__)[-count:])


@pytest.mark.parametrize("shifted", [False, True], ids=["one clock", "rank 2 is 1000 s off"])
def test_planted_waits(job, programs, shifted):
    """The delays are stretched so that they stand clear of a busy machine's."""
    command = [programs.compile("waits.c", f"-DSTRETCH={STRETCH}")]
    if shifted:
        job.run(4, command, CLOCK="monotonic",
                prefixes={2: unshare("--time", "--monotonic", "1000")})
    else:
        job.trace(4, command)
    waits = job.stats()["waits"]
    for kind, (waiters, culprits) in PLANTED.items():
        assert largest(waits[kind]["by_rank"], len(waiters)) == set(waiters), kind
        assert largest(waits[kind]["caused_by_rank"], len(culprits)) == culprits, kind
        for rank, ms in waiters.items():
            assert waits[kind]["by_rank"][rank] > STRETCH * ms / 2000, kind


def example(path):
    if not pathlib.Path(path).exists():
        pytest.skip(f"{path} is not installed")
    return pathlib.Path(path).read_text()


@pytest.mark.parametrize("ranks", [2, 4])
def test_lammps_melt(job, ranks):
    job.needs_same_mpi(shutil.which("lmp"))
    script = example("/usr/share/lammps/examples/melt/in.melt")
    (job.folder / "in.melt").write_text(re.sub(r"(?m)^run\s+\d+", "run 100", script))
    command = ["lmp", "-in", "in.melt"]

    def thermodynamics(result):
        return re.search(r"^ *Step .*?(?=^Loop time)", result.stdout, re.M | re.S)[0]

    untraced = thermodynamics(job.run(ranks, command, preload=False))
    archive = job.trace(ranks, command)
    assert thermodynamics(job.result) == untraced
    assert archive.counts(0)["MPI_Send"] > 100


@pytest.mark.parametrize("ranks", [2, 4])
def test_hpcc(job, ranks):
    job.needs_same_mpi(shutil.which("hpcc"))
    text = example("/usr/share/doc/hpcc/examples/_hpccinf.txt")
    for name, value in {"Ns": 100, "NBs": 20, "Ps": ranks // 2}.items():
        text = re.sub(rf"(?m)^\d+(?= +{name}$)", str(value), text)
    (job.folder / "hpccinf.txt").write_text(text)

    def results():
        path = job.folder / "hpccoutf.txt"
        found = re.findall(r"(?m)^(?:Success|HPL_[RABX]normI|PTRANS_residual|MPIFFT_maxErr"
                           r"|MPIRandomAccess\w*_Errors)=.*", path.read_text())
        path.unlink()
        return found

    job.run(ranks, ["hpcc"], preload=False)
    untraced = results()
    job.run(ranks, ["hpcc"])
    assert results() == untraced and "Success=1" in untraced
    assert job.totals()["MPI_Testany"] > 0
    job.check_messages()
