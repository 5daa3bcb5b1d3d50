"""What XLA's pipeline for H100s makes of a text. Answers are kept in ./dev's cache."""

import dataclasses
import hashlib
import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from tests.tools.programs import ROOT


@dataclasses.dataclass(frozen=True)
class Compiled:
    """If `error` is not empty, XLA refused the text, and nothing else is set."""

    hlo: Path
    error: str = ""
    argument_bytes: int = 0
    output_bytes: int = 0
    alias_bytes: int = 0
    temp_bytes: int = 0
    cpu_seconds: float = 0

    @property
    def memory_bytes(self) -> int:
        """What XLA allocates on one device."""
        return self.argument_bytes + self.output_bytes - self.alias_bytes + self.temp_bytes


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _folder() -> Path:
    sources = [Path(__file__).with_name(name) for name in ("environment.yml", "xla.py")]
    version = _digest(b"".join(source.read_bytes() for source in sources))
    folder = Path(os.environ["SHARDC_DEV_CACHE"], "h100", version)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def compile_for_h100(
    texts: Sequence[str], options: Mapping[str, object] | None = None
) -> list[Compiled]:
    """Each text is a lowered program or an exported plan. `options` are flags of XLA's."""
    flags, folder = json.dumps(dict(options or {}), sort_keys=True), _folder()
    paths = [folder / f"{_digest((flags + text).encode())}.mlir" for text in texts]
    missing = {p: text for p, text in zip(paths, texts) if not p.with_suffix(".json").exists()}
    for path, text in missing.items():
        path.write_text(text)
    while missing:
        command = ["python-in", "cuda", "-m", "tests.bench.h100.xla", "--options", flags]
        done = subprocess.run(
            [ROOT / "dev", *command, *missing], cwd=ROOT, stdout=sys.stderr, check=False
        )
        missing = {p: text for p, text in missing.items() if not p.with_suffix(".json").exists()}
        # XLA aborts on a failed check of its own. The text at fault is the first with no answer.
        if missing and done.returncode == 128 + signal.SIGABRT:
            first = next(iter(missing))
            first.with_suffix(".json").write_text(json.dumps({"error": "XLA aborted"}))
            del missing[first]
        elif missing:
            raise subprocess.CalledProcessError(done.returncode, command)
    return [
        Compiled(path.with_suffix(".hlo"), **json.loads(path.with_suffix(".json").read_text()))
        for path in paths
    ]
