"""A GPU that hangs, is reset or is unplugged, and a machine that stops for a while."""

import contextlib
import json
import os
import signal
import time

import pytest

from support.a11y import Screen
from support.machine import GIB
from support.programs import Watcher, by_pid, ctl, snapshot, wait_for
from support.stand_ins import Nvml


@contextlib.contextmanager
def hanging(path):
    """Whoever opens the file blocks, until the block is left."""
    content, pipe = path.read_bytes(), path.with_name("pipe")
    os.mkfifo(pipe)
    os.link(pipe, path.with_name("draft"))
    path.with_name("draft").rename(path)
    yield
    path.with_name("draft").write_bytes(content)
    path.with_name("draft").rename(path)
    os.close(os.open(pipe, os.O_RDWR))
    pipe.unlink()


def count_threads(process):
    return len(os.listdir(f"/proc/{process.pid}/task"))


def states(whole):
    return [found["state"] for found in whole["devices"]]


def test_a_vendor_call_that_hangs(machine):
    nvml = Nvml(machine)
    nvml.add(temperature=[50])
    other = machine.add_radeon(address="0000:99:00.0")
    with Watcher(machine, env=nvml.env) as watcher:
        watcher.until(lambda whole: states(whole) == ["active", "active"])
        nvml.set("gpu0", **{"hang.nvmlDeviceGetTemperature": 1})
        hung_s = time.clock_gettime(time.CLOCK_BOOTTIME)
        assert watcher.until(lambda whole: states(whole) == ["stalled", "active"])["boottime_s"] < hung_s + 3

        n_threads = count_threads(watcher.process)
        nvml.set("gpu0", memory=[16 * GIB, 0, 15 * GIB])
        other.set_memory(vram=2 * GIB)
        watcher.until(lambda whole: [found["free"] for found in whole["devices"]] == [GIB, 14 * GIB])
        assert watcher.last["devices"][0]["level"] == "critical"
        assert states(snapshot(machine, env=nvml.env)) == ["stalled", "active"]
        assert states(watcher.fresh()) == ["stalled", "active"]
        assert count_threads(watcher.process) <= n_threads + 1

        nvml.set("gpu0", **{"hang.nvmlDeviceGetTemperature": None})
        watcher.until(lambda whole: states(whole) == ["active", "active"])


def test_a_process_that_cannot_be_read_stops_no_figure(machine):
    gpu = machine.add_radeon()
    process = machine.add_process(7, "stuck").hold(gpu, vram=GIB)
    with Watcher(machine) as watcher:
        watcher.next()
        with hanging(process.dir / "fdinfo/5"):
            watcher.until(lambda whole: "out of date" in str(whole["problems"]))
            gpu.set_memory(vram=15 * GIB)
            watcher.until_device(lambda found: found["level"] == "critical")
        watcher.until(lambda whole: not whole["problems"])


@pytest.mark.desktop
def test_the_window_and_alerts_go_on_and_quit_quits(desktop, machine):
    gpu = machine.add_radeon()
    with desktop.launch("--sysroot", machine.root, "--interval", "0.2") as app:
        screen = Screen(app)
        screen.expect("88 W")
        with hanging(gpu.hwmon / "power1_average"):
            screen.expect("Not answering")
        screen.expect("Plenty of room", "88 W")

        with hanging(gpu.hwmon / "power1_average"):
            screen.expect("Not answering")
            gpu.set_memory(vram=15 * GIB)
            screen.expect("1.0 GiB free")
            wait_for(lambda: desktop.notifications)
            app.press("ctrl+q")
            wait_for(lambda: app.process.poll() == 0)


def test_a_reset_a_replug_and_a_pause_leave_no_false_rate_or_alarm(machine):
    def check_calm():
        for _ in range(3):
            whole = watcher.next()
            for found in whole["devices"]:
                assert found["level"] in ("ok", "unknown")
                assert not found["spilling"] and not found["full_in_s"]
                assert all(not process["busy_percent"] for process in found["processes"])

    gpu = machine.add_radeon(used=4 * GIB)
    process = machine.add_process(7, "game").hold(gpu, vram=3 * GIB, gfx_ns=9e12)
    with Watcher(machine) as watcher:
        watcher.until_device(lambda found: by_pid(found)[7]["busy_percent"] == 0)

        # In a reset the files fail for a moment, and the counters start again.
        gpu.set(mem_info_vram_used="")
        process.hold(gpu, gfx_ns=0)
        check_calm()
        gpu.set_memory(vram=GIB)
        process.hold(gpu, client_id=8, vram=GIB, gfx_ns=9e12)
        check_calm()

        gpu.unplug()
        watcher.until(lambda whole: not whole["devices"])
        process.hold(gpu, client_id=8, vram=GIB, gfx_ns=99e12)
        gpu.plug()
        check_calm()

        watcher.process.send_signal(signal.SIGSTOP)
        gpu.set_memory(vram=12 * GIB)
        watcher.process.send_signal(signal.SIGCONT)
        check_calm()


def test_a_suspend_and_a_clock_jump_make_no_trend(tmp_path):
    """Memory climbs steadily, but half of the climb lies across a night, or the wall clock jumps."""
    def judge(boottimes, days):
        (tmp_path / "recording").write_text("".join(json.dumps({
            "format": 1, "boottime_s": boottime, "interval_s": 1, "time": f"2026-12-{day:02}T10:00:00Z",
            "devices": [{"id": "a", "vram_total": 16 * GIB, "vram_used": step * GIB // 4}]}) + "\n"
            for step, (boottime, day) in enumerate(zip(boottimes, days))))
        return json.loads(ctl("--json", "--replay", tmp_path / "recording").stdout)["devices"][0]["full_in_s"]

    steady = judge(range(24), [1] * 24)
    assert steady and judge(range(24), [9] * 12 + [1] * 12) == steady
    assert judge([*range(16), *range(30000, 30008)], [1] * 24) is None
