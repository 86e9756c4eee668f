"""A running `spillwayctl serve`."""

import json
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from . import history
from .programs import PATIENCE_S, SPILLWAYCTL, STRICT, ctl, wait_for
from .touches import Touches

HEADLESS = ("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS")


class Serve:
    """Takes `machine` for the real one. Leaving the block checks that it ends cleanly."""

    def __init__(self, machine, *arguments, has_bus=False, prefix=None, env=None, **options):
        self.files = [tempfile.TemporaryFile("a+") for _ in range(2)]
        own = {name: value for name, value in os.environ.items() if has_bus or name not in HEADLESS}
        self.process = subprocess.Popen(
            [*(history.as_this_machine(machine) if prefix is None else prefix), SPILLWAYCTL, "serve",
             "--interval", "0.1", *map(str, arguments)],
            env={**own, **STRICT, **(env or {})}, stdin=subprocess.DEVNULL,
            **{"stdout": self.files[0], "stderr": self.files[1], **options})

    def read(self, index):
        fd = self.files[index].fileno()
        text = os.pread(fd, os.fstat(fd).st_size, 0).decode()
        return text[:text.rfind("\n") + 1].splitlines()

    @property
    def lines(self):
        return self.read(0)

    @property
    def errors(self):
        return self.read(1)

    def wait_for_lines(self, count):
        wait_for(lambda: len(self.lines) >= count, f"{count} events")
        return self.lines

    def wait_for_events(self, count):
        """With --json."""
        return [json.loads(line) for line in self.wait_for_lines(count)]

    def list_events(self, kind):
        """With --json."""
        return [event for event in map(json.loads, self.lines) if event["event"] == kind]

    def wait_for_event(self, kind, number=1):
        return wait_for(lambda: self.list_events(kind)[number - 1:], f"{kind} number {number}")[0]

    def wait_until_connected(self):
        """Returns once it has the watcher's socket, or a connection to it."""
        def has_socket():
            lines = subprocess.check_output(["ss", "--unix", "--all", "--processes"], text=True).splitlines()
            return any(f"pid={self.process.pid}," in line for line in lines)

        wait_for(has_socket, "serve to connect")

    def wait_for_error(self, text):
        return wait_for(lambda: [line for line in self.errors if text in line], text)[0]

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        assert self.process.wait(PATIENCE_S) == (-how if how == signal.SIGKILL else 0), self.errors

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        print(*self.errors, sep="\n")
        if self.process.returncode is None:
            self.stop(signal.SIGKILL if failure else signal.SIGTERM)
        for file in self.files:
            file.close()


def pass_samples(gpu, count):
    """Returns once the GPU's memory has been read that many more times, by anybody."""
    with Touches(gpu.dir) as touches:
        wait_for(lambda: sum(touch[1:] == ("read", f"{gpu.dir}/mem_info_vram_used")
                             for touch in touches.all) > count)


def stored(*options):
    """The history of the first GPU."""
    devices = json.loads(ctl("history", "--json", *options).stdout)["devices"]
    return devices[0] if devices else {"samples": [], "episodes": []}


class AlertLog:
    """An alert command that notes each event and level."""

    def __init__(self, folder):
        self.path = Path(folder, "alerts")
        self.path.touch()
        self.command = f"echo $SPILLWAY_EVENT $SPILLWAY_LEVEL >>{self.path}"
        self.options = ["--alert-command", self.command]

    @property
    def lines(self):
        return self.path.read_text().splitlines()

    def expect(self, *lines):
        wait_for(lambda: len(self.lines) >= len(lines), f"the alerts {lines}")
        assert self.lines == list(lines)
