"""The mpitrace command without MPI: its usage, its signals, and what it makes of each launcher."""
import fcntl
import os
import pathlib
import shlex
import shutil
import signal
import termios

import pytest

from support.job import wait_until


@pytest.mark.parametrize("arguments, status, message", [
    ([], 2, "name a command"),
    (["--dir"], 2, "--dir needs"),
    (["--dir", "--profile", "true"], 2, "--dir needs"),
    (["--profile", "--what\033", "true"], 2, "unknown option --what\\x1b"),
    (["-n", "4", "./app"], 2, "name the launcher too"),
    (["no-such-program"], 127, "no-such-program: command not found"),
    (["/dev/null"], 126, "cannot run /dev/null: Permission denied"),
    (["--", "sh", "-c", "exit 42", "--help"], 42, "nothing was traced: no process"),
    (["sh", "-c", 'rm -r "$MPITRACE_NOTES"'], 0, "no report: the command has deleted"),
    (["sh", "-c", "kill -SEGV $$"], -signal.SIGSEGV, "nothing was traced: no process")])
def test_status_and_one_line(shell, arguments, status, message):
    result = shell.trace(*arguments, ASAN_OPTIONS="handle_segv=0:detect_leaks=0")
    assert (result.returncode, result.stdout) == (status, "")
    (line,) = result.stderr.splitlines()
    assert line.startswith(f"mpitrace: {message}")


def test_static_mpi_is_named_even_behind_a_script(shell, stand_in):
    program = shell.programs.compile("command/own_mpi.c", "-s", compiler="cc")
    shutil.copy(stand_in, shell.folder / "srun")
    result = shell.trace("sh", "-c", f"./srun -n 2 {program}")
    assert "nothing was traced: MPI is linked into own_mpi statically" in result.stderr


def test_only_the_first_task_stays_and_speaks(shell):
    process = shell.start(shell.mpitrace, "sh", "-c", "echo $$ $LD_PRELOAD", PMI_RANK=1, PMI_SIZE=2)
    result = shell.finish(process)
    assert (result.stdout, result.stderr) == (f"{process.pid} {shell.preload(shell.library)}\n", "")


def launch(shell, stand_in, line, link=None, **variables):
    """The arguments and variables that a launcher gets when a script starts it."""
    name, _, arguments = line.partition(" ")
    shutil.copy(stand_in, shell.folder / name)
    if link:
        (shell.folder / link).symlink_to(name)
    output = shell.trace("sh", "-c", f"./{link or name} {arguments}; true", **variables).stdout
    output = output.replace(f"{shell.preload('')}{shell.library}", "OURS")
    output = output.replace(shell.library, "OURS").replace(str(shell.mpitrace), "AGENT")
    items = [item.split(" ", 1) for item in output.split("\0")[:-1]]
    found = dict(text.split("=", 1) for kind, text in items if kind == "variable")
    arguments = shlex.join(text for kind, text in items if kind == "argument")
    return arguments.replace(found["MPITRACE_NOTES"], "NOTES"), found


@pytest.mark.parametrize("line, mended", [
    ("srun -J test --export=NONE true --export=NONE",
     "-J test --export=LD_PRELOAD,MPITRACE_NOTES true --export=NONE"),
    ("srun --export ALL,LD_PRELOAD=a.so,B=1 true : --export=A true",
     "--export ALL,LD_PRELOAD=OURS:a.so,B=1 true : --export=A,LD_PRELOAD,MPITRACE_NOTES true"),
    ("srun env A=1 LD_PRELOAD=/old/libmpitrace.so:a.so true LD_PRELOAD=b.so",
     "env A=1 LD_PRELOAD=OURS:a.so true LD_PRELOAD=b.so"),
    ("mpiexec.hydra -genv LD_PRELOAD a.so -n 1 true : -env LD_PRELOAD=b.so true",
     "-genv MPITRACE_NOTES NOTES -genv LD_PRELOAD OURS:a.so -n 1 true : "
     "-env LD_PRELOAD=OURS:b.so true"),
    ("orterun -x LD_PRELOAD='libasan.so.8 a.so' --mca orte_fork_agent nice true",
     "-x LD_PRELOAD=libasan.so.8:OURS:a.so --mca orte_fork_agent 'AGENT nice' true"),
    ("prun -x LD_PRELOAD=a.so true",
     "-x OMPI_PRELOAD_FOR_MPITRACE -x MPITRACE_NOTES -x LD_PRELOAD=OURS:a.so true"),
    ("mpirun_rsh -np 1 host LD_PRELOAD=a.so true", "-export -np 1 host LD_PRELOAD=OURS:a.so true"),
    ("aprun -e LD_PRELOAD=a.so true", "-e LD_PRELOAD=OURS:a.so true"),
    ("mpiexec --envnone true", "--env MPITRACE_NOTES=NOTES --env LD_PRELOAD=OURS --envnone true"),
    ("mpiexec -genv LD_PRELOAD=a.so -envlist=A true",
     "--env MPITRACE_NOTES=NOTES -genv LD_PRELOAD=OURS:a.so -envlist=A true"),
    ("mpiexec -n 2 true --envlist A", "-n 2 true --envlist A"),
    ("mpirun -n 2 true --envnone", "-n 2 true --envnone"),
    ("flux run --env=LD_PRELOAD=a.so true",
     "run --env=LD_PRELOAD=OURS:a.so --env=LD_PRELOAD --env=MPITRACE_NOTES true"),
    ("flux run --env-remove '*' -n 2 true --env=A",
     "run --env-remove '*' --env=LD_PRELOAD --env=MPITRACE_NOTES -n 2 true --env=A"),
    ("flux run true --envnone", "run true --envnone"),
    ("other -x LD_PRELOAD=a.so --export=NONE", "-x LD_PRELOAD=a.so --export=NONE")])
def test_launcher_options_that_are_in_the_way(shell, stand_in, line, mended):
    assert launch(shell, stand_in, line)[0] == mended


def test_launcher_variables(shell, stand_in):
    variables = launch(shell, stand_in, "srun true", "link", SLURM_EXPORT_ENV="NONE")[1]
    assert variables["SLURM_EXPORT_ENV"] == "LD_PRELOAD,MPITRACE_NOTES"
    assert variables["process name"] == "link"
    assert "LAUNCHER_PREPARED_BY_MPITRACE" not in variables
    variables = launch(shell, stand_in, "jsrun true", OMPI_LD_PRELOAD_PREPEND="a.so")[1]
    assert variables["OMPI_LD_PRELOAD_PREPEND"] == "OURS:a.so"


def test_batch_submission_is_told_where_the_command_belongs(shell, stand_in):
    shutil.copy(stand_in, shell.folder / "sbatch")
    assert "put mpitrace inside the job script" in shell.trace("./sbatch", "job.sh").stderr


def test_copy_that_a_launcher_has_made_finds_the_installation_in_path(shell):
    copy = shutil.copy(shell.mpitrace, shell.folder)
    result = shell.run(copy, "/bin/sh", "-c", "echo $LD_PRELOAD", PATH=shell.mpitrace.parent)
    assert result.stdout == shell.preload(shell.library) + "\n"
    result = shell.run(copy, "/bin/true", PATH=shell.folder)
    assert result.returncode == 125 and "have the installed one in PATH" in result.stderr


@pytest.mark.parametrize("program, gatherers", [("app", 1), ("/usr/bin/orted", 0)])
def test_srun_that_starts_mpiruns_daemons_is_not_the_one_to_gather(shell, stand_in, program,
                                                                   gatherers):
    shutil.copy(stand_in, shell.folder / "srun")
    script = f'./srun {program} >/dev/null; ls "$MPITRACE_NOTES"'
    notes = shell.trace("sh", "-c", script, SLURM_JOB_NUM_NODES=2).stdout.split()
    assert sum(name.startswith("g") for name in notes) == gatherers


def test_prterun_gathers_with_the_variables_that_mpirun_gave_it(shell, stand_in):
    shutil.copy(stand_in, shell.folder / "prterun")
    script = 'PRTE_MCA_schizo_proxy=ompi ./prterun -n 2 app >/dev/null; cat "$MPITRACE_NOTES"/g*'
    note = shell.trace("sh", "-c", script).stdout
    assert "env\nPRTE_MCA_schizo_proxy=ompi\n./prterun\n-n\n2\n" in note


def children_of(parent):
    def parent_of(path):
        try:
            return int(path.read_text().rpartition(")")[2].split()[1])
        except OSError:
            return None
    return [int(path.parent.name) for path in pathlib.Path("/proc").glob("[0-9]*/stat")
            if parent_of(path) == parent]


def state_of(process):
    try:
        return pathlib.Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return "Z"


@pytest.mark.parametrize("around", [[], ["setsid"]], ids=["in our group", "in its own group"])
def test_each_signal_arrives_once(shell, stand_in, terminal, around):
    screen, device = terminal
    process = shell.start(shell.mpitrace, *around, stand_in, "signals", stdin=device,
                          start_new_session=True,
                          preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
    process.stdout.readline()
    everyone = [*children_of(process.pid), process.pid]
    sendings = [(signal.SIGHUP, lambda: process.send_signal(signal.SIGHUP)),
                (signal.SIGINT, lambda: os.write(screen.fileno(), b"\3")),
                (signal.SIGTERM, lambda: os.killpg(process.pid, signal.SIGTERM)),
                (signal.SIGUSR1, lambda: [os.kill(each, signal.SIGUSR1) for each in everyone]),
                (signal.SIGTERM, lambda: process.send_signal(signal.SIGTERM))]
    # It handles signals in turn, so a second copy would come before this one.
    marker = signal.SIGRTMIN + 1
    try:
        for number, send in sendings:
            send()
            assert int(process.stdout.readline()) == number
            process.send_signal(marker)
            assert int(process.stdout.readline()) == marker
    finally:
        process.send_signal(signal.SIGUSR2)
    assert shell.finish(process).returncode == 0


def test_stop_and_kill_reach_the_command_and_leave_nothing(shell, stand_in):
    process = shell.start(shell.mpitrace, stand_in, "signals", preexec_fn=os.setpgrp)
    try:
        process.stdout.readline()
        children = children_of(process.pid)
        process.send_signal(signal.SIGTSTP)
        assert int(process.stdout.readline()) == signal.SIGTSTP
        wait_until(lambda: state_of(process.pid) == "T")
        process.send_signal(signal.SIGCONT)
        assert int(process.stdout.readline()) == signal.SIGCONT
    finally:
        process.kill()
    wait_until(lambda: all(state_of(child) == "Z" for child in children))
    assert shell.finish(process).returncode == -signal.SIGKILL
