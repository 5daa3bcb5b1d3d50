"""The wheels: the Python package as a client for any platform, and with the programs for Linux."""

import base64
import hashlib
import shutil
import sys
import zipfile
from pathlib import Path

from deploy.package.bundle import least_glibc
from deploy.package.files import File, Files, PackageError, under, zip_in_order
from deploy.package.tools import run

# All that the package's own build reads.
_SOURCES = ("client/python", "proto", "core/api")

_COMMANDS = b"""\
[console_scripts]
shardc = _shardc_programs:command
shardc-server = _shardc_programs:server
"""


def package_files(checkout: Path, work: Path) -> Files:
    """The files that pip would install from the checkout."""
    # A copy, because setuptools also packs what an earlier build left behind.
    leftovers = shutil.ignore_patterns("build", "*.egg-info", "__pycache__", "*_pb2.py*")
    for folder in _SOURCES:
        shutil.copytree(checkout / folder, work / folder, ignore=leftovers)
    for proto in (work / _SOURCES[0]).rglob("*.proto"):
        proto.unlink()
    offline = ("--no-build-isolation", "--no-deps", "--no-index", "--no-cache-dir")
    run(sys.executable, "-m", "pip", "wheel", *offline, "--wheel-dir", work, work / _SOURCES[0])
    with zipfile.ZipFile(next(work.glob("*.whl"))) as archive:
        return {name: File(archive.read(name)) for name in archive.namelist()}


def client_wheel(package: Files, version: str, level: int) -> tuple[str, bytes]:
    """The name and the content. It has no commands, as they would hide programs on PATH."""
    return _wheel(package, "any", version, level)


def platform_wheel(package: Files, bundle: Files, version: str, level: int) -> tuple[str, bytes]:
    """The name and the content."""
    commands = {f"shardc-{version}.dist-info/entry_points.txt": File(_COMMANDS)}
    files = package | under("shardc/_bundle", bundle) | commands
    return _wheel(files, f"manylinux_2_{least_glibc(bundle)}_x86_64", version, level)


def _wheel(files: Files, platform: str, version: str, level: int) -> tuple[str, bytes]:
    info, tag = f"shardc-{version}.dist-info", f"py3-none-{platform}"
    if f"{info}/RECORD" not in files:
        raise PackageError(f"the programs are of version {version}, and the checkout is not")
    pure = "true" if platform == "any" else "false"
    about = f"Wheel-Version: 1.0\nGenerator: shardc\nRoot-Is-Purelib: {pure}\nTag: {tag}\n"
    files = files | {f"{info}/WHEEL": File(about.encode())}
    del files[f"{info}/RECORD"]
    # The format asks for the metadata at the end.
    files = dict(sorted(files.items(), key=lambda item: (item[0].startswith(info), item[0])))
    record = "".join(_record(path, file.data) for path, file in files.items())
    files[f"{info}/RECORD"] = File(f"{record}{info}/RECORD,,\n".encode())
    return f"shardc-{version}-{tag}.whl", zip_in_order(files, level)


def _record(path: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{path},sha256={digest},{len(data)}\n"
