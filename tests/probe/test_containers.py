"""Spillway inside a container, where sysfs and the drivers still speak of the host, and under WSL."""

import os
import stat

import pytest

from support.machine import GIB, write
from support.programs import BLIND, assert_has, by_pid, capture, ctl, device, messages, needs_root, snapshot
from support.stand_ins import Nvml, StandIn

SAY_GPU = "--", "sh", "-c", "echo $SPILLWAY_GPU"


@pytest.fixture
def container(machine):
    machine.enter_container()
    return machine


def gate(machine, command, *arguments, **options):
    return ctl(command, "--sysroot", machine.root, *arguments, **options)


def add_two_radeons(machine):
    """The first has 4 GiB free, and the second 23."""
    return machine.add_radeon(used=12 * GIB), machine.add_radeon(vram=24 * GIB)


def test_a_gpu_without_a_node_is_never_picked(container):
    ours, theirs = add_two_radeons(container)
    assert [found["inaccessible"] for found in snapshot(container)["devices"]] == [False, False]

    ours.create_node()
    whole = snapshot(container)
    assert [found["inaccessible"] for found in whole["devices"]] == [False, True]
    assert [problem["device"] for problem in whole["problems"]] == [theirs.address]
    assert "container" in messages(whole)

    assert gate(container, "free").stdout == "4.0 GiB\n"
    assert gate(container, "free", "--gpu", 1).stdout == "23.0 GiB\n"
    assert gate(container, "run", *SAY_GPU).stdout == f"{ours.address}\n"
    gate(container, "run", "--need", "20G", "--timeout", 600, *SAY_GPU, status=124)
    assert "cannot open" in gate(container, "run", "--gpu", 1, *SAY_GPU, status=125).stderr


def test_a_container_that_was_given_no_gpu(container):
    add_two_radeons(container)
    write(container.root / "dev/null", "")
    assert "cannot open" in gate(container, "free", status=3).stderr
    assert gate(container, "run", *SAY_GPU, status=125).stdout == ""


@needs_root
def test_a_node_goes_by_its_number_and_must_be_permitted(container):
    first, second = add_two_radeons(container)
    node = container.root / "dev/dri" / first.node
    node.parent.mkdir(parents=True)
    os.mknod(node, stat.S_IFCHR | 0o666, os.makedev(226, 129))
    assert gate(container, "run", *SAY_GPU).stdout == f"{second.address}\n"

    node.chmod(0)
    assert "Permission denied" in messages(snapshot(container, prefix=BLIND))


def test_a_partitions_node_is_enough(container):
    ours, _ = add_two_radeons(container)
    container.add_kfd_node(ours, 111, partition=3)
    write(container.root / "dev/dri/renderD901", "")
    assert gate(container, "free").stdout == "4.0 GiB\n"


def test_nvidia_needs_no_drm_node_and_gives_way_where_it_is_not_offered(container):
    nvml = Nvml(container)
    nvidia = nvml.add(memory=[16 * GIB, 0, 14 * GIB])
    container.add_radeon(address="0000:99:00.0")
    apu = container.add_apu().create_node()
    assert gate(container, "run", *SAY_GPU, env=nvml.env).stdout == f"{nvidia.address}\n"

    nvml.set("nvml", count=0)
    assert gate(container, "run", *SAY_GPU, env=nvml.env).stdout == f"{apu.address}\n"


def test_kfds_pids_make_no_rows(container, tmp_path):
    gpu = container.add_radeon(used=7 * GIB)
    container.add_kfd_node(gpu, 111)
    container.add_process(21, "python").hold(gpu, vram=6 * GIB)
    container.add_process(30412, "bash")
    container.set_rocm_memory(30412, 111, 6 * GIB)

    for root in (container, capture(container.root, tmp_path)):
        found = device(root)
        assert [(row["name"], row["vram"]) for row in found["processes"]] == [("python", 6 * GIB)]
        assert found["unattributed"] == GIB


def test_rocms_spill_is_still_seen(container):
    gpu = container.add_radeon(used=2 * GIB)
    container.add_kfd_node(gpu, 111)
    container.set_rocm_memory(30412, 111, 6 * GIB)
    container.add_process(21, "python").hold(gpu, vram=GIB, spilled=5 * GIB).open_file("/dev/kfd")
    container.add_process(22, "viewer").hold(gpu, vram=GIB)

    found = device(container)

    assert found["spilling"] and [row["busy_is_partial"] for row in found["processes"]] == [True, False]


def add_nvidia(machine, processes):
    nvml = Nvml(machine)
    nvml.add(memory=[16 * GIB, 0, 10 * GIB], compute=processes)
    return nvml.env, "/dev/nvidiactl"


def add_ascend(machine, processes):
    dcmi = StandIn(machine, "dcmi").set("dcmi", family=1, cards=[4])
    dcmi.set("4.0", name="910B3", hbm=[16384, 10240], processes=processes)
    return dcmi.env, "/dev/davinci0"


@pytest.mark.parametrize("add", [add_nvidia, add_ascend])
def test_a_librarys_pid_names_only_a_process_that_has_the_device_open(container, add):
    env, node = add(container, [7, 4 * GIB, 8, 3 * GIB, 9, 2 * GIB])
    container.add_process(7, "python").open_file(node)
    container.add_process(8, "bash").open_file("/dev/pts/0")

    whole = snapshot(container, env=env)

    assert [row["label"] for row in whole["devices"][0]["processes"]] == ["python", "PID 9"]
    assert whole["devices"][0]["unattributed"] == 4 * GIB and "host’s PIDs" in messages(whole)


def test_translated_pids_and_unreadable_processes_are_believed(container):
    env, node = add_nvidia(container, [7, 4 * GIB, 8, 3 * GIB])
    container.add_process(7, "python").open_file(node)
    (container.add_process(8, "theirs").dir / "fd").chmod(0)

    whole = snapshot(container, env=env, prefix=BLIND if os.geteuid() == 0 else ())

    assert [row["label"] for row in whole["devices"][0]["processes"]] == ["python", "theirs"]
    assert whole["problems"] == []


def test_on_a_host_the_librarys_word_is_enough(machine):
    env, _ = add_nvidia(machine, [8, 3 * GIB])
    machine.add_process(8, "bash")
    assert by_pid(device(machine, env=env))[8]["name"] == "bash"


@pytest.mark.parametrize("first, holder", [("python", 1), ("vllm", 1), ("systemd", 30), ("docker-init", 30)])
def test_pid_1_yields_only_if_it_is_an_init_system(container, first, holder):
    gpu = container.add_radeon()
    container.add_process(1, first, start_s=10).hold(gpu, client_id=3, vram=GIB)
    container.add_process(30, "worker", start_s=20).hold(gpu, client_id=3, vram=GIB)
    assert list(by_pid(device(container))) == [holder]


@pytest.mark.parametrize("path, content", [
    ("dev/dxg", ""), ("proc/sys/kernel/osrelease", "6.6.87.2-microsoft-standard-WSL2")])
def test_wsl_is_named(machine, path, content):
    machine.new_gpu(None, None, "vgem").plug()
    assert "lists no GPU" in messages(snapshot(machine))

    write(machine.root / path, content)
    whole = snapshot(machine)
    assert whole["devices"] == [] and "WSL" in messages(whole) and "vgem" not in messages(whole)

    nvml = Nvml(machine)
    nvml.add(in_sysfs=False)
    whole = snapshot(machine, env=nvml.env)
    assert_has(whole["devices"][0], vram_total=16 * GIB, inaccessible=False)
    assert whole["problems"] == []
