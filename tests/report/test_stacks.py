"""Call sites without lines or names, and those that differ only in their callers."""
import itertools

import pytest

from report.story import MS, Story

START_UP = [("__libc_start_call_main", "libc.h", 58), 0x99, ("_start", "start.S", 1)]


def barriers(*stacks):
    """Each stack has a shorter barrier than the one before, in which rank 0 waits. A frame is a
    function, file and line, or an offset: 0x99 in the C library, the others in a stripped one."""
    story, ids = Story(2), itertools.count(1)
    for journal in story.journals:
        journal.define("module", 0, "/gone/libsolver.so.3.1", "")
        journal.define("module", 1, "/gone/libc.so.6", "")
    for number, stack in enumerate(stacks):
        caller = 0
        for frame, own in zip(reversed(stack), ids):
            for journal in story.journals:
                if isinstance(frame, int):
                    journal.define("frame", own, caller, 1 + (frame == 0x99), frame)
                else:
                    journal.define("source_frame", own, caller, frame[2], *frame[:2])
            caller = own + 1
        for frames in story.frames:
            frames[100 + number] = caller - 1
        story.work(1, (len(stacks) - number) * MS)
        story.collective("MPI_Barrier", 100 + number)
    return story


def test_an_unnamed_site_shows_its_nearest_named_caller(stats, trace):
    path = trace(barriers([0x10, 0x20, ("solve", "a.c", 7), ("main", "a.c", 31), *START_UP]))
    text = stats.prose(path)
    assert "MPI_Barrier solve > libsolver+0x10 2 " in text
    assert "MPI_Barrier at libsolver+0x10 under solve" in text
    assert " solve (a.c:7) < main (a.c:31) libsolver.so.3.1 has no source lines. Install" in text
    assert "_start" not in text and "libc" not in text and "-g " not in text
    assert "<td>solve (a.c:7) &#60; main (a.c:31)</tr>" in stats.output("-f", "html", path)
    (site,) = [site for site in stats.json(path)["call_sites"] if "callers" in site]
    assert site["named_caller"] == "solve" and site["callers"].endswith("_start (start.S:1)")


def test_sites_that_differ_only_far_up_the_stack_are_told_apart(stats, trace):
    near = [("a_function_whose_name_is_too_long_for_the_table_" * 2, "a_long_name" * 5, 12)]
    shared = [(f"layer_number_{i}", "b.c", i) for i in range(1, 9)]
    path = trace(barriers(*([*near, *shared, (name, "c.c", 5), ("main", "a.c", 31)]
                            for name in ("setup", "solve", "output"))))
    for report in "call-sites", "wait-sites", "collectives":
        rows = [line.split("MPI_Barrier ")[1].split("  ")[0]
                for line in stats.text("-r", report, path).splitlines() if "MPI_Barrier " in line]
        assert [row.split("...")[1] for row in dict.fromkeys(rows)] == [
            ":12 #1", ":12 #2", ":12 #3"]
    stacks = [line for line in stats.text("-r", "call-sites", path).splitlines() if " < " in line]
    for name, stack in zip(("setup", "solve", "output"), stacks, strict=True):
        assert stack.startswith("  layer_number_1 (b.c:1) < ") and f"... < {name} (c.c:5)" in stack
    assert [site.get("variant") for site in stats.json(path)["call_sites"]
            if site["routine"] == "MPI_Barrier"] == [1, 2, 3]


@pytest.mark.parametrize("function, address, advice", [
    ("step", "app+0x1a", "Build app with -g"),
    ("app+0x1a", "app+0x1a", "app has no source lines. Install its debug symbols"),
    ("step", "libmd.so.0+0x1a", "libmd.so.0 has no source lines. Install its debug symbols")])
def test_advice_on_missing_lines(stats, profile, function, address, advice):
    text = stats.prose(profile(site={"file": None, "line": None, "function": function,
                                     "address": address}))
    assert advice in text and ("-g " in text) == ("-g" in advice)


def test_no_advice_where_there_are_lines(stats, profile):
    assert "source lines" not in stats.prose(profile())
