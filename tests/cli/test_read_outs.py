"""`free --json` and `--format`."""

import json

import pytest

from support.machine import GIB
from support.programs import ctl


def read_out(machine, template, *options, **settings):
    return ctl("status", "--sysroot", machine.root, "--format", template, *options, **settings)


def test_free_as_json(machine):
    gpu = machine.add_radeon(used=6 * GIB)
    assert json.loads(ctl("free", "--json", "--sysroot", machine.root).stdout) == {
        "instance": None,
        "gpu": gpu.address, "name": "Radeon RX 7600 XT", "free": 10 * GIB, "capacity": 16 * GIB,
        "level": "ok", "claimed": 0}


def test_a_line_for_the_gpu_under_most_pressure(machine):
    assert read_out(machine, "{free} {level}", "--ascii").stdout == "- -\n"
    machine.add_radeon()
    gpu = machine.add_radeon(name="Second", used=12 * GIB).set(gpu_busy_percent=37)
    machine.add_process(7, "game").hold(gpu, vram=11 * GIB)

    line = read_out(machine, "{gpu}|{name}|{free}|{used}|{capacity}|{percent}|{level}|{holder}|{busy}|{{}}")
    assert line.stdout == f"{gpu.address}|Second|4.0 GiB|12.0 GiB|16.0 GiB|75|ok|game|37|{{}}\n"
    assert ctl("watch", "--sysroot", machine.root, "--format", "{free}", "--gpu", 0, "--count", 2,
               "--interval", 0.1).stdout == "15.0 GiB\n" * 2


@pytest.mark.parametrize("template, named", [("{free} {vram}", "{vram}"), ("{free", "{free"),
                                             ("polybar", "polybar")])
def test_what_is_not_known_is_refused_by_name(machine, template, named):
    assert f"“{named}” is not known" in read_out(machine, template, status=2).stderr


def test_waybars_json(machine):
    assert json.loads(read_out(machine, "waybar").stdout)["class"] == "unknown"
    gpu = machine.add_radeon(used=15 * GIB)
    game = machine.add_process(7, "R&D <b>").hold(gpu, vram=14 * GIB)
    found = json.loads(read_out(machine, "waybar").stdout)
    assert (found["text"], found["percentage"], found["class"]) == ("1.0\u202fGiB", 94, "critical")
    assert "R&amp;D &lt;b&gt; holds" in found["tooltip"]

    game.hold(gpu, vram=14 * GIB, spilled=GIB)
    assert json.loads(read_out(machine, "waybar").stdout)["class"] == "spilling"
