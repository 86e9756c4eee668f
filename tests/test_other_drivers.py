"""Drivers that Spillway has no code of its own for, or only a memory query."""

import pytest

from support.machine import GIB, MIB
from support.programs import assert_has, device, snapshot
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
