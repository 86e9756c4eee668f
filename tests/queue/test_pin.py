"""How `spillwayctl run` pins a job, and masks that the user has set."""

import os

import pytest

from support.machine import GIB, write
from support.programs import SPILLWAYCTL, ctl
from support.stand_ins import Nvml, StandIn, add_intel

WATCHED = ("CUDA_", "ROCR_", "HIP_", "DRI_", "MESA_", "ZE_", "ASCEND_", "SPILLWAY_GPU")


def run(machine, *options, status=0, **env):
    """The variables that the job gets."""
    result = ctl("run", "--sysroot", machine.root, *options, "env", env=env, status=status)
    run.errors = result.stderr
    pairs = (line.split("=", 1) for line in result.stdout.splitlines() if line.startswith(WATCHED))
    return {name: value for name, value in pairs if os.environ.get(name) != value}


@pytest.fixture
def nvml(machine):
    nvml = Nvml(machine)
    for number, used in enumerate((9, 1, 5)):
        nvml.add(memory=[16 * GIB, used * GIB, 0], uuid=f"GPU-{str(number) * 8}-aaaa")
    return nvml


def pci_tag(gpu):
    return "pci-" + gpu.address.replace(":", "_").replace(".", "_") + "!"


def test_cuda(machine, nvml):
    assert run(machine, **nvml.env) == {"SPILLWAY_GPU": "0000:42:00.0"}
    assert run(machine, "--pin", "--gpus", 2, **nvml.env) == {
        "SPILLWAY_GPU": "0000:42:00.0,0000:43:00.0", "CUDA_VISIBLE_DEVICES": "1,2",
        "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}


def test_a_need_pins_where_there_is_another_gpu(machine, nvml):
    assert run(machine, "--need", "8G", **nvml.env) == {
        "SPILLWAY_GPU": "0000:42:00.0", "CUDA_VISIBLE_DEVICES": "1", "CUDA_DEVICE_ORDER": "PCI_BUS_ID",
        "DRI_PRIME": pci_tag(machine.gpus[1])}
    for options in (["--need", "8G", "--no-pin"], ["--floor", "1G"], ["--need", "1G", "--gpus", 3]):
        assert list(run(machine, *options, **nvml.env)) == ["SPILLWAY_GPU"]
    run(machine, "--pin", "--no-pin", status=125, **nvml.env)
    assert "only one of" in run.errors


def test_an_inner_run_is_not_confined_by_a_pin_that_nobody_asked_for(machine, nvml):
    inner = [SPILLWAYCTL, "run", "--sysroot", machine.root, "--gpu", 2]
    assert run(machine, "--need", "1G", *inner, "--need", "2G", **nvml.env)["CUDA_VISIBLE_DEVICES"] == "2"
    assert list(run(machine, "--need", "1G", *inner, "--no-pin", **nvml.env)) == ["SPILLWAY_GPU"]
    assert list(run(machine, "--need", "1G", *inner, "--floor", "1G", **nvml.env)) == ["SPILLWAY_GPU"]
    assert run(machine, "--need", "1G", *inner[:-2], "--gpus", 3, **nvml.env)["SPILLWAY_GPU"].count(",") == 2
    run(machine, "--pin", *inner, "--need", "2G", status=125, **nvml.env)


@pytest.mark.parametrize("user_mask", [{}, {"CUDA_VISIBLE_DEVICES": "0"}])
def test_the_other_vendors_gpus_are_hidden(machine, user_mask):
    nvml = Nvml(machine)
    nvidia, radeon = nvml.add(), machine.add_radeon()
    machine.add_kfd_node(radeon, 100)

    found = run(machine, "--need", "1G", "--gpu", radeon.address, **nvml.env, **user_mask)
    assert (found["CUDA_VISIBLE_DEVICES"], found["ROCR_VISIBLE_DEVICES"]) == ("", "0")
    assert found["DRI_PRIME"] == "1002:7480!"
    found = run(machine, "--need", "1G", "--gpu", nvidia.address, **nvml.env, **user_mask)
    assert (found["CUDA_VISIBLE_DEVICES"], found["ROCR_VISIBLE_DEVICES"]) == ("0", "")
    assert found["DRI_PRIME"] == "10de:2704!"


@pytest.mark.parametrize("variable, vendor",
                         [("CUDA_VISIBLE_DEVICES", "nvidia"), ("HIP_VISIBLE_DEVICES", "amdgpu")])
def test_a_mask_of_the_users_tells_the_vendor(machine, variable, vendor):
    nvml = Nvml(machine)
    nvml.add()
    machine.add_kfd_node(machine.add_radeon(vram=(48 if vendor == "nvidia" else 8) * GIB), 100)
    given = run(machine, "--need", "1G", **nvml.env, **{variable: "0"})["SPILLWAY_GPU"]
    assert [gpu.driver for gpu in machine.gpus if gpu.address == given] == [vendor]


def test_a_laptops_job_stays_on_the_discrete_gpu_in_opengl_too(machine):
    machine.add_apu()
    machine.add_radeon()
    assert run(machine, "--pin", DRI_PRIME="1")["DRI_PRIME"] == "1002:7480!"


@pytest.mark.parametrize("mask", ["0,2", "2", "GPU-2222,GPU-0000", "2,-1,1"])
def test_it_chooses_within_a_mask(machine, nvml, mask):
    env = {**nvml.env, "CUDA_VISIBLE_DEVICES": mask}
    assert run(machine, **env) == {"SPILLWAY_GPU": "0000:43:00.0", "CUDA_VISIBLE_DEVICES": mask}
    assert run(machine, "--pin", **env)["CUDA_VISIBLE_DEVICES"] == "2"
    run(machine, "--need", "12G", "--timeout", 0, status=124, **env)


def test_a_mask_that_leaves_nothing_or_is_not_understood(machine, nvml):
    assert run(machine, CUDA_VISIBLE_DEVICES="", **nvml.env)["SPILLWAY_GPU"] == "0000:42:00.0"
    run(machine, "--pin", status=125, CUDA_VISIBLE_DEVICES="", **nvml.env)
    assert "hides every GPU" in run.errors
    assert run(machine, "--pin", CUDA_VISIBLE_DEVICES="MIG-1", **nvml.env)["CUDA_VISIBLE_DEVICES"] == "MIG-1"
    assert "CUDA is not pinned" in run.errors


def test_rocm_and_vulkan(machine):
    gpus = [machine.add_radeon(used=used * GIB) for used in (1, 9, 5)]
    nodes = [machine.add_kfd_node(gpu, 100 + number) for number, gpu in enumerate(reversed(gpus))]
    assert run(machine, "--pin", MESA_VK_DEVICE_SELECT="1002:7480") == {
        "SPILLWAY_GPU": gpus[0].address, "ROCR_VISIBLE_DEVICES": "2", "HIP_VISIBLE_DEVICES": "0",
        "DRI_PRIME": pci_tag(gpus[0])}
    # Ray refuses ROCr's variable without HIP's.
    assert run(machine, "--pin", "--gpus", 2)["HIP_VISIBLE_DEVICES"] == "0,1"

    # HIP's numbers count among those that ROCr has left.
    write(nodes[1] / "properties", (nodes[1] / "properties").read_text() + "unique_id 4660")
    found = run(machine, "--pin", ROCR_VISIBLE_DEVICES="2,1", HIP_VISIBLE_DEVICES="1")
    assert (found["SPILLWAY_GPU"], found["ROCR_VISIBLE_DEVICES"]) == (gpus[1].address, "GPU-0000000000001234")
    assert found["HIP_VISIBLE_DEVICES"] == "0"


def test_level_zero(machine):
    _, second = add_intel(machine, "xe"), add_intel(machine, "i915")
    found = run(machine, "--pin", "--gpu", second.address)
    assert (found["ZE_AFFINITY_MASK"], found["ZE_ENABLE_PCI_ID_DEVICE_ORDER"]) == ("1", "1")
    assert "DRI_PRIME" in found and "ROCR_VISIBLE_DEVICES" not in found


def test_level_zero_numbers_discrete_gpus_first(machine):
    integrated, arc = add_intel(machine, "i915", integrated=True), add_intel(machine, "xe")
    assert run(machine, "--pin", ZE_AFFINITY_MASK="0")["SPILLWAY_GPU"] == arc.address
    assert run(machine, "--pin", ZE_AFFINITY_MASK="0",
               ZE_ENABLE_PCI_ID_DEVICE_ORDER="1")["SPILLWAY_GPU"] == integrated.address


def test_ascend(machine):
    dcmi = StandIn(machine, "dcmi").set("dcmi", family=1, cards=[4, 9])
    dcmi.set("4.0", name="910B3", bus=2, hbm=[65536, 60000])
    dcmi.set("9.0", name="910B3", bus=1, hbm=[65536, 3000])
    assert run(machine, "--pin", "--need", "20G", **dcmi.env) == {
        "SPILLWAY_GPU": "0000:01:00.0", "ASCEND_RT_VISIBLE_DEVICES": "1"}
    # CANN refuses ids that do not ascend.
    assert run(machine, "--pin", "--gpus", 2, **dcmi.env)["ASCEND_RT_VISIBLE_DEVICES"] == "0,1"
