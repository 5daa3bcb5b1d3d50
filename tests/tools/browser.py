"""Drives the Chromium that is installed, with no downloads and no traffic of its own."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator

from selenium.webdriver import Chrome, ChromeOptions, ChromeService

_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1280,900",
)


class NoBrowserError(Exception):
    """Chromium or its driver is not on PATH."""


def _find(*names: str) -> str:
    for name in names:
        if path := shutil.which(name):
            return path
    raise NoBrowserError(f"{names[0]} is not on PATH; install chromium and chromium-driver")


@contextlib.contextmanager
def chromium() -> Iterator[Chrome]:
    """A browser with a new profile, which logs its console and its requests."""
    options = ChromeOptions()
    options.binary_location = _find("chromium", "chromium-browser")
    service = ChromeService(_find("chromedriver"))
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        for flag in (*_FLAGS, f"--user-data-dir={profile}"):
            options.add_argument(flag)
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")  # It does not start as root otherwise.
        with Chrome(options=options, service=service) as browser:
            yield browser


def prefer_scheme(browser: Chrome, scheme: str) -> None:
    """Has the system ask for "light" or "dark" pages."""
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
