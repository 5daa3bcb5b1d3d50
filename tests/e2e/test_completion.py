"""Completion in a real bash, by typing into a terminal."""

import os
import pty
import re
import subprocess

import pytest

from tests.e2e.test_cli import commands, flags_of

# Each line is completed, then turned into a command that prints it.
TAB, LIST_ALL, TO_START = "\t", "\x1b*", "\x01"


@pytest.fixture
def complete(shardc, tmp_path):
    """Maps keys that are typed to the words that then stand on the line."""
    shardc.output("completion", "bash", "-o", tmp_path / "script")
    (tmp_path / "my step.mlir").touch()
    (tmp_path / "plans").mkdir()

    def run(*lines):
        terminal, device = pty.openpty()
        with subprocess.Popen(
            ["bash", "--noprofile", "--rcfile", "script", "-i"],
            stdin=device,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=tmp_path,
            env={"PATH": os.environ["PATH"], "TERM": "dumb", "INPUTRC": os.devnull, "HISTFILE": ""},
            start_new_session=True,
            text=True,
        ) as bash:
            typed = "".join(f"shardc {line}{TO_START}printf '%s,' \n echo\n" for line in lines)
            os.write(terminal, f"{typed}exit\n".encode())
            printed = bash.communicate(timeout=60)[0]
        os.close(terminal)
        os.close(device)
        return [line.split(",")[1:-1] for line in printed.splitlines()]

    return run


def test_bash_completes_commands_flags_values_and_files(complete):
    cases = {
        "compi": ["compile"],
        "compile --max-col": ["compile", "--max-collectives"],
        "compile --format st": ["compile", "--format", "stablehlo"],
        "compile --format=st": ["compile", "--format=stablehlo"],
        "compile --hardware h1": ["compile", "--hardware", "h100"],
        "compile my": ["compile", "my step.mlir"],
        "compile my\\ s": ["compile", "my step.mlir"],
        "compile --output-dir pl": ["compile", "--output-dir", "plans/"],
        "compile --jobs my": ["compile", "--jobs", "my"],
        "diff a my": ["diff", "a", "my step.mlir"],
        "reshard my": ["reshard", "my"],
        "completion z": ["completion", "zsh"],
    }
    assert complete(*(line + TAB for line in cases)) == list(cases.values())


def test_bash_offers_every_flag_of_every_command(complete, shardc):
    names = commands(shardc)
    offered = complete(*(f"{name} --{LIST_ALL}" for name in names))
    wanted = [{name, "--help", *flags_of(shardc, name)} for name in names]
    assert [set(words) for words in offered] == wanted


@pytest.mark.parametrize(("shell", "flag"), [("zsh", r"'\*--([\w-]+)"), ("fish", r" -l ([\w-]+)")])
def test_the_other_scripts_have_every_flag(shardc, shell, flag):
    wanted = {flag for name in commands(shardc) for flag in flags_of(shardc, name)} | {"--help"}
    assert {f"--{name}" for name in re.findall(flag, shardc.output("completion", shell))} == wanted
