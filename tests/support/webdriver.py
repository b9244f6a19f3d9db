"""Starts Chromium or Firefox without a screen or a network, and talks WebDriver BiDi to it over
loopback. The tests and the benchmarks use it through tab.py."""
from __future__ import annotations

import contextlib
import importlib
import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path
from typing import Any, Iterator

TIMEOUT_S = 90

CHROMIUM_FLAGS = [
    "--headless", "--disable-gpu", "--in-process-gpu", "--disable-quic", "--no-first-run",
    "--disable-background-networking", "--disable-component-update", "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--remote-debugging-pipe",
    "--disable-extensions", "--disable-dev-shm-usage", "--disable-smooth-scrolling",
    *["--no-sandbox"] * (os.geteuid() == 0)]

# Remote control itself turns off updates, telemetry and the like.
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True, "network.proxy.type": 0, "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False, "network.connectivity-service.enabled": False,
    "general.smoothScroll": False, "dom.ipc.processPrelaunch.enabled": False,
    "fission.autostart": False, "browser.newtabpage.enabled": False,
    # Or else a wheel that has scrolled the page goes on scrolling it for a while.
    "mousewheel.transaction.timeout": 0}

REPORT_REFUSALS = """() => addEventListener(
    "securitypolicyviolation", event => console.error(`refused ${event.blockedURI}`))"""


class Unavailable(Exception):
    """Says what is not installed."""


class BrowserError(Exception):
    pass


def program(*names: str) -> str:
    for name in names:
        if path := shutil.which(name):
            return path
    raise Unavailable(f"{names[0]} is not installed")


class Browser:
    def __init__(self, name: str, socket: Any) -> None:
        self.name, self.socket, self.commands = name, socket, 0
        self.errors: list[str] = []  # that pages have logged

    def send(self, method: str, /, **parameters: Any) -> Any:
        self.commands += 1
        self.socket.send(json.dumps({"id": self.commands, "method": method, "params": parameters}))
        while (message := json.loads(self.socket.recv())).get("id") != self.commands:
            if message.get("method") == "log.entryAdded" and message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        if message["type"] == "error":
            raise BrowserError(f"{method}: {message['error']}: {message['message']}")
        return message["result"]

    def set_preferences(self, context: str, scripts: bool, dark: bool) -> None:
        """Firefox has no commands for these, so they are set on its settings page."""
        if self.name == "chromium":
            self.send("emulation.setScriptingEnabled", contexts=[context],
                      enabled=None if scripts else False)
            # Chromium 150 has no standard command for the theme.
            theme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
            self.send("goog:cdp.sendCommand", method="Emulation.setEmulatedMedia",
                      params={"features": [theme]},
                      **self.send("goog:cdp.getSession", context=context))
            return
        self.send("browsingContext.navigate", context=context, url="about:config", wait="complete")
        self.send("script.evaluate", target={"context": context}, awaitPromise=False,
                  expression=f"""
            Services.prefs.setBoolPref("javascript.enabled", {json.dumps(scripts)});
            Services.prefs.setIntPref("layout.css.prefers-color-scheme.content-override",
                                      {int(not dark)});""")


def chromium(profile: Path) -> tuple[list[str], dict[str, Any]]:
    options = {"binary": program("chromium", "chromium-browser"),
               "args": [*CHROMIUM_FLAGS, f"--user-data-dir={profile}"]}
    return [program("chromedriver"), "--port=0"], {"goog:chromeOptions": options}


def firefox(profile: Path) -> tuple[list[str], dict[str, Any]]:
    (profile / "user.js").write_text("".join(
        f'user_pref("{name}", {json.dumps(value)});\n'
        for name, value in FIREFOX_PREFERENCES.items()))
    return [program("firefox-esr", "firefox"), "--headless", "--no-remote", "--offline",
            "--profile", str(profile), "--remote-debugging-port=0",
            "--remote-allow-system-access"], {}


def announced_port(process: subprocess.Popen[bytes], log: Path) -> int:
    deadline = time.monotonic() + TIMEOUT_S
    while process.poll() is None and time.monotonic() < deadline:
        if found := re.search(r"(?:successfully on port |listening on ws://[\d.]+:)(\d+)\D",
                              log.read_text(errors="replace")):
            return int(found[1])
        time.sleep(0.05)
    raise BrowserError(f"the browser did not start:\n{log.read_text(errors='replace')}")


@contextlib.contextmanager
def start_browser(name: str, folder: Path) -> Iterator[Browser]:
    """The name is "chromium" or "firefox". All that it writes goes into the folder."""
    try:
        websocket = importlib.import_module("websocket")
    except ImportError:
        raise Unavailable("python3-websocket is not installed") from None
    profile, log = folder / "profile", folder / "log"
    profile.mkdir(parents=True)
    command, capabilities = {"chromium": chromium, "firefox": firefox}[name](profile)
    with log.open("wb") as output:
        # The browser must not outlive tests that are killed.
        process = subprocess.Popen(["setpriv", "--pdeathsig", "KILL", *command],
                                   stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                                   env={"PATH": os.environ["PATH"], "HOME": str(folder)},
                                   preexec_fn=os.setpgrp)
    try:
        socket = websocket.create_connection(
            f"ws://127.0.0.1:{announced_port(process, log)}/session", TIMEOUT_S,
            suppress_origin=True, skip_utf8_validation=True, http_no_proxy=["127.0.0.1"])
        with contextlib.closing(socket):
            browser = Browser(name, socket)
            browser.send("session.new", capabilities={"alwaysMatch": capabilities})
            browser.send("session.subscribe", events=["log.entryAdded"])
            browser.send("script.addPreloadScript", functionDeclaration=REPORT_REFUSALS)
            yield browser
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
