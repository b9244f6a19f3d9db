"""Options, exit statuses and where the report goes."""
import json
import os
import pathlib
import re
import resource

import pytest


def test_version(stats, build):
    assert stats.output("--version") == f"mpitrace-stats {build.settings['version']}\n"


@pytest.mark.parametrize("page", ["reports.md", "mpitrace-stats.1"])
def test_the_manual_has_every_option_and_report(stats, build, page):
    usage = stats.text("--help")
    names = re.findall(r"--[a-z-]+", usage) + re.findall(r"^  ([a-z][a-z-]+) ", usage, re.M)
    manual = pathlib.Path(build.settings["source_dir"], "doc", page).read_text().replace("\\-", "-")
    assert {"--from", "flush-skew"} <= set(names)
    assert [name for name in names if name not in manual] == []


@pytest.mark.parametrize("arguments, named", [
    ([], "name a trace"), (["a", "b"], "--diff"), (["--diff", "a"], "two runs"),
    (["--frobnicate", "a"], "--frobnicate"), (["-x", "a"], "-x"), (["a", "--top"], "needs a value"),
    (["--format", "xml", "a"], '"xml"'), (["--report", "waits,wats", "a"], '"wats"'),
    (["--report", "", "a"], "--report"), (["--sort", "size", "a"], "bytes"),
    (["--top", "0", "a"], "--top"), (["--top", "-3", "a"], "--top"),
    (["--top", "1e99", "a"], "--top"),
    (["--ranks", "3-1", "a"], "--ranks"), (["--ranks", "1,,2", "a"], "--ranks"),
    (["--ranks", "4294967296", "a"], "--ranks"), (["--ranks", "", "a"], "--ranks"),
    (["--from", "1,5", "a"], "--from"), (["--from", "nan", "a"], "--from"),
    (["--from", "-1", "a"], "--from"), (["--to", "3 weeks", "a"], "--to"),
    (["--to", "0", "a"], "--to"),
    (["--from", "2", "--to", "1500ms", "a"], "later"), (["--threads", "0", "a"], "--threads"),
    (["--diff", "-r", "waits", "a", "b"], "--report"), (["-o", "trace.otf2", "a"], "replace"),
    (["--diff", "-f", "perfetto", "a", "b"], "one run"),
    (["--sort", "\x1b[2J\n", "a"], r"\x1b[2J\x0a")])
def test_bad_usage(stats, arguments, named):
    assert named in stats.error(2, *arguments)


def test_a_missing_input_is_named(stats, tmp_path):
    assert "no\\x0athing" in stats.error(1, tmp_path / "no\nthing")


def test_values_as_people_type_them(stats, profile):
    path = profile()
    assert (stats.output("--format= CSV ", "-r", " Call_Site, ROUTINES ,", "--sort", "Call",
                         "--top", " 2 ", path)
            == stats.output("-f", "csv", "-r", "call-sites,routines", "--sort", "calls", "--top",
                            "2", path))


@pytest.mark.parametrize("key, names", [
    ("time", "Init Recv Send"), ("calls", "Wtime Send Recv"), ("bytes", "Send Recv Init"),
    ("name", "Init Recv Send")])
def test_sort_and_top(stats, profile, key, names):
    rows = stats.csv("--sort", key, "--top", "3", profile())
    assert [row["name"] for row in rows] == [f"MPI_{name}" for name in names.split()]


def test_cut_tables_say_so_and_json_is_never_cut(stats, profile):
    assert "... and 2 more" in stats.text("-r", "routines", "--top", "1", profile())
    assert len(stats.json("-r", "routines", "--top", "1", profile())["routines"]) == 4


def test_the_suffix_chooses_the_format_unless_one_is_given(stats, profile, tmp_path):
    report = tmp_path / "report.JSON"
    assert stats.output("-o", report, profile()) == ""
    assert json.loads(report.read_text())["schema"] == 1
    stats.output("-o", report, "-f", "text", profile())
    assert report.read_text() == stats.output("-o", "-", profile())


def test_a_failed_write_is_an_error(stats, profile, tmp_path):
    assert "No such file" in stats.error(1, "-o", tmp_path / "no/report", profile())
    assert "directory" in stats.error(1, "-o", tmp_path, profile())
    with open("/dev/full", "w") as full:
        assert "No space" in stats.error(1, profile(), stdout=full)
        assert "No space" in stats.error(1, "--help", stdout=full)


def test_an_earlier_report_survives_a_failure(stats, profile, tmp_path):
    report, path = tmp_path / "report", profile()
    report.write_text("earlier")
    stats.error(1, "-o", report, tmp_path / "missing")
    assert "too large" in stats.error(
        1, "-o", report, path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert report.read_text() == "earlier"
    assert sorted(os.listdir(tmp_path)) == ["profile.json", "report"]


def test_the_input_is_not_overwritten(stats, profile, tmp_path):
    path = profile()
    before = path.read_text()
    assert "replace" in stats.error(2, "-o", path, tmp_path)
    assert path.read_text() == before


@pytest.mark.mpi
def test_one_process_speaks_under_mpirun(stats, build, profile):
    assert build.mpirun(3, build.stats, profile()).stdout == stats.output(profile())
    failed = build.mpirun(3, build.stats, "--sort", "size", profile())
    assert failed.returncode == 2 and failed.stderr.count("--sort takes") == 1
