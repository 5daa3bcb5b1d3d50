"""Trees of files in memory, and archives of them whose bytes depend on nothing but the tree."""

import dataclasses
import gzip
import io
import stat
import tarfile
import zipfile
from pathlib import PurePosixPath

# 1980-01-01, the earliest date that a zip file can hold.
_DATE = (1980, 1, 1, 0, 0, 0)
_TIMESTAMP = 315532800


class PackageError(Exception):
    """A package cannot be made. The message gives the cause and the fix."""


@dataclasses.dataclass(frozen=True)
class File:
    data: bytes
    mode: int = 0o644


@dataclasses.dataclass(frozen=True)
class Folder:
    mode: int = 0o755


@dataclasses.dataclass(frozen=True)
class Link:
    target: str


# By relative path. The folders around an entry need not be listed.
Files = dict[str, File]
Tree = dict[str, File | Folder | Link]


def under(folder: str, files: Files) -> Files:
    return {f"{folder}/{path}": file for path, file in files.items()}


def tar(tree: Tree | Files) -> bytes:
    """Every entry belongs to root, and follows its folder."""
    folders = {str(p): Folder() for path in tree for p in PurePosixPath(path).parents if p.name}
    entries: Tree = {**folders, **tree}
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=tarfile.PAX_FORMAT) as archive:
        for path, entry in sorted(entries.items()):
            info = tarfile.TarInfo(path)
            info.mtime = _TIMESTAMP
            match entry:
                case File(data, mode):
                    info.size, info.mode = len(data), mode
                    archive.addfile(info, io.BytesIO(data))
                case Folder(mode):
                    info.type, info.mode = tarfile.DIRTYPE, mode
                    archive.addfile(info)
                case Link(target):
                    info.type, info.mode, info.linkname = tarfile.SYMTYPE, 0o777, target
                    archive.addfile(info)
    return out.getvalue()


def compress(data: bytes, level: int) -> bytes:
    return gzip.compress(data, level, mtime=0)


def zip_in_order(files: Files, level: int) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for path, file in files.items():
            info = zipfile.ZipInfo(path, _DATE)
            info.external_attr = (stat.S_IFREG | file.mode) << 16
            archive.writestr(info, file.data, zipfile.ZIP_DEFLATED, level)
    return out.getvalue()
