"""Runs the built programs."""

import json
import os
import queue
import re
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SPILLWAY_BUILD_DIR", SOURCE / "_build"))
CORPUS = Path(os.environ.get("SPILLWAY_CORPUS", "/nonexistent"))
SAMPLES = SOURCE / "tests/samples"
SPILLWAY = BUILD / "src/spillway"
SPILLWAYCTL = BUILD / "src/spillwayctl"
APP_ID = "io.github.spillway.Spillway"

STRICT = {"G_DEBUG": "fatal-warnings"}

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, for nodes and other users")

# Runs a program as root, but as unable to look into other users' processes as anybody else.
BLIND = ["setpriv", "--bounding-set=-sys_ptrace,-dac_override,-dac_read_search"]

# Only a failing test ever waits this long.
PATIENCE_S = int(os.environ.get("SPILLWAY_PATIENCE_S", 30))


def wait_for(condition, what=None, extra_s=0):
    """Returns the first true result of `condition`."""
    start = time.monotonic()
    while not (result := condition()):
        waited_s = time.monotonic() - start
        assert waited_s < PATIENCE_S + extra_s, f"timed out waiting for {what or condition}"
        # Asking is costly, and takes the cores from what is being waited for.
        time.sleep(min(0.03 + waited_s / 4, 0.25))
    return result


def ctl(*arguments, status=0, env=None, prefix=(), **options):
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run(
        [*prefix, SPILLWAYCTL, *map(str, arguments)],
        env={**os.environ, **STRICT, **(env or {})},
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE_S,
        **options,
    )
    assert status in (result.returncode, None), result.stderr
    return result


def within_memory(mib):
    """A prefix that limits the address space. It skips the test where a sanitizer reserves terabytes."""
    if re.search(rb"__[at]san_init", SPILLWAYCTL.read_bytes()):
        pytest.skip("a sanitizer cannot run in a limited address space")
    return ["prlimit", f"--as={mib << 20}"]


def snapshot(machine, *arguments, **options):
    root = machine if isinstance(machine, Path) else machine.root
    return json.loads(ctl("status", "--json", "--sysroot", root, *arguments, **options).stdout)


def device(machine, *arguments, **options):
    """The only device of a machine."""
    (only,) = snapshot(machine, *arguments, **options)["devices"]
    return only


def messages(whole):
    """All of a snapshot's problems in one text."""
    return "\n".join(problem["message"] for problem in whole["problems"])


def by_pid(device):
    return {process["pid"]: process for process in device["processes"]}


def set_setting(key, value):
    subprocess.run(
        ["gsettings", "--schemadir", BUILD / "data", "set", APP_ID, key, value], check=True
    )


def get_setting(key):
    command = ["gsettings", "--schemadir", BUILD / "data", "get", APP_ID, key]
    return subprocess.check_output(command, text=True).strip()


class Watcher:
    """A running `spillwayctl watch --json`."""

    def __init__(self, machine, *arguments, interval=0.1, env=None, prefix=(), need=None):
        """With a `need`, it samples as it does for an app that has that one."""
        self.process = subprocess.Popen(
            [*prefix, SPILLWAYCTL, "watch", "--json", *(["--sysroot", machine.root] if machine else []),
             "--interval", str(interval), *(["--stdin"] if need else []), *arguments],
            env={**os.environ, **STRICT, **(env or {})},
            stdin=subprocess.PIPE if need else None,
            stdout=subprocess.PIPE,
        )
        self.interval = interval
        if need:
            self.set_need(need)
        self.lines = queue.Queue()
        self.reader = threading.Thread(target=self._read, daemon=True)
        self.reader.start()

    def set_need(self, need):
        self.send(interval_s=self.interval, need=need)

    def send(self, **message):
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def ask(self, **request):
        self.send(id=1, **request)
        return self.until(lambda message: "reply" in message)

    def _read(self):
        for line in self.process.stdout:
            self.lines.put(line)

    def next(self):
        self.last = json.loads(self.lines.get(timeout=PATIENCE_S))
        return self.last

    def fresh(self):
        """The first snapshot that was begun after this call."""
        now = time.clock_gettime(time.CLOCK_BOOTTIME)
        return self.until(lambda snapshot: snapshot["boottime_s"] > now + 0.001)

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not condition(snapshot := self.next()):
            assert time.monotonic() < deadline, f"timed out; the last snapshot is {snapshot}"
        return snapshot

    def until_device(self, condition):
        return self.until(lambda s: s["devices"] and condition(s["devices"][0]))["devices"][0]

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.process.terminate()
        status = self.process.wait(PATIENCE_S)
        self.reader.join()
        self.process.stdout.close()
        if self.process.stdin:
            self.process.stdin.close()
        assert failure or status == 0


def assert_has(record, **expected):
    assert {key: record[key] for key in expected} == expected


def capture(root, folder, **options):
    """Returns the unpacked capture of the sysroot."""
    ctl("capture", folder / "capture.tar.gz", "--sysroot", root, **options)
    (folder / "unpacked").mkdir()
    subprocess.run(["tar", "xf", folder / "capture.tar.gz", "-C", folder / "unpacked"], check=True)
    return folder / "unpacked"


def readings(whole):
    """All of a snapshot's devices but what a capture leaves out."""
    private = {"label", "label_kind", "unit", "uid", "user", "command"}
    return [{**found, "processes": [{key: value for key, value in process.items() if key not in private}
                                    for process in found["processes"]]} for found in whole["devices"]]


def enter_namespaces():
    """Starts this script again as the first process of a PID namespace, with only a loopback network."""
    if os.getpid() != 1:
        os.execvp("unshare", ["unshare", "--net", "--pid", "--fork", "--mount-proc", sys.executable, "-u",
                              *sys.argv])

    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
