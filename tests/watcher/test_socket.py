"""The watcher's socket: who gets it, who may use it, and what happens to clients that misbehave."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import pytest

from support.machine import GIB
from support.programs import Watcher, by_pid, ctl, device, needs_root, snapshot, wait_for
from support.protocol import Client, find_watcher, get_path, name_address
from support.rig import frozen
from support.serve import Serve, pass_samples

GREETING = {"protocol": 1}


def serve(machine, *options, **settings):
    return Serve(machine, "--json", "--sysroot", machine.root, *options, **{"prefix": [], **settings})


@contextlib.contextmanager
def watching(machine, **settings):
    with serve(machine, **settings) as running:
        wait_for(lambda: is_sampling(running.process), "the watcher")
        yield running


def is_sampling(process):
    """Only the watcher has a thread for that."""
    with contextlib.suppress(OSError):
        return "spw-sampler\n" in map(Path.read_text, Path(f"/proc/{process.pid}/task").glob("*/comm"))


def stop_reading(client):
    client.say(GREETING, {"role": "serve", "need": "all", "interval_s": 0.1})
    client.say(*[{"request": "history", "id": 1, "gpu": "x" * 1000}] * 20000)


@pytest.mark.parametrize("misbehave, reason", [
    (lambda client: client.say(GREETING), "it asks for nothing"),
    (lambda client: None, "it asks for nothing"),
    (lambda client: client.say({"protocol": 2}), "it is another version"),
    (lambda client: client.sendall(b"GET / HTTP/1.1\r\n\r\n"), "not Spillway’s protocol"),
    (lambda client: client.sendall(b'{"protocol":1}\n' + b"\xff\0[" * 2 ** 20), "not Spillway’s protocol"),
    (stop_reading, "it does not read"),
], ids=["silent", "mute", "version", "junk", "endless", "slow"])
def test_a_bad_client_delays_nothing_and_is_dropped_with_one_sentence(machine, gpu, misbehave, reason):
    with watching(machine) as running, Client() as client:
        with contextlib.suppress(ConnectionError):
            misbehave(client)
        gpu.set_memory(vram=15 * GIB)
        running.wait_for_event("begin")

        assert reason in running.wait_for_error("A client is dropped")
        with contextlib.suppress(ConnectionResetError):
            while client.recv(1 << 20):
                pass
        assert device(machine)["level"] == "critical" and len(running.errors) == 1


def test_a_client_gets_the_version_the_state_and_samples_with_their_verdict(machine, gpu):
    with watching(machine), Client() as client:
        client.say(GREETING, {}, {"request": "no such", "id": 7})
        messages = client.read_to_end()
        assert next(messages) == GREETING and "state" in next(messages)
        assert next(messages) == {"reply": 7, "error": "The request is not understood."}
        sample = next(filter(None, messages))
        assert sample["devices"][0]["free"] == 15 * GIB and len(sample["verdict"]) == 1


def test_of_those_that_start_together_on_a_dead_socket_one_becomes_the_watcher(machine, gpu):
    with watching(machine) as killed:
        killed.stop(signal.SIGKILL)
    assert get_path() and not find_watcher()

    gpu.set_memory(vram=15 * GIB)
    with contextlib.ExitStack() as stack:
        serves = [stack.enter_context(serve(machine)) for _ in range(6)]
        assert [each.wait_for_event("begin") and each.errors for each in serves] == [[]] * 6
        assert [each.process.pid for each in serves if is_sampling(each.process)] == [find_watcher()]


@pytest.mark.parametrize("first, second", [("usual", "unset"), ("unset", "usual"), ("absent", "unset")])
def test_there_is_one_watcher_whatever_the_runtime_folder(machine, gpu, first, second):
    prefixes = {"usual": [], "unset": ["env", "-u", "XDG_RUNTIME_DIR"],
                "absent": ["env", "XDG_RUNTIME_DIR=/nonexistent"]}
    gpu.set_memory(vram=15 * GIB)
    with watching(machine, prefix=prefixes[first]), serve(machine, prefix=prefixes[second]) as client:
        client.wait_for_event("begin")
        assert not is_sampling(client.process) and client.errors == []


def test_the_socket_is_made_again_when_the_runtime_folder_is_emptied(machine, gpu):
    with watching(machine) as running:
        shutil.rmtree(get_path().parent)
        assert wait_for(find_watcher) == running.process.pid
        gpu.set_memory(vram=15 * GIB)
        running.wait_for_event("begin")


@needs_root
def test_another_user_is_turned_away_even_if_the_folder_lets_them_in(machine, gpu, monkeypatch):
    script = """import socket, sys
client = socket.socket(socket.AF_UNIX)
client.connect(sys.argv[1])
try:
    client.sendall(b'{"protocol":1}\\n{}\\n')
    print(client.recv(100))
except ConnectionError:
    print(b"")"""

    def connect_as_nobody():
        return subprocess.run([sys.executable, "-c", script, get_path()], user=65534, capture_output=True,
                              text=True)

    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        with watching(machine):
            assert "PermissionError" in connect_as_nobody().stderr
            get_path().parent.chmod(0o755)
            get_path().chmod(0o777)
            assert connect_as_nobody().stdout == "b''\n"


@contextlib.contextmanager
def other_version(machine, version):
    """A watcher that only says its version."""
    def greet():
        with contextlib.suppress(OSError):
            while True:
                with listener.accept()[0] as connection, contextlib.suppress(ConnectionError):
                    connection.sendall(b'{"protocol":%d}\n' % version)
                    while connection.recv(4096):
                        pass

    with watching(machine):
        path = get_path()
    fd, address = name_address(path)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        threading.Thread(target=greet, daemon=True).start()
        yield
        listener.shutdown(socket.SHUT_RDWR)
    os.close(fd)


def test_only_serve_replaces_an_older_watcher(machine, gpu):
    with other_version(machine, 0):
        assert device(machine)["free"] == 15 * GIB and find_watcher() == os.getpid()
        with watching(machine) as running:
            assert find_watcher() == running.process.pid


def test_a_newer_watcher_is_left_alone(machine, gpu):
    with other_version(machine, 2):
        assert "newer than this one" in ctl("serve", "--sysroot", machine.root, status=3).stderr
        assert device(machine)["free"] == 15 * GIB and find_watcher() == os.getpid()


def test_status_knows_who_grew_where_a_watcher_runs_and_reads_by_itself_where_it_is_stopped(machine, gpu):
    job = machine.add_process(7, "job").hold(gpu, vram=GIB // 2)
    with watching(machine) as running:
        wait_for(lambda: by_pid(device(machine)))
        job.hold(gpu, vram=14 * GIB)
        gpu.set_memory(vram=15 * GIB)
        assert device(machine)["free"] == GIB
        assert "job grew by 13.5 GiB" in ctl("--sysroot", machine.root).stdout

        with frozen(running.process):
            text = ctl("--sysroot", machine.root).stdout
            assert "1.0 GiB free" in text and "grew" not in text
            assert find_watcher() == running.process.pid


def test_watch_goes_on_by_itself_when_the_watcher_ends(machine, gpu):
    with watching(machine) as running, Watcher(machine) as watch:
        watch.next()
        assert not is_sampling(watch.process)
        running.stop()
        gpu.set_memory(vram=2 * GIB)
        watch.until_device(lambda found: found["free"] == 14 * GIB)
        pass_samples(gpu, 2)
        assert get_path() is None


@needs_root
def test_status_reads_by_itself_for_another_user_under_sudo(machine, gpu):
    with watching(machine, env={"SUDO_UID": "1000"}):
        assert snapshot(machine)["host"]["uid"] == 0
        assert snapshot(machine, env={"SUDO_UID": "1001"})["host"]["uid"] == 1001


def test_the_rates_of_status_are_not_spread_over_a_long_interval(machine, gpu):
    with serve(machine, "--interval", 60) as running:
        wait_for(lambda: is_sampling(running.process), "the watcher")
        began = time.clock_gettime(time.CLOCK_BOOTTIME)
        assert snapshot(machine)["boottime_s"] - began >= 0.25
