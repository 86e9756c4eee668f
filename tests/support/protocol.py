"""The watcher's socket, as docs/dev/protocol.md describes it."""

import contextlib
import json
import os
import socket
import struct
from pathlib import Path

from .programs import PATIENCE_S


def get_path():
    """That of the one watcher in the runtime folder; None while there is none."""
    folder = Path(os.environ["XDG_RUNTIME_DIR"], "spillway")
    return next((path for path in folder.glob("watcher*") if path.is_socket()), None)


def name_address(path):
    """A short name for a socket, whose own may not fit into an address. Close the descriptor later."""
    fd = os.open(path.parent, os.O_PATH)
    return fd, f"/proc/self/fd/{fd}/{path.name}"


class Client(socket.socket):
    def __init__(self, path=None):
        super().__init__(socket.AF_UNIX)
        self.settimeout(PATIENCE_S)
        fd, address = name_address(path or get_path())
        try:
            self.connect(address)
        finally:
            os.close(fd)

    @property
    def peer_pid(self):
        return struct.unpack("3i", self.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]

    def say(self, *messages):
        self.sendall("".join(json.dumps(message) + "\n" for message in messages).encode())

    def read_to_end(self):
        with self.makefile("rb") as lines, contextlib.suppress(ConnectionResetError):
            yield from map(json.loads, lines)


def find_watcher(path=None):
    """The PID of the process that listens, or None."""
    path = path or get_path()
    with contextlib.suppress(OSError, AttributeError), Client(path) as client:
        return client.peer_pid
