"""Xid events, ECC and row remapping, from the stand-in for NVML to every place that tells of them."""

import shutil

import pytest

from support.machine import GIB
from support.programs import Watcher, assert_has, capture, ctl, device, needs_root, snapshot, wait_for
from support.serve import Serve, stored
from support.servers import free_port
from support.stand_ins import Nvml


@pytest.fixture
def nvml(machine):
    return Nvml(machine)


def serve(machine, nvml):
    """It reads the sensors with every sample, since it has metrics to give."""
    shutil.copy(nvml.library, machine.root.with_name("libnvidia-ml.so.1"))
    return Serve(machine, "--listen", free_port(),
                 env={**nvml.env, "LD_LIBRARY_PATH": str(machine.root.parent)})


def wait_for_listener(nvml):
    wait_for(lambda: nvml.count_calls("nvmlDeviceRegisterEvents"))


@pytest.mark.parametrize("keys, health, advice", [
    ({"ecc": [900, 0, 900, 7], "rows": [2, 1, 0, 0]}, "ok", None),
    ({"ecc": [0, 1]}, "major", "could not be corrected"),
    ({"rows": [0, 1, 1, 0]}, "major", "next reset"),
    ({"retirement_pending": 1}, "major", "next reset"),
    ({"ecc": [0, 4], "rows": [0, 9, 0, 1]}, "critical", "replaced"),
    ({}, None, None)])
def test_the_counters(machine, nvml, tmp_path, keys, health, advice):
    nvml.add(**keys)
    whole = snapshot(machine, env=nvml.env)

    assert whole["devices"][0]["health"] == device(capture(machine.root, tmp_path, env=nvml.env))["health"]
    assert whole["devices"][0]["health"] == health
    assert [(problem["code"], advice in problem["message"]) for problem in whole["problems"]] == (
        [("health", True)] if advice else [])


@pytest.mark.parametrize("xids, xid, health, code", [
    ([31], 31, "ok", "program-fault"), ([13, 43], 43, "ok", "program-fault"), ([94], 94, "minor", "health"),
    ([48, 45, 154], 48, "major", "health"), ([31, 79], 79, "critical", "health"),
    ([999], 999, "minor", "health")])
def test_the_worst_event_counts(machine, nvml, xids, xid, health, code):
    nvml.add(xids=[64])
    with Watcher(machine, env=nvml.env) as watcher:
        wait_for_listener(nvml)
        assert_has(watcher.fresh()["devices"][0], health=None, xid=None)

        nvml.set("gpu0", xids=[64, *xids])
        watcher.until_device(lambda found: found["xid"])
        assert_has(watcher.fresh()["devices"][0], health=health, xid=xid)
        (problem,) = watcher.last["problems"]
        assert problem["code"] == code and problem["message"].startswith(f"Xid {xid}: ")


def test_the_metrics(machine, nvml):
    nvml.add(ecc=[5, 2], rows=[3, 1, 0, 0])
    lines = ctl("metrics", "--sysroot", machine.root, env=nvml.env).stdout.splitlines()
    gpu = 'gpu="0000:41:00.0"'
    assert {f'spillway_gpu_health{{{gpu},health="major"}} 1', f'spillway_gpu_health{{{gpu},health="ok"}} 0',
            f"spillway_gpu_ecc_errors{{{gpu}}} 2", f"spillway_gpu_remapped_rows{{{gpu}}} 4"} <= set(lines)


@needs_root
def test_the_history_has_each_fault_once(machine, nvml):
    def list_faults():
        return [(fault["xid"], fault["health"]) for fault in stored().get("faults", [])]

    nvml.add(rows=[0, 1, 1, 0])
    with serve(machine, nvml):
        wait_for(lambda: list_faults() == [(None, "major")])
    with serve(machine, nvml):
        wait_for(lambda: nvml.count_calls("nvmlDeviceRegisterEvents") == 2)
        nvml.set("gpu0", xids=[79])
        wait_for(lambda: len(list_faults()) > 1)

    assert list_faults() == [(79, "critical"), (None, "major")]
    assert "Xid 79: The GPU has hung" in ctl("history").stdout


def test_nobody_listens_while_the_card_is_left_to_sleep(machine, nvml):
    gpu = nvml.add(load=[60, 5], memory=[16 * GIB, 0, GIB])
    gpu.set_power("active", delay_ms=600000)
    with Watcher(machine, env=nvml.env) as watcher:
        wait_for_listener(nvml)
        nvml.set("gpu0", load=[0, 0])
        watcher.until_device(lambda found: found["stale"])
        wait_for(lambda: not nvml.is_started())
        assert nvml.count_calls("nvmlEventSetFree") == nvml.count_calls("nvmlEventSetCreate")
