"""The manual's examples for status bars, in the real waybar, i3blocks and tmux."""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.desktop import BUS_CONFIG
from support.machine import GIB, write
from support.programs import SOURCE, SPILLWAYCTL, needs_root, wait_for
from support.terminal import Terminal


def get_example(language):
    return re.search(rf"```{language}\n(.*?)```", (SOURCE / "docs/command-line.md").read_text(), re.DOTALL)[1]


@pytest.fixture
def gpu(machine, tmp_path, monkeypatch):
    write(tmp_path / "bin/spillwayctl", f'#!/bin/sh\nexec {SPILLWAYCTL} "$@" --sysroot {machine.root}')
    (tmp_path / "bin/spillwayctl").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    return machine.add_radeon(used=6 * GIB)


@pytest.fixture
def start(request):
    def start(*command, **options):
        process = subprocess.Popen(command, start_new_session=True, **options)
        request.addfinalizer(lambda: os.killpg(process.pid, 9) or process.communicate())
        return process

    return start


@pytest.fixture
def sway(start, monkeypatch):
    """It refuses to run as root."""
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, 65534, 65534)
        write(Path(folder, "config"), "xwayland disable\noutput * resolution 400x100")
        start("sway", "--config", f"{folder}/config", user=65534, group=65534, extra_groups=[], cwd=folder,
              env={"PATH": "/usr/bin", "HOME": folder, "XDG_RUNTIME_DIR": folder, "WLR_BACKENDS": "headless",
                   "WLR_RENDERER": "pixman", "WLR_LIBINPUT_NO_DEVICES": "1"})
        wait_for(Path(folder, "wayland-1").exists, "sway")
        monkeypatch.setenv("WAYLAND_DISPLAY", f"{folder}/wayland-1")
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        monkeypatch.setenv("GDK_BACKEND", "wayland")
        yield


@needs_root
def test_waybar(machine, gpu, sway, start, tmp_path):
    def shows(level):
        color = re.search(rf"\.{level}\b[^}}]*background: #(\w+)", get_example("css"))[1]
        return bytes.fromhex(color) * 20 in subprocess.check_output(["grim", "-t", "ppm", "-"])

    game = machine.add_process(7, "R&D <b>").hold(gpu, vram=5 * GIB)
    write(tmp_path / "conf", BUS_CONFIG.format(dir=tmp_path))
    write(tmp_path / "bar.json", get_example("json"))
    write(tmp_path / "bar.css", get_example("css"))
    with open(tmp_path / "log", "w") as log:
        start("dbus-run-session", f"--config-file={tmp_path}/conf", "--", "waybar",
              "-c", tmp_path / "bar.json", "-s", tmp_path / "bar.css", stdout=log, stderr=log)
    wait_for(lambda: "Bar configured" in (tmp_path / "log").read_text(), "the bar")
    assert not shows("critical")

    gpu.set_memory(vram=15 * GIB)
    wait_for(lambda: shows("critical"))
    game.hold(gpu, vram=14 * GIB, spilled=GIB)
    wait_for(lambda: shows("spilling"))
    assert not re.search("markup|Error parsing", (tmp_path / "log").read_text())


def test_i3blocks(gpu, start, tmp_path):
    write(tmp_path / "blocks", get_example("ini"))
    bar = start("i3blocks", "-c", tmp_path / "blocks", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    line = wait_for(lambda: (line := bar.stdout.readline()).count(b"GiB") and line)
    assert json.loads(line[1:])[-1]["full_text"] == "GPU 10.0 GiB free, 44 %"


def test_tmux(gpu, tmp_path):
    write(tmp_path / "tmux.conf", get_example("tmux") + "set -g destroy-unattached on")
    with Terminal("-S", tmp_path / "socket", "-f", tmp_path / "tmux.conf", "new", "cat", program="tmux",
                  env=["TMUX="]) as terminal:
        terminal.expect("GPU 10.0 GiB free")
        terminal.press("C-d")
        terminal.expect("exit 0")
