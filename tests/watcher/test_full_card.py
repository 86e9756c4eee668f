"""A full card that cannot spill is no emergency."""

import json
import re

import pytest

from support.doctor import doctor, find
from support.machine import GIB, MIB, write
from support.programs import Watcher, ctl, device, set_setting
from support.serve import AlertLog, Serve
from support.stand_ins import Nvml


@pytest.fixture
def nvml(machine):
    nvml = Nvml(machine)
    nvml.add(memory=[24 * GIB, 0, 0], load=[94, 50])
    return nvml


def hold(nvml, **sizes):
    """Each key is "pid" and a number."""
    nvml.set("gpu0", memory=[24 * GIB, 0, sum(sizes.values())],
             compute=[figure for key, size in sizes.items() for figure in (key[3:], size)] or None)


def status(machine, nvml, *arguments):
    return ctl("--sysroot", machine.root, *arguments, env=nvml.env).stdout


def serve(machine, nvml, *arguments):
    return Serve(machine, "--sysroot", machine.root, *arguments, prefix=[], env=nvml.env)


@pytest.mark.parametrize("held, level, word",
                         [(23 * GIB, "critical", "Full"), (22 * GIB, "low", "Nearly full")])
def test_a_steady_job_is_told_calmly_and_not_offered(machine, nvml, held, level, word):
    machine.add_process(7, "python", ["python", "train.py"])
    hold(nvml, pid7=held)

    shown = status(machine, nvml)

    assert device(machine, env=nvml.env)["level"] == level
    assert f"free   {word}\n" in shown and "train.py holds" in shown and "Ending" not in shown
    with serve(machine, nvml) as watcher:
        assert f"is {word.lower()}" in watcher.wait_for_lines(1)[0]


def test_a_job_that_grows_is_still_offered_for_a_pause(machine, nvml, tmp_path):
    machine.add_process(7, "python", ["python", "train.py"])
    hold(nvml, pid7=20 * GIB)
    with Watcher(machine, env=nvml.env) as watcher:
        first = watcher.next()
        hold(nvml, pid7=23 * GIB)
        last = watcher.until(lambda whole: whole["devices"][0]["level"] == "critical")

    write(tmp_path / "recording", f"{json.dumps(first)}\n{json.dumps(last)}")
    shown = ctl("--replay", tmp_path / "recording").stdout
    assert "Critical" in shown and "Pausing train.py" in shown


def test_leftovers_are_offered_for_ending(machine, nvml):
    machine.add_process(8, "python", ["python", "train.py"]).open_cuda()
    hold(nvml, pid7=23 * GIB)
    assert "Ending train.py would free 23.0 GiB" in status(machine, nvml)


@pytest.mark.parametrize("name, command", [
    ("VLLM::EngineCore", ["VLLM::EngineCore"]), ("vllm", ["python3", "/opt/bin/vllm", "serve", "qwen"]),
    ("python3", ["python3", "-m", "sglang.launch_server"]), ("render", ["render"])])
def test_what_is_expected_does_not_reach_the_alert_command(machine, nvml, tmp_path, name, command):
    set_setting("expected-apps", "['render']")
    log = AlertLog(tmp_path)
    machine.add_process(7, name, command)
    machine.add_process(8, "python", ["python", "vllm.py"])
    with serve(machine, nvml, "--json", *log.options) as watcher:
        hold(nvml, pid7=22 * GIB)
        watcher.wait_for_event("begin")
        hold(nvml)
        watcher.wait_for_event("end")

        hold(nvml, pid8=23 * GIB)
        log.expect("begin critical")


def test_growth_beside_a_reservation_is_news(machine, nvml, tmp_path):
    log = AlertLog(tmp_path)
    machine.add_process(7, "VLLM::EngineCore")
    machine.add_process(8, "blender")
    hold(nvml, pid7=22 * GIB)
    with serve(machine, nvml, "--json", *log.options) as watcher:
        watcher.wait_for_event("begin")
        hold(nvml, pid7=22 * GIB, pid8=1500 * MIB)
        log.expect("begin critical")


@pytest.mark.parametrize("n_cards", [1, 3])
def test_nothing_shows_an_empty_gtt(machine, nvml, n_cards):
    machine.add_process(7, "blender")
    hold(nvml, pid7=GIB)
    for _ in range(n_cards - 1):
        nvml.add()

    shown = status(machine, nvml)

    assert "blender" in shown and "VRAM" in shown and not re.search("GTT|SPILLED", shown)


def test_the_doctor_advises_what_the_guard_can_do(machine, nvml):
    assert "--guard unload" in find(doctor(machine, env=nvml.env), "guard")["remedy"]
    machine.add_radeon()
    assert "--guard pause" in find(doctor(machine, env=nvml.env), "guard")["remedy"]
