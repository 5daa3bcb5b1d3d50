"""Plans in files, as `shardc compile --format json` and `--update-baseline` write them."""

import gzip
import os
import zlib
from pathlib import Path
from typing import Protocol, TypeAlias, runtime_checkable

from google.protobuf import json_format

from shardc._diagnostics import Diagnostic, Place
from shardc._errors import InvalidProgramError
from shardc.v1 import service_pb2


@runtime_checkable
class HasReply(Protocol):
    """A Plan."""

    message: service_pb2.CompileResponse


PlanLike: TypeAlias = HasReply | service_pb2.CompileResponse | str | os.PathLike[str]


def read_plan(plan: PlanLike) -> service_pb2.CompileResponse:
    """Fields of later versions are skipped. It is for the server to say if the rest makes sense."""
    if isinstance(plan, service_pb2.CompileResponse):
        return plan
    if isinstance(plan, HasReply):
        return plan.message
    if not isinstance(plan, str | os.PathLike):
        raise TypeError(f"a {type(plan).__name__} is no plan; give a Plan, or a saved one's path")
    data = Path(plan).read_bytes()
    try:
        text = (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).decode("utf-8-sig")
        return json_format.Parse(text, service_pb2.CompileResponse(), ignore_unknown_fields=True)
    except (json_format.ParseError, gzip.BadGzipFile, zlib.error, EOFError, UnicodeError) as error:
        cause = f"the saved plan is damaged: {error}"
        place = Place(file=os.fspath(plan))
        raise InvalidProgramError(
            Diagnostic("DAMAGED_PLAN", cause, "save it again", place)
        ) from None


def write_plan(plan: service_pb2.CompileResponse, path: str | os.PathLike[str]) -> None:
    Path(path).write_text(json_format.MessageToJson(plan, indent=1) + "\n", encoding="utf-8")
