"""`free`, `run` and `fit` on MIG instances and exclusive cards, and within CUDA_VISIBLE_DEVICES."""

import json
import subprocess

import pytest

from support.machine import GIB, MIB, write
from support.programs import SPILLWAYCTL, assert_has, by_pid, capture, ctl, device, snapshot, wait_for
from support.stand_ins import Nvml

SHOW = ["sh", "-c", "echo $SPILLWAY_GPU $CUDA_VISIBLE_DEVICES"]


@pytest.fixture
def nvml(machine):
    return Nvml(machine)


def call(nvml, command, *arguments, mask=None, **options):
    env = {**nvml.env, **({} if mask is None else {"CUDA_VISIBLE_DEVICES": mask})}
    return ctl(command, "--sysroot", nvml.machine.root, *arguments, env=env, **options)


def run(nvml, *arguments, **options):
    """The GPU and the mask that the job got."""
    return call(nvml, "run", "--timeout", "0", *arguments, "--", *SHOW, **options).stdout.split()


class Job:
    """A job that has started, and holds its claim until the block is left."""

    def __init__(self, nvml, need):
        self.process = subprocess.Popen(
            [SPILLWAYCTL, "run", "--sysroot", nvml.machine.root, "--need", need, "--", "sh", "-c",
             "echo mask=$CUDA_VISIBLE_DEVICES; cat"],
            env={"PATH": "/usr/bin:/bin", **nvml.env}, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            text=True)

    def __enter__(self):
        return self.process.stdout.readline().strip().removeprefix("mask=")

    def __exit__(self, *_):
        self.process.communicate()


def test_nobody_waits_for_what_the_driver_reserves(nvml):
    nvml.add(memory=[24 * GIB, 300 * MIB, 0])
    call(nvml, "run", "--need", "23.7G", "--", "true")
    call(nvml, "run", "--need", "24G", "--", "true", status=124)
    call(nvml, "free", "--at-least", "24G", "--timeout", "1h", status=1)


def test_instances_are_listed_under_their_card(machine, nvml):
    nvml.add_mig([30000, 50])
    nvml.set("gpu0.0", compute=[7, 29000 * MIB])
    machine.add_process(7, "train")

    found = device(machine, env=nvml.env)

    assert [(part["id"], part["capacity"], part["free"]) for part in found["instances"]] == [
        ("MIG-gpu0-0", 33280 * MIB, 3280 * MIB), ("MIG-gpu0-1", 33280 * MIB, 33230 * MIB)]
    assert by_pid(found)[7]["instance"] == "MIG-gpu0-0"
    assert "  MIG 1g.35gb: 3.2 of 32.5 GiB free · train\n" in call(nvml, "status").stdout

    nvml.add()
    nvml.add()
    rows = [line.split() for line in call(nvml, "status").stdout.splitlines()]
    assert ["·", "MIG", "1g.35gb", "3.2", "GiB", "29.3", "GiB"] in rows


@pytest.mark.parametrize("used, capacity, fits, too_much", [
    ([30000, 50, 50, 50], 33280, "20G", "60G"), ([9000, 0], 9728, "9G", "12G")])
def test_a_job_gets_one_instance(nvml, used, capacity, fits, too_much):
    nvml.add_mig(used, capacity)

    assert run(nvml, "--need", fits) == ["0000:41:00.0", "MIG-gpu0-1"]
    assert run(nvml, "--need", fits, mask="MIG-gpu0-1") == ["0000:41:00.0", "MIG-gpu0-1"]
    assert run(nvml, "--need", fits, mask="0") == ["0000:41:00.0", "MIG-gpu0-1"]
    assert run(nvml, "--need", fits, "--gpu", "0") == ["0000:41:00.0", "MIG-gpu0-1"]
    assert run(nvml, "--need", fits, mask="MIG-gpu0-0", status=124) == []
    assert run(nvml, "--need", fits, "--no-pin", status=124) == []
    assert run(nvml, "--need", fits, mask="MIG-GPU-gpu0/0/0", status=124) == []
    assert run(nvml, "--need", too_much, status=124) == []

    call(nvml, "free", "--at-least", fits)
    call(nvml, "free", "--at-least", too_much, "--timeout", "1h", status=1)
    assert_has(json.loads(call(nvml, "free", "--json", mask="MIG-gpu0-0").stdout), gpu="0000:41:00.0",
               instance="MIG-gpu0-0", free=(capacity - used[0]) * MIB, capacity=capacity * MIB)


def test_mig_without_an_instance_says_so(nvml):
    nvml.add_mig([])
    assert "Make one with" in call(nvml, "status", status=None).stdout
    assert "no instance" in call(nvml, "free", status=3).stderr


def test_a_number_names_a_card_and_never_an_instance(nvml):
    nvml.add_mig([0, 0])
    nvml.add()
    assert run(nvml, "--need", "1G", mask="1") == ["0000:42:00.0", "1"]
    assert "hides every GPU" in call(nvml, "run", "--need", "1G", "true", mask="2", status=125).stderr


def test_queued_jobs_get_an_instance_each(machine, nvml):
    nvml.add_mig([0, 0])
    with Job(nvml, "20G") as first, Job(nvml, "20G") as second:
        assert {first, second} == {"MIG-gpu0-0", "MIG-gpu0-1"}
        assert run(nvml, "--need", "20G", status=124) == []
        assert call(nvml, "status", "--gpu", "0").stdout.count("claims 20.0 GiB of GPU 0,") == 2


def test_instances_that_share_their_memory_share_its_claims(nvml):
    nvml.add_mig([0, 0])
    nvml.set("gpu0.1", gpu_instance=0)
    with Job(nvml, "20G"):
        assert run(nvml, "--need", "20G", status=124) == []
        assert run(nvml, "--need", "10G")


def test_the_floor_is_that_of_the_instance(nvml):
    nvml.add_mig([0, 0])
    full = f"memory={33280 * MIB} 0 {33000 * MIB}"
    script = f"sed -i '/^.gpu0.1/,$ s/^memory=.*/{full}/' {nvml.script}; sleep 60"
    result = call(nvml, "run", "--floor", "1G", "--", "sh", "-c", script, mask="MIG-gpu0-1", status=124)
    assert "Only 280 MiB is free" in result.stderr


def test_a_recording_without_instances_promises_no_room(machine, nvml, tmp_path):
    nvml.add_mig([0, 0, 0])
    whole = snapshot(machine, env=nvml.env)
    write(tmp_path / "new", json.dumps(whole))
    del whole["devices"][0]["instances"]
    write(tmp_path / "old", json.dumps(whole))

    ctl("free", "--replay", tmp_path / "new", "--at-least", "30G")
    ctl("free", "--replay", tmp_path / "new", "--at-least", "60G", status=1)
    assert "under MIG" in ctl("free", "--replay", tmp_path / "old", "--at-least", "60G", status=3).stderr


def test_a_capture_has_the_instances_and_no_uuid(machine, nvml, tmp_path):
    nvml.add_mig([30000, 50])
    played = capture(machine.root, tmp_path, env=nvml.env)
    assert [part["free"] for part in device(played)["instances"]] == [3280 * MIB, 33230 * MIB]
    assert subprocess.run(["grep", "-r", "MIG-gpu", played]).returncode == 1


def test_free_keeps_within_the_mask(nvml):
    nvml.add(memory=[16 * GIB, 0, 12 * GIB])
    nvml.add()
    assert call(nvml, "free").stdout == "15.9 GiB\n"
    assert call(nvml, "free", mask="0").stdout == "4.0 GiB\n"
    assert call(nvml, "free", "--gpu", "1", mask="0").stdout == "15.9 GiB\n"


def add_k40(nvml, mode=3, **keys):
    nvml.machine.add_process(7, "solver")
    nvml.add(name="Tesla K40m", memory=[11439 * MIB, 0, 70 * MIB], compute_mode=mode, **keys)


@pytest.mark.parametrize("mode, keys", [(3, {"compute": [7, 70 * MIB]}), (2, {})])
def test_a_card_that_admits_nobody_more_is_passed_over(machine, nvml, mode, keys):
    add_k40(nvml, mode, **keys)
    assert_has(device(machine, env=nvml.env), exclusive=mode == 3, occupied=True)
    refusal = call(nvml, "run", "--need", "2G", "--pin", "--timeout", "0.2", "true", status=124).stderr
    assert "admits no further program" in refusal
    call(nvml, "free", "--at-least", "2G", status=1)

    nvml.add(memory=[4040 * MIB, 0, 0])
    assert run(nvml, "--need", "2G", "--pin") == ["0000:42:00.0", "1"]


@pytest.mark.parametrize("mode, keys", [
    (0, {"compute": [7, 70 * MIB]}), (3, {}), (3, {"graphics": [7, 70 * MIB]}),
    (3, {"compute": [8, 30 * MIB], "mps": [7, 40 * MIB]})])
def test_a_card_that_admits_the_job_gets_it(nvml, mode, keys):
    add_k40(nvml, mode, **keys)
    assert run(nvml, "--need", "2G", "--pin") == ["0000:41:00.0", "0"]


def test_an_exclusive_card_goes_to_one_waiter_at_a_time(machine, nvml):
    add_k40(nvml, compute=[7, 70 * MIB])
    first = Job(nvml, "1G")
    wait_for(lambda: snapshot(machine, env=nvml.env)["claims"])
    nvml.set("gpu0", compute=None)
    with first:
        assert run(nvml, "--need", "1G", status=124) == []
    assert run(nvml, "--need", "1G")
