"""A GPU that hangs, is reset or is unplugged, and a machine that stops for a while."""

import contextlib
import json
import os
import signal
import time

import pytest

from support.a11y import Screen
from support.machine import GIB, MIB, hanging
from support.programs import Watcher, by_pid, ctl, snapshot, wait_for
from support.stand_ins import Nvml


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


def list_stale(whole):
    return [row["pid"] for row in whole["devices"][0]["processes"] if row["stale"]]


def list_codes(whole):
    return [problem["code"] for problem in whole["problems"]]


def test_a_client_that_hangs_makes_only_its_own_row_stale(machine):
    gpu = machine.add_radeon()
    stuck = machine.add_process(7, "stuck").hold(gpu, vram=GIB)
    other = machine.add_process(8, "other").hold(gpu, vram=GIB)
    with Watcher(machine) as watcher:
        watcher.until_device(lambda found: len(found["processes"]) == 2)
        n_threads = count_threads(watcher.process)
        with hanging(stuck.dir / "fdinfo/5"):
            watcher.until(lambda whole: list_stale(whole) == [7])
            other.hold(gpu, vram=3 * GIB)
            machine.add_process(9, "new").hold(gpu, vram=2 * GIB)
            gpu.set_memory(vram=15 * GIB)
            watcher.until_device(lambda found: found["level"] == "critical" and [
                (row["pid"], row["vram"] // GIB) for row in found["processes"]] == [(8, 3), (9, 2), (7, 1)])
            assert list_stale(watcher.last) == [7] and list_codes(watcher.last) == ["slow-client"]
            assert count_threads(watcher.process) <= n_threads + 2

            text = ctl("--sysroot", machine.root).stdout
            assert "stuck (out of date)" in text and "other (" not in text and "3.0 GiB" in text
        watcher.until(lambda whole: not whole["problems"] and not list_stale(whole))


def test_when_all_clients_hang_the_list_is_stale_and_threads_do_not_pile_up(machine):
    gpu = machine.add_radeon()
    crowd = [machine.add_process(pid, "stuck").hold(gpu, vram=MIB) for pid in range(10, 40)]
    with Watcher(machine) as watcher, contextlib.ExitStack() as hangs:
        watcher.until_device(lambda found: len(found["processes"]) == len(crowd))
        n_threads = count_threads(watcher.process)
        for process in crowd:
            hangs.enter_context(hanging(process.dir / "fdinfo/5"))
        watcher.until(lambda whole: "slow-scan" in list_codes(whole))
        assert all(len(list_stale(watcher.next())) == len(crowd) for _ in range(3))
        assert len(list_stale(watcher.last)) == len(crowd)
        gpu.set_memory(vram=15 * GIB)
        watcher.until_device(lambda found: found["level"] == "critical")
        assert count_threads(watcher.process) <= n_threads + 10

        hangs.close()
        watcher.until(lambda whole: not whole["problems"] and not list_stale(whole))


@pytest.mark.desktop
def test_the_window_marks_a_stale_row(desktop, machine):
    gpu = machine.add_radeon(used=9 * GIB)
    stuck = machine.add_process(7, "stuck").hold(gpu, vram=5 * GIB)
    machine.add_process(8, "other").hold(gpu, vram=GIB)
    with desktop.launch("--sysroot", machine.root, "--interval", "0.2") as app:
        screen = Screen(app)
        screen.expect_order("stuck", "other")
        with hanging(stuck.dir / "fdinfo/5"):
            wait_for(lambda: ["Out of date" in row[1] for row in screen.rows()] == [True, False])
        wait_for(lambda: "Out of date" not in screen.rows()[0][1])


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
