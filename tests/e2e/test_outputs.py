"""What holds for every output: names stay text, and a server gives the same bytes."""

import json
import shlex
import unicodedata

import pytest

from tests.tools.samples import HOSTILE, HOSTILE_SHOWN, hostile
from tests.tools.server import serving

TEXT = [
    ["compile", "--values", "--breakdown"],
    ["compile", "--hardware", "h100", "--tiles", "*"],
    ["explain"],
    ["explain", "0"],
    ["diff", "-"],
    ["diff", "-", "--format", "markdown"],
    ["sweep", "--devices", "4"],
    ["compile", "--format", "markdown"],
    ["compile", "--format", "junit"],
    ["compile", "--format", "github"],
]
JSON = [
    ["compile", "--format", "json"],
    ["compile", "--format", "trace", "--hardware", "h100"],
    ["explain", "--format", "json"],
    ["diff", "-", "--format", "json"],
    ["sweep", "--devices", "4", "--format", "json"],
]
EVERY = [*TEXT, *JSON, ["report"]]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("hostile") / HOSTILE.replace("/", "|")
    path.write_text(hostile())
    return path


@pytest.fixture(scope="module")
def run(shardc, path):
    def run(words, *flags):
        done = shardc.run(words[0], path, *words[1:], *flags, stdin=hostile(split=False))
        assert done.returncode == (words[0] == "diff"), done.stderr
        return done

    return run


@pytest.fixture(scope="module")
def server(server_binary):
    with serving(server_binary) as running:
        yield running


def strings(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)
    elif isinstance(value, str):
        yield value


@pytest.mark.parametrize("words", EVERY, ids=" ".join)
def test_a_hostile_name_stays_text(run, words):
    done = run(words)
    assert {c for c in done.stdout + done.stderr if unicodedata.category(c) == "Cc"} == {"\n"}
    if words in TEXT:
        assert r"{{data}}\x1b[2J\x9b1m" in done.stdout
    elif words in JSON:
        assert any(HOSTILE[-15:] in text for text in strings(json.loads(done.stdout)))
    else:
        assert done.stdout.count("<script") == done.stdout.count("</script") == 2


@pytest.mark.parametrize(
    "words", [["convert", "--format=textproto"], ["compile", "--format=shard"]]
)
def test_a_hostile_name_stays_text_in_what_is_read_back(run, words):
    shown = run(words).stdout
    assert "{{data}}" in shown
    assert {c for c in shown if unicodedata.category(c) == "Cc"} == {"\n"}


def test_a_hostile_path_stays_text_in_an_error(shardc, path):
    done = shardc.run("diff", path, f"{path}.missing")
    assert HOSTILE_SHOWN.replace("/", "|") in done.stderr


def test_a_mesh_with_quotes_can_be_pasted(shardc):
    request = hostile().replace(r"\u001b", "").replace(r"\u009b", "")
    best = shardc.output("sweep", "-", "--devices", 4, stdin=request).splitlines()[-1]
    [mesh] = shardc.compile("-", *shlex.split(best)[1:], stdin=request)["meshes"]
    assert [axis["size"] for axis in mesh["axes"]] == ["4", "1"]


@pytest.mark.parametrize("words", EVERY, ids=" ".join)
def test_a_server_gives_the_same_bytes(run, server, words):
    here, there = run(words), run(words, "--server", server.address)
    assert (here.stdout, here.stderr) == (there.stdout, there.stderr)
