"""Ascend NPUs, through dlopen of a stand-in for DCMI."""

import pytest

from support.machine import GIB, MIB
from support.programs import assert_has, device, snapshot
from support.stand_ins import StandIn

# Indexed by DCMI's own numbers for the kinds of load and clock.
LOADS = [0, 0, 37, 0, 0, 5, 0, 0, 0, 0, 12]
CLOCKS = [0, 2666, 0, 0, 0, 0, 1600, 800, 0, 1800]


@pytest.fixture
def dcmi(machine):
    return StandIn(machine, "dcmi").set("dcmi", family=1, cards=[4])


@pytest.mark.parametrize("family", [1, 2])
def test_every_reading(machine, dcmi, family):
    machine.add_process(7, "python")
    dcmi.set("dcmi", family=family)
    dcmi.set("4.0", name="910B3", bus=0xC1, hbm=[65536, 3397, 41], load=LOADS, mhz=CLOCKS,
             celsius=45, deciwatts=935, health=0, processes=[7, 2 * GIB])

    found = device(machine, env=dcmi.env)

    assert_has(found, id="0000:c1:00.0", name="Ascend 910B3", vram_total=64 * GIB,
               vram_used=3397 * MIB, busy_percent=37, mem_busy_percent=12, power_w=93.5,
               temperatures_c={"chip": 45, "mem": 41}, spilling=None)
    assert [(p["name"], p["vram"]) for p in found["processes"]] == [("python", 2 * GIB)]
    if family == 1:
        assert_has(found, health="ok", core_mhz=800, memory_mhz=1600)


def test_each_chip_has_its_own_kind_of_memory(machine, dcmi):
    dcmi.set("dcmi", cards=[4, 9])
    dcmi.set("4.0", name="910B3", bus=1, hbm=[65536, 3397], ddr=[0, 0])
    dcmi.set("4.1", name="910", bus=1, hbm=[32768 * 1024, 1024], ddr=[15000, 100])
    dcmi.set("9.0", name="310P3", bus=2, hbm=[0, 0], ddr=[21527, 20000], card_deciwatts=400)
    dcmi.set("9.1", name="310P3", bus=3, ddr=[21527, 99999])

    devices = snapshot(machine, env=dcmi.env)["devices"]

    assert [(d["id"], d["vram_total"], d["vram_used"], d["power_w"]) for d in devices] == [
        ("0000:01:00.0", 64 * GIB, 3397 * MIB, None),
        ("0000:02:00.0", 21527 * MIB, 1527 * MIB, 40),
        ("0000:03:00.0", 21527 * MIB, None, 40),
        ("ascend-4-1", 32 * GIB, MIB, None),
    ]


def test_more_processes_than_the_manual_allows(machine, dcmi):
    dcmi.set("4.0", name="910B3", processes=[n for pid in range(1, 65) for n in (pid, MIB)])
    assert len(device(machine, env=dcmi.env)["processes"]) == 64


def test_faults(machine, dcmi):
    dcmi.set("4.0", name="910B3", hbm=[65536, 0], health=2, celsius=0x7FFD)
    whole = snapshot(machine, env=dcmi.env)
    assert_has(whole["devices"][0], health="major", temperatures_c={})
    assert "serious fault" in whole["problems"][0]["message"]

    dcmi.set("dcmi", failures={"family": -8002})
    assert "HwHiAiUser" in snapshot(machine, env=dcmi.env)["problems"][0]["message"]


@pytest.mark.parametrize("target, mode", [("file", 0o757), ("file", 0o775), ("folder", 0o777)])
def test_a_library_that_others_can_change_is_refused(machine, dcmi, target, mode):
    (dcmi.library if target == "file" else dcmi.library.parent).chmod(mode)

    whole = snapshot(machine, env=dcmi.env)

    assert whole["devices"] == [] and dcmi.calls() == []
    assert "other users can write" in whole["problems"][0]["message"]
