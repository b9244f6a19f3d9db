"""Proof that the browser tests use real input, and notice a page that fails."""
import subprocess

import pytest

from report.timeline import only_at_length

pytestmark = [pytest.mark.lengthy, only_at_length]

PAGE = """<!DOCTYPE html><meta http-equiv=Content-Security-Policy content="img-src 'none'">
<button onclick="this.textContent = event.isTrusted">Press</button><input>
<a href=#end>End</a><noscript><p>No scripts</p></noscript>
<div style=height:3000px></div><i id=end onclick="missing()">Printed</i>"""


@pytest.fixture
def page(tmp_path):
    (tmp_path / "page.html").write_text(PAGE)
    return tmp_path / "page.html"


def test_input_is_real_and_errors_are_seen(tab, page):
    tab.open(page).click("button")
    tab.press("Tab", *"hi")
    assert (tab.text("button"), tab.each("input", "node.value")) == ("true", ["hi"])
    tab.wheel((200, 200), 300)
    tab.until("scrollY > 0")
    tab.click("a")
    tab.back()
    assert tab.address() == page.as_uri()
    tab.click("#end")
    tab.value("void (new Image().src = 'data:,')")
    tab.settle()
    assert "missing" in tab.browser.errors[0] and "refused data" in tab.browser.errors
    tab.browser.errors.clear()


def test_a_readers_settings_and_print(tab, page, tmp_path):
    state = "[innerWidth, matchMedia('(prefers-color-scheme: dark)').matches]"
    tab.open(page, size=(390, 800), scripts=False, dark=True)
    assert (tab.value(state), tab.texts("noscript p")) == ([390, True], ["No scripts"])
    tab.open(page)
    assert (tab.value(state), tab.texts("noscript p")) == ([1300, False], [])
    tab.print(tmp_path / "page.pdf")
    assert b"Printed" in subprocess.check_output(["pdftotext", tmp_path / "page.pdf", "-"])
