"""Holds what a job asks of the output directory's file system, which all its ranks share."""
import collections
import re
import shutil
import subprocess

import pytest

from support.archive import validate

RANKS = 4
# doc/clusters.md has the same numbers.
OF_EACH_RANK = {"create": 3, "open": 1, "lock": 1, "unlink": 1}
LOOK_UPS = {"finalize": 7, "live": 9}
MOST_OF_RANK_0 = 130
KINDS = {"access|stat": "look-up", "open": "open", "flock": "lock", "unlink": "unlink"}


def kind_of(line):
    call = line.partition("(")[0]
    if "O_CREAT" in line:
        return "create"
    return next((kind for names, kind in KINDS.items() if re.search(names, call)), call)


def calls_of(job, rank):
    """Of all its threads. Asking which file a descriptor is needs no server."""
    return [line for log in job.folder.glob(f"calls-{rank}.*")
            for line in log.read_text().splitlines() if '>, "", ' not in line]


@pytest.mark.parametrize("convert", LOOK_UPS)
def test_requests_do_not_grow_with_the_job(job, programs, convert):
    if programs.sanitizer_runtime:
        pytest.skip("a sanitizer cannot run under strace")
    job.needs_shell()
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    if subprocess.run(["strace", "true"], capture_output=True).returncode:
        pytest.skip("this user may not trace processes")
    watched = 0, RANKS - 1
    job.run(RANKS, "busy 0", CONVERT=convert, prefixes={
        rank: ["strace", "-ff", "-y", "-e", "trace=%file,flock,getdents64", "-o", f"calls-{rank}"]
        for rank in watched})
    validate(job.directory / "trace.otf2")
    assert sorted(path.name for path in (job.directory / "trace").iterdir()) == [
        f"{rank}.{suffix}" for rank in range(RANKS) for suffix in ("def", "evt")]
    assert not list(job.directory.glob("journal*"))

    first, last = ([line for line in calls_of(job, rank) if str(job.directory) in line]
                   for rank in watched)
    expected = {**OF_EACH_RANK, "look-up": LOOK_UPS[convert]}
    assert collections.Counter(map(kind_of, last)) == expected, "\n".join(last)
    assert len(last) < len(first) <= MOST_OF_RANK_0
    assert set(re.findall(r"\b(\d+)\.(?:evt|def|journal)\b", "\n".join(first))) == {"0"}

    # Each rank looks at the program of every other on its node, and that may lie on a server.
    looks = [line for line in calls_of(job, RANKS - 1) if re.search(r'stat.*"/proc/\d+/exe', line)]
    assert looks and all("AT_STATX_DONT_SYNC" in line for line in looks)
