"""Programs with the libraries that they load, in a tree that works wherever it is put."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from deploy.package.files import File, Files, PackageError, under
from deploy.package.licences import Environment
from deploy.package.tools import run

LOADER = "ld-linux-x86-64.so.2"

# The C library that the programs were linked against.
_SYSROOT_LIBRARIES = "x86_64-conda-linux-gnu/sysroot/lib64"

# Takes the place of the environment's path. OpenSSL loads settings and modules from under that
# path, so it must be one that only root can make.
_NEUTRAL_PREFIX = b"/opt/shardc"


class Bundler:
    """Makes bundles of programs that were built in `environment`. `work` is a scratch folder."""

    def __init__(self, environment: Environment, work: Path) -> None:
        self._environment = environment
        self._work = work
        self._prepared: dict[Path, File] = {}

    def bundle(self, programs: dict[str, Path], with_c_library: bool = False) -> Files:
        """bin/, lib/ and share/licenses/shardc/."""
        libraries = self._libraries(programs.values(), with_c_library)
        files = {f"bin/{name}": self._prepare(path, True) for name, path in programs.items()}
        files |= {f"lib/{path.name}": self._prepare(path, False) for path in libraries}
        return files | under("share/licenses/shardc", self._environment.licences(libraries))

    def _libraries(self, programs: Iterable[Path], with_c_library: bool) -> list[Path]:
        loaded = {path for program in programs for path in _loaded_by(program)}
        own = {path for path in loaded if self._environment.holds(path)}
        c_library = {self._in_sysroot(path.name) for path in loaded - own}
        return sorted(own | c_library | {self._in_sysroot(LOADER)} if with_c_library else own)

    def _in_sysroot(self, name: str) -> Path:
        path = self._environment.prefix / _SYSROOT_LIBRARIES / name
        if not path.exists():
            raise PackageError(
                f"{name} comes neither from the build environment nor from the C library; add its "
                "package to environment.yml"
            )
        return path

    def _prepare(self, source: Path, is_program: bool) -> File:
        if source not in self._prepared:
            copy = self._work / source.name
            shutil.copyfile(source, copy)
            run("strip", "--strip-debug", copy)
            if is_program:
                # Unlike a RUNPATH, an RPATH wins over LD_LIBRARY_PATH and holds for libraries too.
                run("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../lib", copy)
            data = _without_prefix(copy.read_bytes(), bytes(self._environment.prefix))
            self._prepared[source] = File(data, 0o755)
        return self._prepared[source]


def least_glibc(bundle: Files) -> int:
    """The N of the oldest glibc 2.N that has every symbol that the bundle uses."""
    binaries = (file.data for path, file in bundle.items() if path.startswith(("bin/", "lib/")))
    return max(int(n) for data in binaries for n in re.findall(rb"GLIBC_2\.(\d+)[.\d]*\0", data))


def _loaded_by(program: Path) -> list[Path]:
    listing = run("ldd", program)
    if missing := re.findall(r"(\S+) => not found", listing):
        raise PackageError(f"{program} cannot load {missing[0]}; build it again")
    return [Path(path) for path in re.findall(r" => (.+) \(0x", listing)]


def _without_prefix(data: bytes, prefix: bytes) -> bytes:
    """Rewrites the C strings that hold `prefix`. Each keeps its size, so that no offset moves."""
    neutral = _NEUTRAL_PREFIX[: len(prefix)]
    return re.sub(
        re.escape(prefix) + rb"[^\0]*",
        lambda found: found[0].replace(prefix, neutral).ljust(len(found[0]), b"\0"),
        data,
    )
