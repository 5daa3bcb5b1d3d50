"""Writes the package's generated files: the messages of shardc.v1, their sources, and the version.

The package's build runs it. Run it by hand before a type checker, and after changing a proto.
"""

import re
import shutil
from pathlib import Path

from grpc_tools import protoc

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]


def _find(pattern: str, path: Path) -> str:
    return re.findall(pattern, path.read_text(encoding="utf-8"))[0]


def write_version() -> str:
    version = _find(r'\bkVersion = "(.+?)"', CHECKOUT / "core/api/api.h")
    (HERE / "shardc/_version.py").write_text(f'__version__ = "{version}"\n')
    return version


def write_messages() -> str:
    """Gives the oldest protobuf that will load them, which depends on the generator."""
    root = CHECKOUT / "proto"
    protos = sorted(map(str, root.glob("shardc/v1/*.proto")))
    flags = [f"--proto_path={root}", f"--python_out={HERE}", f"--pyi_out={HERE}"]
    if protoc.main(["protoc", *flags, *protos]):
        raise RuntimeError(f"protoc failed on the files in {root}")
    for proto in protos:
        shutil.copy(proto, HERE / "shardc/v1")
    return _find(r"Protobuf Python Version: (\S+)", HERE / "shardc/v1/service_pb2.py")


if __name__ == "__main__":
    write_version()
    write_messages()
