"""Selecting, acting, searching and the graphs of `spillwayctl watch`, in a real terminal of 80 by 24."""

import re
import signal
from pathlib import Path

import pytest

from support.clients import create_node, start_client
from support.machine import GIB, MIB
from support.programs import PATIENCE_S, SPILLWAYCTL, needs_root, set_setting, wait_for
from support.servers import ScriptedOllama
from support.sshd import Sshd
from support.stand_ins import Nvml
from support.terminal import Terminal


def watch(machine, *options, env=()):
    return Terminal("watch", "--sysroot", machine.root, "--interval", "0.2", *options, size=(80, 24), env=env)


def expect_selected(terminal, name):
    def get_selected():
        return "".join(re.findall(r"\033\[(?:0;)?7m(.*)", terminal.text(styled=True)))

    wait_for(lambda: name in get_selected() if name else not get_selected(), f"{name} to be selected")


def find_line(terminal, part):
    return next(number for number, line in enumerate(terminal.expect(part).splitlines()) if part in line)


def is_stopped(process):
    return ") T " in Path(f"/proc/{process.pid}/stat").read_text()


def test_the_selection_follows_its_process_and_the_mouse(machine):
    gpus = machine.add_radeon(), machine.add_radeon()
    processes = [machine.add_process(100 + i, f"p{i:02}").hold(gpus[i % 2], vram=(99 - i) * MIB)
                 for i in range(40)]
    with watch(machine) as terminal:
        terminal.expect("LEVEL", "p00", "p09")
        terminal.press("e")
        terminal.expect("Select a process first")
        terminal.press("Tab", "Tab", "Tab", "BTab")
        expect_selected(terminal, "p01")
        processes[5].hold(gpus[1], vram=200 * MIB)
        wait_for(lambda: find_line(terminal, "p05") < find_line(terminal, "p00"))
        expect_selected(terminal, "p01")
        processes[1].exit()
        expect_selected(terminal, None)

        terminal.click(find_line(terminal, "p03"))
        expect_selected(terminal, "p03")
        terminal.click(20, button=5)
        expect_selected(terminal, "p04")
        terminal.press("End")
        expect_selected(terminal, "p39")
        terminal.press("e")
        terminal.expect("Nothing can be ended")


def test_search(machine):
    gpu = machine.add_radeon()
    for pid, name in enumerate(["quake", "Überblick", "blender"], 100):
        machine.add_process(pid, name).hold(gpu, vram=pid * MIB)
    with watch(machine) as terminal:
        terminal.expect("quake")
        terminal.press("/", "qx")
        terminal.expect("No process matches")
        terminal.press("BSpace", "BSpace", "BSpace", "üb", "Enter")
        assert "blender" not in terminal.expect("Überblick", "· /üb")
        terminal.press("/", "Escape")
        terminal.expect("blender", "quake")


@pytest.mark.parametrize("options, full, half", [([], "⣿", "⣤"), (["--ascii"], "#", ".")])
def test_graphs_and_who_is_growing(machine, options, full, half):
    gpu = machine.add_radeon(used=GIB)
    trainer = machine.add_process(7, "trainer").hold(gpu, vram=500 * MIB)
    with watch(machine, *options) as terminal:
        terminal.expect("trainer")
        terminal.press("g")
        terminal.expect("VRAM 1.0 of 16.0 GiB", "In RAM", "Busy", "The last 2 minutes")

        # Each graph has five rows, so this is two and a half.
        trainer.hold(gpu, vram=500 * MIB + 5 * GIB)
        gpu.set_memory(vram=16 * GIB * 2.5 // 5)
        terminal.expect("trainer grew by 5.0 GiB")
        wait_for(lambda: [line[79:] for line in terminal.text().splitlines()[3:8]]
                 == ["", "", half, full, full])
        terminal.press("g")
        terminal.expect("trainer grew by 5.0 GiB", "PID")


def test_a_card_without_gtt_has_no_graph_of_it(machine):
    nvml = Nvml(machine)
    nvml.add()
    with watch(machine, env=map("=".join, nvml.env.items())) as terminal:
        terminal.expect("RTX 4080")
        terminal.press("g")
        terminal.expect("VRAM", "Busy", "The last 2 minutes")
        assert "in ram" not in terminal.text().lower()


def test_a_model_is_unloaded_after_a_question(machine):
    machine.add_radeon()
    with ScriptedOllama(machine) as ollama, watch(machine, "--server", ollama.url) as terminal:
        terminal.expect("qwen3:14b")
        terminal.press("m")
        expect_selected(terminal, "qwen3:14b")
        terminal.press("U")
        terminal.expect("Unload qwen3:14b from")
        terminal.press("Escape")
        terminal.expect("m back")
        assert ollama.models
        terminal.press("U", "y")
        terminal.expect("qwen3:14b is unloaded")
        assert not ollama.models


@needs_root
@pytest.mark.parametrize("is_remote", [False, True])
def test_a_process_is_paused_resumed_and_ended(machine, tmp_path, request, is_remote):
    node = create_node(machine.add_radeon())
    options, env = ["--sysroot", machine.root], []
    if is_remote:
        sshd = Sshd(tmp_path / "ssh")
        sshd.start()
        request.addfinalizer(sshd.stop)
        set_setting("remote-command", f"{SPILLWAYCTL} --sysroot {machine.root}")
        options, env = ["--connect", "farm"], [f"{name}={value}" for name, value in sshd.env.items()]

    with start_client(node, "client" if is_remote else "stubborn") as client:
        request.addfinalizer(client.kill)
        with Terminal("watch", "--interval", "0.2", *options, size=(80, 24), env=env) as terminal:
            terminal.expect(f"{client.pid}  ")
            terminal.press("Down", "p")
            terminal.expect(f"(PID {client.pid})? It keeps its memory", "y yes")
            terminal.press("n", "e", "q", "p", "y")
            wait_for(lambda: is_stopped(client))
            wait_for(lambda: terminal.press("Space", "p") or "Resume" in terminal.expect("y yes"))
            terminal.press("y")
            terminal.expect("is running again")
            assert not is_stopped(client)

            terminal.press("F9", "y")
            if not is_remote:
                terminal.expect("Force it to end?")
                terminal.press("y")
            terminal.expect("has ended")
            assert client.wait(PATIENCE_S) == -(signal.SIGTERM if is_remote else signal.SIGKILL)


def test_the_selected_job_s_command_line_is_shown(machine, gpu):
    for seed in (1, 2):
        machine.add_process(seed + 6, "python3", ["python3", "train.py", "--seed", str(seed)]).hold(
            gpu, vram=GIB // seed)
    with watch(machine) as terminal:
        assert "--seed" not in terminal.expect("train.py")
        for seed in (1, 2):
            terminal.press("Down")
            terminal.expect(f"python3 train.py --seed {seed}")
