"""Holds the hot path's length. Callgrind's counts repeat exactly, however noisy the machine."""
import platform
import re
import shutil

import pytest

ROUNDS = 2000
# In the order of counted.c: the calls in a round, and the instructions allowed for each.
# They are GCC 12's counts at -O2 on x86-64, and a tenth more.
KERNELS = {"null": (1, 190), "pingpong": (2, 300), "halo": (3, 500), "allreduce": (1, 280),
           "empty poll": (1, 215)}


def instructions_in(path, library):
    """Of the library's own code, without what it calls."""
    total, inside, skip = 0, False, False
    for line in path.read_text().splitlines():
        if line.startswith("ob="):
            inside = library in line
        elif line[:1].isdigit() and inside and not skip:
            total += int(line.split()[1])
        skip = line.startswith("calls=")
    return total


def test_instructions_per_call(job, programs):
    makefile = (job.build.directory / "Makefile").read_text()
    if not shutil.which("valgrind"):
        pytest.skip("valgrind is not installed")
    if (programs.sanitizer_runtime or platform.machine() != "x86_64"
            or not re.search(r"(?m)^CFLAGS = .*-O2", makefile)):
        pytest.skip("the counts are for -O2 on x86-64, without a sanitizer")
    program = programs.compile("counted.c", "-O2", "-fno-optimize-sibling-calls")
    job.run(1, ["valgrind", "-q", "--tool=callgrind", "--toggle-collect=counted",
                "--dump-after=counted", "--compress-strings=no", "--compress-pos=no",
                "--callgrind-out-file=counts", program], CONVERT="later")
    counts = {name: instructions_in(job.folder / f"counts.{place}", "libmpitrace") / ROUNDS / calls
              for place, (name, (calls, _)) in enumerate(KERNELS.items(), 1)}
    assert all(50 < counts[name] <= most for name, (_, most) in KERNELS.items()), counts
