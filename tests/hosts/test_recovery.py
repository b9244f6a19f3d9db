"""mpitrace-recover and mpitrace-stats on several hosts, and on file systems that promise little."""
import os
import subprocess

import pytest

from hosts.network import HOSTS
from otf2out.journals import WHOLE, long_journal, printed, ring
from support.archive import validate
from support.job import wait_until

ADA, BEA, CYD = HOSTS


def save_ring(directory, ranks=2):
    return [journal.end().save(directory) for journal in ring(ranks)]


def listing(directory):
    return sorted(os.listdir(directory))


class Holder:
    """Keeps a file open on a host, by a line of shell, for as long as the `with` lasts."""

    def __init__(self, cluster, host, line, *arguments):
        self.release = cluster.folder / f"shared/release-{id(self)}"
        script = f'{line} && echo held && until [ -e {self.release} ]; do sleep 0.1; done'
        self.process = cluster.start(host, "sh", "-c", script, "sh", *arguments)

    def __enter__(self):
        assert self.process.stdout.readline() == "held\n"
        return self

    def __exit__(self, *_):
        self.release.touch()
        self.process.communicate()
        self.release.unlink()


def test_the_file_system_withholds_what_it_says(cluster, folders):
    nfs, lustre, server = folders("nfs"), folders("lustre"), folders("server")
    cluster.run(ADA, "test", "-e", nfs / "file", status=1)
    (server / "file").write_text("text")
    cluster.run(ADA, "test", "-e", nfs / "file", status=1)
    cluster.run(ADA, "sh", "-c", "ls && test -e file", cwd=nfs)
    cluster.run(ADA, "sh", "-c", "flock -s 3 3>>file", cwd=nfs, status=None)
    with Holder(cluster, ADA, 'exec 3<>"$1" 4<>"$2" && flock 3 && flock 4', nfs / "file",
                lustre / "other"):
        cluster.run(BEA, "sh", "-c", "flock -n 3 3>>file", cwd=nfs, status=1)
        cluster.run(BEA, "sh", "-c", "flock -n 3 3>>other", cwd=lustre)
        cluster.run(ADA, "rm", nfs / "file")
        assert listing(server)[0].startswith(".nfs")


@pytest.mark.parametrize("disk, said", [("nfs", "still running"), ("lustre", "either killed")])
def test_journal_that_a_rank_on_another_host_is_writing(cluster, folders, disk, said):
    """By this host's clock, the server's stamp on it is an hour old."""
    directory = folders(disk)
    ring(1, host=ADA)[0].end(None).save(folders("server")).touch()
    with Holder(cluster, ADA, 'exec 3>>"$1" && flock 3', directory / "journal/rank-0.journal"):
        assert said in cluster.run(BEA, cluster.build.recover, directory).stderr
    assert listing(folders("server")) == ["journal", *WHOLE]


def test_recovery_on_another_host_keeps_its_draft_until_it_is_overtaken(cluster, folders):
    directory, server = folders("lustre"), folders("server")
    save_ring(server)
    for name, host in ("aaaaaa", ADA), ("bbbbbb", BEA):
        (server / f"trace.recovering-{name}/trace").mkdir(parents=True)
        (server / f"trace.recovering-{name}/.locked-by").symlink_to(host)
    (server / ".locked-by").symlink_to(BEA)  # killed while it held the lock
    cluster.run(BEA, cluster.build.recover, "-k", directory)
    assert listing(server) == sorted(["journal", "trace.recovering-aaaaaa", *WHOLE])
    cluster.run(BEA, cluster.build.recover, directory)
    assert listing(server) == WHOLE


def test_lock_of_another_host_is_waited_for(cluster, folders):
    directory, server = folders("nfs"), folders("server")
    save_ring(server)
    (server / ".locked-by").symlink_to(ADA)
    recovery = cluster.start(BEA, cluster.build.recover, directory)
    with pytest.raises(subprocess.TimeoutExpired):
        recovery.wait(0.7)
    assert listing(server) == [".locked-by", "journal"]
    (server / ".locked-by").unlink()
    assert recovery.communicate()[0].startswith("wrote") and listing(server) == WHOLE


def test_files_that_are_deleted_while_open(cluster, folders):
    directory, server = folders("nfs"), folders("server")
    save_ring(server)
    cluster.run(ADA, cluster.build.recover, "-k", directory)
    events = (server / "trace/0.evt").read_bytes()
    with Holder(cluster, ADA, 'exec 3<"$1/0.evt" 4<"$1/1.evt" && rm "$1/1.evt"',
                directory / "trace"):
        cluster.run(ADA, cluster.build.recover, directory)
        assert events in [path.read_bytes() for path in server.glob("trace.recovering-*/*/.nfs*")]
    validate(server / "trace.otf2")
    wait_until(lambda: not list(server.rglob(".nfs*")))
    cluster.run(ADA, cluster.build.recover, directory)
    assert listing(server) == WHOLE


@pytest.fixture
def quota(cluster):
    path = cluster.folder / "server/quota"
    yield path
    path.unlink(missing_ok=True)


@pytest.mark.usefixtures("libotf2_may_leak")
@pytest.mark.parametrize("over", [".evt", "/1.def", "trace.def", "trace.otf2"])
def test_quota_that_shows_only_at_close(cluster, folders, quota, over):
    save_ring(folders("server"))
    quota.write_text(over)
    assert "quota" in cluster.run(ADA, cluster.build.recover, folders("nfs"), status=1).stderr
    assert listing(folders("server")) == ["journal"]
    assert len(listing(folders("server") / "journal")) == 2


def test_report_of_a_trace_that_this_host_had_found_missing(cluster, folders, quota):
    run, report = folders("nfs") / "run", folders("nfs") / "report.json"
    cluster.run(CYD, cluster.build.stats, run / "trace.otf2", status=1)
    save_ring(folders("server") / "run")
    cluster.run(ADA, cluster.build.recover, run)
    assert "2 ranks" in cluster.run(CYD, cluster.build.stats, run / "trace.otf2").stdout
    quota.write_text(".part")
    assert "quota" in cluster.run(CYD, cluster.build.stats, "-o", report, run, status=1).stderr
    assert listing(folders("server")) == ["run"]


def scatter(cluster, journals, folder, tmp_path):
    for host, journal in zip(HOSTS, journals):
        cluster.run(host, "install", "-D", "-m644", "-t", folder, journal.save(tmp_path / host))


def test_journal_stays_on_its_node_if_the_copy_is_over_quota(cluster, folders, quota, tmp_path):
    directory, server, local = folders("nfs"), folders("server"), folders("local")
    scatter(cluster, [ring(1, host=ADA)[0].end(None)], local, tmp_path)
    (server / "journal").mkdir()
    (server / "journal/on-nodes").write_text(f"{local}\n")
    quota.write_text("/journal/")
    assert "quota" in cluster.run(ADA, cluster.build.recover, directory, status=1).stderr
    assert listing(server / "journal") == ["on-nodes"]
    quota.unlink()
    cluster.run(ADA, cluster.build.recover, "--gather", directory)
    cluster.run(ADA, "test", "!", "-e", local)
    assert "rank 0: killed" in cluster.run(BEA, cluster.build.recover, directory).stderr
    assert listing(server) == WHOLE


@pytest.mark.mpi
def test_large_journals_in_each_hosts_own_directory(cluster, folders, tmp_path):
    """As sessions leave them, and earlier releases."""
    directory = folders("local")
    journals = [long_journal(150_000, rank, 3) for rank in range(3)]
    assert sum(map(len, journals[2].chunks)) > 256 << 10, "it is to be sent in pieces"
    scatter(cluster, journals, directory / "journal", tmp_path)
    assert "(3 ranks, " in cluster.on_each(cluster.build.recover, directory).stdout
    gathered = cluster.fetch(ADA, directory, tmp_path / "out")
    assert listing(gathered) == WHOLE and printed(gathered, "-G").count("# Events: 300002,") == 3
