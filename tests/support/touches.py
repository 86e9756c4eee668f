"""Records which files of a sysroot are opened, read and closed."""

import ctypes
import os
import select
import struct
import threading
import time
from collections import namedtuple

KINDS = {0x1: "read", 0x8: "close", 0x10: "close", 0x20: "open"}

Touch = namedtuple("Touch", "time_s kind path")


class Touches:
    def __init__(self, root):
        libc = ctypes.CDLL(None)
        self.fd = libc.inotify_init1(os.O_CLOEXEC)
        self.folders = {
            libc.inotify_add_watch(self.fd, os.fsencode(folder), sum(KINDS)): folder
            for folder, _, _ in os.walk(root)
        }
        assert -1 not in self.folders
        self.all = []
        self.done = threading.Event()
        self.thread = threading.Thread(target=self._read)
        self.thread.start()

    def _read(self):
        while (ready := select.select([self.fd], [], [], 0.05)[0]) or not self.done.is_set():
            data = os.read(self.fd, 65536) if ready else b""
            while data:
                watch, mask, _, length = struct.unpack_from("iIII", data)
                name = os.fsdecode(data[16:16 + length].rstrip(b"\0"))
                if mask in KINDS:
                    self.all.append(Touch(time.monotonic(), KINDS[mask], f"{self.folders[watch]}/{name}"))
                data = data[16 + length:]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.done.set()
        self.thread.join()
        os.close(self.fd)
