"""Drivers that Spillway has no code of its own for, or only a memory query."""

import pytest

from support.machine import GIB, MIB, write
from support.programs import assert_has, device, messages, snapshot
from support.stand_ins import StandIn


@pytest.mark.parametrize("driver, gtt_used", [("radeon", 5 * MIB), ("nouveau", None)])
def test_memory_queries(machine, driver, gtt_used):
    gpu = machine.new_gpu(driver, (0x10DE if driver == "nouveau" else 0x1002, 1)).create_node().plug()
    gpu.set_hwmon(temp1_input=27000)
    kernel = StandIn(machine, "kernel").set(gpu.node, vram=[2 * GIB, GIB], gtt=[GIB, 5 * MIB])

    assert_has(device(machine, env=kernel.env), driver=driver, free=GIB, gtt_used=gtt_used,
               temperatures_c={"temp1": 27})


@pytest.mark.parametrize("driver, ids, address, nodes", [
    ("panthor", None, "fb000000.gpu", None),
    ("intel_vpu", (0x8086, 0x7D1D), "0000:00:0b.0", ["accel0"]),
])
def test_devices_that_work_from_ram(machine, driver, ids, address, nodes):
    gpu = machine.new_gpu(driver, ids, address, nodes).plug()
    machine.add_process(7, "client").open(gpu, "drm-client-id:\t1\ndrm-resident-memory:\t300 MiB")

    assert_has(device(machine), id=address, integrated=True, gtt_used=300 * MIB, free=48 * GIB)


def test_what_is_no_gpu_is_not_listed(machine):
    machine.new_gpu("vgem", None, "vgem").plug()
    machine.new_gpu("ast", (0x1A03, 0x2000), nodes=["card5"]).plug()
    machine.new_gpu("vfio-pci", (0x10DE, 0x2704), nodes=[]).plug()
    assert snapshot(machine)["devices"] == []


def test_nouveau_on_a_kernel_that_tells_no_use(machine):
    gpu = machine.new_gpu("nouveau", (0x10DE, 0x1287)).create_node().plug()
    kernel = StandIn(machine, "kernel").set(gpu.node, vram=[2 * GIB])
    whole = snapshot(machine, env=kernel.env)
    assert_has(whole["devices"][0], vram_total=2 * GIB, free=None)
    assert "nouveau" in messages(whole) and "newer kernel" in messages(whole)

    kernel.set(gpu.node, vram=[2 * GIB, GIB])
    assert snapshot(machine, env=kernel.env)["problems"] == []


@pytest.mark.parametrize("address, driver, of_name, is_listed", [
    ("display-subsystem", "rockchip-drm", "display-subsystem", False),
    ("c0440000.dss", "some-drm", "display-subsystem", False),
    ("soc:display-engine", "sun4i-drm", "display-engine", False),
    ("exynos-drm", "exynos-drm", None, False),
    ("ae01000.display-controller", "msm_dpu", "display-controller", True),
    ("ae00000.display-subsystem", "msm", "display-subsystem", True),
])
def test_a_display_controller_is_no_gpu(machine, address, driver, of_name, is_listed):
    machine.new_gpu(driver, None, address).set(uevent=f"DRIVER={driver}\nOF_NAME={of_name or ''}").plug()
    machine.new_gpu("panthor", None, "fb000000.gpu").plug()

    ids = {found["id"] for found in snapshot(machine)["devices"]}

    assert ids == ({address, "fb000000.gpu"} if is_listed else {"fb000000.gpu"})


@pytest.mark.parametrize("driver, ids, maker, product, name, words", [
    ("virtio-pci", (0x1AF4, 0x1050), "Red Hat, Inc.", "Virtio 1.0 GPU", "Red Hat Virtio 1.0 GPU", "virtual"),
    ("vmwgfx", (0x15AD, 0x0405), "VMware", "SVGA II Adapter", "VMware SVGA II Adapter", "virtual"),
    ("mtgpu", (0x1ED5, 0x0201), "Moore Threads Technology Co.,Ltd", "MTT S80",
     "Moore Threads Technology MTT S80", "mtgpu driver"),
    ("other", (0x10DE, 0x1287), "NVIDIA Corporation", "GK208B [GeForce GT 730]",
     "NVIDIA GeForce GT 730", "other driver"),
])
def test_a_gpu_without_figures_has_a_name_and_a_reason(machine, tmp_path, driver, ids, maker, product, name,
                                                       words):
    machine.new_gpu(driver, ids).plug()
    write(tmp_path / "hwdata/pci.ids", f"{ids[0]:04x}  {maker}\n\t{ids[1]:04x}  {product}")

    whole = snapshot(machine, env={"XDG_DATA_DIRS": str(tmp_path)})

    assert_has(whole["devices"][0], name=name, free=None, level="unknown")
    assert words in messages(whole)


@pytest.mark.parametrize("driver", ["qxl", None])
def test_a_virtual_adapter_that_only_shows_pictures_is_explained(machine, driver):
    machine.new_gpu(driver, (0x1B36, 0x0100), nodes=["card0"] if driver else []).plug()
    whole = snapshot(machine)
    assert whole["devices"] == [] and "virtual machine" in messages(whole)
