"""Each finding is planted once, and left out of a run that differs only in that respect."""
import random

import pytest

from report.story import MS, RMA_GET, SYNC_FLUSH, Story

STEPS = 20


def late_rank(story, planted):
    for _ in range(STEPS):
        story.all_work(lambda rank: 2 * MS if planted and rank == 2 else MS)
        story.shift()
        story.collective()


def sloping_work(story, planted):
    for _ in range(STEPS):
        story.all_work(lambda rank: MS * (1 + rank * (1 if planted else 0.01)))
        story.collective()


def wandering_work(story, planted):
    for step in range(STEPS):
        story.all_work(lambda rank: 3 * MS if (rank if planted else 0) == step % 4 else MS)
        story.collective()


def serial_chain(story, planted):
    for _ in range(STEPS):
        if not planted:
            story.all_work(MS)
        for rank in story.ranks:
            story.work(rank, MS * planted)
            if rank + 1 in story.ranks:
                story.receive(story.send(rank, rank + 1))
        story.collective("MPI_Barrier")


def all_to_one(story, planted):
    for _ in range(STEPS):
        story.all_work(50e-6)
        for message in [story.send(rank, 0 if planted else rank - 1) for rank in story.ranks[1:]]:
            story.receive(message)
        if not planted:
            story.receive(story.send(0, 3))


def one_to_all(story, planted):
    for _ in range(STEPS):
        story.all_work(50e-6 if planted else 5 * MS)
        for rank in story.ranks[1:]:
            story.receive(story.send(0, rank))


def reads_from_one(story, planted):
    for journal in story.journals:
        journal.define("window", 0, 5, 0)
    for _ in range(STEPS):
        story.all_work(MS)
        for rank in story.ranks:
            target = 0 if planted else (rank + 1) % 4
            story.call(rank, "MPI_Win_lock", 50).item("win_lock", 0, target + 1, 1)
            story.call(rank, "MPI_Get", 50).item("rma", RMA_GET, 0, target, 0, 8)
            story.call(rank, "MPI_Win_unlock", 50, 0.1 * MS).item("win_unlock", 0, target + 1)


def tiny_messages(story, planted):
    for _ in range(300):
        story.all_work(10e-6)
        story.shift(8 if planted else 4096)


def busy_polling(story, planted):
    for _ in range(STEPS):
        story.all_work(MS)
        for rank in story.ranks:
            story.poll(rank, 1000, MS, 0.9 * MS if planted else 0.02 * MS)


def repeated_barriers(story, planted):
    for _ in range(STEPS):
        story.all_work(MS / 10)
        story.collective("MPI_Barrier", 30)
        story.all_work(0 if planted else MS / 10)
        story.collective("MPI_Barrier", 31)


def two_overloaded_ranks(story, planted):
    for _ in range(STEPS):
        story.all_work(lambda rank: 3 * MS if rank % 2 or not planted else MS)
        story.work(3, 0.01 * MS)
        story.shift()


def needless_barriers(story, planted):
    """Over a whole step the ranks have the same work."""
    for _ in range(STEPS):
        for busy in story.ranks:
            story.all_work(lambda rank: MS * (1 + (rank == busy)))
            story.call(busy, "MPI_Wtime", 70)
            if planted and busy < 3:
                story.collective("MPI_Barrier", 31)
        story.collective()


def slow_at_many_sites(story, planted):
    for step in range(STEPS):
        story.all_work(lambda rank: MS * (1 + 0.2 * planted * (rank == step % 4)))
        story.collective(line=100 + step % 10, seconds=(0.7 + 0.001 * (step == 3)) * MS * planted)


def uneven_at_many_sites(story, planted):
    for step in range(STEPS):
        story.all_work(lambda rank: MS * (1 + 0.25 * planted * (rank == step % 4)))
        story.collective(line=100 + step % 10)


def checkpoint(story, planted):
    story.all_work(10 * MS)
    story.collective()
    story.work(0, 20 * MS * planted)
    for rank in story.ranks:
        story.call(rank, "MPI_Comm_test_inter", 70)
    story.collective("MPI_Barrier", 31)


def long_wait(story, planted):
    story.all_work(lambda rank: 10 * MS if planted and rank == 0 else 100 * MS)
    story.receive(story.send(1, 0))
    story.work(0, 50 * MS)


def slow_call(story, planted):
    for rank in story.ranks:
        story.work(rank, 100 * MS)
        story.call(rank, "MPI_Alloc_mem", 60, 50 * MS if planted else 10 * MS)


@pytest.mark.parametrize("plot, kind, rank, cost_s, words", [
    (late_rank, "late_rank", 2, 0.06, ["Rank 2", "c:30 and MPI_Send at app.c:10", "40.0 ms"]),
    (sloping_work, "load_imbalance", 3, 0.12, ["MPI_Allreduce at app.c:30", "always for rank 3"]),
    (wandering_work, "load_imbalance", None, 0.12, ["app.c:30", "different ranks"]),
    (serial_chain, "serial_chain", None, 0.12, ["4 ranks", "MPI_Recv at app.c:20"]),
    (all_to_one, "all_to_one", 0, 240e-6, ["3 ranks send to rank 0", "app.c:", "MPI_Gather"]),
    (one_to_all, "one_to_all", 0, None, ["3 ranks receive from rank 0", "app.c:", "MPI_Bcast"]),
    (reads_from_one, "one_to_all", 0, 0.0083, ["read from rank 0", "MPI_Get at app.c:50"]),
    (tiny_messages, "tiny_messages", None, 0.0048, ["MPI_Send at app.c:10", "1,200"]),
    (busy_polling, "busy_polling", None, 0.072, ["MPI_Iprobe at app.c:40", "80,000"]),
    (repeated_barriers, "repeated_barriers", None, 160e-6, ["app.c:31 directly follows", "c:30"]),
    (two_overloaded_ranks, "load_imbalance", 3, 0.08,
     ["rank 3 computes for 60.2 ms", "MPI_Recv at app.c:20 and MPI_Send at app.c:10"]),
    (needless_barriers, "needless_barriers", None, 0.24, ["after MPI_Barrier at app.c:31"]),
    (slow_at_many_sites, "slow_call", None, 0.068,
     ["MPI_Allreduce at app.c:103 and 9 other sites", "only 18% of it waiting"]),
    (uneven_at_many_sites, "load_imbalance", None, 0.015, ["9 other sites", "different ranks"]),
    (checkpoint, "load_imbalance", 0, 0.06,
     ["between MPI_Allreduce at app.c:30 and MPI_Barrier at app.c:31"]),
    (slow_call, "slow_call", None, 0.2, ["MPI_Alloc_mem at app.c:60 takes 50.0 ms a call"]),
    (long_wait, "long_wait", 1, 0.09, ["MPI_Recv at app.c:20 waits for MPI_Send at app.c:10"])])
@pytest.mark.parametrize("planted", [True, False])
def test_finding(stats, trace, plot, planted, kind, rank, cost_s, words):
    story = Story(4, init_s=MS)
    plot(story, planted)
    path = trace(story)
    findings = stats.json(path)["findings"]
    assert [finding["kind"] for finding in findings] == [kind] * planted
    for finding in findings:
        assert finding["rank"] == rank
        assert cost_s is None or finding["cost_s"] == pytest.approx(cost_s, rel=0.02)
        assert [word for word in words if word not in finding["text"]] == []
        assert f"1. {finding['text']}" in stats.prose(path)
        what_if = stats.json(path, "--what-if", finding["what_if"])["what_if"]
        assert finding["gain_s"] == what_if["gain_s"] >= 0.01 * what_if["base_wall_s"]


@pytest.mark.parametrize("ranks", [1, 2, 3, 16])
def test_a_healthy_run_with_jitter_has_none(stats, trace, ranks):
    story, chance = Story(ranks), random.Random(ranks)
    for _ in range(STEPS):
        story.all_work(lambda rank: MS * chance.uniform(0.97, 1.03))
        story.shift(8)
        story.collective()
    path = trace(story)
    assert stats.json(path)["findings"] == [] and "Findings None" in stats.prose(path)


@pytest.mark.parametrize("ranks, busy, steps", [
    (2, [0], 1), (2, [0], 2), (2, [1], STEPS), (8, [0], 1), (8, [3], STEPS), (8, [0, 4], 1),
    (8, [0, 1], STEPS), (16, [0, 5, 10], 2), (16, range(12), STEPS)])
def test_more_work_behind_messages_is_imbalance_and_no_late_send(stats, trace, ranks, busy, steps):
    story, chance = Story(ranks, init_s=MS), random.Random(ranks)
    for _ in range(steps):
        story.all_work(lambda rank: MS * chance.uniform(0.9, 1.1) * (10 if rank in busy else 1))
        for _ in story.ranks:
            story.shift()
    path = trace(story)
    texts = [finding["text"] for finding in stats.json(path)["findings"]]
    assert "load imbalance" in texts[0].lower() and "Send earlier" not in str(texts)
    idle = ",".join(str(rank) for rank in story.ranks if rank not in busy)
    text = stats.prose("--ranks", idle, path)
    assert not [advice for advice in ("Send earlier", "Move that", "Post sends") if advice in text]


def test_with_even_work_a_late_message_should_be_sent_earlier(stats, trace):
    story = Story(2, init_s=MS)
    story.work(1, 100 * MS)
    story.receive(story.send(1, 0))
    story.work(0, 100 * MS)
    assert "Send earlier" in stats.prose(trace(story))


def test_one_stretch_of_uneven_code_is_one_finding(stats, trace):
    story = Story(6, init_s=MS)
    story.work(0, 100 * MS)
    for rank in 1, 2, 3:
        story.receive(story.send(0, rank))
    story.collective("MPI_Barrier", 31)
    (finding,) = stats.json(trace(story))["findings"]
    assert (finding["kind"], finding["rank"]) == ("load_imbalance", 0)
    assert finding["cost_s"] == pytest.approx(0.5, rel=0.02)
    assert "MPI_Barrier at app.c:31" in finding["text"] and "Recv at app.c:20" in finding["text"]


def test_two_stretches_of_uneven_code_are_two_findings(stats, trace):
    story = Story(4, init_s=MS)
    for rank, routine in enumerate(["MPI_Allreduce", "MPI_Barrier"]):
        story.work(rank, (100 - rank) * MS)
        story.collective(routine, 30 + rank)
    assert [(finding["kind"], finding["rank"]) for finding in stats.json(trace(story))["findings"]
            ] == [("load_imbalance", 0), ("load_imbalance", 1)]


def test_tiny_messages_are_not_charged_for_large_ones_at_their_site(stats, trace):
    story = Story(2, init_s=1e-6)
    for step in range(1000):
        size, seconds = (8, 0.4e-6) if step % 40 else (2 << 20, 200e-6)
        for rank in story.ranks:
            story.call(rank, "MPI_Sendrecv", 10, seconds).item("send", 0, 1 - rank, 0, size).item(
                "recv", 0, 1 - rank, 0, size)
        story.all_work(5e-6)
    assert "tiny_messages" not in [each["kind"] for each in stats.json(trace(story))["findings"]]


def test_a_few_tiny_messages_on_each_of_many_ranks_are_no_flood(stats, trace):
    story = Story(50, init_s=1e-6)
    for _ in range(30):
        story.all_work(10e-6)
        story.shift(8)
    assert stats.json(trace(story))["findings"] == []


def test_barriers_around_a_quick_message_are_not_repeated(stats, trace):
    story = Story(4, init_s=MS)
    for _ in range(STEPS):
        story.all_work(MS / 4)
        story.collective("MPI_Barrier", 30)
        story.receive(story.send(0, 1))
        story.collective("MPI_Barrier", 31)
    assert stats.json(trace(story))["findings"] == []


def test_a_barrier_is_not_blamed_for_waiting_that_would_only_move(stats, trace):
    story = Story(4, init_s=MS)
    for step in range(STEPS):
        story.all_work(lambda rank: 3 * MS if rank == step % 4 else MS)
        story.collective("MPI_Barrier", 31)
        story.collective()
    assert [finding["kind"] for finding in stats.json(trace(story))["findings"]] == [
        "load_imbalance"]


@pytest.mark.parametrize("routine, size, advice", [
    ("MPI_File_write_at_all", 8 << 20, "for 8 MiB, which is 800 MiB/s on a rank"),
    ("MPI_File_write_at_all", 8 << 20, "large already"),
    ("MPI_File_read_all", 512, "small: move more in each call"),
    ("MPI_File_write_at", 512, "use the collective form"),
    ("MPI_File_write_at", 8 << 20, "large already"),
    ("MPI_File_write_ordered", 512, "shared file pointer"),
    ("MPI_File_sync", 0, "flush less often"),
    ("MPI_File_open", 0, "fewer files")])
def test_advice_on_files_fits_the_call_and_its_size(stats, trace, routine, size, advice):
    story = Story(2, init_s=MS)
    for rank, journal in enumerate(story.journals):
        journal.define("file", 0, 3, 0, "out.dat")
        for _ in range(STEPS):
            story.work(rank, 10 * MS)
            call = story.call(rank, routine, 60, 10 * MS)
            if size:
                call.item("io", 0, "write" in routine, 0, size, size)
    path = trace(story)
    (finding,) = stats.json(path)["findings"]
    assert advice in finding["text"] and ("collective" in finding["text"]) == (
        "collective" in advice)
    assert "serialisation 100% x transfer 100% x file I/O 50%." in stats.prose(path)


def test_a_run_that_only_starts_and_ends_has_none(stats, trace):
    story = Story(4, init_s=0.3)
    story.work(1, MS)
    story.collective("MPI_Barrier")
    assert "None, but start-up and shutdown dwarf this run" in stats.text(trace(story))


def test_the_tracers_pauses_are_nobodys_fault(stats, trace):
    story = Story(4)
    for _ in range(STEPS):
        story.all_work(MS)
        story.pause(2, 5 * MS, SYNC_FLUSH)
        story.collective()
    path = trace(story)
    assert stats.json(path)["findings"] == []
    assert "Rank 2 is persistently late" in stats.prose("--measured", path)


def test_at_most_three_of_a_kind_whichever_rules_found_them(stats, trace):
    story = Story(8, init_s=MS)
    story.work(0, 200 * MS)
    for rank in story.ranks[1:]:
        story.receive(story.send(0, rank), line=20 + rank)
    for rank, routine in enumerate(["MPI_Allreduce", "MPI_Barrier"], 1):
        story.work(rank, 50 * MS)
        story.collective(routine, 30 + rank)
    story.work(3, 40 * MS)
    findings = stats.json(trace(story))["findings"]
    ranks = [finding["rank"] for finding in findings if finding["kind"] == "load_imbalance"]
    assert sorted(ranks) == [0, 1, 2]


def test_a_slow_call_that_also_waits_is_not_said_not_to(stats, trace):
    story = Story(2, init_s=MS)
    for _ in range(STEPS):
        story.work(1, 3 * MS)
        story.collective(seconds=1.2 * MS)
    texts = {finding["kind"]: finding["text"] for finding in stats.json(trace(story))["findings"]}
    assert sorted(texts) == ["late_rank", "slow_call"]
    assert "takes 1.20 ms a call besides the waiting" in texts["slow_call"]


def test_completing_tiny_messages_is_not_a_second_finding(stats, trace):
    story = Story(2, init_s=MS)
    for _ in range(600):
        story.shift(8)
        for rank in story.ranks:
            story.call(rank, "MPI_Waitany", 25, 5e-6)
    assert [finding["kind"] for finding in stats.json(trace(story))["findings"]] == [
        "tiny_messages"]


@pytest.mark.parametrize("call_s, advice", [(1e-6, "combine them into fewer"),
                                            (MS, "Move less data, or overlap it with work")])
def test_advice_on_a_slow_call_fits_its_length_and_one_node(stats, trace, call_s, advice):
    story = Story(2, init_s=call_s)
    for _ in range(100):
        story.collective(seconds=call_s)
    (finding,) = stats.json(trace(story))["findings"]
    assert finding["kind"] == "slow_call" and advice in finding["text"]
    assert "network" not in finding["text"]


def test_findings_come_by_cost(stats, trace):
    story = Story(4)
    for plot in (repeated_barriers, busy_polling, sloping_work):
        plot(story, True)
    assert [finding["kind"] for finding in stats.json(trace(story))["findings"]][:2] == [
        "load_imbalance", "busy_polling"]
