"""The free memory and capacity of GPUs that work from the system's RAM."""

import json

import pytest

from support.machine import GIB, MIB, write
from support.programs import assert_has, capture, ctl, device, snapshot
from support.servers import ScriptedOllama
from support.stand_ins import Nvml, StandIn, add_intel, intel_fdinfo

KFD_ID = 4711


def add_apu(machine, carve_out, gtt, ram=(48, 64)):
    """Each pool is (used, total) and `ram` is (available, total), in GiB."""
    machine.set_ram(available=ram[0] * GIB, total=int(ram[1] * GIB))
    gpu = machine.add_apu(int(carve_out[1] * GIB), int(gtt[1] * GIB))
    machine.add_kfd_node(gpu, KFD_ID)
    return gpu.set_memory(carve_out[0] * GIB, gtt[0] * GIB)


def add_rocm_process(machine, gpu, sight, vram=0, gtt=0, rss=0.25):
    """`sight` is how much of it shows: "readable", "hidden" as another user's, or "contained"."""
    machine.set_rocm_memory(30412 if sight == "contained" else 21, KFD_ID, (vram + gtt) * GIB)
    process = machine.add_process(21, "python", rss=rss * GIB)
    if sight != "hidden":
        process.hold(gpu, vram=vram * GIB, spilled=gtt * GIB)
    if sight == "contained":
        machine.enter_container()


def assert_judged(machine, free, capacity, level):
    """The figures are in GiB. A gate, which reads less, and a recording must both agree."""
    whole = snapshot(machine)
    recording = machine.root.with_name("recording")
    recording.write_text(json.dumps(whole))

    expected = {"free": int(free * GIB), "capacity": int(capacity * GIB), "level": level, "spilling": False}
    assert_has(whole["devices"][0], **expected)
    assert_has(json.loads(ctl("--json", "--replay", recording).stdout)["devices"][0], **expected)
    assert ctl("free", "--bytes", "--sysroot", machine.root).stdout == f"{expected['free']}\n"


@pytest.mark.parametrize("sight", ["readable", "hidden", "contained"])
@pytest.mark.parametrize("carve_out, gtt, ram, held, expected", [
    ((0.25, 96), (15.5, 16), (12, 32), {"gtt": 15.25}, (0.5, 16, "critical")),
    ((3.75, 4), (0.125, 14), (20, 28), {"vram": 3.5}, (0.25, 4, "critical")),
    ((1, 96), (4, 105), (25, 31), {"gtt": 3.9375}, (25, 31, "ok")),
    ((60, 96), (0.125, 16), (1, 32), {"vram": 59}, (36, 96, "ok")),
], ids=["in-smaller-gtt", "in-smaller-carve-out", "in-gtt-above-ram", "in-carve-out-with-ram-short"])
def test_the_pool_that_rocm_uses_governs(machine, sight, carve_out, gtt, ram, held, expected):
    add_rocm_process(machine, add_apu(machine, carve_out, gtt, ram), sight, **held)
    assert_judged(machine, *expected)


def test_a_desktop_that_fills_the_carve_out_is_not_taken_for_rocm(machine):
    gpu = add_apu(machine, (3.875, 4), (4.5, 32))
    machine.add_process(7, "desktop").hold(gpu, vram=3.75 * GIB, gtt=1.25 * GIB)
    add_rocm_process(machine, gpu, "hidden", gtt=3)
    assert_judged(machine, 27.5, 32, "ok")


@pytest.mark.parametrize("carve_out, gtt, ram, expected", [
    ((64, 64), (10, 32), (48, 64), (22, 64, "ok")),
    ((0.375, 0.5), (1, 120), (80, 96), (80, 96, "ok")),
    ((1, 96), (0.0625, 105), (25, 31), (95, 96, "ok")),
    ((0.46875, 0.5), (9, 105), (600 / 1024, 12), (600 / 1024, 12, "critical")),
    ((0.46875, 0.5), (3, 20), (1200 / 1024, 6), (1200 / 1024, 6, "ok")),
    ((3.875, 4), (0.5, 14), (1, 28), (1, 14, "ok")),
    ((15.875, 16), (2, 24), (0.25, 48), (0.25, 24, "critical")),
], ids=["full-carve-out", "gtt-above-ram", "empty-carve-out", "ram-runs-out", "small-machine", "hardly-used",
        "large-carve-out-and-ram-full"])
def test_without_rocm_either_pool_will_do(machine, carve_out, gtt, ram, expected):
    add_apu(machine, carve_out, gtt, ram)
    assert_judged(machine, *expected)


@pytest.mark.parametrize("sight", ["readable", "hidden", "contained"])
@pytest.mark.parametrize("held", [0, 0.125])
def test_managed_memory_shows_only_as_a_lack_of_ram(machine, sight, held):
    add_rocm_process(machine, add_apu(machine, (0.375, 2), (0.25, 48), (0.5, 96)), sight, gtt=held)
    assert_judged(machine, 0.5, 48, "critical")

    machine.set_ram(available=40 * GIB, total=96 * GIB)
    assert_judged(machine, 40, 48, "ok")


@pytest.mark.parametrize("sight", ["readable", "hidden"])
@pytest.mark.parametrize("rss, expected", [(0.25, (95, 96, "ok")), (28, (1, 16, "critical"))])
def test_a_lack_of_ram_is_rocms_only_if_it_has_the_ram(machine, sight, rss, expected):
    add_rocm_process(machine, add_apu(machine, (1, 96), (0.125, 16), (1, 32)), sight, vram=0.75, rss=rss)
    assert_judged(machine, *expected)


def test_rocm_on_a_card_is_nothing_to_the_apu(machine):
    add_apu(machine, (0.375, 0.5), (0.25, 32), (0.5, 64))
    machine.add_kfd_node(machine.add_radeon(), 222)
    machine.set_rocm_memory(21, KFD_ID, 0)
    machine.set_rocm_memory(21, 222, GIB)
    assert_has(snapshot(machine)["devices"][0], level="ok", compute_requested=None)


def add_jetson(machine):
    nvml = Nvml(machine)
    nvml.add(in_sysfs=False, pci=None, memory=None, failures={"list_processes": 3})
    return nvml.env


def add_old_intel(machine):
    gpu = add_intel(machine, "i915", integrated=True)
    machine.add_process(7, "game").open(gpu, "drm-driver:\ti915\ndrm-client-id:\t1")


def add_soc(machine):
    machine.new_gpu("lima", None, "1c40000.gpu").plug()


@pytest.mark.parametrize("add", [add_jetson, add_old_intel, add_soc])
def test_unknown_use_is_judged_by_free(machine, add):
    env = add(machine)
    machine.set_ram(available=5 * GIB, total=7620 * MIB)
    assert_has(device(machine, env=env), level="ok", gtt_used=None, free=5 * GIB)

    machine.set_ram(available=310 * MIB, total=7620 * MIB)
    assert_has(device(machine, env=env), level="critical", free=310 * MIB)
    assert "Critical" in ctl("--sysroot", machine.root, env=env).stdout


def test_a_servers_small_figure_does_not_make_the_use_known(machine):
    env = add_jetson(machine)
    machine.set_ram(available=310 * MIB, total=7620 * MIB)
    with ScriptedOllama(machine, "nomic-embed-text", 600 * MIB, 600 * MIB) as server:
        assert_has(device(machine, "--server", server.url, env=env), level="critical", gtt_used=600 * MIB)


def test_a_small_known_use_and_an_unopened_npu_raise_no_alarm(machine):
    machine.set_ram(available=GIB // 2)
    gpu = add_intel(machine, "i915", integrated=True)
    machine.add_process(7, "shell").open(gpu, intel_fdinfo(gpu, 1, "system0", 300 * MIB))
    machine.new_gpu("intel_vpu", (0x8086, 0x7D1D), "0000:00:0b.0", ["accel0"]).plug()

    assert [found["level"] for found in snapshot(machine)["devices"]] == ["ok", "ok"]
    assert ctl("--sysroot", machine.root).stdout.count("Hardly in use") == 2


@pytest.mark.parametrize("add", [lambda machine: add_apu(machine, (0.46875, 0.5), (8, 32)), add_soc],
                         ids=["apu", "soc"])
def test_zfs_gives_its_cache_back(machine, add, tmp_path):
    def set_cache(size):
        rows = {"hits": 9, "c": size, "c_min": 2 * GIB, "c_max": 32 * GIB, "size": size, "l2_size": 7 * GIB}
        write(machine.root / "proc/spl/kstat/zfs/arcstats", "\n".join([
            "9 1 0x01 147 39984 2 3", f"{'name':32}type data",
            *(f"{name:32}4    {value}" for name, value in rows.items())]))

    add(machine)
    machine.set_ram(available=900 * MIB)
    set_cache(20 * GIB)
    for root in (machine, capture(machine.root, tmp_path)):
        assert_has(device(root), free=18 * GIB + 900 * MIB, level="ok", binding_limit="ram")

    set_cache(2 * GIB)
    assert_has(device(machine), free=900 * MIB, level="critical")


@pytest.mark.parametrize("product, address, expected", [
    (0x1313, "0000:00:01.0", (True, 1748 * MIB, "ok")),
    (0x9851, "0000:00:01.0", (True, 1748 * MIB, "ok")),
    (0x9903, "0000:00:01.0", (True, 1748 * MIB, "ok")),
    (0x9710, "0000:01:05.0", (True, 1748 * MIB, "ok")),
    (0x6779, "0000:01:00.0", (False, 22 * MIB, "critical")),
    (0x6779, "0000:00:01.0", (False, 22 * MIB, "critical")),
], ids=["kaveri", "mullins", "trinity", "rs880", "card", "card-in-a-virtual-machine"])
def test_the_radeon_drivers_apus(machine, product, address, expected):
    machine.set_ram(available=5 * GIB, total=8 * GIB)
    gpu = machine.new_gpu("radeon", (0x1002, product), address).create_node().plug()
    kernel = StandIn(machine, "kernel").set(gpu.node, vram=[512 * MIB, 490 * MIB], gtt=[2 * GIB, 300 * MIB])

    found = device(machine, env=kernel.env)

    assert (found["integrated"], found["free"], found["level"]) == expected
