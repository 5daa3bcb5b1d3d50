"""calibrate(): fits a hardware profile to measured times."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path

from google.protobuf import json_format

from shardc._client import Client, client_for
from shardc._compile import HardwareLike, _read_hardware
from shardc._diagnostics import Diagnostic, read_warnings
from shardc._display import Rows
from shardc.v1 import calibration_pb2, hardware_pb2


@dataclasses.dataclass(frozen=True)
class Calibration:
    """A fitted profile. Give `hardware` wherever a profile is taken.

    `figures` has the fields that changed, each with its value before and after. The errors are
    medians, as shares of the measured times. `message` also has the estimate of each timing.
    """

    hardware: hardware_pb2.Hardware = dataclasses.field(repr=False)
    figures: dict[str, tuple[float, float]]
    median_error_before: float
    median_error: float
    warnings: Rows[Diagnostic]
    message: calibration_pb2.CalibrateResponse = dataclasses.field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the profile as JSON, for `hardware=` and `--hardware`."""
        Path(path).write_text(json_format.MessageToJson(self.hardware) + "\n", encoding="utf-8")


def calibrate(
    *measurements: str | bytes | os.PathLike[str],
    hardware: HardwareLike | None = None,
    kind: str = "",
    server: str | Sequence[str] | Client | None = None,
) -> Calibration:
    """Fits a profile's achieved rates and latencies to what you have measured.

    Args:
        measurements: The output of nccl-tests, or tables of timings. Each is a path, or the text
            or bytes of a file.
        hardware: The profile to start from. By default, that of the chip which the files name.
        kind: What was timed where a file does not say, such as "all_gather".
        server: As for `compile`.

    Raises:
        Error: One of its subclasses, with the place, the cause and the fix.
    """
    request = calibration_pb2.CalibrateRequest(files=map(_read_file, measurements), kind=kind)
    if hardware is not None:
        request.hardware.CopyFrom(_read_hardware(hardware))
    reply = client_for(server).calibrate(request)
    return Calibration(
        hardware=reply.hardware,
        figures={figure.field: (figure.before, figure.after) for figure in reply.figures},
        median_error_before=reply.median_error_before,
        median_error=reply.median_error,
        warnings=read_warnings(reply.diagnostics),
        message=reply,
    )


def _read_file(source: str | bytes | os.PathLike[str]) -> calibration_pb2.MeasurementFile:
    if isinstance(source, bytes):
        return calibration_pb2.MeasurementFile(content=source)
    if isinstance(source, str) and "\n" in source:
        return calibration_pb2.MeasurementFile(content=source.encode())
    path = Path(source)
    return calibration_pb2.MeasurementFile(name=path.name, content=path.read_bytes())
