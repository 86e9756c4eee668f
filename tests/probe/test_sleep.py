"""A sleeping GPU is not touched, and an idle one is left alone long enough to fall asleep."""

import json
import re
import time

import pytest

from support.machine import GIB, write
from support.programs import Watcher, ctl, device, wait_for
from support.serve import Serve
from support.stand_ins import Nvml, StandIn, add_intel, intel_fdinfo
from support.touches import Touches

DELAY_S = 0.5

# Any other file of the device or under /dev counts as waking it.
HARMLESS = re.compile(
    r"/(power/\w+|uevent|vendor|device|revision|class|dev|numa_node|local_cpulist|product_name"
    r"|mem_info_\w+|hwmon0/(name|in1_label))$"
)


class Amd:
    env = {}

    def __init__(self, machine):
        self.gpu = machine.add_radeon().set(gpu_busy_percent=0)
        machine.add_process(7, "idle").hold(self.gpu, vram=GIB)

    def calls(self):
        return []

    def is_closed(self, touches, time_s):
        return True

    def work(self):
        self.gpu.set(gpu_busy_percent=60)


class Nvidia:
    def __init__(self, machine):
        self.nvml = Nvml(machine)
        self.gpu = self.nvml.add(compute=[7, GIB])
        self.env, self.calls = self.nvml.env, self.nvml.calls

    def is_closed(self, touches, time_s):
        functions = [call.function for call in self.calls() if call.time_s <= time_s]
        return functions.count("init") == functions.count("shutdown") > 0

    def work(self):
        self.nvml.set("gpu0", load=[60, 5])


class Xe:
    def __init__(self, machine):
        self.gpu = add_intel(machine, "xe")
        write(self.gpu.dir / "tile0/gt0/freq0/act_freq", 0)
        kernel = StandIn(machine, "kernel").set(self.gpu.node, regions=[1, 12 * GIB, GIB])
        machine.add_process(7, "idle").open(self.gpu, intel_fdinfo(self.gpu, 1, "vram0", GIB))
        self.env, self.calls = kernel.env, kernel.calls

    def is_closed(self, touches, time_s):
        kinds = [touch.kind for touch in touches.all
                 if "/dev/dri/" in touch.path and touch.time_s <= time_s]
        return kinds[-1:] == ["close"]

    def work(self):
        # An idle counter that stands still is a GPU that is never idle.
        write(self.gpu.dir / "tile0/gt0/gtidle/idle_residency_ms", 5)


@pytest.fixture(params=[Amd, Nvidia, Xe])
def card(request, machine):
    card = request.param(machine)
    card.gpu.set(current_link_speed="16.0 GT/s PCIe")
    return card


def list_waking_times(card, touches):
    def wakes(path):
        if "/fdinfo/" in path:
            return isinstance(card, Xe)
        return ("/dev/dri/" in path or path.startswith(str(card.gpu.dir))) and not HARMLESS.search(path)

    return sorted([call.time_s for call in card.calls()]
                  + [touch.time_s for touch in touches.all if wakes(touch.path)])


def list_pauses(times):
    return [(start, end) for start, end in zip(times, times[1:]) if end - start > DELAY_S]


def test_a_sleeping_gpu_is_not_touched(machine, card):
    card.gpu.set_power("suspended")
    with Touches(machine.root) as touches, Watcher(machine, env=card.env) as watcher:
        states = [watcher.until_device(bool)["state"] for _ in range(5)]
        assert states == ["asleep"] * 5
        assert watcher.last["problems"] == []
        assert list_waking_times(card, touches) == []

        card.gpu.set_power("active")
        watcher.until_device(lambda found: found["state"] == "active" and found["free"])
    assert list_waking_times(card, touches)


def test_an_idle_gpu_gets_pauses_and_a_busy_one_none(machine, card):
    card.gpu.set_power("active", delay_ms=int(DELAY_S * 1000))
    with Touches(machine.root) as touches, Watcher(machine, env=card.env) as watcher:
        watcher.until_device(lambda found: found["free"] and found["processes"])
        while len(pauses := list_pauses(list_waking_times(card, touches))) < 2:
            found = watcher.next()["devices"][0]
            assert found["free"] and found["processes"][0]["vram"] == GIB
        assert all(card.is_closed(touches, start) for start, _ in pauses)

        card.work()
        watcher.until_device(lambda found: found["busy_percent"])
        for _ in range(3):
            since = time.monotonic()
            watcher.fresh()
            watcher.fresh()
            assert list_waking_times(card, touches)[-1] > since


def test_a_load_that_follows_waking_is_seen_at_once(machine):
    card = Nvidia(machine)
    card.gpu.set_power("suspended", delay_ms=600000)
    with Watcher(machine, env=card.env) as watcher:
        watcher.until_device(lambda found: found["state"] == "asleep")
        card.gpu.set_power("active", delay_ms=600000)
        watcher.until_device(lambda found: found["free"])
        watcher.fresh()
        card.nvml.set("gpu0", memory=[16 * GIB, 0, 15 * GIB])
        watcher.until_device(lambda found: found["level"] == "critical")


def test_status_has_rates_for_a_gpu_that_may_sleep(machine):
    card = Xe(machine)
    card.work()
    card.gpu.set_power("active")
    assert device(machine, env=card.env)["busy_percent"] == 100


def test_safe_figures_go_on_during_a_pause(machine):
    gpu = Amd(machine).gpu.set_power("active", delay_ms=600000)
    with Watcher(machine) as watcher:
        watcher.until_device(lambda found: found["power_w"] == 88)
        watcher.fresh()
        gpu.set_hwmon(power1_average=5000000).set_memory(vram=GIB // 2)
        assert watcher.until_device(lambda found: found["vram_used"] == GIB // 2)["power_w"] == 88
        assert not watcher.last["devices"][0]["stale"]

        gpu.connect_display()
        watcher.until_device(lambda found: found["power_w"] == 5)


@pytest.mark.parametrize("make", [Nvidia, Xe])
def test_figures_that_stand_still_in_a_pause_are_marked(machine, tmp_path, make):
    card = make(machine)
    card.gpu.set_power("active", delay_ms=600000)
    assert not device(machine, env=card.env)["stale"]
    with Watcher(machine, env=card.env) as watcher:
        assert watcher.until_device(lambda found: found["stale"])["free"]
        write(tmp_path / "recording", json.dumps(watcher.last))
        assert "Plenty of room (out of date)" in ctl("--replay", tmp_path / "recording").stdout
        metrics = ctl("metrics", "--replay", tmp_path / "recording").stdout
        assert re.search(r"^spillway_gpu_stale{.*} 1$", metrics, re.M)
        assert ctl("--replay", tmp_path / "recording", "--format", "{free}").stdout.startswith("~")

        card.gpu.connect_display()
        watcher.until_device(lambda found: found["free"] and not found["stale"])


def test_an_event_from_old_figures_says_so(machine, tmp_path):
    card = Nvidia(machine)
    card.gpu.set_power("active", delay_ms=600000)
    card.nvml.set("gpu0", memory=[16 * GIB, 0, 15 * GIB])
    command = f"echo $SPILLWAY_EVENT $SPILLWAY_STALE >>{tmp_path}/told"
    with Serve(machine, "--sysroot", machine.root, "--json", "--alert-command", command, prefix=[],
               env=card.env) as serve, Touches(card.gpu.dir) as touches:
        assert not serve.wait_for_event("begin")["stale"]
        wait_for(lambda: sum(touch.path.endswith("runtime_status") for touch in touches.all) > 30)
        serve.stop()
        assert serve.wait_for_event("end")["stale"]
    wait_for(lambda: (tmp_path / "told").read_text() == "begin false\nend true\n")


def open_as_a_new_program(machine, card, old):
    machine.add_process(8, "llama-server").open_cuda()


def open_as_an_old_program(machine, card, old):
    machine.processes[9].open_cuda()
    (machine.root / "dev/nvidiactl").read_text()


def begin_to_work(machine, card, old):
    old.set_usage(cpu_s=3, rss=GIB)


def move_dmem(machine, card, old):
    write(machine.root / "sys/fs/cgroup/dmem.current", f"nvidia/00000000:41:00.0/vidmem {15 * GIB}")


@pytest.mark.parametrize("sign", [open_as_a_new_program, open_as_an_old_program, begin_to_work, move_dmem])
def test_a_sign_of_work_ends_the_pause(machine, sign):
    card = Nvidia(machine)
    card.gpu.set_power("active", delay_ms=600000)
    old = machine.add_process(7, "python").open_cuda()
    machine.add_process(9, "blender")
    write(machine.root / "dev/nvidiactl", "")
    for name, size in [("capacity", 16 * GIB), ("current", GIB)]:
        write(machine.root / f"sys/fs/cgroup/dmem.{name}", f"nvidia/00000000:41:00.0/vidmem {size}")

    with Watcher(machine, env=card.env) as watcher:
        watcher.until_device(lambda found: found["stale"])
        card.nvml.set("gpu0", memory=[16 * GIB, 0, 15 * GIB])
        assert watcher.fresh()["devices"][0]["level"] == "ok"

        sign(machine, card, old)
        assert not watcher.until_device(lambda found: found["level"] == "critical")["stale"]
        watcher.until_device(lambda found: found["stale"])


def test_other_work_leaves_the_card_to_sleep(machine):
    card = Nvidia(machine)
    card.gpu.set_power("active", delay_ms=600000)
    busy = [machine.add_process(7, "gnome-shell").open_cuda(), machine.add_process(8, "cc")]
    with Watcher(machine, env=card.env) as watcher:
        watcher.until_device(lambda found: found["stale"])
        wait_for(lambda: not card.nvml.is_started())
        n_calls = len(card.calls())
        for second in range(1, 4):
            busy.append(machine.add_process(100 + second, "make"))
            machine.add_process(200 + second, "helper", parent=7).set_group(7, is_forked=True).open_cuda()
            for process in busy:
                process.set_usage(cpu_s=second, rss=GIB)
            assert watcher.fresh()["devices"][0]["stale"]
        assert len(card.calls()) == n_calls


def list_start_times(nvml):
    return [call.time_s for call in nvml.calls() if call.function == "init"]


@pytest.mark.parametrize("status", ["Disabled by default", "Disabled", "Not supported"])
@pytest.mark.parametrize("has_display", [True, False])
def test_a_card_that_cannot_sleep_gets_no_pauses(machine, status, has_display):
    card = Nvidia(machine)
    card.gpu.set_power("active", delay_ms=600000)
    card.nvml.set_runtime_d3(card.gpu, status)
    if has_display:
        card.gpu.connect_display(enabled="disabled")

    with Touches(machine.root / "proc/driver") as touches, Watcher(machine, env=card.env) as watcher:
        for _ in range(4):
            watcher.until_device(lambda found: found["free"])
        card.nvml.set("gpu0", memory=[16 * GIB, 0, 15 * GIB])
        watcher.until_device(lambda found: found["level"] == "critical")
    assert [touch.kind for touch in touches.all].count("open") == 1


def test_a_card_that_does_not_say_is_asked_again(machine):
    card = Nvidia(machine)
    card.gpu.set_power("active", delay_ms=0)
    card.nvml.set_runtime_d3(card.gpu, "?")
    with Watcher(machine, env=card.env) as watcher:
        watcher.until(lambda _: list_pauses(list_start_times(card.nvml)))
        card.gpu.set_power("active", delay_ms=600000)
        card.nvml.set_runtime_d3(card.gpu, "Disabled by default")
        n_starts = len(list_start_times(card.nvml))
        watcher.until(lambda _: len(list_start_times(card.nvml)) > n_starts)
        watcher.fresh()
        card.nvml.set("gpu0", memory=[16 * GIB, 0, 15 * GIB])
        watcher.until_device(lambda found: found["level"] == "critical")


def test_a_pause_that_did_not_end_in_sleep_is_lengthened(machine):
    card = Nvidia(machine)
    card.gpu.set_power("active", delay_ms=0)
    card.nvml.set_runtime_d3(card.gpu, "Enabled (fine-grained)")
    with Watcher(machine, env=card.env) as watcher:
        watcher.until(lambda _: len(list_pauses(list_start_times(card.nvml))) == 2)

    start, end = list_pauses(list_start_times(card.nvml))[1]
    assert end - start > 3.5
