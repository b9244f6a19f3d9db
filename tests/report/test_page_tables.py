"""The page's tables and matrix: sorting, folding, finding and filtering, paper and a phone."""
import random
import subprocess

import pytest

from report.sampled_story import repeated
from report.story import MS, Story
from report.timeline import only_at_length

pytestmark = pytest.mark.lengthy

RANKS, EXTREMES = 400, 32
FUNCTION = "physics::" + "a_long_name_" * 5 + "::borders(std::vector<double>&)"
SITES = "[data-key=call_sites]"
FOLD = f".table:has({SITES})"


@pytest.fixture(scope="module")
def many_ranks(build, tmp_path_factory):
    story, rng = Story(RANKS), random.Random(1)
    story.all_work(lambda rank: MS * rng.uniform(1, 9))
    story.shift()
    story.receive(story.send(390, 30, size=1))
    story.collective()
    return story.save(build, tmp_path_factory.mktemp("ranks"))


@pytest.fixture(scope="module")
def many_sites(build, tmp_path_factory):
    story = Story(2, function=FUNCTION)
    for line in range(100, 140):
        story.work(1, line * MS)
        story.receive(story.send(1, 0, line=line), line=line + 100)
    return story.save(build, tmp_path_factory.mktemp("sites"))


def column(page, table, number):
    return page.each(f"[data-key={table}] td:nth-child({number})", "Number(node.dataset.value)")


def test_sorting_gives_the_true_top_rows(browse, stats, many_ranks):
    page = browse("--measured", "-r", "ranks,matrix", many_ranks)
    ranks = stats.json(many_ranks)["ranks"]
    titles = page.texts("[data-key=ranks] th")
    assert len(column(page, "ranks", 1)) < RANKS
    for title, key in ("Computing", "useful_s"), ("Waiting", "wait_s"):
        number = titles.index(title) + 1
        for falls in True, False:
            page.click(f"[data-key=ranks] th:nth-child({number})")
            assert column(page, "ranks", number)[:EXTREMES] == pytest.approx(
                sorted((rank[key] for rank in ranks), reverse=falls)[:EXTREMES])
    assert page.each("[data-key=ranks] .after-gap", "node.sectionRowIndex") == [EXTREMES]
    page.click("[data-key=matrix] th:nth-child(1)")
    page.reload()
    assert column(page, "matrix", 1)[:2] == [399, 398]
    assert column(page, "ranks", number)[0] == pytest.approx(min(rank[key] for rank in ranks))

    page = browse("--top", "20", "-r", "ranks", many_ranks)
    page.click(f"[data-key=ranks] th:nth-child({number})")
    assert "may not be the true ones" in page.text(".status")


@only_at_length
def test_the_top_ranks_and_pairs_of_2000(browse, stats, trace):
    story, rng = Story(2000), random.Random(2)
    story.all_work(lambda rank: MS * rng.uniform(1, 9))
    for message in [story.send(rank, (rank + 7) % 2000, size=rng.randrange(10**6))
                    for rank in story.ranks]:
        story.receive(message)
    path = trace(story)
    report, page = stats.json(path), browse("--measured", "-r", "ranks,matrix,wait-ranks", path)

    def top(rows, figure, name):
        return [row[name] for row in sorted(rows, key=lambda row: -row[figure])[:EXTREMES]]
    assert column(page, "matrix", 1)[:EXTREMES] == top(report["matrix"], "bytes", "from")
    assert column(page, "wait_ranks", 1)[:EXTREMES] == top(report["rank_waits"], "time_s", "rank")
    number = page.texts("[data-key=ranks] th").index("Waiting") + 1
    page.click(f"[data-key=ranks] th:nth-child({number})")
    assert column(page, "ranks", 1)[:EXTREMES] == top(report["ranks"], "wait_s", "rank")


@only_at_length
def test_text_wraps_before_figures_leave_the_window(browse, trace):
    story = repeated(lambda story: story.all_run("solve_the_equations:12 lib.memcpy", 20 * MS))
    page, box = browse("-r", "functions", trace(story)), ".table:has([data-key=functions])"
    page.value("document.querySelector('main').style.maxWidth = "
               f"'{page.box(f'{box} table')['width'] - 30}px'")
    assert page.each(box, "node.scrollWidth - node.clientWidth") == [0]


def luminance(pixel):
    return sum(weight * ((value / 255 + 0.055) / 1.055) ** 2.4
               for weight, value in zip((0.2126, 0.7152, 0.0722), pixel))


@pytest.mark.parametrize("dark", [False, True])
def test_the_least_traffic_is_seen_and_can_be_tapped(browse, many_ranks, dark):
    page = browse("-r", "matrix", many_ranks, size=(390, 800), dark=dark)
    assert "sums 8 neighbouring ranks" in page.text("#matrix figcaption")
    assert page.value("document.documentElement.scrollWidth") <= 390
    pitch = (page.box("#matrix canvas")["width"] - 64) / 50
    x, y = (50 + pitch * (rank // 8 + 0.5) for rank in (30, 390))
    levels = [0.05 + luminance(page.each("#matrix canvas", f"""
        [...node.getContext('2d').getImageData({at}, {y}, 1, 1).data]""")[0]) for at in (x, x + 30)]
    assert max(levels) / min(levels) >= 3
    page.tap(page.point("#matrix canvas", x + pitch, y))
    assert page.tip() == "ranks 384\u2013391 to ranks 24\u201331\n1 B in 1 transfer"
    page.tap("h1")
    assert not page.tip()


def is_seen(page, selector):
    return page.each(selector, """(box => node.contains(document.elementFromPoint(
        box.left + 8, box.top + box.height / 2)))(node.getBoundingClientRect())""")[0]


@pytest.mark.firefox
def test_folding_and_finding(browse, many_sites):
    page = browse("-r", "call-sites,wait-sites,routines,ranks,sizes", many_sites)
    button, folded_height = f"{FOLD} + button", page.box(FOLD)["height"]
    assert page.text(button) == "Show 68 more rows"
    page.click(button)
    assert page.box(FOLD)["height"] > 5 * folded_height
    assert not any(page.each(".table", "node.scrollWidth > node.clientWidth"))
    page.click(button)
    assert page.box(FOLD)["height"] == folded_height
    assert is_seen(page, button) and is_seen(page, f"{SITES} tbody tr:nth-child(5) td")

    # A link to a text is how a test can start the search that the browser's find makes.
    last, address = f"{SITES} tbody tr:last-child code", page.address().split("#")[0]
    page.open(f"{address}#:~:text={page.text(last).split()[0]}")
    page.until(f"document.querySelector('{button}').textContent === 'Show fewer rows'")
    assert page.box(FOLD)["height"] > 5 * folded_height
    whole = f"{SITES} small"
    assert page.text(whole) == f"{FUNCTION} /src/app.c" and page.box(whole)["height"] == 0
    page.open(f"{address}#:~:text={FUNCTION.split('(')[0]}")
    page.until(f"document.querySelector('{whole}').offsetHeight")


def test_one_filter_over_all_tables(browse, many_sites):
    page = browse("-r", "call-sites,wait-sites,routines,ranks,sizes", many_sites)

    def shown(table):
        return sum(page.each(f"[data-key={table}] tbody tr", "node.offsetHeight > 0"))
    page.click("#filter")
    page.press(*" RECV  physics:: c:21")
    for _ in "typed", "reloaded":
        assert [shown(table) for table in ("call_sites", "wait_sites", "routines", "ranks")] == [
            10, 10, 0, 2]
        assert page.text(f"{FOLD} ~ .status") == "The filter matches 10 of 80 rows."
        assert ["Call sites", "10"] in page.each("nav a", "[node.text, node.dataset.count]")
        page.reload()
    page.go(page.address().split("#")[0] + "#filter=mpi_send&sort-call_sites=1e9&sort-ranks=x")
    assert [shown(table) for table in ("call_sites", "routines", "sizes")] == [12, 1, 1]
    page.back()
    assert shown("call_sites") == 10


def test_a_phone_keeps_names_in_view(browse, many_sites):
    page = browse(many_sites, size=(390, 800))
    assert page.value("document.documentElement.scrollWidth") <= 390
    page.tap("[name=sections]")
    page.tap(f"nav a:nth-child({page.texts('nav a').index('Call sites') + 1})")
    page.each(FOLD, "node.scrollLeft = 1000")
    assert page.each(FOLD, "node.scrollLeft")[0] > 0
    assert is_seen(page, f"{SITES} td.name") and is_seen(page, f"{SITES} td:last-child")


@pytest.mark.firefox
def test_every_figure_is_printed(browse, many_sites, tmp_path):
    page = browse("-r", "routines,wait-sites,ranks,matrix", many_sites)
    figures = set(page.texts("td[data-value]"))
    assert page.hover(page.point("#matrix canvas", 60, 60))
    page.print(tmp_path / "page.pdf")
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "page.pdf", "-"], text=True)
    text = text.replace(" ", "")
    assert len(figures) > 50 and not [each for each in figures if "".join(each.split()) not in text]
    assert "rank0torank0" not in text
