"""NVIDIA GPUs, through dlopen of a stand-in for NVML."""

import pytest

from support.machine import GIB, MIB
from support.programs import Watcher, assert_has, by_pid, ctl, device, snapshot
from support.stand_ins import Nvml


@pytest.fixture
def nvml(machine):
    return Nvml(machine)


@pytest.mark.parametrize("generation", [1, 4])
def test_every_reading(machine, generation):
    nvml = Nvml(machine, generation)
    nvml.add(load=[61, 20], celsius=[70, 93], power_mw=[215500, 320000], fan=48,
             mhz=[2610, 0, 10801], pcie=[3, 8, 4, 16], reasons=0x1 | 0x4 | 0x60 | 0x800,
             cpus=[0xF00000000000000F, 0x5], numa=0x2)

    assert_has(
        device(machine, env=nvml.env),
        id="0000:41:00.0", name="NVIDIA GeForce RTX 4080", driver="nvidia", driver_version="580.1",
        integrated=False, state="active", vram_total=16 * GIB, free=16281 * MIB, gtt_used=None,
        spilled=None, spilling=None, busy_percent=61, mem_busy_percent=20,
        temperatures_c={"gpu": 70}, temperature_limits_c={"gpu": 93}, power_w=215.5,
        power_cap_w=320, fan_percent=48, core_mhz=2610, memory_mhz=10801, pcie_gts=8,
        pcie_lanes=8, pcie_max_gts=16, pcie_max_lanes=16, numa_node=1, cpu_affinity="0-3,60-64,66",
        throttle=["power", "thermal", "other"],
        throttle_reasons=["GpuIdle", "SwPowerCap", "SwThermalSlowdown", "HwThermalSlowdown", "0x800"],
    )


def test_reserved_memory_is_not_use(machine, nvml):
    nvml.add()
    assert_has(device(machine, env=nvml.env), vram_used=0, vram_reserved=103 * MIB,
               free=16281 * MIB, unattributed=0, fan_percent=None, temperatures_c={})


def test_the_older_memory_call_steps_in(machine, nvml):
    nvml.add(memory=[24 * GIB, 0, GIB], failures={"nvmlDeviceGetMemoryInfo_v2": 999})
    assert_has(device(machine, env=nvml.env), vram_total=24 * GIB, integrated=False, free=23 * GIB)


@pytest.mark.parametrize("memory", [None, [0, 0, 0]])
def test_unified_memory(machine, nvml, memory):
    machine.set_ram(available=88 * GIB, total=122 * GIB)
    nvml.add(memory=memory)
    assert_has(device(machine, env=nvml.env), integrated=True, gtt_used=0, free=88 * GIB,
               free_is_estimate=True, capacity=122 * GIB, binding_limit="ram")

    nvml.set("gpu0", compute=[7, 20 * GIB])
    assert_has(device(machine, env=nvml.env), gtt_used=20 * GIB, unattributed=0)


def test_no_permission_is_not_unified_memory(machine, nvml):
    nvml.add(failures={"nvmlDeviceGetMemoryInfo_v2": 4, "nvmlDeviceGetMemoryInfo": 4})
    whole = snapshot(machine, env=nvml.env)
    assert_has(whole["devices"][0], integrated=False, free=None)
    assert "refuses access" in whole["problems"][0]["message"]


def test_a_process_on_both_lists_is_one_row(machine, nvml):
    gpu = nvml.add(compute=[7, 2254 * MIB], graphics=[7, 2254 * MIB])
    machine.add_process(7, "MainThread", [r"Z:\games\My Game\game.exe"]).open(gpu, "pos:\t0")

    (process,) = device(machine, env=nvml.env)["processes"]

    assert_has(process, name="game.exe", vram=2254 * MIB, gtt=None, spilled=None)


@pytest.mark.parametrize("generation", [1, 2, 3, 4])
@pytest.mark.parametrize("count", [3, 70])
def test_every_process_in_every_record_size(machine, generation, count):
    nvml = Nvml(machine, generation)
    expected = {100 + i: (i + 1) * MIB for i in range(count)}
    nvml.add(compute=[figure for pair in expected.items() for figure in pair])

    found = device(machine, env=nvml.env)["processes"]

    assert {process["pid"]: process["vram"] for process in found} == expected


def test_memory_that_is_not_available_is_left_out(machine, nvml):
    nvml.add(memory=[16 * GIB, 0, 3 * GIB], compute=[7, 2**64 - 1, 8, GIB])
    found = device(machine, env=nvml.env)
    assert [(p["pid"], p["vram"]) for p in found["processes"]] == [(8, GIB), (7, None)]
    assert found["unattributed"] == 2 * GIB


def test_the_newest_sane_load_of_each_process(machine, nvml):
    nvml.add(compute=[7, GIB, 8, GIB], loads=[7, 0, 250, 7, 100, 40, 7, 600, 90, 8, 60000, 5, 9, 0, 5])
    found = by_pid(device(machine, env=nvml.env))
    assert {pid: process["busy_percent"] for pid, process in found.items()} == {7: 40, 8: 0}


def test_mig_instances_answer_for_their_gpu(machine, nvml):
    nvml.add(mig_slots=7, load=None, memory=None, failures={"nvmlDeviceGetProcessUtilization": 3})
    nvml.set("gpu0.0", name="a", gpu_instance=1, memory=[20 * GIB, 0, 5 * GIB], compute=[7, 4 * GIB])
    nvml.set("gpu0.1", name="b", gpu_instance=1, memory=[20 * GIB, 0, 5 * GIB], compute=[8, GIB])
    nvml.set("gpu0.5", name="c", gpu_instance=2, memory=[10 * GIB, 0, 0])

    found = device(machine, env=nvml.env)

    assert_has(found, integrated=False, partitions=3, partition_mode="MIG", vram_total=30 * GIB,
               free=25 * GIB, busy_percent=None, unattributed=0)
    assert list(by_pid(found)) == [7, 8]


def test_cards_without_a_node_or_without_sysfs(machine, nvml):
    nvml.add(nodes=[])
    nvml.add(in_sysfs=False, pci=[0xF, 1])
    nvml.add(in_sysfs=False, pci=None)

    devices = snapshot(machine, env=nvml.env)["devices"]

    assert [found["id"] for found in devices] == ["0000:41:00.0", "000f:01:00.0", "nvidia-2"]
    assert [found["vram_total"] for found in devices] == [16 * GIB] * 3


@pytest.mark.parametrize("generation", [1, 4])
@pytest.mark.parametrize("in_sysfs", [True, False])
def test_one_lost_gpu_leaves_the_other_working(machine, generation, in_sysfs):
    nvml = Nvml(machine, generation)
    nvml.add(in_sysfs)
    nvml.add(in_sysfs, failures={"open": 15})

    whole = snapshot(machine, env=nvml.env)

    assert [(found["state"], found["free"]) for found in whole["devices"]] == [
        ("active", 16281 * MIB), ("lost", None)
    ]
    assert "fallen off the bus" in whole["problems"][0]["message"]


def test_a_gpu_that_is_lost_while_running_drops_its_figures(machine, nvml):
    nvml.add(celsius=50, compute=[7, GIB])
    with Watcher(machine, env=nvml.env) as watcher:
        watcher.until_device(lambda found: found["processes"])
        nvml.set("gpu0", fail=15)
        watcher.until_device(lambda found: found["state"] == "lost")
        assert_has(watcher.fresh()["devices"][0], name="NVIDIA GeForce RTX 4080", free=None,
                   temperatures_c={}, processes=[])


@pytest.mark.parametrize("fault, words", [
    ("missing", "Install NVIDIA’s driver"), ("garbled", "cannot be loaded"),
    (18, "Reboot"), (9, "not loaded"),
])
def test_a_card_stays_listed_when_its_library_fails(machine, nvml, fault, words):
    nvml.add()
    if fault == "missing":
        nvml.library.unlink()
    elif fault == "garbled":
        nvml.library.write_text("not a library")
    else:
        nvml.set("nvml", failures={"init": fault})

    whole = snapshot(machine, env=nvml.env)

    assert_has(whole["devices"][0], id="0000:41:00.0", level="unknown")
    (problem,) = whole["problems"]
    assert problem["source"] == "nvml" and words in problem["message"]


def test_what_the_library_prints_goes_to_standard_error(machine, nvml):
    nvml.add()
    result = ctl("--json", "--sysroot", machine.root, env=nvml.env)
    assert "stand-in talks" in result.stderr and "stand-in talks" not in result.stdout


def test_the_variable_counts_only_under_a_sysroot(machine, nvml):
    nvml.add()
    ctl("--json", env=nvml.env)
    assert nvml.calls() == []


def test_a_process_that_the_driver_outlives_keeps_its_name(machine, nvml):
    nvml.add(compute=[7, 11 * GIB])
    job = machine.add_process(7, "python3", ["python3", "train.py"])
    with Watcher(machine, env=nvml.env) as watcher:
        watcher.until_device(lambda gpu: gpu["processes"])
        for step in (lambda: (job.dir / "cmdline").write_bytes(b""), job.exit):
            step()
            for _ in range(3):
                assert_has(by_pid(watcher.fresh()["devices"][0])[7], label="train.py",
                           start_ticks=job.start_ticks)

        machine.add_process(7, "blender", start_s=30000)
        watcher.until_device(lambda gpu: by_pid(gpu)[7]["label"] == "blender")
