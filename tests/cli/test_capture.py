"""A capture gives the readings of the machine that it was made on."""

import gzip
import json

from support.machine import GIB, MIB, write
from support.programs import capture, ctl, readings, snapshot
from support.stand_ins import Nvml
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


def test_a_librarys_readings_go_along_as_a_recording(machine, tmp_path):
    nvml = Nvml(machine)
    nvml.add()
    unpacked = capture(machine.root, tmp_path, env=nvml.env)

    replayed = json.loads(ctl("--json", "--replay", unpacked / "status.json").stdout)
    assert replayed["devices"][0]["vram_reserved"] == 103 * MIB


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
