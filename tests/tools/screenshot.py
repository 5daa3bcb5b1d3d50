"""Remakes docs/report.png: ./dev build && ./dev python -m tests.tools.screenshot"""

import base64
import os
import tempfile
from pathlib import Path

from tests.tools.browser import chromium, prefer_scheme
from tests.tools.programs import ROOT
from tests.tools.shardc import Shardc

PROGRAM = "tests/corpus/scale_llama3_8b.mlir.gz"
# The page from its top to the end of the memory.
BOUNDS = """
const {right, bottom} = document.getElementById("memory").getBoundingClientRect();
return {x: 0, y: 0, width: right + 24, height: bottom + 10, scale: 1};
"""


def main() -> None:
    shardc = Shardc()
    os.chdir(ROOT)
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        page = Path(folder) / "plan.html"
        shardc.output("report", PROGRAM, "--hardware", "h100", "-o", page)
        prefer_scheme(browser, "light")
        browser.set_window_size(1180, 2200)
        browser.get(page.as_uri())
        clip = browser.execute_script(BOUNDS)
        picture = browser.execute_cdp_cmd("Page.captureScreenshot", {"clip": clip})
    Path("docs/report.png").write_bytes(base64.b64decode(picture["data"]))


if __name__ == "__main__":
    main()
