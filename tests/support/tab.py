"""A browser's tab, used as a reader uses it. The browser itself makes the events, so focus,
scrolling and history work as they really do. Each action returns once the page has been drawn."""
from __future__ import annotations

import base64
import contextlib
import json
import time
from pathlib import Path
from typing import Any

from support.webdriver import TIMEOUT_S, Browser, BrowserError

Point = tuple[float, float]  # CSS pixels from the window's top left corner

KEYS = {"Backspace": "\ue003", "Tab": "\ue004", "Enter": "\ue006", "Shift": "\ue008",
        "Control": "\ue009", "Escape": "\ue00c", "PageUp": "\ue00e", "PageDown": "\ue00f",
        "End": "\ue010", "Home": "\ue011", "ArrowLeft": "\ue012", "ArrowUp": "\ue013",
        "ArrowRight": "\ue014", "ArrowDown": "\ue015"}
WINDOW = 1300, 900
A4_CM = {"width": 21.0, "height": 29.7}
DRAWN = """(async () => {
    const frame = () => new Promise(requestAnimationFrame);
    do await frame(); while (document.querySelector("[aria-busy=true]"));
    await frame();
})()"""


def move(point: Point) -> dict[str, Any]:
    return {"type": "pointerMove", "x": round(point[0]), "y": round(point[1])}


DOWN, UP = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))


class Tab:
    def __init__(self, browser: Browser) -> None:
        self.browser, self.scripts, self.dark = browser, True, False
        self.context = browser.send("browsingContext.getTree")["contexts"][0]["context"]
        self.size = 0, 0

    def send(self, method: str, **parameters: Any) -> Any:
        return self.browser.send(method, context=self.context, **parameters)

    # Looking.

    def value(self, expression: str) -> Any:
        """Of JavaScript in the page, as JSON carries it. A promise is awaited."""
        outcome = self.browser.send(
            "script.evaluate", target={"context": self.context}, awaitPromise=self.scripts,
            expression=f"(async () => JSON.stringify([await ({expression})]))()" if self.scripts
            else f"JSON.stringify([{expression}])")
        if outcome["type"] != "success":
            raise BrowserError(f"{expression}: {outcome['exceptionDetails']['text']}")
        return json.loads(outcome["result"]["value"])[0]

    def each(self, selector: str, expression: str) -> Any:
        """The expression's value for each `node` that the selector finds."""
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})]"
                          f".map(node => {expression})")

    def texts(self, selector: str) -> Any:
        return self.each(selector, "node.textContent")

    def text(self, selector: str) -> Any:
        return self.texts(selector)[0]

    def box(self, selector: str) -> Any:
        """Its left, top, right, bottom, width and height in the window."""
        return self.each(selector, "node.getBoundingClientRect()")[0]

    def point(self, selector: str, x: float | None = None, y: float | None = None) -> Point:
        """So far from the element's corner, or its middle. Scrolls it into the window."""
        measure = f"""((node, from) => {{
            node.scrollIntoView({{block: "nearest", inline: "nearest"}});
            const {{left, top, width, height}} = node.getClientRects()[0];
            return [scrollY !== from, left, top - visualViewport.offsetTop, width, height];
        }})(document.querySelector({json.dumps(selector)}), scrollY)"""
        has_scrolled, left, top, width, height = self.value(measure)
        # As it draws, Firefox moves a part of a pixel from the scroll to the visual viewport.
        if has_scrolled and self.browser.name == "firefox":
            self.settle()
            _, left, top, width, height = self.value(measure)
        return left + (width / 2 if x is None else x), top + (height / 2 if y is None else y)

    def settle(self) -> None:
        if self.scripts:
            self.value(DRAWN)

    def until(self, condition: str) -> None:
        """For what the browser does in its own time, such as scrolling."""
        deadline = time.monotonic() + TIMEOUT_S / 4
        while time.monotonic() < deadline:
            # A question that meets a page as it goes is lost.
            with contextlib.suppress(BrowserError):
                if self.value(f"Boolean({condition})"):
                    return
            time.sleep(0.05)
        raise BrowserError(f"this stayed {self.value(f'Boolean({condition})')}: {condition}")

    def screenshot(self, path: Path, whole_page: bool = False) -> None:
        path.write_bytes(base64.b64decode(self.send(
            "browsingContext.captureScreenshot",
            origin="document" if whole_page else "viewport")["data"]))

    def print(self, path: Path) -> None:
        """To a PDF on A4, without backgrounds, as a browser does by default."""
        path.write_bytes(base64.b64decode(self.send("browsingContext.print", page=A4_CM)["data"]))

    # The window.

    def open(self, page: Path | str, size: tuple[int, int] = WINDOW, scripts: bool = True,
             dark: bool = False) -> Tab:
        """Loads a file or an address afresh."""
        changes = (scripts, dark) != (self.scripts, self.dark)
        if changes:
            self.scripts, self.dark = scripts, dark
            self.browser.set_preferences(self.context, scripts, dark)
        # Or else the page that is open would only scroll, or keep its old settings.
        if changes or "#" in str(page):
            self.send("browsingContext.navigate", url="about:blank", wait="complete")
        self.resize(*size)
        self.go(page)
        return self

    def go(self, page: Path | str) -> None:
        """As if typed into the address bar."""
        self.send("browsingContext.navigate", wait="complete",
                  url=page.as_uri() if isinstance(page, Path) else page)
        self.settle()

    def address(self) -> Any:
        return self.value("location.href")

    def reload(self) -> None:
        self.send("browsingContext.reload", wait="complete")
        self.settle()

    def back(self, steps: int = 1) -> None:
        left = self.address()
        self.send("browsingContext.traverseHistory", delta=-steps)
        self.until(f"location.href !== {json.dumps(left)} && document.readyState === 'complete'")
        self.settle()

    def resize(self, width: int, height: int) -> None:
        if self.size != (width, height):
            self.size = width, height
            self.send("browsingContext.setViewport", viewport={"width": width, "height": height})
            self.settle()

    # Input. A target is a point, or a selector for the middle of its first element.

    def act(self, source: dict[str, Any], holding: str = "") -> None:
        if holding:
            self.act({"type": "key", "id": "keys",
                      "actions": [{"type": "keyDown", "value": KEYS[holding]}]})
        self.send("input.performActions", actions=[source])
        if holding:
            self.send("input.releaseActions")
        self.settle()

    def pointer(self, *actions: dict[str, Any], kind: str = "mouse", holding: str = "") -> None:
        self.act({"type": "pointer", "id": kind, "parameters": {"pointerType": kind},
                  "actions": actions}, holding)

    def aim(self, target: Point | str) -> Point:
        return self.point(target) if isinstance(target, str) else target

    def hover(self, target: Point | str) -> Any:
        """Returns the tip."""
        self.pointer(move(self.aim(target)))
        return self.tip()

    def tip(self) -> Any:
        return self.each("#tip", "node.hidden ? '' : node.textContent")[0]

    def click(self, target: Point | str, times: int = 1, holding: str = "") -> None:
        self.pointer(move(self.aim(target)), *[DOWN, UP] * times, holding=holding)

    def tap(self, target: Point | str) -> None:
        self.pointer(move(self.aim(target)), DOWN, UP, kind="touch")

    def drag(self, start: Point, end: Point, holding: str = "") -> None:
        halfway = (start[0] + end[0]) / 2, (start[1] + end[1]) / 2
        self.pointer(move(start), DOWN, move(halfway), move(end), UP, holding=holding)

    def wheel(self, target: Point | str, down: int, right: int = 0, holding: str = "") -> None:
        point = self.aim(target)
        self.pointer(move(point))
        self.act({"type": "wheel", "id": "wheel", "actions": [
            {**move(point), "type": "scroll", "deltaX": right, "deltaY": down}]}, holding)

    def press(self, *keys: str, holding: str = "") -> None:
        """Each is a character or a name in KEYS, so press(*"text", "Enter") types a line."""
        self.act({"type": "key", "id": "keys", "actions": [
            {"type": kind, "value": KEYS.get(key, key)}
            for key in keys for kind in ("keyDown", "keyUp")]}, holding)
