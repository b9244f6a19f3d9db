"""The tracer measures its own cost. A planted cost is a least time, so load cannot fail these."""
import glob

import pytest

from support.programs import SOURCES, marked_line

pytestmark = pytest.mark.lengthy

DEAR = ["preload/dear_sizes.c"]
DEAR_S = 50e-6


@pytest.mark.parametrize("kind, settings", [
    ("frequent", {}), ("rare", {}), ("nested", {}), ("frequent", {"STACK_DEPTH": 16}),
    ("frequent", {"EXCLUDE": "Sendrecv"}), ("polling", {"EXCLUDE": "Sendrecv"})], ids=str)
def test_a_planted_cost_is_recorded_and_taken_out(job, kind, settings):
    job.run(1, f"dear_calls {kind}", shims=DEAR, FLUSH="sync", **settings)
    archive, report = job.archive(), job.stats()
    assert len(archive.records(0, "BufferFlush")) < 20
    assert report["flush"]["timed_cost_s"] >= 200 * DEAR_S
    assert report["run"]["wall_s"] - report["corrected"]["run"]["wall_s"] >= 199 * DEAR_S


def test_an_audit_finds_a_cost_on_the_usual_path(job):
    job.run(1, "dear_later", shims=DEAR, FLUSH="sync")
    report = job.stats()
    flush, run = report["flush"], report["corrected"]["run"]
    assert flush["timed_cost_s"] >= 200 * DEAR_S, "calls that it finds dear go on being timed"
    assert flush["timed_cost_s"] + flush["unknown_cost_s"] >= 3000 * DEAR_S
    assert flush["timed_cost_s"] + run["wall_uncertainty_s"] >= 3000 * DEAR_S
    assert flush["verdict"]["level"] != "trusted"


def test_usual_calls_are_seldom_timed(job):
    job.run(1, "calls 20000")
    calls = job.archive().calls(0, "MPI_Send")
    assert 32 <= sum("cost_ticks" in call.attributes for call in calls) < len(calls) / 10


def test_a_pause_is_not_counted_as_cost_too(job):
    job.environment.update(SLOWDISK_DIR=str(job.directory / "journal"), SLOWDISK_MBPS="2")
    job.run(1, "calls 150000", shims=["preload/slowdisk.c"], FLUSH="sync", BUFFER="512K",
            STACK_DEPTH=2)
    report = job.stats()
    paused_s, timed_s = report["flush"]["paused_s"], report["flush"]["timed_cost_s"]
    assert paused_s > 0.2 and timed_s > 0
    assert paused_s + timed_s < report["ranks"][0]["span_s"]


def chain(site):
    return [site] + chain(site.caller) if site else []


def test_a_remembered_stack_is_the_true_one(job):
    archive = job.trace(1, "random_stacks", STACK_DEPTH=16)
    digits = {"left": 1, "right": 2, "stretch": 3}
    calls = archive.calls(0, "MPI_Sendrecv")
    for call in calls:
        turns = [digits[site.function] for site in chain(call.site) if site.function in digits]
        assert sum(digit * 4**place for place, digit in enumerate(turns)) == call.records[0].msg_tag
    assert len({call.records[0].msg_tag for call in calls}) > 100


@pytest.mark.parametrize("depth", [1, 32])
def test_a_remembered_python_line_is_the_true_one(job, depth):
    job.needs_same_mpi(next(iter(glob.glob("/usr/lib/python3/dist-packages/mpi4py/MPI*.so")), None))
    source = "languages/lines.py"
    archive = job.trace(1, ["/usr/bin/python3", SOURCES / source], STACK_DEPTH=depth)
    calls = archive.calls(0, "MPI_Sendrecv")
    assert len(calls) == 2 * 20 * 7
    assert [call.site.line for call in calls] == [call.records[0].msg_tag for call in calls]
    assert all("cost_ticks" in call.attributes for call in calls)
    if depth > 1:
        first, second = marked_line(source, "first"), marked_line(source, "second")
        assert [call.site.caller.line for call in calls if call.site.function == "two_lines"] == [
            first, first, second, second] * 40
