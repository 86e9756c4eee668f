"""spillwayctl free and run."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support.clients import create_node
from support.machine import GIB, MIB, write
from support.programs import SPILLWAYCTL, STRICT, assert_has, ctl, device, needs_root, wait_for
from support.servers import ScriptedOllama
from support.stand_ins import Nvml
from support.terminal import Terminal
from support.touches import Touches

# Starts a child that leaves the session and ignores SIGTERM, and prints its PID.
TREE = "(setsid sh -c 'trap \"\" TERM; echo $$; exec sleep 600' &); sleep 600"


@pytest.fixture
def gpu(machine):
    return machine.add_radeon(used=6 * GIB)


def gate(machine, command, *arguments, **options):
    return ctl(command, "--sysroot", machine.root, *arguments, **options)


@contextlib.contextmanager
def start(machine, command, *arguments, env=None):
    with subprocess.Popen([SPILLWAYCTL, command, "--sysroot", machine.root, *arguments], text=True,
                          env={**os.environ, **STRICT, **(env or {})},
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.terminate()


def test_free_picks_the_discrete_gpu_with_the_most(machine):
    machine.add_apu()
    assert gate(machine, "free").stdout == "31.9 GiB\n"

    machine.add_radeon(used=15 * GIB)
    machine.add_radeon(used=6 * GIB)
    assert gate(machine, "free", "--bytes").stdout == f"{10 * GIB}\n"
    assert gate(machine, "free", "--gpu", 1).stdout == "1.0 GiB\n"
    gate(machine, "free", "--at-least", "10G")
    assert "no room for 10.1 GiB" in gate(machine, "free", "--at-least", "10,1 GiB", status=1).stderr
    gate(machine, "free", "--at-least", "70%", "--timeout", "0.3", status=1)
    gate(machine, "free", "--at-least", "17G", "--timeout", "600", status=1)
    gate(machine, "free", "--at-least", "8", status=2)
    assert ctl("free", "--demo").stdout.endswith(" GiB\n")


def test_free_reads_no_process(machine, gpu):
    process = machine.add_process(7, "game").hold(gpu)
    with Touches(process.dir) as touches:
        gate(machine, "free")
    assert touches.all == []

    with Touches(process.dir) as touches:
        gate(machine, "status")
    assert touches.all != []


def test_free_wakes_a_gpu_that_must_be_asked(machine):
    nvml = Nvml(machine)
    nvml.add(memory=[16 * GIB, GIB, 0]).set_power("suspended")
    assert gate(machine, "free", env=nvml.env).stdout == "15.0 GiB\n"


def test_unknown_is_a_failure(machine):
    assert "No GPU found" in gate(machine, "free", status=3).stderr
    machine.add_apu()
    machine.add_radeon().set(mem_info_vram_used="garbage")
    result = gate(machine, "free", "--at-least", "1M", "--timeout", "600", status=3)
    assert "mem_info_vram_used" in result.stderr and result.stdout == ""
    assert gate(machine, "run", "--need", "1M", "--", "echo", "ran", status=125).stdout == ""


def test_a_command_without_a_size_needs_no_figures(machine):
    gpu = machine.add_radeon().set(mem_info_vram_used="garbage")
    result = gate(machine, "run", "--", "sh", "-c", "echo $SPILLWAY_GPU; exit 7", status=7)
    assert result.stdout == f"{gpu.address}\n" and "Peak" not in result.stderr
    gate(machine, "run", "--floor", "1M", "--", "true", status=125)


@pytest.mark.parametrize("driver, ids", [("amdxdna", (0x1022, 0x17F0)), ("intel_vpu", (0x8086, 0x7D1D)),
                                         ("unheard-of", (0x1234, 0x5678))])
def test_a_job_is_not_sent_to_the_npu(machine, driver, ids):
    machine.set_ram(available=40 * GIB)
    machine.add_apu(512 * MIB, 16 * GIB).set_memory(400 * MIB, 12 * GIB)
    machine.new_gpu(driver, ids, "0000:c5:00.1", ["accel0"]).plug()

    assert gate(machine, "free").stdout == "4.0 GiB\n"
    gate(machine, "run", "--need", "10G", "--timeout", "0.3", "--", "true", status=124)
    gate(machine, "run", "--need", "20G", "--timeout", "600", "--", "true", status=124)
    if driver != "unheard-of":
        assert gate(machine, "free", "--gpu", 1).stdout == "40.0 GiB\n"


def test_a_job_is_not_sent_to_an_npu_with_a_render_node(machine):
    machine.new_gpu("RKNPU", None, "fde40000.npu").plug()
    machine.new_gpu("panfrost", None, "fde60000.gpu").plug()
    assert gate(machine, "run", "--", "sh", "-c", "echo $SPILLWAY_GPU").stdout == "fde60000.gpu\n"


def test_a_job_is_not_sent_to_a_virtual_adapter(machine):
    machine.new_gpu("virtio-pci", (0x1AF4, 0x1050)).plug()
    machine.add_apu()
    assert gate(machine, "free").stdout == "31.9 GiB\n"


@pytest.mark.parametrize("is_readable", [True, False])
def test_what_a_sleeping_gpu_has_parked_is_not_free(machine, is_readable):
    gpu = machine.add_radeon(used=0).set_memory(gtt=11 * GIB).set_power("suspended")
    if is_readable:
        gpu.set_memory(gtt=13 * GIB)
        machine.add_process(7, "server").hold(gpu, gtt=2 * GIB, spilled=11 * GIB)

    found = device(machine)
    assert_has(found, free=5 * GIB, free_is_estimate=True, spilled=0, spilling=False, level="ok")
    assert "11.0\u202fGiB that is parked" in found["free_basis"]

    with Touches(gpu.hwmon) as touches:
        assert gate(machine, "free", "--at-least", "10G", status=1).stdout == "5.0 GiB\n"
        gate(machine, "run", "--need", "10G", "--timeout", "0.3", "--", "true", status=124)
    assert [touch for touch in touches.all if touch.path.endswith("_input")] == []


def test_run_waits_for_room_and_reports_the_peak(machine, gpu):
    game = machine.add_process(7, "game").hold(gpu, vram=5 * GIB)
    script = "echo $SPILLWAY_GPU; read line; echo $line; exit 7"
    with start(machine, "run", "--need", "12G", "--", "sh", "-c", script) as run:
        assert "Waiting for 12.0 GiB on GPU 0 (Radeon RX 7600 XT)" in (waiting := run.stderr.readline())
        assert "game holds 5.0 GiB" in waiting
        gpu.set_memory(vram=GIB)
        assert run.stdout.readline() == f"{gpu.address}\n"

        game.hold(gpu, vram=14 * GIB, spilled=GIB)
        gpu.set_memory(vram=15 * GIB)
        with Touches(game.dir / "fdinfo") as touches:
            wait_for(lambda: sum(touch.kind == "read" for touch in touches.all) > 2)
        out, err = run.communicate("typed\n")

    assert (out, run.returncode) == ("typed\n", 7)
    assert "Peak VRAM: 15.0 GiB in use, 14.0 GiB more" in err and "1.0 GiB spilled" in err


def test_an_earlier_spill_and_a_missing_model_are_told(machine, gpu):
    gpu.set_memory(vram=15 * GIB)
    game = machine.add_process(7, "game").hold(gpu, vram=14 * GIB, spilled=GIB)
    with start(machine, "run", "--floor", "100M", "--unload", "typo", "sh", "-c", "echo; read x") as run:
        run.stdout.readline()
        with Touches(game.dir / "fdinfo") as touches:
            wait_for(lambda: sum(touch.kind == "read" for touch in touches.all) > 2)
        err = run.communicate("\n")[1]

    assert "nothing to unload yet" in err and "1.0 GiB had before the start" in err


def test_at_the_floor_the_whole_tree_stops_and_the_model_is_unloaded(machine, gpu):
    with ScriptedOllama(machine) as ollama:
        options = "--floor", "1.5G", "--server", ollama.url, "--unload", "qwen3:14b"
        with start(machine, "run", *options, "sh", "-c", TREE) as run:
            runaway = int(run.stdout.readline())
            gpu.set_memory(vram=15 * GIB)
            assert "under the floor of 1.5 GiB" in run.communicate()[1]

        assert run.returncode == 124 and not Path(f"/proc/{runaway}").exists() and ollama.models == []


def test_a_floor_that_cannot_be_kept_stops_the_command(machine, gpu):
    with start(machine, "run", "--floor", "1G", "--", "sh", "-c", "echo; exec sleep 600") as run:
        run.stdout.readline()
        gpu.unplug()
        assert "no longer known" in run.stderr.read() and run.wait() == 125


@pytest.mark.parametrize("arguments, status", [
    (["--need", "11G", "--timeout", "0", "--", "true"], 124),
    (["--floor", "11G", "--", "true"], 124),
    (["--need", "lots", "--", "true"], 125),
    (["--unload", "x", "--", "true"], 125),
    ([], 125),
    (["--", "/etc/passwd"], 126),
    (["--", "no-such-command"], 127),
    (["--", "sh", "-c", "kill -9 $$"], 137),
    (["--", "sh", "-c", "exit 3", "status", "--json"], 3),
])
def test_the_statuses_of_run(machine, gpu, arguments, status):
    gate(machine, "run", *arguments, status=status)


def test_signals_are_passed_on(machine, gpu):
    script = "trap 'exit 9' TERM; echo; while :; do sleep 0.05; done"
    with start(machine, "run", "--", "sh", "-c", script) as run:
        run.stdout.readline()
        run.send_signal(signal.SIGTERM)
        assert run.wait() == 9


def test_a_signal_at_the_very_start_is_not_lost(machine, gpu):
    for _ in range(5):
        gate(machine, "run", "--", "sh", "-c", "kill $PPID; exec sleep 600", status=143)


def test_the_command_has_the_terminal_and_one_interrupt(machine, gpu):
    code = ("import signal, sys; seen = []; signal.signal(2, lambda *_: seen.append(print('caught')));"
            "input(f'tty {sys.stdout.isatty()}'); print('interrupts', len(seen))")
    with Terminal("run", "--sysroot", machine.root, "--", sys.executable, "-c", code) as terminal:
        terminal.expect("tty True")
        terminal.press("C-c")
        terminal.expect("caught")
        terminal.press("Enter")
        terminal.expect("interrupts 1", "exit 0")


@needs_root
def test_the_commands_own_share_is_told(machine):
    create_node(machine.add_radeon())
    nvml = Nvml(machine)
    nvml.add()
    write(machine.root / "dev/nvidia0", "")
    script = f"exec 3<{machine.root}/dev/nvidia0; sleep 600 & echo $!; read x; kill $!"
    with start(machine, "run", "--gpu", "1", "--", "sh", "-c", script, env=nvml.env) as run:
        nvml.set("gpu0", compute=[run.stdout.readline().strip(), 300 * MIB, 1, GIB])
        before = len(nvml.calls())
        wait_for(lambda: sum(call.function == "list_processes" for call in nvml.calls()[before:]) > 12)
        assert "own processes held up to 300 MiB" in run.communicate("\n")[1]
