"""A capture gives the readings of the machine that it was made on."""

import gzip
import json
import re

import pytest

from support.machine import GIB, MIB, write
from support.programs import by_pid, capture, ctl, messages, readings, snapshot
from support.stand_ins import Nvml, StandIn
from support.touches import Touches


def test_it_reads_the_same_and_tells_no_secrets(machine, tmp_path):
    gpu = machine.add_radeon(used=12 * GIB).set(serial_number="S3CRET", unique_id="s3cret")
    machine.add_apu()
    node = machine.add_kfd_node(gpu, 4242)
    write(node / "properties", (node / "properties").read_text() + "unique_id 53535353\n")
    machine.set_rocm_memory(9, 4242, GIB)
    machine.add_process(9, "python", ["python", "/home/s3cret/s3cret.py"], uid=1)
    machine.add_process(1, "systemd").hold(gpu, client_id=7, vram=GIB)
    game = machine.add_process(7, "a-game-with-a-long-name", ["/s3cret/a-game-with-a-long-name", "s3cret"],
                               cgroup="/system.slice/s3cret.service").hold(gpu, vram=GIB, spilled=300 * MIB)
    write(game.dir / "fdinfo/5", (game.dir / "fdinfo/5").read_text() + "drm-client-name:\ts3cret")
    write(machine.root / "proc/sys/kernel/hostname", "s3cret")

    unpacked = capture(machine.root, tmp_path)

    assert readings(snapshot(unpacked)) == readings(snapshot(machine))
    assert len(snapshot(unpacked)["devices"][0]["processes"]) == 2
    content = gzip.decompress((tmp_path / "capture.tar.gz").read_bytes()).lower()
    assert [word for word in (b"s3cret", b"53535353", b"daemon", bytes(tmp_path)) if word in content] == []


def test_it_wakes_nothing(machine, tmp_path):
    gpu = machine.add_radeon().set_power("suspended")
    with Touches(gpu.hwmon) as touches:
        unpacked = capture(machine.root, tmp_path)

    assert [touch for touch in touches.all if touch.path.endswith(("_input", "_average"))] == []
    assert snapshot(unpacked)["devices"][0]["state"] == "asleep"


@pytest.mark.parametrize("generation", [1, 2, 3, 4])
def test_nvml_plays_back_with_no_library(machine, tmp_path, generation):
    nvml = Nvml(machine, generation)
    for pid in range(7, 47):
        machine.add_process(pid, f"job{pid}")
    nvml.add(uuid="GPU-s3cret", celsius=[61, 90], power_mw=[215500, 320000], fan=40, mhz=[2505, 0, 10501],
             pcie=[4, 16, 4, 16], reasons=0x44, cpus=[0xF0, 1], numa=2, load=[73, 12], loads=[7, 100, 55],
             compute=[word for pid in range(7, 47) for word in (pid, pid * MIB)], graphics=[8, GIB])
    nvml.add(in_sysfs=False, mig_slots=2, memory=None)
    nvml.set("gpu1.1", name="MIG", memory=[10 * GIB, 0, GIB], gpu_instance=1, compute=[9, GIB])
    unpacked = capture(machine.root, tmp_path, env=nvml.env)
    assert not any("UUID" in call.function for call in nvml.calls())

    played = readings(snapshot(unpacked))
    assert played == readings(snapshot(machine, env=nvml.env))
    assert [len(found["processes"]) for found in played] == [40, 1]
    assert by_pid(played[0])[7]["busy_percent"] == 55
    replayed = json.loads(ctl("--json", "--replay", unpacked / "status.json").stdout)
    assert readings(replayed)[0]["fan_percent"] == 40
    assert "not supported" in ctl("clocks", "max", "--gpu", "0", "--sysroot", unpacked).stderr

    (tmp_path / "again").mkdir()
    assert readings(snapshot(capture(unpacked, tmp_path / "again"))) == played


def test_a_librarys_failure_plays_back(machine, tmp_path):
    nvml = Nvml(machine).set("nvml", {"init": 18})
    nvml.add()
    assert "differ in version" in messages(snapshot(capture(machine.root, tmp_path, env=nvml.env)))


@pytest.mark.parametrize("family", [1, 2])
def test_dcmi_plays_back(machine, tmp_path, family):
    machine.add_process(7, "python")
    dcmi = StandIn(machine, "dcmi").set("dcmi", family=family, cards=[4])
    dcmi.set("4.0", name="910B3", bus=0xC1, hbm=[65536, 3397, 41], load=[0, 0, 37], celsius=45, deciwatts=935,
             health=0, processes=[7, 2 * GIB])

    played = readings(snapshot(capture(machine.root, tmp_path, env=dcmi.env)))
    assert played == readings(snapshot(machine, env=dcmi.env)) and played[0]["vram_used"] == 3397 * MIB


@pytest.mark.parametrize("driver", ["i915", "xe", "radeon", "nouveau"])
def test_ioctls_play_back(machine, tmp_path, driver):
    gpu = machine.new_gpu(driver, (0x1234, 1)).create_node().plug()
    kernel = StandIn(machine, "kernel").set(gpu.node, regions=[0, 32 * GIB, GIB, 1, 8 * GIB, 4 * GIB],
                                            vram=[8 * GIB, 4 * GIB], gtt=[GIB, MIB])

    played = readings(snapshot(capture(machine.root, tmp_path, env=kernel.env)))
    assert played == readings(snapshot(machine, env=kernel.env)) and played[0]["free"] == 4 * GIB


@pytest.mark.parametrize("value", ["0," + ",".join(["/" * 99996] * 3), "0", "0,,,,,,,,,,,", "x", "0,@@", "7"],
                         ids=range(6))
def test_answers_are_only_data_whatever_they_hold(machine, tmp_path, value):
    nvml = Nvml(machine)
    nvml.add(compute=[7, GIB], loads=[7, 1, 1])
    path = capture(machine.root, tmp_path, env=nvml.env) / "answers.ini"
    write(path, re.sub(r"^(get_(?!count).*?)=.*", rf"\1={value}", path.read_text(), flags=re.M))
    assert "0000:41:00.0" in [found["id"] for found in snapshot(path.parent)["devices"]]


def test_bad_usage(machine, tmp_path):
    ctl("capture", status=2)
    ctl("capture", tmp_path / "x.tar.gz", "--demo", status=2)
    (tmp_path / "folder.tar.gz").mkdir()
    write(tmp_path / "notes", "mine")
    for name, words in [("folder.tar.gz", "not a plain file"), ("no/x.tar.gz", "does not exist"),
                        ("notes", ".tar.gz")]:
        assert words in ctl("capture", tmp_path / name, "--sysroot", machine.root, status=2).stderr
    assert (tmp_path / "notes").read_text() == "mine\n"


def test_replaying_a_capture_tells_how_to_read_it(machine, tmp_path):
    capture(machine.root, tmp_path)
    assert "--sysroot" in ctl("--replay", tmp_path / "capture.tar.gz", status=3).stderr
