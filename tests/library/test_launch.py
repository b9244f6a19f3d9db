"""Both tools join an MPI job only where one was started for them. The variables are those that
Slurm 22.05 sets."""
import os
import signal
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
SHARED = {
    "pmi2": {**step(4), **pmi2(4)},
    "pmix": {**step(4), **PMIX},
    "srun in a shell": {**step(4), **PMIX, **PTY},
    "mpirun in a shell": {**step(1), **PMIX, **PTY, "OMPI_COMM_WORLD_SIZE": 4},
    "hydra in a shell": {**step(1), **pmi2(4), **PTY, "MPI_LOCALNRANKS": 4},
    "another launcher": {"PALS_RANKID": 0},
}
ALONE = {
    "batch script": {"SLURM_JOB_ID": 7, "SLURM_NTASKS": 4, "SLURM_PROCID": 0},
    "one task, pmi2": {**step(1), **pmi2(1)},
    "one task, pmix": {**step(1), **PMIX},
    "srun --pty, pmi2": {**step(4), **pmi2(4), **PTY},
    "srun --pty, pmix": {**step(4), **PMIX, **PTY},
    "submitted from a step, pmi2": {**step(4, job=8), **pmi2(4)},
    "submitted from a step, pmix": {**step(4, job=8), **PMIX},
    "a script in a step": {**step(4), **PMIX},
    "a script that mpirun names": {"OMPI_COMM_WORLD_SIZE": 4, "OMPI_COMMAND": "script"},
    "a script under mpirun": {"OMPI_COMM_WORLD_SIZE": 4},
    "a script under hydra": {**pmi2(4), "MPI_LOCALNRANKS": 4},
    "a script under another launcher": {"PALS_RANKID": 0},
    "step within a step": {**step(4, number=1), **pmi2(4)},
}


def run(variables, *command, status=0):
    """As the child of `timeout`, which has the variables too, as a script would."""
    environment = {name: value for name, value in os.environ.items()
                   if not name.startswith(("SLURM_", "PMI"))}
    environment.update((name, str(value)) for name, value in variables.items())
    result = subprocess.run(["timeout", "120", *command], env=environment, capture_output=True,
                            text=True)
    assert result.returncode == status, result.stderr
    return result


def launched(variables):
    """As by a launcher, which gives the variables to its child alone."""
    return ["env", *(f"{name}={value}" for name, value in variables.items()), *AS_TASK]


def preloading(programs, shim):
    files = [*programs.sanitizer_runtime, programs.shim(f"preload/{shim}.c")]
    return ["env", "LD_PRELOAD=" + ":".join(map(str, files))]


def save_ring(directory, ranks):
    for journal in ring(ranks):
        journal.end().save(directory)


@pytest.mark.parametrize("tool", ["recover", "stats"])
@pytest.mark.parametrize("case", ALONE)
def test_mpi_is_not_started(build, programs, tool, case):
    start = [] if "script" in case or "--pty" in case else AS_TASK
    result = run(ALONE[case], *start, *preloading(programs, "no_init"), getattr(build, tool),
                 "--version")
    assert result.stdout == f"mpitrace-{tool} {build.settings['version']}\n"
    assert result.stderr == "" or start and "does not connect" in result.stderr


@pytest.mark.parametrize("tool", ["recover", "stats"])
@pytest.mark.parametrize("case", SHARED)
def test_mpi_is_started(build, programs, tool, case):
    command = [*preloading(programs, "no_init"), getattr(build, tool), "--version"]
    assert run({}, *launched(SHARED[case]), *command).stdout == "MPI was started\n"
    assert "MPI" not in run({"MPITRACE_SHARE": " Off"}, *launched(SHARED[case]), *command).stdout


@pytest.mark.parametrize("tool", ["recover", "stats"])
def test_the_wait_for_other_tasks_ends_unless_they_are_promised(build, programs, tool):
    command = [*preloading(programs, "no_init"), "INIT_HANGS=1", getattr(build, tool), "--version"]
    said = run({}, *launched(SHARED["pmix"]), *command, status=1).stderr
    assert said.startswith(f"mpitrace-{tool}: the other tasks have not joined")
    promised = {**ALONE["a script in a step"], "MPITRACE_SHARE": "on"}
    assert run(promised, *command).stdout == "MPI was started\n"


@pytest.mark.mpi
@pytest.mark.parametrize("shell, call", [("sh", '{ "$@"; exit; }'), ("bash", '"$@"')],
                         ids=["as a child", "in the shell's place"])
def test_a_script_that_calls_a_tool_on_one_task(build, tmp_path, shell, call):
    save_ring(tmp_path, 2)
    script = f"[ ${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}} != 0 ] || {call}"
    for tool in build.recover, build.stats:
        result = build.mpirun(2, shell, "-c", script, "sh", tool, tmp_path)
        assert result.returncode == 0, result.stderr
        title = result.stdout.splitlines()[0]
        assert "2 ranks" in title and result.stdout.count(title) == 1


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, 0])
def test_an_interrupted_export_leaves_no_part(build, programs, tmp_path, number):
    save_ring(tmp_path / "run", 2)
    run({}, build.recover, tmp_path / "run")
    (tmp_path / "out.json.gz").write_text("earlier")
    result = subprocess.run(["env", "--default-signal", *preloading(programs, "interrupt"),
                             f"INTERRUPT={int(number)}", build.stats, "-o", "out.json.gz", "run"],
                            cwd=tmp_path, timeout=60)
    assert result.returncode == (-number or 1)
    assert sorted(os.listdir(tmp_path)) == ["out.json.gz", "run"]
    assert (tmp_path / "out.json.gz").read_text() == "earlier"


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
    script = "export MPITRACE_SHARE=on; "
    script += f"R=${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}}; {given} >{tmp_path}/said$R"
    for tool in build.recover, build.stats:
        result = build.mpirun(2, "sh", "-c", script, "sh", tool, cwd=tmp_path)
        assert result.returncode == 0, result.stderr
    for task, directory in enumerate(runs):
        validate(directory / "trace.otf2")
        assert f"{2 + task} ranks" in (tmp_path / f"said{task}").read_text()
