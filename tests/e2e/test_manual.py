"""The manual's `console` blocks show what their commands print. A line of `...` stands for any."""

import functools
import re
import shlex
import subprocess

import pytest

from tests.tools.programs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def transcripts():
    for page in PAGES:
        for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S):
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
                yield pytest.param(command, shown, id=f"{page.stem}: {command}")


def shows(shown, printed):
    lines = [
        r"(?:.*\n)*?" if line == "..." else re.escape(line + "\n") for line in shown.splitlines()
    ]
    return re.fullmatch("".join(lines), printed) is not None


@pytest.fixture(scope="module")
def run(shardc, tmp_path_factory):
    """Runs a command where the checkout's programs are, but what it writes is thrown away."""
    directory = tmp_path_factory.mktemp("manual")
    for name in ["examples", "tests"]:
        (directory / name).symlink_to(ROOT / name)

    @functools.cache
    def run_once(command):
        words = shlex.split(re.sub(r"^(shardc|\./dev run) ", "", command))
        return subprocess.run(
            [shardc.path, *words], cwd=directory, capture_output=True, text=True, timeout=900
        )

    return run_once


@pytest.mark.parametrize(("command", "shown"), list(transcripts()))
def test_a_command_prints_what_the_manual_shows(run, command, shown):
    done = run(command)
    assert done.returncode == (1 if command.startswith("shardc diff") else 0), done.stderr
    assert shows(shown, done.stdout), done.stdout


def test_a_gap_hides_only_whole_lines():
    assert shows("a\n...\nd\n", "a\nb\nc\nd\n")
    assert not shows("a\n...\nd\n", "a\nb\ncd\n")
    assert not shows("a\nd\n", "a\nb\nd\n")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "deploy" / "README.md"], ids=lambda p: p.stem)
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []
