"""Fixtures of the end-to-end tests. $SHARDC and $SHARDC_SERVER_BINARY name other binaries."""

import functools

import pytest

from tests.tools.programs import Program
from tests.tools.shardc import Shardc, server_path


def pytest_make_parametrize_id(val):
    return val.name if isinstance(val, Program) else None


def built(path):
    if not path.exists():
        pytest.fail(f"{path} does not exist; run ./dev build", pytrace=False)
    return path


@pytest.fixture(scope="session")
def shardc():
    """The command: see tests.tools.shardc.Shardc."""
    return Shardc(built(Shardc().path))


@pytest.fixture(scope="session")
def server_binary():
    """The path of shardc-server."""
    return built(server_path())


@pytest.fixture(scope="session")
def compiled(shardc):
    """Maps a Program to its JSON response, compiling it once."""
    return functools.cache(lambda program: shardc.compile(program.path))


@pytest.fixture
def private_server(monkeypatch, server_binary):
    """Has the Python package start a server of its own."""
    monkeypatch.delenv("SHARDC_SERVER", raising=False)
    monkeypatch.setenv("SHARDC_SERVER_BINARY", str(server_binary))
