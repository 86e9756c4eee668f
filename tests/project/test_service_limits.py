"""The manual's limits on time, alert commands and the guard: at each, and past it.
A time is checked only from below, since a busy machine can make anything late."""

import contextlib
import json
import os
import socket
import struct
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support import bulk, gguf, history
from support.limits import CAPS, capped, limit
from support.machine import GIB, hanging, write
from support.programs import BUILD, PATIENCE_S, SPILLWAYCTL, Watcher, ctl, needs_root, wait_for
from support.rig import read_state
from support.serve import Serve, pass_samples
from support.servers import HANG, ScriptedServer, free_port
from support.story import Story


@contextlib.contextmanager
def lasting(seconds):
    start = time.monotonic()
    yield
    assert time.monotonic() - start >= seconds


def write_ssh(folder, script):
    """Returns the environment in which it is found."""
    write(folder / "ssh", f"#!/bin/sh\n{script}")
    (folder / "ssh").chmod(0o755)
    return {"PATH": f"{folder}:{os.environ['PATH']}"}


@pytest.fixture(scope="module", autouse=True)
def silent_login(tmp_path_factory):
    """It takes longest, so it runs beside the other tests."""
    def connect():
        with lasting(most):
            return subprocess.run([*CAPS, SPILLWAYCTL, "--connect", "farm"], env=env, capture_output=True,
                                  text=True, stdin=subprocess.DEVNULL, timeout=most + PATIENCE_S)

    most, folder = limit("The wait for another machine's first"), tmp_path_factory.mktemp("login")
    env = {**write_ssh(folder, "exec cat 3>&1 >/dev/null"), "HOME": str(folder)}
    with ThreadPoolExecutor() as pool:
        yield pool.submit(connect)


def test_the_wait_for_a_later_sign_of_life(tmp_path):
    env = write_ssh(tmp_path, f"""echo '{{"protocol":1}}'; echo '{json.dumps(bulk.snapshot())}'
                                  exec cat 3>&1 >/dev/null""")
    with lasting(limit("The wait for a later")), \
            Watcher(None, "--connect", "farm", env=env, prefix=CAPS) as watcher:
        assert watcher.next()["problems"] == []
        assert "does not answer" in watcher.until(lambda whole: whole["problems"])["problems"][0]["message"]


def test_the_time_of_a_server(machine, gpu):
    with ScriptedServer({"*": HANG}) as server, lasting(limit("The time for a server")), \
            Watcher(machine, "--server", server.url, prefix=CAPS) as watcher:
        assert "in time" in watcher.until(lambda whole: whole["problems"])["problems"][0]["message"]


def test_the_time_of_a_gpu(machine, gpu):
    with Watcher(machine, prefix=CAPS) as watcher:
        watcher.until_device(lambda found: found["free"])
        with lasting(limit("The time for a GPU")), hanging(gpu.dir / "mem_info_vram_used"):
            watcher.until_device(lambda found: found["state"] == "stalled")


def test_the_time_of_a_request(machine, gpu):
    def connect():
        with contextlib.suppress(ConnectionError):
            return socket.create_connection(("127.0.0.1", port), most + PATIENCE_S)

    most, port = limit("The time for a request"), free_port()

    # A timeout in whole seconds can come up to one early.
    with lasting(most - 1), Serve(machine, "--sysroot", machine.root, "--listen", port, prefix=CAPS), \
            wait_for(connect) as client:
        client.sendall(b"GET /met")
        with contextlib.suppress(ConnectionError):
            assert not client.recv(100).startswith(b"HTTP/1.1 200")


@contextlib.contextmanager
def alerting(machine, command):
    options = "--sysroot", machine.root, "--alert-command", command, "--alert-events", "begin"
    with Serve(machine, *options, prefix=CAPS) as serve:
        yield serve


def test_the_time_of_an_alert_command(machine):
    most = limit("The time that an alert")
    machine.add_radeon(used=15 * GIB)
    with lasting(most - 1), alerting(machine, f"exec sleep {most + PATIENCE_S}") as serve:
        wait_for(lambda: f"after {most} s" in "".join(serve.errors), extra_s=most)


@contextlib.contextmanager
def start_sentinel(n_processes):
    """Gives that many processes, and a function that has a list of them paused as one job and returns whether
    that was done. src/watcher/sentinel/spw-orders.h has the messages."""
    pause, paused = 2, 2

    def order_pause(processes):
        starts = [Path(f"/proc/{process.pid}/stat").read_text().rpartition(") ")[2].split()[19]
                  for process in processes]
        sentinel.stdin.write(struct.pack("iii44x", pause, processes[0].pid, len(processes)) + b"".join(
            struct.pack("qq", process.pid, int(start)) for process, start in zip(processes, starts)))
        return read_report() == paused

    def read_report():
        return struct.unpack("i20x", sentinel.stdout.read(24))[0]

    with contextlib.ExitStack() as stack:
        processes = [stack.enter_context(subprocess.Popen(["sleep", "600"])) for _ in range(n_processes)]
        for process in processes:
            stack.callback(process.kill)
        sentinel = stack.enter_context(subprocess.Popen(
            [BUILD / "src/spillway-sentinel", "2"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0))
        read_report()
        yield processes, order_pause


def test_the_jobs_of_the_sentinel():
    most = limit("Jobs that the sentinel")
    with start_sentinel(most + 1) as (jobs, order_pause):
        assert [order_pause([job]) for job in jobs] == [True] * most + [False]
        wait_for(lambda: [read_state(job.pid) == "T" for job in jobs] == [True] * most + [False])


def test_the_processes_of_a_job():
    with start_sentinel(limit("Processes of one job")) as (processes, order_pause):
        assert order_pause(processes)
        wait_for(lambda: all(read_state(process.pid) == "T" for process in processes))


def test_the_remedies_of_the_guard(tmp_path):
    most, story = limit("The guard's remedies"), Story(tmp_path / "story.jsonl")
    for number in range(6):
        story.add(f"model{number}", "model", 3 * GIB + number)
    story.add("game", "app", 5 * GIB)
    story.wait(5)
    for _ in range(90):
        story.processes["game"]["gtt"] += GIB // 32
        story.wait(1)

    assert [remedy for _, remedy, _ in story.play("unload")] == ["unload"] * most + [None]
    assert "gives up" in story.events[-1]["reason"]


@needs_root
def test_the_loads_that_are_followed(machine, gpu, tmp_path):
    def count_loads():
        return history.get_path().exists() and history.query("PRAGMA user_version")[0][0] and \
            history.query("SELECT count(*) FROM loads")[0][0]

    most, path = limit("Servers' processes"), gguf.dense().write(tmp_path / "a.gguf")
    for pid in range(50, 51 + most):
        command = ["llama-server", "-m", str(path), "-c", str(pid * 256)]
        process = machine.add_process(pid, "llama-server", command, start_s=35999).hold(gpu, vram=GIB // 4)
        write(process.dir / "environ", b"HOME=/nonexistent\0")
    with Serve(machine, prefix=history.with_its_processes(machine)):
        wait_for(lambda: count_loads() >= most, extra_s=PATIENCE_S)
        pass_samples(gpu, 20)
    assert count_loads() == most


def test_the_wait_for_a_first_snapshot(silent_login):
    result = silent_login.result()
    assert result.returncode == 3 and "does not answer" in result.stderr


def test_the_jobs_of_a_store(machine, gpu):
    most, now_ms = limit("Jobs that are stored"), int(time.time() * 1000)
    for count, n_dropped in ((0, 0), (most, 0), (1, 2001)):
        if count:
            history.add_jobs((now_ms - 7200000 - count + number, 1000 if number else 60000, "a")
                             for number in range(count))
        with Serve(machine):
            pass_samples(gpu, 3)
        result = ctl("jobs", "--by", "user", "--json", prefix=history.as_this_machine(machine))
        assert json.loads(result.stdout)["dropped"] == n_dropped

    assert "dropped 2001 jobs" in result.stderr
    assert history.query("SELECT count(*), sum(gpu_ms = 60000) FROM jobs") == [(most - 2000, 2)]


def test_the_jobs_of_a_recording(tmp_path):
    most, story = limit("Jobs that are recorded at once"), Story(tmp_path / "many.jsonl", ram=1024 * GIB)
    story.vram = 1024 * GIB
    for number in range(most + 1):
        story.add(f"job{number}", "script", GIB)
    story.wait(2)
    story.processes.clear()
    story.wait(1)
    write(story.path, "\n".join(story.lines))
    assert len(json.loads(capped("jobs", "--replay", story.path, "--json").stdout)["jobs"]) == most
    told = capped("jobs", "--replay", story.path).stdout
    assert told.count("ended at") == limit("Ended jobs that") and str(most) in told.splitlines()[-1]
