"""Jobs on three hosts whose clocks differ, with a slow network between them."""
import json
import os
import re

import pytest

from hosts.network import CLOCK_OFFSETS_S, DELAY_S, HOSTS
from otf2out.journals import WHOLE
from support.archive import Archive
from support.consistency import check_consistent
from support.job import messages_of
from support.programs import marked_line, output_of

pytestmark = pytest.mark.mpi
ADA, BEA, CYD = HOSTS


@pytest.fixture
def everyone(cluster):
    return cluster.programs.compile("hosts/everyone.c")


def check_trace(cluster, directory, ranks):
    """All messages are there and none arrives before it was sent, by two readers."""
    archive = Archive(directory)
    messages = 1 + ranks * (ranks - 1) + 120 * (ranks == 6)
    assert check_consistent(archive) == messages
    assert [group.system_tree_parent.name for group in archive.definitions.location_groups] == [
        HOSTS[rank % 3] for rank in range(ranks)]
    report = json.loads(output_of(cluster.build.stats, "--format", "json", directory))
    assert (report["messages"]["matched"], report["messages"]["clock_violations"]) == (messages, 0)
    receive, send = archive.call(2, "MPI_Recv"), archive.call(1, "MPI_Send")
    assert receive.site.line == marked_line("hosts/everyone.c", "late")
    error_s = sum(archive.rank_properties[rank]["clock_error_s"] for rank in (1, 2))
    assert receive.leave_s - send.enter_s > DELAY_S - error_s and error_s >= 2 * DELAY_S * 0.99
    assert report["waits"]["late_sender"]["by_rank"][2] >= send.enter_s - receive.enter_s - 1e-3
    return archive


def offsets_ticks(directory):
    """What the archive adds to each rank's own clock."""
    text = output_of("otf2-print", "--show-clock-offsets", "--silent", directory / "trace.otf2")
    return {int(rank): int(offset) for rank, offset in
            re.findall(r"CLOCK_OFFSET +(\d+) .*Offset: ([-+]\d+)", text)}


def test_the_hosts_are_apart_and_shut_in(cluster):
    script = ("hostname; cut -d. -f1 /proc/uptime; ip -o route; ip -o link | wc -l; "
              "touch /dev/shm/$(hostname) $TMPDIR/$(hostname); "
              "ls /dev/shm $TMPDIR | grep -cxE 'ada|bea|cyd'")
    said = [cluster.run(host, "sh", "-c", script).stdout.splitlines() for host in HOSTS]
    for host, offset_s, (name, uptime, route, links, files) in zip(HOSTS, CLOCK_OFFSETS_S, said):
        assert (name, route.split()[0], links, files) == (host, "192.0.2.0/24", "2", "2")
        assert offset_s <= int(uptime) - int(said[0][1]) < offset_s + 1000
    assert not os.listdir(cluster.folder / "local")


@pytest.mark.lengthy
def test_shared_directory(cluster, folders, everyone):
    directory = folders("shared")
    said = messages_of(cluster.run(ADA, *cluster.traced(6, everyone, DIR=directory)))
    assert len(said) == 1 and "wrote a trace" in said[0]
    assert sorted(os.listdir(directory)) == WHOLE
    check_trace(cluster, directory, 6)
    offsets = offsets_ticks(directory)
    assert offsets[0] == offsets[3]
    assert (offsets[2] - offsets[1]) / 1e9 == pytest.approx(  # those two count nanoseconds
        CLOCK_OFFSETS_S[1] - CLOCK_OFFSETS_S[2], rel=1e-3)


def test_directory_that_each_host_has_for_itself(cluster, folders, everyone, tmp_path):
    directory = folders("local")
    earlier = directory / "journal/rank-1.journal"
    cluster.run(BEA, "install", "-D", "/etc/hosts", earlier)
    (said,) = messages_of(cluster.run(ADA, *cluster.traced(4, everyone, DIR=directory)))
    assert f"not shared between the nodes, so all is on {ADA}; wrote a trace" in said
    assert sorted(os.listdir(cluster.fetch(ADA, directory, tmp_path / "out"))) == WHOLE
    check_trace(cluster, tmp_path / "out", 4)
    assert cluster.files(BEA, directory) == ["journal", "journal/rank-1.journal"]
    cluster.run(CYD, "test", "!", "-e", directory)


def look_for(cluster, *paths):
    """As a job script might. Each host then remembers that they are not there."""
    for host in HOSTS:
        cluster.run(host, "sh", "-c", 'for path; do [ ! -e "$path" ]; done', "sh", *paths)


@pytest.mark.parametrize("on_nodes", [False, True], ids=["live", "journals on the nodes"])
def test_network_file_system(cluster, folders, everyone, on_nodes):
    directory, on_server = folders("nfs") / "runs/out", folders("server") / "runs/out"
    local = folders("local")
    look_for(cluster, directory)
    settings = {"KEEP_JOURNAL": "on", "JOURNAL_DIR": local} if on_nodes else {"CONVERT": "live"}
    (said,) = messages_of(cluster.run(ADA, *cluster.traced(3, everyone, DIR=directory, **settings)))
    assert said.startswith("mpitrace: wrote a trace")
    assert sorted(os.listdir(on_server)) == ["journal"] * on_nodes + WHOLE
    check_trace(cluster, on_server, 3)
    if on_nodes:
        assert sorted(os.listdir(on_server / "journal")) == [f"rank-{r}.journal" for r in range(3)]
        assert [cluster.files(host, local) for host in HOSTS] == [[]] * 3


def test_sessions_find_their_last_rank_on_a_network_file_system(cluster, folders, everyone):
    if "MPI_Session_init" not in cluster.programs.routines:
        pytest.skip("this MPI lacks MPI_Session_init")
    directory = folders("nfs") / "out"
    look_for(cluster, directory)
    (said,) = messages_of(cluster.run(ADA, *cluster.traced(5, everyone, "session", DIR=directory)))
    assert os.listdir(folders("server")) == ["out"]
    assert sorted(os.listdir(folders("server") / "out")) == WHOLE
    assert check_consistent(Archive(folders("server") / "out")) == 21


def crash(cluster, everyone, ranks, **settings):
    result = cluster.run(ADA, *cluster.traced(ranks, everyone, "crash", **settings), status=None)
    assert (f"have the launcher run on each node: mpitrace-recover {settings['DIR']}"
            in messages_of(result)[0])


@pytest.mark.lengthy
def test_one_command_gathers_after_a_crash(cluster, folders, everyone):
    directory, local = folders("lustre") / "out", folders("local")
    crash(cluster, everyone, 4, DIR=directory, JOURNAL_DIR=local)
    alone = cluster.run(CYD, cluster.build.recover, directory).stderr
    assert "ranks 0-1, 3: journal missing" in alone and "start this command on each node" in alone
    result = cluster.on_each(cluster.build.recover, directory, ranks=4)
    assert "(4 ranks, " in result.stdout and "running" not in result.stderr
    assert sorted(os.listdir(folders("server") / "out")) == WHOLE
    assert check_trace(cluster, folders("server") / "out", 4).endings()[1] == "abort"
    assert [cluster.files(host, local) for host in HOSTS] == [[]] * 3


@pytest.mark.parametrize("disk", ["nfs", "local"])
def test_mpitrace_reaches_every_host_and_gathers_by_itself(cluster, folders, everyone, disk,
                                                           tmp_path):
    directory, local = folders(disk) / "out", folders("local") / "journals"
    settings = {"MPITRACE_JOURNAL_DIR": local} if disk == "nfs" else {}
    script = 'echo "$(hostname) $MPITRACE_CLOCK $LD_PRELOAD"; exec "$@"'
    mpitrace, *line = cluster.commanded(3, "sh", "-c", script, "sh", everyone, "crash", "-n", "1")
    result = cluster.run(ADA, mpitrace, "--dir", directory, *line, status=None, **settings,
                         LD_PRELOAD=cluster.preloads(library=False), MPITRACE_CLOCK="monotonic")
    said = sorted(line.split() for line in result.stdout.splitlines() if "naps" in line)
    assert [words[:2] for words in said] == [[host, "monotonic"] for host in HOSTS]
    assert f"gathered {3 if settings else 2} journals" in result.stderr
    assert "3 ranks" in result.stderr and "missing" not in result.stderr
    fetched = cluster.fetch(ADA, directory, tmp_path / "out")
    assert sorted(os.listdir(fetched)) == WHOLE
    assert check_trace(cluster, fetched, 3).endings()[1] == "abort"
    assert not any(".journal" in name for name in cluster.files(BEA, folders("local")))


@pytest.mark.lengthy
def test_gathering_without_any_shared_directory(cluster, folders, everyone, tmp_path):
    directory = folders("local")
    crash(cluster, everyone, 3, DIR=directory)
    result = cluster.on_each(cluster.build.recover, directory, hosts=[BEA, CYD, ADA])
    assert f"the run is now on {BEA}" in result.stderr
    assert sorted(os.listdir(cluster.fetch(BEA, directory, tmp_path / "out"))) == WHOLE
    check_trace(cluster, tmp_path / "out", 3)
    assert cluster.files(CYD, directory) == []
    # What rank 0's node still has must not replace the whole archive.
    again = cluster.on_each(cluster.build.recover, directory, hosts=[BEA, ADA], ranks=2)
    assert "is already there" in again.stdout


@pytest.mark.lengthy
def test_snapshot_of_a_job_whose_journals_are_on_the_nodes(cluster, folders, everyone, tmp_path):
    directory, local = folders("nfs") / "out", folders("local")
    job = cluster.start(ADA, *cluster.traced(3, everyone, "linger", DIR=directory,
                                             JOURNAL_DIR=local), cwd=tmp_path)
    try:
        assert job.stdout.readline() == "lingering\n"
        copies = [cluster.start(host, cluster.build.recover, "--gather", directory)
                  for host in HOSTS]
        assert [copy.communicate() for copy in copies] == [("gathered 1 journal\n", "")] * 3
        said = cluster.run(BEA, cluster.build.recover, directory).stderr
        assert "ranks 0-2: still running" in said
    finally:
        (tmp_path / "go").touch()
        errors = job.communicate()[1]
    assert job.returncode == 0 and "mpitrace: wrote a trace" in errors, errors
    assert sorted(os.listdir(folders("server") / "out")) == WHOLE
    check_trace(cluster, folders("server") / "out", 3)
