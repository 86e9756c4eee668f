"""The installed Flatpak, with a real portal and a real flatpak-session-helper. Only CI runs it."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support import gguf
from support.a11y import Screen
from support.clients import create_node, start_client
from support.desktop import Desktop, run
from support.fit import install_in_ollama
from support.history import as_this_machine
from support.machine import GIB, Machine, amdgpu_fdinfo, write
from support.panel import CONFIG, Panel
from support.programs import APP_ID, PATIENCE_S, wait_for
from support.rig import read_state
from support.servers import ScriptedOllama

RED = 0xC01C28
HELPER = "org.freedesktop.Flatpak"
PORTALS = ["org.freedesktop.portal.Desktop", "org.freedesktop.impl.portal.desktop.gtk",
           "org.freedesktop.impl.portal.PermissionStore"]


@pytest.fixture(scope="module")
def shared_desktop():
    desktop = Desktop(services=PORTALS)
    write(desktop.dir / "config/xfce4/xfconf/xfce-perchannel-xml/xfce4-panel.xml", CONFIG)
    desktop.panel = Panel(desktop)
    yield desktop
    desktop.close()


class Host:
    """A machine with a Radeon, and a real process that holds its node."""

    def __init__(self, desktop, machine):
        self.desktop = desktop
        self.gpu = machine.add_radeon()
        self.client = start_client(create_node(self.gpu), "hostgame")
        for name in ("block", "bus", "dev"):
            (machine.root / "sys" / name).mkdir(exist_ok=True)
        self.prefix = as_this_machine(machine)
        self.flatpak = [*self.prefix, "flatpak", "run"]

    @contextlib.contextmanager
    def helper(self, *prefix):
        helper = self.desktop.start(*self.prefix, *prefix, "/usr/libexec/flatpak-session-helper")
        wait_for(lambda: self.desktop.has_name(HELPER), "the session helper")
        try:
            yield
        finally:
            self.desktop.stop(helper)
            wait_for(lambda: not self.desktop.has_name(HELPER))

    @contextlib.contextmanager
    def app(self, *options):
        process = self.desktop.start(*self.flatpak, *options, APP_ID, "--interval", "0.2", stderr=None)
        try:
            wait_for(lambda: self.desktop.has_name(APP_ID), "the app")
            yield Screen(None, "spillway")
        finally:
            self.desktop.activate("quit")
            assert process.wait(PATIENCE_S) == 0
            wait_for(lambda: not self.shows_red_icon(), "the icon to go")
            wait_for(lambda: not list_host_sides(), "the host side to end")

    def ctl(self, *arguments, **options):
        return subprocess.run([*self.flatpak, "--command=spillwayctl", APP_ID, *map(str, arguments)],
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, timeout=PATIENCE_S,
                              **options)

    def shows_red_icon(self):
        return RED in self.desktop.list_colors(32, 30)

    def check_bars_and_alerts(self, screen):
        self.desktop.panel.wait_for_icon()
        self.gpu.set_memory(vram=15 * GIB)
        screen.expect("1.0 GiB free")
        assert "critically low" in wait_for(lambda: self.desktop.notifications, "a notification")[0].title
        wait_for(self.shows_red_icon, "the icon to turn red")


@pytest.fixture
def host(desktop, machine):
    shutil.rmtree(desktop.dir / ".var", ignore_errors=True)
    host = Host(desktop, machine)
    with host.client:
        yield host


def list_host_sides():
    pattern = "^/[^ ]*/ld-.* --library-path .*/spillwayctl watch"
    return subprocess.run(["pgrep", "-f", pattern], capture_output=True, text=True).stdout.split()


def test_the_app_sees_the_host_and_runs_the_alert_command_there(host, tmp_path):
    write(host.desktop.dir / f".var/app/{APP_ID}/config/glib-2.0/settings/keyfile",
          f"[io/github/spillway/Spillway]\nalert-command='echo $SPILLWAY_EVENT >>{tmp_path}/said'\n")
    with host.helper(), host.app() as screen:
        screen.expect_order("hostgame")
        host.check_bars_and_alerts(screen)
        wait_for(lambda: (tmp_path / "said").exists() and (tmp_path / "said").read_text() == "begin\n")

        (pid,) = list_host_sides()
        libraries = [line.split()[-1] for line in Path(f"/proc/{pid}/maps").read_text().splitlines()
                     if ".so" in line]
        assert libraries and not [path for path in libraries if path.startswith(("/usr/", "/lib"))]


def test_without_the_permission(host):
    with host.helper(), host.app(f"--no-talk-name={HELPER}") as screen:
        screen.expect_part("may not leave its sandbox")
        host.check_bars_and_alerts(screen)
        screen.expect("The sandbox hides the host’s processes")


def test_spillwayctl(host, tmp_path):
    with host.helper(), ScriptedOllama(Machine(tmp_path / "elsewhere")) as ollama:
        (found,) = json.loads(host.ctl("--json").stdout)["devices"]
        assert [(process["pid"], process["user"]) for process in found["processes"]] == [
            (host.client.pid, "root")]

        assert host.ctl("unload", "qwen3:14b", "--server", ollama.url).returncode == 0 and not ollama.models
        assert host.ctl("run", "--need", "1G", "--", "sh", "-c", "test -e /.flatpak-info || exit 7"
                        ).returncode == 7
        assert host.ctl("capture", tmp_path / "a.tar.gz").returncode == 0 and (tmp_path / "a.tar.gz").exists()
        checks = {check["code"]: check for check in json.loads(host.ctl("doctor", "--json").stdout)["checks"]}
        assert checks["gpu"]["severity"] == checks["notifications"]["severity"] == "ok"
        assert "sandbox" not in checks
        assert host.ctl("serve", "--listen", 9835).returncode == 3
        assert host.ctl("end", host.client.pid).returncode == 0
        assert host.client.wait(PATIENCE_S) == -signal.SIGTERM


def test_the_working_folder_and_the_masks_reach_the_host(host, tmp_path):
    gguf.large(2).write(tmp_path / "small.gguf")
    with host.helper():
        assert host.ctl("run", "--", "sh", "-c", "pwd -P; echo $CUDA_VISIBLE_DEVICES", cwd=tmp_path,
                        env={**os.environ, "CUDA_VISIBLE_DEVICES": "3"}).stdout.split() == [str(tmp_path),
                                                                                            "3"]
        assert host.ctl("metrics", "--output", "a.prom", cwd=tmp_path).returncode == 0
        assert (tmp_path / "a.prom").exists()
        assert host.ctl("fit", "small.gguf", cwd=tmp_path).returncode == 0


def test_models_are_read_on_the_host(host, tmp_path):
    install_in_ollama(host.desktop.dir / ".ollama/models", "registry.ollama.ai/library/a/b", gguf.large(2))
    with host.helper():
        answer = json.loads(host.ctl("fit", "--json", gguf.large(20).write(tmp_path / "big.gguf")).stdout)
        assert (answer["verdict"], answer["free"]) == ("no", 15 * GIB)
        with host.app() as screen:
            screen.expect("15.0 GiB free")
            screen.click("Models")
            screen.expect("a:b", "Fits")


@pytest.mark.parametrize("fault, reason", [
    ("exit 127", "exit status 127"),
    ("exec cat >/dev/null", "slow to answer"),
    ("""printf '{"format":1,"devi'""", "has stopped"),
], ids=["missing", "hangs", "half-a-line"])
def test_a_host_side_that_fails_is_explained_and_tried_again(host, tmp_path, fault, reason):
    """The helper alone finds a script in place of the runtime's loader."""
    runtime = Path(run("flatpak", "--user", "info", "--show-location", "org.gnome.Platform"))
    (loader,) = [path for path in runtime.glob("files/lib/*-linux-gnu/ld-linux*") if not path.is_symlink()]
    shutil.copy(loader, tmp_path)
    write(tmp_path / "script",
          f'#!/bin/sh\n[ ! -e {tmp_path}/mended ] || exec {tmp_path}/{loader.name} "$@"\n{fault}\n')
    (tmp_path / "script").chmod(0o755)

    swap = f'mount --bind {tmp_path}/script {loader} && exec "$0"'
    with host.helper("sh", "-c", swap), host.app() as screen:
        screen.expect_part(reason)
        host.check_bars_and_alerts(screen)
        (tmp_path / "mended").touch()
        screen.expect_order("hostgame")


def test_the_sentinel_runs_on_the_host_and_resumes_when_the_sandbox_is_killed(host, tmp_path):
    pid = host.client.pid
    write(tmp_path / "meminfo", f"MemTotal: {32 * GIB // 1024} kB\nMemAvailable: {GIB // 1024} kB")
    write(tmp_path / "fdinfo/3", amdgpu_fdinfo(host.gpu, pid, vram=GIB, spilled=4 * GIB))
    mounts = (f"mount --bind {tmp_path}/meminfo /proc/meminfo; "
              f"mount --bind {tmp_path}/fdinfo /proc/{pid}/fdinfo")

    with host.helper("sh", "-ec", f'{mounts}; exec "$@"', "-"):
        serve = host.desktop.start(*host.flatpak, "--command=spillwayctl", APP_ID, "serve",
                                   "--guard", "pause", stderr=None)
        wait_for(lambda: read_state(pid) == "T", "the pause")
        (sentinel,) = run("pgrep", "-f", "^/[^ ]*/ld-.* --library-path .*/spillway-sentinel").split()
        assert not re.search(r"VmLck:\s*0 kB", Path(f"/proc/{sentinel}/status").read_text())

        host.desktop.stop(serve, signal.SIGKILL)
        wait_for(lambda: read_state(pid) == "S", "the resume")
