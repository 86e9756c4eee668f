"""A device's own figures."""

import os
import struct

import pytest

from support.machine import GIB, MIB, write
from support.programs import Watcher, ctl, device, set_setting, snapshot


def test_every_reading(machine):
    machine.add_radeon(used=6 * GIB)

    whole = snapshot(machine)

    expected = {
        "id": "0000:03:00.0", "name": "Radeon RX 7600 XT", "driver": "amdgpu",
        "integrated": False, "state": "active", "level": "ok", "spilling": False, "spilled": 0,
        "vram_total": 16 * GIB, "vram_used": 6 * GIB, "free": 10 * GIB, "free_is_estimate": False,
        "visible_vram_total": 256 * MIB, "visible_vram_used": 16 * MIB,
        "gtt_total": 32 * GIB, "gtt_used": 200 * MIB, "unattributed": 6 * GIB,
        "busy_percent": 44, "mem_busy_percent": 9, "power_w": 88, "power_cap_w": 165,
        "temperatures_c": {"edge": 67, "junction": 78, "mem": 72},
        "fan_rpm": 1200, "fan_percent": 35, "core_mhz": 2400, "memory_mhz": 1124,
        "performance_level": "auto", "throttle": None, "processes": [],
    }
    assert {key: whole["devices"][0][key] for key in expected} == expected
    assert whole["format"] == 1 and whole["problems"] == []
    assert whole["host"] == {
        "name": "desk", "cpu_percent": None, "load": [0.4, 0.3, 0.2],
        "memory_total": 64 * GIB, "memory_available": 48 * GIB, "memory_reclaimable": None,
        "memory_stall_us": None,
        "uid": os.getuid(),
    }


def test_host_cpu_use(machine):
    machine.add_radeon()
    with Watcher(machine) as watcher:
        watcher.next()
        machine.set_clock(36004, busy_s=1)
        assert watcher.until(lambda s: s["host"]["cpu_percent"])["host"]["cpu_percent"] == 25


def test_use_above_capacity_leaves_nothing_free(machine):
    machine.add_radeon(used=17 * GIB)
    assert (device(machine)["free"], device(machine)["level"]) == (0, "critical")


def test_memory_load_is_not_fullness(machine):
    machine.add_radeon(vram=8573157376, used=6812925952).set(mem_busy_percent=1)
    found = device(machine)
    assert round(100 * (1 - found["free"] / found["capacity"]), 1) == 79.5
    assert found["mem_busy_percent"] == 1


def test_an_apu_works_from_its_larger_pool(machine):
    gpu = machine.add_apu(carve_out=2 * GIB, gtt=124 * GIB).set_memory(1.98 * GIB, 40 * GIB)
    machine.set_ram(available=100 * GIB, total=126 * GIB)
    found = device(machine)
    assert (found["integrated"], found["free_is_estimate"]) == (True, True)
    assert (found["free"], found["level"], found["spilling"]) == (84 * GIB, "ok", False)

    machine.set_ram(available=GIB, total=126 * GIB)
    assert (device(machine)["free"], device(machine)["level"]) == (GIB, "critical")

    gpu.set(mem_info_vram_total=96 * GIB, mem_info_vram_used=90 * GIB, mem_info_gtt_total=16 * GIB)
    assert (device(machine)["free"], device(machine)["capacity"]) == (6 * GIB, 96 * GIB)


def test_load_falls_back_to_the_clients(machine):
    gpu = machine.add_radeon()
    (gpu.dir / "gpu_busy_percent").unlink()
    (gpu.dir / "gpu_busy_percent").mkdir()
    write(gpu.dir / "gpu_metrics", struct.pack("HBB", 120, 1, 3) + b"\xff" * 116)
    assert device(machine)["busy_percent"] is None

    game = machine.add_process(7, "game").hold(gpu, gfx_ns=0)
    with Watcher(machine, interval=1) as watcher:
        before = watcher.next()
        game.hold(gpu, gfx_ns=5e8)
        while not (after := watcher.next())["devices"][0]["busy_percent"]:
            before = after

    found = after["devices"][0]
    assert found["busy_is_estimate"]
    assert found["busy_percent"] == found["processes"][0]["busy_percent"]
    assert found["busy_percent"] * (after["boottime_s"] - before["boottime_s"]) == pytest.approx(
        50, rel=0.5
    )


@pytest.mark.parametrize("damage", ["missing", "unreadable", "", "\0\0", "12abc", "-1e9", "9" * 40])
def test_a_bad_file_is_an_unknown_reading(machine, damage):
    gpu = machine.add_radeon()
    for path in (gpu.dir / "mem_info_vram_used", gpu.dir / "gpu_busy_percent",
                 gpu.dir / "power_dpm_force_performance_level", gpu.hwmon / "temp1_input",
                 gpu.hwmon / "power1_average", machine.root / "proc/meminfo"):
        path.unlink()
        if damage == "unreadable":
            path.mkdir()
        elif damage != "missing":
            path.write_text(damage)

    whole = snapshot(machine)

    found = whole["devices"][0]
    unknown = ("vram_used", "free", "unattributed", "busy_percent", "power_w", "performance_level")
    assert [found[key] for key in unknown] == [None] * len(unknown)
    assert (found["level"], found["vram_total"], found["fan_rpm"]) == ("unknown", 16 * GIB, 1200)
    assert list(found["temperatures_c"]) == ["junction", "mem"]
    assert whole["host"]["memory_total"] is None
    assert "mem_info_vram_used" in whole["problems"][0]["message"]
    assert "Free memory unknown" in ctl("--sysroot", machine.root).stdout


def test_names_come_from_the_best_database(machine, tmp_path):
    gpu = machine.add_radeon(name="")
    env = {"XDG_DATA_DIRS": str(tmp_path)}
    write(tmp_path / "libdrm/amdgpu.ids", "# ids\n1.0.0\n7480,\tC1,\tOther\n7480,\tC0,\tExact")
    write(tmp_path / "hwdata/pci.ids", "1002  Maker, Inc. [AMD/ATI]\n\t7480  Navi 33 [Family]")
    assert device(machine, env=env)["name"] == "Exact"

    gpu.set(revision="0xff")
    assert device(machine, env=env)["name"] == "AMD Family"

    gpu.set(device="0x7481")
    assert device(machine, env=env)["name"] == "AMD 1002:7481"


def test_gpus_come_and_go(machine):
    second = machine.add_radeon(address="0000:0a:00.0")

    def ids(snapshot):
        return [found["id"][5:7] for found in snapshot["devices"]]

    with Watcher(machine) as watcher:
        watcher.until(lambda s: ids(s) == ["0a"])
        first = machine.add_radeon(address="0000:04:00.0")
        watcher.until(lambda s: ids(s) == ["04", "0a"])
        first.unplug()
        second.unplug()
        watcher.until(lambda s: ids(s) == [] and s["problems"])
        second.plug()
        assert watcher.until_device(lambda found: found["free"])["free"] == 15 * GIB


def test_a_suspended_gpu_keeps_its_sensors_to_itself(machine):
    gpu = machine.add_radeon().set_power("suspended")
    with Watcher(machine) as watcher:
        found = watcher.until_device(lambda found: found["free"])
        assert (found["state"], found["free"]) == ("asleep", 15 * GIB)
        assert (found["busy_percent"], found["power_w"], found["temperatures_c"]) == (None, None, {})
        assert watcher.next()["problems"] == []

        gpu.set_power("active")
        assert watcher.until_device(lambda found: found["power_w"])["state"] == "active"


def test_a_sensor_that_hangs_stops_nothing_else(machine):
    gpu = machine.add_radeon()
    sensor = gpu.hwmon / "temp1_input"
    sensor.unlink()
    os.mkfifo(sensor)
    assert (device(machine)["state"], device(machine)["free"]) == ("stalled", 15 * GIB)

    with Watcher(machine) as watcher:
        watcher.until_device(lambda found: found["state"] == "stalled")
        gpu.set_memory(vram=15.5 * GIB)
        watcher.until_device(lambda found: found["level"] == "critical")

        pipe = os.open(sensor, os.O_WRONLY)
        sensor.unlink()
        os.close(pipe)
        watcher.until_device(lambda found: found["state"] == "active" and found["power_w"])


@pytest.mark.parametrize("driver, nodes, words", [
    (None, [], "No driver is loaded"),
    ("simple-framebuffer", ["card0"], "“simple-framebuffer”"),
])
def test_no_gpu_says_why(machine, driver, nodes, words):
    assert "lists no GPU" in ctl("--sysroot", machine.root).stdout

    machine.new_gpu(driver, nodes=nodes).plug()
    whole = snapshot(machine)
    assert whole["devices"] == [] and words in whole["problems"][0]["message"]


def test_thresholds_from_settings_and_options(machine):
    machine.add_radeon(used=8 * GIB)
    machine.add_radeon(used=8 * GIB)
    set_setting("thresholds", "{'0000:04:00.0': ('60%', '')}")

    def levels(*options):
        return [found["level"] for found in snapshot(machine, *options)["devices"]]

    assert levels() == ["ok", "low"]
    assert levels("--critical", "8,5 GiB") == ["critical", "critical"]
    assert levels("--low", "1G") == ["ok", "ok"]
