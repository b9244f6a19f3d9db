"""Names from the input stay text: in the terminal, in a spreadsheet and in JSON."""
import pytest

AWKWARD = {"escape": "\x1b[2J\x07\x9b31m", "lines": "two\r\nlines\tand tab", "bidi": "a\u202eb",
           "long": "x" * 100000, "wide": "計算" * 90, "accents": "e\u0301" * 200,
           "controls": "\x01" * 300, "percent": "%s%n%s", "quotes": 'a,"b";c',
           "brackets": "a::(<<" * 70, "spaces": " " * 200}


@pytest.mark.parametrize("name", AWKWARD.values(), ids=AWKWARD)
def test_awkward_names(stats, profile, name):
    path = profile((name, 10**6, [1, 2]), ("MPI_Send", 10**7, [3, 3]), size=8,
                   site={"function": name, "file": name, "callers": name})
    assert "MPI_Send" in stats.text("-r", "all", path)
    stats.text("--diff", path, path)
    report = stats.json(path)
    assert report["call_sites"][0]["function"] == name and report["findings"][0]["text"]
    rows = stats.csv("-r", "call-sites", path)
    assert [row["calls"] for row in rows] == ["10000000", "1000000"]
    assert rows[0]["function"].isprintable()
    assert rows[0]["function"] == name or not name.isprintable()


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "  =1", '=A1&",B"'])
def test_a_name_is_no_formula(stats, profile, name):
    row = stats.csv("-r", "call-sites", profile(site={"function": name}))[0]
    assert row["function"] == "'" + name


@pytest.mark.parametrize("site, shown", [
    ({"function": "void md::Comm<3, std::pair<a, b> >::swap(int) const"}, "app.c:11 Comm::swap "),
    ({"function": "(anonymous namespace)::swap(int)"}, "app.c:11 swap "),
    ({"function": "swap(grid_t*, float (*) [3])"}, "app.c:11 swap "),
    ({"function": "int swap<4>(int) [clone .isra.0]"}, "app.c:11 swap "),
    ({"function": "größe\x1b"}, "app.c:11 größe\\x1b "),
    ({"approximate_line": True}, "app.c:~11 step "),
    ({"file": None, "line": None, "address": "app+0x1a"}, "step +0x1a "),
    ({"file": None, "line": None, "function": None, "address": "app+0x1a"}, "app+0x1a ")])
def test_places(stats, profile, site, shown):
    assert f"MPI_Recv {shown}" in stats.prose("-r", "call-sites", profile(site=site))
