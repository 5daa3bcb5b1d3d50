"""The platform wheel: the Python package with a server of its own."""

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


def pure_wheel(checkout: Path, work: Path) -> Files:
    """The files that pip would install from the checkout."""
    # A copy, because setuptools also packs what an earlier build left behind.
    leftovers = shutil.ignore_patterns("build", "*.egg-info", "__pycache__", "*_pb2.py*")
    for folder in _SOURCES:
        shutil.copytree(checkout / folder, work / folder, ignore=leftovers)
    offline = ("--no-build-isolation", "--no-deps", "--no-index", "--no-cache-dir")
    run(sys.executable, "-m", "pip", "wheel", *offline, "--wheel-dir", work, work / _SOURCES[0])
    with zipfile.ZipFile(next(work.glob("*.whl"))) as archive:
        return {name: File(archive.read(name)) for name in archive.namelist()}


def platform_wheel(pure: Files, bundle: Files, version: str, level: int) -> tuple[str, bytes]:
    """The name and the content."""
    tag = f"py3-none-manylinux_2_{least_glibc(bundle)}_x86_64"
    info = f"shardc-{version}.dist-info"
    if f"{info}/RECORD" not in pure:
        raise PackageError(f"the programs are of version {version}, and the checkout is not")
    files = pure | under("shardc/_bundle", bundle)
    files[f"{info}/WHEEL"] = File(
        f"Wheel-Version: 1.0\nGenerator: shardc\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    )
    del files[f"{info}/RECORD"]
    # The format asks for the metadata at the end.
    files = dict(sorted(files.items(), key=lambda item: (item[0].startswith(info), item[0])))
    record = "".join(_record(path, file.data) for path, file in files.items())
    files[f"{info}/RECORD"] = File(f"{record}{info}/RECORD,,\n".encode())
    return f"shardc-{version}-{tag}.whl", zip_in_order(files, level)


def _record(path: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{path},sha256={digest},{len(data)}\n"
