"""Certificates for tests, made with the openssl command."""

import dataclasses
import subprocess
from pathlib import Path


@dataclasses.dataclass(frozen=True)
class Identity:
    certificate: Path
    key: Path

    @property
    def flags(self) -> tuple[object, ...]:
        """For shardc and for shardc-server."""
        return ("--tls-cert", self.certificate, "--tls-key", self.key)


def issue(folder: Path, name: str, signer: Identity | None = None) -> Identity:
    """For the host `name` and for 127.0.0.1. With no signer, an authority."""
    made = Identity(folder / f"{name}.crt", folder / f"{name}.key")
    command: list[str | Path] = ["openssl", "req", "-x509", "-noenc", "-days", "2"]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-subj", f"/CN={name}"]
    command += ["-out", made.certificate, "-keyout", made.key]
    if signer is not None:
        command += ["-CA", signer.certificate, "-CAkey", signer.key]
        command += ["-addext", f"subjectAltName=DNS:{name},IP:127.0.0.1"]
        command += ["-addext", "basicConstraints=CA:FALSE"]
    subprocess.run(command, check=True, capture_output=True)
    return made
