"""i915 and xe, through libdrm and a stand-in for the kernel below it."""

import pytest

from support.machine import GIB, MIB, PAGE, write
from support.programs import Watcher, assert_has, ctl, device, messages, snapshot
from support.servers import ScriptedOllama
from support.stand_ins import StandIn, add_intel, intel_fdinfo

SYSTEM, DEVICE = 0, 1
ARC_SIZE = 16225243136


@pytest.fixture
def kernel(machine):
    return StandIn(machine, "kernel")


@pytest.mark.parametrize("driver, region, looks_empty", [
    ("i915", "local0", ARC_SIZE), ("xe", "vram0", 0),
])
def test_arc_without_root_goes_by_its_clients(machine, kernel, driver, region, looks_empty):
    gpu = add_intel(machine, driver)
    kernel.set(gpu.node, regions=[SYSTEM, 32 * GIB, 0, DEVICE, ARC_SIZE, looks_empty])
    whole = snapshot(machine, env=kernel.env)
    assert_has(whole["devices"][0], vram_total=ARC_SIZE, free=None, integrated=False)
    assert "only root" in messages(whole) and "sudo" in messages(whole) and "newer kernel" in messages(whole)

    machine.add_process(7, "model").open(gpu, intel_fdinfo(gpu, 1, region, 5800 * MIB))
    found = device(machine, env=kernel.env)
    assert_has(found, vram_used=5800 * MIB, free=ARC_SIZE - 5800 * MIB, free_is_estimate=True,
               spilled=None)
    assert "visible processes" in found["free_basis"]


@pytest.mark.parametrize("driver, region, looks_empty", [("i915", "local0", ARC_SIZE), ("xe", "vram0", 0)])
@pytest.mark.parametrize("visible", [0, 300 * MIB])
def test_another_users_ollama_fills_an_arc(machine, kernel, driver, region, looks_empty, visible):
    gpu = add_intel(machine, driver)
    kernel.set(gpu.node, regions=[DEVICE, ARC_SIZE, looks_empty])
    if visible:
        machine.add_process(7, "shell").open(gpu, intel_fdinfo(gpu, 1, region, visible))

    free = ARC_SIZE - 14200 * MIB - visible
    with ScriptedOllama(machine, size=14200 * MIB, vram=14200 * MIB) as ollama:
        options = "--server", ollama.url
        found = device(machine, *options, env=kernel.env)
        assert_has(found, free=free, level="critical", free_is_estimate=True, unattributed=0)
        assert_has(found["processes"][0], label="qwen3:14b", vram=14200 * MIB, vram_from_server=True)
        told = ctl("free", "--bytes", "--sysroot", machine.root, *options, env=kernel.env)
        assert told.stdout == f"{free}\n"

        ollama.runner.exit()
        assert_has(device(machine, *options, env=kernel.env), free=free, unattributed=14200 * MIB)


def test_a_servers_figure_goes_to_a_card_that_has_measured_it(machine, kernel):
    arc = add_intel(machine, "i915")
    kernel.set(arc.node, regions=[DEVICE, ARC_SIZE, ARC_SIZE])
    radeon = machine.add_radeon(used=10 * GIB)
    with ScriptedOllama(machine, vram=9 * GIB) as ollama:
        def list_holdings():
            devices = snapshot(machine, "--server", ollama.url, env=kernel.env)["devices"]
            return [[row["vram"] for row in found["processes"]] for found in devices]

        assert list_holdings() == [[], [9 * GIB]]
        radeon.set_memory(vram=GIB)
        assert list_holdings() == [[9 * GIB], []]


def test_shared_buffers_count_once_in_an_estimate(machine, kernel):
    gpu = add_intel(machine, "i915")
    kernel.set(gpu.node, regions=[DEVICE, ARC_SIZE, ARC_SIZE])
    for pid, size in [(7, 3000), (8, 500)]:
        machine.add_process(pid, "client").open(
            gpu, intel_fdinfo(gpu, pid, "local0", size * MIB) + "drm-shared-local0:\t400 MiB")

    found = device(machine, env=kernel.env)

    assert found["vram_used"] == sum(row["vram"] for row in found["processes"]) == 3100 * MIB


@pytest.mark.parametrize("driver, figure", [("i915", ARC_SIZE - GIB), ("xe", GIB)])
def test_arc_where_the_driver_tells(machine, kernel, driver, figure):
    gpu = add_intel(machine, driver)
    kernel.set(gpu.node, regions=[SYSTEM, 32 * GIB, 0, DEVICE, ARC_SIZE, figure])
    assert_has(device(machine, env=kernel.env), vram_used=GIB, free_is_estimate=False)


def test_dmem_needs_no_node_and_no_waking(machine):
    gpu = add_intel(machine, "xe").set_power("suspended")
    for name, size in [("capacity", 6 * GIB), ("current", GIB)]:
        write(machine.root / f"sys/fs/cgroup/dmem.{name}", (
            f"drm/{gpu.address}/vram0 {size}\ndrm/0000:99:00.0/vram0 5\ndrm/{gpu.address}/vram1 {size}"
        ))
    assert_has(device(machine), state="asleep", vram_total=12 * GIB, free=10 * GIB)


def test_a_node_that_cannot_be_opened_is_explained(machine):
    gpu = add_intel(machine, "i915")
    (machine.root / "dev/dri" / gpu.node).unlink()
    assert "“render” group" in snapshot(machine)["problems"][0]["message"]


def test_an_i915_igpu_with_less_and_less_to_go_by(machine, kernel):
    gpu = add_intel(machine, "i915", integrated=True)
    kernel.set(gpu.node, regions=[SYSTEM, 64 * GIB, 64 * GIB])
    client = machine.add_process(7, "model").open(gpu, intel_fdinfo(gpu, 1, "system0", 2 * GIB))
    debugfs = machine.root / "sys/kernel/debug/dri/0/i915_gem_objects"
    write(debugfs, f"912 shrinkable [0 free] objects, {3 * GIB} bytes\nsystem: total:0x1 bytes")
    assert_has(device(machine, env=kernel.env), integrated=True, gtt_used=3 * GIB, free=48 * GIB,
               free_is_estimate=True, binding_limit="ram", unattributed=GIB)

    debugfs.unlink()
    assert device(machine, env=kernel.env)["gtt_used"] == 2 * GIB
    assert "visible processes" in ctl("--sysroot", machine.root, env=kernel.env).stdout

    client.exit()
    kernel.set(gpu.node, regions=None)
    assert_has(device(machine, env=kernel.env), integrated=True, gtt_used=None, free=48 * GIB)


def test_a_xe_igpu_stays_under_the_page_limit(machine, kernel):
    gpu = add_intel(machine, "xe", integrated=True)
    kernel.set(gpu.node, regions=[SYSTEM, 64 * GIB, 10 * GIB])
    write(machine.root / "sys/module/ttm/parameters/pages_limit", 32 * GIB // PAGE)

    found = device(machine, env=kernel.env)

    assert_has(found, integrated=True, gtt_used=10 * GIB, free=22 * GIB, binding_limit="gtt")
    assert "ttm.pages_limit" in found["gtt_setting"]


@pytest.mark.parametrize("driver, integrated, gt, idle, reason, clock", [
    ("xe", False, "tile0/gt0", "gtidle/idle_residency_ms", "freq0/throttle/reason_", "freq0/act_freq"),
    ("i915", True, "drm/card0/gt/gt0", "rc6_residency_ms", "throttle_reason_", "rps_act_freq_mhz"),
])
def test_sensors_from_counters(machine, driver, integrated, gt, idle, reason, clock):
    gpu = add_intel(machine, driver, integrated)
    rapl = machine.root / "sys/class/powercap/intel-rapl:0:1"
    energy = rapl / "energy_uj" if integrated else gpu.hwmon / "energy2_input"
    write(rapl / "name", "uncore")
    write(energy, 5000000)
    for name, value in {idle: 900, clock: 1850, f"{reason}status": 1, f"{reason}pl1": 1,
                        f"{reason}thermal": 0, f"{reason}vr_tdc": 1}.items():
        write(gpu.dir / gt / name, value)

    with Watcher(machine, interval=0.5) as watcher:
        assert_has(watcher.until_device(lambda found: found["power_w"] == 0), busy_percent=100,
                   busy_is_estimate=True, core_mhz=1850, throttle=["power", "current"],
                   throttle_reasons=["pl1", "vr_tdc"])

        write(energy, 35000000)
        before = watcher.last
        watts = watcher.until_device(lambda found: found["power_w"])["power_w"]
        assert 30 / (watcher.last["boottime_s"] - before["boottime_s"] + 0.5) < watts < 300

        write(gpu.dir / gt / idle, 900000)
        write(energy, 1)
        watcher.until_device(lambda found: found["power_w"] is None)
