"""Both tools join an MPI job only where one was started for them. The variables are those that
Slurm 22.05 sets."""
import os
import subprocess

import pytest

from otf2out.journals import ring
from support.archive import validate


def step(tasks, job=7, number=0):
    return {"SLURM_JOB_ID": job, "SLURM_STEP_ID": number, "SLURM_STEP_NUM_TASKS": tasks,
            "SLURM_PROCID": 0}


def pmi2(tasks):
    return {"PMI_JOBID": "7.0", "PMI_RANK": 0, "PMI_SIZE": tasks, "PMI_FD": 99}


PMIX = {"PMIX_NAMESPACE": "slurm.pmix.7.0", "PMIX_RANK": 0}
PTY = {"SLURM_PTY_PORT": 1}
AS_TASK = ["sh", "-c", 'SLURM_TASK_PID=$$ exec "$@"', "sh"]
ALONE = {
    "batch script": {"SLURM_JOB_ID": 7, "SLURM_NTASKS": 4, "SLURM_PROCID": 0},
    "one task, pmi2": {**step(1), **pmi2(1)},
    "one task, pmix": {**step(1), **PMIX},
    "srun --pty, pmi2": {**step(4), **pmi2(4), **PTY},
    "srun --pty, pmix": {**step(4), **PMIX, **PTY},
    "submitted from a step, pmi2": {**step(4, job=8), **pmi2(4)},
    "submitted from a step, pmix": {**step(4, job=8), **PMIX},
    "step within a step": {**step(4, number=1), **pmi2(4)},
}


def run(variables, *command):
    environment = {name: value for name, value in os.environ.items()
                   if not name.startswith(("SLURM_", "PMI"))}
    environment.update((name, str(value)) for name, value in variables.items())
    result = subprocess.run(["timeout", "120", *command], env=environment, capture_output=True,
                            text=True)
    assert result.returncode == 0, result.stderr
    return result


def save_ring(directory, ranks):
    for journal in ring(ranks):
        journal.end().save(directory)


@pytest.mark.parametrize("tool", ["recover", "stats"])
@pytest.mark.parametrize("case", ALONE)
def test_mpi_is_not_started(build, programs, tool, case):
    preload = [*programs.sanitizer_runtime, programs.shim("preload/no_init.c")]
    result = run(ALONE[case], "env", "LD_PRELOAD=" + ":".join(map(str, preload)),
                 getattr(build, tool), "--version")
    assert (result.stdout, result.stderr) == (f"mpitrace-{tool} {build.settings['version']}\n", "")


@pytest.mark.parametrize("tool", ["recover", "stats"])
@pytest.mark.parametrize("variables, start", [
    ({**step(4), **pmi2(4)}, []),
    ({**step(4), **PMIX}, []),
    ({**step(4), **PMIX, **PTY}, AS_TASK),
    ({**step(1), **PMIX, **PTY, "OMPI_COMM_WORLD_SIZE": 4}, []),
    ({**step(1), **pmi2(4), **PTY, "MPI_LOCALNRANKS": 4}, [])],
    ids=["pmi2", "pmix", "srun in a shell", "mpirun in a shell", "hydra in a shell"])
def test_mpi_is_started(build, programs, tool, variables, start):
    preload = [*programs.sanitizer_runtime, programs.shim("preload/no_init.c")]
    result = run(variables, *start, "env", "LD_PRELOAD=" + ":".join(map(str, preload)),
                 getattr(build, tool), "--version")
    assert result.stdout == "MPI was started\n"


@pytest.mark.parametrize("tool", ["recover", "stats"])
def test_the_first_of_unconnected_tasks_says_so(build, tool):
    command = [*AS_TASK, getattr(build, tool), "--version"]
    assert "does not connect the 4 tasks" in run(step(4), *command).stderr
    assert run({**step(4), "SLURM_PROCID": 1}, *command).stderr == ""
    assert run(step(1), *command).stderr == ""


@pytest.mark.mpi
@pytest.mark.parametrize("given", ['"$@" run$R', 'cd run$R && "$@" .'], ids=["argument", "cwd"])
def test_a_farm_of_tasks_works_on_separate_runs(build, tmp_path, given):
    runs = [tmp_path / f"run{task}" for task in range(2)]
    for task, directory in enumerate(runs):
        save_ring(directory, 2 + task)
    script = f"R=${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}}; {given} >{tmp_path}/said$R"
    for tool in build.recover, build.stats:
        result = build.mpirun(2, "sh", "-c", script, "sh", tool, cwd=tmp_path)
        assert result.returncode == 0, result.stderr
    for task, directory in enumerate(runs):
        validate(directory / "trace.otf2")
        assert f"{2 + task} ranks" in (tmp_path / f"said{task}").read_text()
