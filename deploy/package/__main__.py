"""Writes the archive, the wheels, the image and their checksums."""

import argparse
import hashlib
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from deploy.package.bundle import Bundler
from deploy.package.files import File, Files, PackageError, compress, tar, under
from deploy.package.image import image
from deploy.package.licences import Environment
from deploy.package.tools import run
from deploy.package.wheel import client_wheel, package_files, platform_wheel

_CHECKOUT = Path(__file__).resolve().parents[2]

# Where each shell looks, under a prefix.
_COMPLETIONS = {
    "bash": "share/bash-completion/completions/shardc",
    "fish": "share/fish/vendor_completions.d/shardc.fish",
    "zsh": "share/zsh/site-functions/_shardc",
}


def _parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev package", description=__doc__)
    built = _CHECKOUT / "bazel-bin"
    for flag, default, meaning in (
        ("--output", _CHECKOUT / "dist", "the folder to write to"),
        ("--shardc", built / "client/shardc", "the command to pack"),
        ("--server", built / "server/shardc-server", "the server to pack"),
    ):
        shown = f"{meaning} (default {default.relative_to(_CHECKOUT)})"
        parser.add_argument(flag, type=Path, default=default, metavar="PATH", help=shown)
    parser.add_argument(
        "--level", type=int, choices=range(10), default=6, help="of compression (default 6)"
    )
    return parser.parse_args()


def _extras(shardc: Path) -> Files:
    """What the archive holds beside the bundle."""
    files = {
        path: File(run(shardc, "completion", shell).encode())
        for shell, path in _COMPLETIONS.items()
    }
    for proto in _CHECKOUT.glob("proto/shardc/v1/*.proto"):
        files[f"share/shardc/{proto.relative_to(_CHECKOUT)}"] = File(proto.read_bytes())
    unit = (_CHECKOUT / "deploy/shardc-server.service").read_bytes()
    return files | {"share/shardc/shardc-server.service": File(unit)}


def _packages(shardc: Path, server: Path, level: int, work: Path) -> Iterator[tuple[str, bytes]]:
    version = run(shardc, "--version").split()[-1]
    bundler = Bundler(Environment(Path(sys.prefix)), work)
    programs = {"shardc": shardc, "shardc-server": server}

    name = f"shardc-{version}-linux-x86_64"
    archive = under(name, bundler.bundle(programs) | _extras(shardc))
    yield f"{name}.tar.gz", compress(tar(archive), level)

    package = package_files(_CHECKOUT, work)
    yield client_wheel(package, version, level)
    yield platform_wheel(package, bundler.bundle(programs), version, level)

    whole = bundler.bundle(programs, with_c_library=True)
    yield f"shardc-{version}-image.tar", image(whole, version, level)


def _write(path: Path, data: bytes) -> None:
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(data)
    partial.replace(path)
    print(path)


def main() -> None:
    flags = _parse_flags()
    shardc, server, sums = flags.shardc.absolute(), flags.server.absolute(), ""
    try:
        flags.output.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as work:
            for name, data in _packages(shardc, server, flags.level, Path(work)):
                _write(flags.output / name, data)
                sums += f"{hashlib.sha256(data).hexdigest()}  {name}\n"
        _write(flags.output / "SHA256SUMS", sums.encode())
    except (PackageError, OSError) as error:
        sys.exit(f"package: error: {error}")


if __name__ == "__main__":
    main()
