"""When, and how often, the vendors' libraries are started and called."""

import json

import pytest

from support.history import as_this_machine
from support.machine import GIB, MIB
from support.programs import Watcher, assert_has, by_pid, ctl, messages, needs_root, snapshot, wait_for
from support.stand_ins import Nvml, StandIn


@pytest.fixture
def nvml(machine):
    return Nvml(machine)


def states(whole):
    return [found["state"] for found in whole["devices"]]


def pass_seconds(watcher, seconds):
    """Returns the snapshots of that long a time, by their own clock."""
    seen = [watcher.next()]
    while seen[-1]["boottime_s"] < seen[0]["boottime_s"] + seconds:
        seen.append(watcher.next())
    return seen


@pytest.mark.parametrize("place", ["auto", "on", "not in sysfs"])
def test_a_slow_start_is_waited_for_and_is_no_stall(machine, nvml, place):
    gpu = nvml.add(in_sysfs=place != "not in sysfs")
    nvml.set("nvml", start_ms=2500)
    if gpu:
        gpu.set_power(control=place)

    assert ctl("free", "--sysroot", machine.root, "--gpu", 0, env=nvml.env).stdout == "15.9 GiB\n"
    whole = snapshot(machine, env=nvml.env)
    assert whole["devices"][0]["free"] == 16281 * MIB and whole["problems"] == []


@pytest.mark.parametrize("in_sysfs", [True, False])
def test_a_view_says_that_the_driver_is_starting(machine, nvml, in_sysfs):
    nvml.add(in_sysfs)
    nvml.set("nvml", **{"hang.init": 1})
    with Watcher(machine, env=nvml.env) as watcher:
        for whole in pass_seconds(watcher, 3):
            assert "stalled" not in states(whole)
            assert {problem["source"] for problem in whole["problems"]} == {"start"}
            assert "is starting" in messages(whole)

        nvml.set("nvml", **{"hang.init": None})
        watcher.until(lambda whole: whole["devices"] and whole["devices"][0]["free"]
                      and not whole["problems"])


def test_a_failed_start_is_retried_once_for_all_cards_and_ever_more_seldom(machine, nvml):
    nvml.add()
    nvml.add()
    nvml.set("nvml", failures={"init": 18})
    with Watcher(machine, env=nvml.env) as watcher:
        watcher.until(lambda whole: messages(whole).count("Reboot") == 2)
        while nvml.count_calls("init") < 2:
            assert messages(watcher.next()).count("Reboot") == 2

        watcher.fresh()
        nvml.set("nvml", failures={"init": None})
        watcher.until(lambda whole: not whole["problems"])

    first, second, third = (call.time_s for call in nvml.calls() if call.function == "init")
    assert second - first >= 5 and third - second >= 10


def test_an_unbind_is_not_held_up(machine, nvml):
    leaving, _ = nvml.add(), nvml.add()
    machine.add_radeon(address="0000:99:00.0")
    with Watcher(machine, env=nvml.env, need="alerts") as watcher:
        watcher.until(lambda whole: [found["free"] for found in whole["devices"]].count(16281 * MIB) == 2)

        leaving.begin_unbind()
        wait_for(lambda: not nvml.is_started())
        n_calls = len(nvml.calls())
        whole = pass_seconds(watcher, 1.5)[-1]
        assert len(nvml.calls()) == n_calls and states(whole) == ["lost", "active", "active"]
        assert [found["free"] for found in whole["devices"]] == [None, None, 15 * GIB]
        assert "has been unbound" in messages(whole) and "Another GPU is being unbound" in messages(whole)

        leaving.finish_unbind()
        watcher.until(lambda whole: whole["devices"][1]["free"])
        pass_seconds(watcher, 1.5)
        assert "gpu0" not in {call.group for call in nvml.calls()[n_calls:]}

        leaving.set(uevent=f"DRIVER=nvidia\nPCI_SLOT_NAME={leaving.address}").bind()
        watcher.until(lambda whole: whole["devices"][0]["free"] and not whole["problems"])


@needs_root
def test_an_unbind_that_is_under_way_at_the_start(machine, nvml):
    nvml.add().begin_unbind()
    whole = json.loads(ctl("--json", prefix=as_this_machine(machine)).stdout)
    assert states(whole) == ["lost"] and "has been unbound" in messages(whole)


def test_with_nobody_looking_little_but_memory_is_asked(machine, nvml):
    def count_lists():
        return nvml.count_calls("nvmlDeviceGetMigMode")

    nvml.add(memory=[16 * GIB, 0, 4 * GIB], compute=[7, 4 * GIB], load=[90, 40], celsius=60)
    machine.add_process(7, "game")
    machine.add_process(8, "model")
    with Watcher(machine, env=nvml.env, need="alerts") as watcher:
        watcher.until_device(lambda found: found["processes"] and found["temperatures_c"])
        n_calls, n_lists = len(nvml.calls()), count_lists()
        first_s = watcher.fresh()["boottime_s"]
        nvml.set("gpu0", memory=[16 * GIB, 0, 4 * GIB + MIB])
        watcher.until_device(lambda found: found["vram_used"] == 4 * GIB + MIB)
        for _ in range(10):
            assert_has(by_pid(watcher.fresh()["devices"][0])[7], name="game", vram=4 * GIB)

        # A list is due every 10 s, and the sensors every 20 s.
        n_due = 1 + (watcher.last["boottime_s"] - first_s) // 10
        functions = [call.function for call in nvml.calls()[n_calls:]]
        assert functions.count("nvmlDeviceGetMemoryInfo_v2") > 10
        assert count_lists() - n_lists <= n_due and functions.count("nvmlDeviceGetPowerUsage") <= n_due

        nvml.set("gpu0", memory=[16 * GIB, 0, 15 * GIB], compute=[7, 4 * GIB, 8, 11 * GIB])
        found = watcher.until_device(lambda found: 8 in by_pid(found))
        assert found["processes"][0]["name"] == "model"

        nvml.set("gpu0", celsius=70)
        watcher.set_need("all")
        n_calls = nvml.count_calls("nvmlDeviceGetPowerUsage")
        watcher.until(lambda _: nvml.count_calls("nvmlDeviceGetPowerUsage") > n_calls + 5)


def add_chips(machine, count, **keys):
    dcmi = StandIn(machine, "dcmi").set("dcmi", family=1, cards=list(range(count)))
    for card in range(count):
        dcmi.set(f"{card}.0", name="910B3", bus=card + 1, hbm=[65536, 1024], celsius=45, health=0, **keys)
    return dcmi


def test_dcmi_takes_one_call_at_a_time_and_waiting_is_no_stall(machine):
    dcmi = add_chips(machine, 4, call_ms=50)
    whole = snapshot(machine, env=dcmi.env)
    assert [(found["state"], found["free"], found["temperatures_c"]) for found in whole["devices"]] == [
        ("active", 63 * GIB, {"chip": 45})] * 4

    with Watcher(machine, env=dcmi.env) as watcher:
        watcher.until(lambda whole: len(whole["devices"]) == 4 and not whole["problems"])
        assert "stalled" not in json.dumps(pass_seconds(watcher, 3))
    assert "overlap" not in [call.function for call in dcmi.calls()]


def test_only_the_chip_whose_call_hangs_is_stalled(machine):
    dcmi = add_chips(machine, 2)
    with Watcher(machine, env=dcmi.env) as watcher:
        watcher.until(lambda whole: len(whole["devices"]) == 2 and not whole["problems"])
        dcmi.set("0.0", **{"hang.celsius": 1})
        whole = watcher.until(lambda whole: states(whole)[0] == "stalled" and not whole["devices"][1]["free"])
        assert states(whole)[1] == "active" and "one question at a time" in messages(whole)

        dcmi.set("0.0", **{"hang.celsius": None})
        watcher.until(lambda whole: not whole["problems"])
