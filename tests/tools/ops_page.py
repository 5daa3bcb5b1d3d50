"""Writes docs/ops.md from the op table: python -m tests.tools.ops_page"""

import json
import textwrap
from typing import Any

from tests.tools.programs import ROOT
from tests.tools.shardc import Shardc

PATH = ROOT / "docs" / "ops.md"

_INTRODUCTION = """\
# Supported ops

<!-- Generated from the op table by `python -m tests.tools.ops_page`. -->

`GetCapabilities` and `shardc capabilities --format json` give the same list, with the operands,
regions and attributes of each. Readers express further ops by these, such as `stablehlo.if` by
`stablehlo.case`. Any other op is kept if it is in generic form; it runs on whole operands unless it
brings an `sdy.sharding_rule`.
"""

_SECTIONS = {
    "Elementwise": "Each element of the result depends only on the same element of the operands.",
    "With a factor rule": "The rule says which dimensions belong together, and which can be split.",
    "Without a factor rule": "Control flow and annotations are handled by the stages themselves. "
    "The others run on whole operands.",
}


def _section_of(op: dict[str, Any]) -> str:
    if op["elementwise"]:
        return "Elementwise"
    return "With a factor rule" if op["has_rule"] else "Without a factor rule"


def _code(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _table(ops: list[dict[str, Any]]) -> str:
    dialects: dict[str, list[str]] = {}
    for op in ops:
        dialect, _, name = op["name"].rpartition(".")
        dialects.setdefault(f"`{dialect}`" if dialect else "Typed programs only", []).append(name)
    rows = [f"| {dialect} | {_code(names)} |\n" for dialect, names in dialects.items()]
    return "".join(["| Dialect | Ops |\n|---|---|\n", *rows])


def page(shardc: Shardc) -> str:
    capabilities = json.loads(shardc.output("capabilities", "--format", "json"))
    parts = [_INTRODUCTION]
    for title, meaning in _SECTIONS.items():
        ops = [op for op in capabilities["ops"] if _section_of(op) == title]
        parts.append(f"## {title}\n\n{textwrap.fill(meaning, 100)}\n\n{_table(ops)}")
    types = textwrap.fill(_code(capabilities["element_types"]), 100)
    return "\n".join([*parts, f"## Element types\n\n{types}\n"])


if __name__ == "__main__":
    PATH.write_text(page(Shardc()))
