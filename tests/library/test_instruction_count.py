"""Holds the hot path's length. Callgrind's counts repeat exactly, however noisy the machine."""
import re
import shutil

import pytest

ROUNDS = 2000
# In the order of counted.c: the calls in a round, and the instructions that tracing may add to
# each, in any library. They are GCC 12's counts at -O2 on x86-64, and room for the
# 30 that a call takes more if valgrind is slow enough to lengthen its times.
KERNELS = {"null": (1, 155), "pingpong": (2, 215), "halo": (3, 360), "varied halo": (3, 465),
           "allreduce": (1, 200), "timed poll": (1, 360), "nested": (2, 560),
           "long array": (2, 3750)}
DEEP = 780  # of `null` with MPITRACE_STACK_DEPTH=16
QUICK_POLL = 133  # the mean over a run of polls, few of which are timed


def instructions(job, program, name, **options):
    """Of all code, per call of each kernel."""
    job.run(1, ["valgrind", "-q", "--tool=callgrind", "--toggle-collect=counted",
                "--dump-after=counted", f"--callgrind-out-file={name}", program], **options)
    dumps = [(job.folder / f"{name}.{place + 1}").read_text() for place in range(len(KERNELS))]
    return {kernel: int(re.findall(r"(?m)^totals: (\d+)", dump)[0]) / ROUNDS / calls
            for dump, (kernel, (calls, _)) in zip(dumps, KERNELS.items())}


def test_instructions_per_call(job, programs):
    makefile = (job.build.directory / "Makefile").read_text()
    if not shutil.which("valgrind"):
        pytest.skip("valgrind is not installed")
    if (programs.sanitizer_runtime or programs.build.settings["processor"] != "x86_64"
            or not re.search(r"(?m)^CFLAGS = .*-O2", makefile)):
        pytest.skip("the counts are for -O2 on x86-64, without a sanitizer")
    program = programs.compile("counted.c", "-O2", "-fno-optimize-sibling-calls")
    untraced = instructions(job, program, "untraced", preload=False)
    traced = instructions(job, program, "traced", CONVERT="later")
    counts = {name: traced[name] - untraced[name] for name in KERNELS}
    assert all(50 < counts[name] <= most for name, (_, most) in KERNELS.items()), str(counts)
    deep = instructions(job, program, "deep", CONVERT="later", STACK_DEPTH=16, DIR="stacks")
    # Valgrind makes polls so slow that each is timed, unless the clock is a staged one.
    staged = instructions(job, program, "staged", CONVERT="later", DIR="polls", CLOCK="monotonic",
                          shims=["preload/staged_polls.c"])
    assert 20 < staged["timed poll"] - untraced["timed poll"] <= QUICK_POLL
    assert counts["null"] < deep["null"] - untraced["null"] <= DEEP
