"""Writes a variant's step with further settings to a file: python -m ... FILE NAME SETTING...

It runs in MaxText's environment.
"""

import dataclasses
import sys
import tempfile
from pathlib import Path
from unittest import mock

from tests.bench.maxtext import lower
from tests.bench.maxtext.variants import VARIANTS


def main(path: Path, name: str, settings: list[str]) -> None:
    variant = VARIANTS[name]
    changed = dataclasses.replace(variant, settings=" ".join([variant.settings, *settings]))
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(VARIANTS, {name: changed}):
        lower.main(Path(folder), [name])
        path.write_bytes(Path(folder, f"{name}.mlir").read_bytes())


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
