"""Just enough HTTP/2 to do what gRPC's clients cannot: ping at will, and send bytes as they are."""

import socket
import struct
from typing import NamedTuple, Self

from tests.tools.server import TIMEOUT_SECONDS

DATA, HEADERS, RESET, SETTINGS, PING, GOAWAY, WINDOW_UPDATE = 0, 1, 3, 4, 6, 7, 8
ACK = END_STREAM = 1
_END_HEADERS = 4
_INITIAL_WINDOW_SETTING = 4
_DEFAULT_WINDOW = 65535
_LARGEST_FRAME = 16384
_STREAM = 1


class Frame(NamedTuple):
    kind: int
    flags: int
    stream: int
    payload: bytes


def _literal(text: str) -> bytes:
    return bytes([len(text)]) + text.encode()


class Connection:
    """It answers settings by itself, but not pings, and makes one call at most."""

    def __init__(self, address: str) -> None:
        port = int(address.removeprefix("127.0.0.1:"))
        self._socket = socket.create_connection(("127.0.0.1", port), TIMEOUT_SECONDS)
        self._reader = self._socket.makefile("rb")
        self._windows = {0: _DEFAULT_WINDOW, _STREAM: _DEFAULT_WINDOW}
        self._initial_window = _DEFAULT_WINDOW
        self._socket.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        self.send(SETTINGS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._reader.close()
        self._socket.close()

    def send(self, kind: int, flags: int = 0, payload: bytes = b"", stream: int = 0) -> None:
        head = len(payload).to_bytes(3) + struct.pack(">BBI", kind, flags, stream)
        self._socket.sendall(head + payload)

    def receive(self) -> Frame | None:
        """None once the server has closed the connection."""
        try:
            head = self._reader.read(9)
        except ConnectionResetError:
            return None
        if not head:
            return None
        kind, flags, stream = struct.unpack(">BBI", head[3:])
        frame = Frame(kind, flags, stream, self._reader.read(int.from_bytes(head[:3])))
        if kind == WINDOW_UPDATE:
            self._windows[stream] += int.from_bytes(frame.payload)
        elif kind == SETTINGS and not flags & ACK:
            self._apply(dict(struct.iter_unpack(">HI", frame.payload)))
        return frame

    def _apply(self, settings: dict[int, int]) -> None:
        window = settings.get(_INITIAL_WINDOW_SETTING, self._initial_window)
        self._windows[_STREAM] += window - self._initial_window
        self._initial_window = window
        self.send(SETTINGS, ACK)

    def begin_call(self, method: str, encoding: str = "identity") -> None:
        headers = {
            ":method": "POST",
            ":scheme": "http",
            ":path": method,
            ":authority": "localhost",
            "content-type": "application/grpc",
            "te": "trailers",
            "grpc-encoding": encoding,
        }
        block = b"".join(b"\0" + _literal(name) + _literal(text) for name, text in headers.items())
        self.send(HEADERS, _END_HEADERS, block, _STREAM)

    def send_request(self, method: str, message: bytes) -> None:
        """Of a small one. The reply is left unread, so only its first 64 KiB can be sent."""
        self.begin_call(method)
        self.send(DATA, END_STREAM, struct.pack(">BI", 0, len(message)) + message, _STREAM)

    def call(self, method: str, message: bytes, encoding: str = "identity") -> bytes:
        """The payloads of the answer, in which gRPC's servers leave the status as plain text."""
        self.begin_call(method, encoding)
        rest = memoryview(struct.pack(">BI", encoding != "identity", len(message)) + message)
        answer = b""
        while True:
            while (size := min(len(rest), _LARGEST_FRAME, *self._windows.values())) > 0:
                self.send(DATA, END_STREAM * (size == len(rest)), bytes(rest[:size]), _STREAM)
                self._windows = {key: left - size for key, left in self._windows.items()}
                rest = rest[size:]
            frame = self.receive()
            if frame is None or frame.kind == RESET:
                return answer
            if frame.kind in (HEADERS, DATA):
                answer += frame.payload
                if frame.flags & END_STREAM:
                    return answer
