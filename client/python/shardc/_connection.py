"""What a call needs to know of its servers, as plain values that any process can use."""

import dataclasses


@dataclasses.dataclass(frozen=True)
class Credentials:
    """The contents of PEM files."""

    ca: bytes | None
    key: bytes | None = dataclasses.field(repr=False)
    cert: bytes | None
    server_name: str | None


@dataclasses.dataclass(frozen=True)
class Connection:
    addresses: tuple[str, ...]
    credentials: Credentials | None = None
    # If false, the environment's HTTP proxy is passed over.
    proxy: bool = True


@dataclasses.dataclass(frozen=True)
class Call:
    connection: Connection
    method: str
    request: bytes = dataclasses.field(repr=False)
    timeout: float | None
    retries: int
    compress: bool
    # If false, the call has channels of its own and closes them. gRPC's threads end with its last.
    keep_channels: bool = True
