"""The bytes per device that shardc reports for each program. Running this rewrites the table."""

import json

from tests.tools import programs
from tests.tools.shardc import Shardc, bytes_per_device

PATH = programs.TESTS / "e2e" / "bytes_per_device.json"
PROGRAMS = programs.EXECUTABLE + programs.SCALE


def load() -> dict[str, int]:
    return json.loads(PATH.read_text())


def main() -> None:
    shardc, old = Shardc(), load()
    new = {program.name: bytes_per_device(shardc.compile(program.path)) for program in PROGRAMS}
    for name, count in new.items():
        if old.get(name) != count:
            print(f"{name}: {old.get(name)} -> {count}")
    PATH.write_text(json.dumps(new, indent=2) + "\n")


if __name__ == "__main__":
    main()
