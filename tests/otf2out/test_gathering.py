"""What mpitrace-recover takes from a node's own disk. tests/hosts has several nodes."""
import contextlib
import fcntl
import os
import pathlib
import random
import shutil
import signal
import socket
import subprocess

import pytest

from otf2out.journals import WHOLE, recover, ring
from support.archive import Archive
from support.job import wait_until


def on_node(tmp_path, journals):
    """Returns the run's directory, and the journals in the folder that its note names."""
    paths = [journal.save(tmp_path / "node") for journal in journals]
    (tmp_path / "run/journal").mkdir(parents=True)
    (tmp_path / "run/journal/on-nodes").write_text(f"{paths[0].parent}\n")
    return tmp_path / "run", paths


def test_only_journals_of_this_host_leave_it(build, tmp_path):
    run, paths = on_node(tmp_path, [ring(2, host=socket.gethostname())[0].end(),
                                    ring(2, host="another")[1].end()])
    assert recover(build, "--gather", run).stdout == "gathered 2 journals\n"
    assert [path.exists() for path in paths] == [False, True]
    (run / "journal/.temporary-0123").touch()  # of a gathering that was killed
    assert recover(build, run).stderr == "" and sorted(os.listdir(run)) == WHOLE


def test_folder_that_the_user_names_is_only_read(build, tmp_path):
    paths = [journal.end().save(tmp_path) for journal in ring(2, host=socket.gethostname())]
    assert "(2 ranks, " in recover(build, "--from", tmp_path / "journal", tmp_path / "new").stdout
    assert all(path.exists() for path in paths)
    assert "(2 ranks, " in recover(build, "--from=journal", ".", cwd=tmp_path).stdout
    for arguments in ["x", "--from"], ["--from=", "x"]:
        assert "--from needs a folder" in recover(build, *arguments, status=2).stderr


def test_part_of_the_journals_never_replaces_the_whole_archive(build, tmp_path):
    paths = [journal.end().save(tmp_path) for journal in ring(3)]
    recover(build, "--keep-journal", tmp_path)
    paths[1].unlink()
    assert "is already there" in recover(build, tmp_path).stdout
    assert Archive(tmp_path).endings() == ["finalize"] * 3


def test_no_journal_on_this_node(build, tmp_path):
    run, (path,) = on_node(tmp_path, [ring(1)[0].end()])
    path.unlink()
    said = recover(build, run, status=1).stderr
    assert f"in {path.parent}; to gather them, have the launcher start" in said


@pytest.mark.parametrize("seed", range(6))
def test_an_earlier_copy_is_replaced_only_by_more_of_the_same(build, tmp_path, seed):
    run, (path,) = on_node(tmp_path, [ring(1, host=socket.gethostname())[0].end()])
    whole, copy = path.read_bytes(), run / "journal" / path.name
    chance = random.Random(seed)
    lengths = [chance.choice([0, 9, 32, 200, len(whole)]),
               chance.randrange(len(whole) // 2, len(whole))]
    copy.write_bytes(whole[:lengths[0]])
    path.write_bytes(whole[:lengths[1]])
    recover(build, "--gather", run)
    assert copy.read_bytes() == whole[:max(lengths)] and not path.exists()


def test_journal_of_another_run_is_not_replaced(build, tmp_path):
    run, (path,) = on_node(tmp_path, [ring(1, host=socket.gethostname())[0].end()])
    other = ring(1, steps=1, job=78)[0].end().save(run)
    before = other.read_bytes()
    assert "is from another run" in recover(build, run, status=1).stderr
    assert other.read_bytes() == before and path.exists()


def has_open(process, path):
    with contextlib.suppress(OSError):
        return path in [link.readlink() for link in pathlib.Path(f"/proc/{process}/fd").iterdir()]


def test_job_that_ends_during_a_snapshot_keeps_its_whole_archive(build, tmp_path):
    run, paths = on_node(tmp_path, [each.end() for each in ring(2, host=socket.gethostname())])
    recover(build, "--from", paths[0].parent, tmp_path / "whole")
    with open(paths[0]) as journal:
        fcntl.flock(journal, fcntl.LOCK_EX)  # the recovery waits a little for this rank
        process = subprocess.Popen([build.recover, run], text=True, stdout=subprocess.PIPE,
                                   stderr=subprocess.STDOUT)
        wait_until(lambda: has_open(process.pid, paths[0]) or process.poll() is not None)
        process.send_signal(signal.SIGSTOP)
        try:
            if os.listdir(run / "journal") != ["on-nodes"]:
                pytest.skip("this machine is too busy to stop the recovery in time")
            shutil.rmtree(run / "journal")
            shutil.rmtree(paths[0].parent)
            shutil.copytree(tmp_path / "whole", run, symlinks=True, dirs_exist_ok=True)
        finally:
            journal.close()
            process.send_signal(signal.SIGCONT)
            said = process.communicate()[0]
    assert process.returncode == 0 and "is already there" in said, said
    assert sorted(os.listdir(run)) == WHOLE
