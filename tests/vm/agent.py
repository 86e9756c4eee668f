"""The host's end of agent.c: programs that run in the guest."""

import contextlib
import os
import struct
import threading

from support.programs import PATIENCE_S

HEADER = struct.Struct("<III")
N_SLOTS = 64
MAX_LENGTH = 32768

# Emulation is slow. Only a failing test ever waits this long.
GUEST_PATIENCE_S = 4 * PATIENCE_S


class Process:
    """`output` and `errors` are what has come so far. `status` is negative after a signal."""

    def __init__(self, agent, slot, command):
        self.agent = agent
        self.slot = slot
        self.command = command
        self.pid = self.status = None
        self.streams = {"o": bytearray(), "e": bytearray()}
        self.open_streams = set(self.streams)
        self.n_read = 0

    def __repr__(self):
        return f"<{' '.join(self.command)}: PID {self.pid}, status {self.status}, errors {self.errors!r}>"

    def take(self, kind, data):
        if kind == "p":
            self.pid = int.from_bytes(data, "little")
        elif kind == "x":
            self.status = os.waitstatus_to_exitcode(int.from_bytes(data, "little"))
        elif data:
            self.streams[kind] += data
        else:
            self.open_streams.remove(kind)

    @property
    def output(self):
        return self.streams["o"].decode(errors="replace")

    @property
    def errors(self):
        return self.streams["e"].decode(errors="replace")

    @property
    def is_over(self):
        """It has exited, and so has whatever inherited its output."""
        return self.status is not None and not self.open_streams

    def write(self, data):
        for start in range(0, len(data), MAX_LENGTH):
            self.agent.send("i", self.slot, data[start:start + MAX_LENGTH])

    def close_input(self):
        self.agent.send("i", self.slot)

    def read_line(self):
        def find_end():
            return self.streams["o"].find(b"\n", self.n_read) + 1

        self.agent.wait_for(lambda: find_end() or "o" not in self.open_streams, "a line from", self)
        assert find_end(), f"the output has ended: {self}"
        start, self.n_read = self.n_read, find_end()
        return self.streams["o"][start:self.n_read - 1].decode()

    def expect_error(self, text):
        self.agent.wait_for(lambda: text in self.errors or self.is_over, f"{text!r} from", self)
        assert text in self.errors, self

    def wait(self):
        self.agent.wait_for(lambda: self.status is not None, "the exit of", self)
        return self.status

    def finish(self, status=0):
        """Waits for all of the output as well."""
        self.agent.wait_for(lambda: self.is_over, "the end of", self)
        assert self.status == status, self
        return self


class Agent:
    def __init__(self, channel):
        self.channel = channel
        self.processes = {}
        self.clock_ns = None
        self.is_lost = False
        self.changed = threading.Condition()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        with self.channel.makefile("rb") as stream, contextlib.suppress(ConnectionError):
            while len(header := stream.read(HEADER.size)) == HEADER.size:
                kind, slot, length = HEADER.unpack(header)
                data = stream.read(length)
                with self.changed:
                    if chr(kind) == "c":
                        self.clock_ns = int.from_bytes(data, "little")
                    else:
                        self.processes[slot].take(chr(kind), data)
                    self.changed.notify_all()

        with self.changed:
            self.is_lost = True
            self.changed.notify_all()

    def send(self, kind, slot, data=b""):
        self.channel.sendall(HEADER.pack(ord(kind), slot, len(data)) + data)

    def wait_for(self, condition, *what):
        with self.changed:
            self.changed.wait_for(lambda: condition() or self.is_lost, GUEST_PATIENCE_S)
            assert condition(), " ".join(
                ["the guest stopped before" if self.is_lost else "timed out waiting for", *map(str, what)])

    def wait_until_ready(self):
        self.wait_for(lambda: self.clock_ns is not None, "the agent's start")

    def read_clock(self):
        """The guest's seconds since boot, as in a snapshot's `boottime_s`."""
        self.clock_ns = None
        self.send("c", 0)
        self.wait_for(lambda: self.clock_ns is not None, "the clock")
        return self.clock_ns / 1e9

    def list_running(self):
        return [process for process in self.processes.values() if not process.is_over]

    def start(self, *command):
        slot = min(set(range(N_SLOTS)) - {process.slot for process in self.list_running()})
        process = self.processes[slot] = Process(self, slot, list(map(str, command)))
        self.send("s", slot, "".join(f"{word}\0" for word in process.command).encode())
        self.wait_for(lambda: process.pid, "the start of", process)
        return process
