"""The licences of files that come from a conda environment."""

import dataclasses
import json
from collections.abc import Iterable
from pathlib import Path

from deploy.package.files import File, Files, PackageError

_INDEX_HEAD = """\
The libraries in this package are conda-forge's builds, without debugging symbols and with the path
of the environment replaced. Each folder here holds the licence of one conda package. Its recipe,
which names the sources, is in info/recipe of that package.
"""

# GCC's runtime packages hold only their exception to the GPL. The linker's has the GPL itself.
_GPL3_PACKAGE, _GPL3_FILE = "ld_impl_linux-64", "COPYING3"


@dataclasses.dataclass(frozen=True, order=True)
class Package:
    name: str
    version: str
    build: str
    licence: str
    # Where the installer unpacked it. Its info/ folder is not copied into the environment.
    source: Path
    installed_licences: tuple[Path, ...]

    def texts(self) -> dict[str, bytes]:
        """The licence files, by name."""
        folder = self.source / "info" / "licenses"
        paths = {path.name: path for path in self.installed_licences}
        paths |= {str(p.relative_to(folder)): p for p in folder.rglob("*") if p.is_file()}
        if not paths:
            raise PackageError(
                f"the licence of {self.name} is not in {folder}, as after cleaning the package "
                "cache; delete the build environment, so that ./dev fetches it again"
            )
        return {name: path.read_bytes() for name, path in paths.items()}


class Environment:
    """A conda environment, and which package installed each of its files."""

    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix
        self._packages: dict[str, Package] = {}
        self._owners: dict[str, Package] = {}
        for path in sorted((prefix / "conda-meta").glob("*.json")):
            record = json.loads(path.read_bytes())
            files = record["files"]
            package = Package(
                record["name"],
                record["version"],
                record["build"],
                record.get("license", ""),
                Path(record["link"]["source"]),
                tuple(prefix / file for file in files if "share/licenses/" in file),
            )
            self._packages[package.name] = package
            self._owners |= dict.fromkeys(files, package)

    def holds(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.prefix.resolve())

    def licences(self, libraries: Iterable[Path]) -> Files:
        """A folder for each package that `libraries` come from, and an index."""
        names: dict[Package, list[str]] = {}
        for path in libraries:
            names.setdefault(self._owner(path), []).append(path.name)
        files, index = {}, _INDEX_HEAD
        for package in sorted(names):
            for name, text in self._texts(package).items():
                files[f"{package.name}/{name}"] = File(text)
            index += f"\n{package.name} {package.version} {package.build}: {package.licence}\n"
            index += "".join(f"  {name}\n" for name in sorted(names[package]))
        return files | {"README": File(index.encode())}

    def _owner(self, path: Path) -> Package:
        owner = self._owners.get(str(path.resolve().relative_to(self.prefix.resolve())))
        if owner is None:
            raise PackageError(f"no conda package installed {path}, so its licence is unknown")
        return owner

    def _texts(self, package: Package) -> dict[str, bytes]:
        texts = package.texts()
        if package.licence.startswith("GPL-3.0"):
            texts[_GPL3_FILE] = self._packages[_GPL3_PACKAGE].texts()[_GPL3_FILE]
        return texts
