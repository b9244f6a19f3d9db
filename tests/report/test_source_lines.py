"""--source shows a finding's lines, and only of what is plainly a source file."""
import html
import os
import re

import pytest

LINES = [f"\tline({number}); // </pre><b>" for number in range(1, 40)]


@pytest.fixture
def source_of(stats, profile):
    """The lines and the caveat that the page has for tiny messages at line 11 of this file."""
    def read(path, *flags):
        page = stats.output("-f", "html", "-r", "findings", *flags, profile(
            ("MPI_Init", 2, [0, 0]), ("MPI_Send", 10**7, [2, 2]), size=8, site={"file": str(path)}))
        lines = re.findall(r"<(span|mark) data-line=(\d+)>(.*?)</\1>", page)
        caveats = re.findall(r"<span class=caveat>(.*?)</span>", page)
        return [(tag, int(line), html.unescape(text)) for tag, line, text in lines], caveats
    return read


def test_lines_are_shown_only_on_request(source_of, stats, tmp_path):
    path = tmp_path / "halo.F90"
    path.write_bytes("\r\n".join(LINES).encode())
    assert source_of(path) == ([], [])
    assert source_of(path, "--source")[1] == [
        "This file is newer than the run, so its lines may have moved."]
    os.utime(path, (1.6e9, 1.6e9))
    assert source_of(path, "--source") == (
        [("mark" if line == 11 else "span", line, LINES[line - 1].expandtabs())
         for line in range(7, 16)], [])
    path.write_bytes(b"\n" * 10 + b"\x1b\xff" + b"x" * 10**6)
    assert source_of(path, "--source")[0][-1] == ("mark", 11, "\\x1b\\xff" + "x" * 198 + "...")
    assert "--source is for a page" in stats.error(2, "--source", "trace")


def test_other_files_are_not_shown(source_of, tmp_path):
    (tmp_path / "notes").write_text("\n".join(LINES))
    (tmp_path / "link.c").symlink_to("notes")
    (tmp_path / "folder.c").mkdir()
    os.mkfifo(tmp_path / "pipe.c")
    (tmp_path / "binary.c").write_text("\n".join(LINES) + "\0")
    (tmp_path / "short.c").write_text("\n".join(LINES[:10]) + "\n")
    with open(tmp_path / "huge.c", "w") as huge:
        huge.truncate(17 << 20)
    for name, reason in {"notes": "not named like", "link.c": "not named like",
                         "folder.c": "not a regular", "pipe.c": "not a regular",
                         "binary.c": "not text", "short.c": "ends before this line",
                         "huge.c": "larger than", "missing.c": "No such file"}.items():
        lines, (caveat,) = source_of(tmp_path / name, "--source")
        assert not lines and reason in caveat, name
