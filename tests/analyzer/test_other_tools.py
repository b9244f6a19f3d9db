"""Archives that other tools wrote."""
import json
import os
import shutil
import subprocess

import pytest

from analyzer.figures import routine, warnings_of
from support.programs import SOURCES


def agrees(value):
    return pytest.approx(value, rel=1e-4, abs=1e-6)


def test_expected_figures(analyze, foreign_traces):
    answers = sorted(foreign_traces.glob("*/expected.json"))
    assert answers
    for answer in answers:
        expected, report = json.loads(answer.read_text()), analyze(answer.parent)
        assert report["run"]["ranks"] == expected["ranks"], answer
        assert report["messages"]["matched"] == expected["matched"], answer
        for kind, by_rank in expected["waits"].items():
            assert report["waits"][kind]["by_rank"] == agrees(by_rank), (answer, kind)
        assert {row["name"]: (row["calls"], row["time_s"]) for row in report["routines"]} == {
            name: (row["calls"], agrees(row["time_s"]))
            for name, row in expected["routines"].items()}, answer


def archive(foreign_traces, name):
    if not (foreign_traces / name).is_dir():
        pytest.skip(f"{name} is not among the archives")
    return foreign_traces / name


def test_a_trace_without_mpi_says_so(analyze, foreign_traces):
    report = analyze(archive(foreign_traces, "fastotf2-mi300"))
    assert report["run"]["ranks"] == 0 and "no MPI" in warnings_of(report)


def test_score_p_flushes_are_taken_out(analyze, foreign_traces):
    """Untraced, the loop takes 0.68 s, and the ranks spend 0.335 s and 0.015 s in MPI_Recv."""
    report = analyze(archive(foreign_traces, "scorep-steps-flush"))
    corrected = report["corrected"]
    assert 0.68 <= corrected["run"]["wall_s"] <= 0.7385
    first, second = routine(corrected, "MPI_Recv")["by_rank"]
    assert first == pytest.approx(0.335, abs=0.001) and 0.015 <= second <= 0.0225
    for figures, late in (report, 0), (corrected, 1):
        blame = figures["waits"]["late_sender"]["caused_by_rank"]
        assert blame.index(max(blame)) == late


@pytest.mark.mpi
def test_eztrace(analyze, build, tmp_path):
    if not shutil.which("eztrace") or build.flavour != "openmpi":
        pytest.skip("needs EZTrace and Open MPI")
    subprocess.run([build.settings["mpicc"], SOURCES / "waits.c", "-o", tmp_path / "waits"],
                   check=True)
    if "/usr/" not in os.path.realpath(shutil.which(build.settings["mpicc"])):
        pytest.skip("EZTrace is built for the system's MPI")
    result = build.mpirun(4, "eztrace", "-t", "openmpi", "./waits", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    report = analyze(tmp_path / "waits_trace")
    assert (report["run"]["ranks"], routine(report, "MPI_Barrier")["calls"]) == (4, 24)
    assert "did not record MPI_Init" in warnings_of(report) and report["last_calls"] == []
    for kind, rank in ("late_sender", 0), ("late_receiver", 3), ("early_reduce", 0):
        by_rank = report["corrected"]["waits"][kind]["by_rank"]
        assert by_rank[rank] == max(by_rank) > 0
