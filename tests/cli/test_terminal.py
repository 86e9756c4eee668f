"""spillwayctl in a real terminal."""

import itertools
import os
import re

import pytest

from support.machine import GIB, MIB
from support.programs import wait_for
from support.terminal import Terminal

COLOR = re.compile(r"\033\[(?:[0-9]+;)*3[1-6]m")


def watch(machine, *options, **settings):
    return Terminal("watch", "--sysroot", machine.root, "--interval", "0.2", *options, **settings)


@pytest.mark.parametrize("key", ["q", "C-c"])
def test_watch_is_live_and_gives_the_terminal_back(machine, key):
    gpu = machine.add_radeon()
    with watch(machine) as terminal:
        assert "before" not in terminal.expect("15.0 GiB free", "q quit", "▁")
        gpu.set_memory(vram=15 * GIB)
        terminal.expect("1.0 GiB free", "Critical")

        terminal.press(key)
        assert "GiB" not in terminal.expect("before", "exit 0", "restored")


def test_only_changed_figures_are_highlighted(machine):
    gpu = machine.add_radeon()
    loads = itertools.cycle(range(10, 90))

    def highlights():
        gpu.set(gpu_busy_percent=next(loads))
        return re.findall(r"\033\[36m([^\033]+)", terminal.text(styled=True))

    with watch(machine) as terminal:
        (figure,) = wait_for(highlights)
        assert figure.rstrip().endswith("%, memory 9 %")


def test_watch_follows_a_resize(machine):
    gpu = machine.add_radeon()
    for pid in range(100, 140):
        machine.add_process(pid, f"program-{pid}").hold(gpu, vram=pid)
    with watch(machine, "--ascii") as terminal:
        assert terminal.expect("USER", "more processes").isascii()
        terminal.tmux("resize-window", "-x", 44, "-y", 60)
        assert "USER" not in terminal.expect("program-139", "VRAM", "q quit")
        terminal.tmux("resize-window", "-x", 3, "-y", 2)
        terminal.tmux("resize-window", "-x", 100, "-y", 30)
        terminal.expect("USER", "more processes")


@pytest.mark.parametrize("command", ["status", "watch"])
@pytest.mark.parametrize("env, colored", [([], True), (["NO_COLOR=1"], False)])
def test_color(machine, command, env, colored):
    machine.add_radeon()
    with Terminal(command, "--sysroot", machine.root, env=env) as terminal:
        assert bool(COLOR.search(terminal.expect("Plenty of room", styled=True))) == colored


def test_an_unknown_terminal_gets_plain_screens(machine):
    machine.add_radeon()
    # ncurses keeps a block of its own when it gives up.
    env = ["TERM=no-such-terminal", "LSAN_OPTIONS=detect_leaks=0"]
    with watch(machine, "--count", "1", env=env) as terminal:
        terminal.expect("before", "15.0 GiB free", "exit 0")


def test_the_keys(machine):
    first, second = machine.add_radeon(name="First"), machine.add_radeon(name="Second")
    for i in range(40):
        process = machine.add_process(100 + i, f"p{i:02}", [], uid=os.getuid() + (i != 30))
        process.hold(second if i == 5 else first, vram=(500 - i) * MIB)

    def press(key, present, absent):
        terminal.press(key)
        wait_for(lambda: present in terminal.text() and absent not in terminal.text(), f"{key} to work")

    with Terminal("watch", "--sysroot", machine.root, size=(110, 32)) as terminal:
        terminal.expect("p00", "by VRAM · every 1 s")
        press("Down", "p01", "p00")
        press("Up", "p00", "p20")
        press("PageDown", "p15", "p01")
        press("End", "p39", "p15")
        press("PageUp", "p25", "p39")
        press("Home", "p00", "p25")
        press("r", "p39", "p00")
        press("s", "by Change ·", "reversed")
        press("u", "p30", "p00")
        press("u", "p00", "only mine")
        press("1", "p05", "First")
        press("a", "First", "no such text")
        press("c", "LEVEL", "Plenty of room")
        press("x", "A cross marks", "p00")
        press("x", "p00", "A cross marks")
        press("-", "every 2 s", "every 1 s")
        press("+", "every 1 s", "every 2 s")
        press("?", "Refresh faster", "p00")
        press("Escape", "p00", "Refresh faster")
        terminal.press("Escape")
        terminal.expect("exit 0", "restored")
