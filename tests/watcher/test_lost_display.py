"""The watching while the app or its display hangs or goes, and while no notification daemon runs."""

import contextlib
import os
import signal
import subprocess
import time

import pytest

from support import history
from support.desktop import run
from support.machine import GIB
from support.programs import PATIENCE_S, needs_root, set_setting, wait_for
from support.serve import AlertLog, pass_samples, stored

pytestmark = needs_root
DAEMON = "org.freedesktop.Notifications"


@pytest.fixture
def alerts(tmp_path):
    alerts = AlertLog(tmp_path)
    set_setting("alert-command", f"'{alerts.command}'")
    set_setting("background-explained", "true")
    return alerts


@contextlib.contextmanager
def launch_on_own_display(desktop, machine, *options, prefix=()):
    """Gives the app, with its window up, and its X server."""
    server = desktop.start("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset",
                           stdout=subprocess.PIPE, text=True)
    env = {"DISPLAY": f":{server.stdout.readline().strip()}", "GTK_A11Y": "none"}
    app = desktop.launch(*options, env=env, prefix=[*prefix, *history.as_this_machine(machine)])
    try:
        subprocess.run(["xdotool", "search", "--sync", "--onlyvisible", "--pid", str(app.process.pid)],
                       env={**os.environ, **env}, check=True, timeout=PATIENCE_S)
        yield app, server
    finally:
        app.kill()
        server.send_signal(signal.SIGCONT)
        desktop.stop(server)


def assert_clean_end(alerts):
    alerts.expect("begin critical", "end critical")
    assert [(episode["open"], episode["cut_short"]) for episode in stored()["episodes"]] == [(False, False)]


@pytest.mark.smoke
@pytest.mark.parametrize("mishap", ["stopped", "killed", "display hangs", "display goes"])
def test_a_gpu_that_fills_is_notified_stored_and_guarded_without_the_app(desktop, rig, alerts, mishap):
    def pausing(told):
        return "The guard paused train.py" in told.title

    job = rig.start("train.py", 8 * GIB)
    set_setting("guard", "'pause'")
    with launch_on_own_display(desktop, rig.machine, prefix=rig.prefix) as (app, server):
        wait_for(lambda: stored()["samples"])
        process = server if "display" in mishap else app.process
        process.send_signal(signal.SIGKILL if mishap in ("killed", "display goes") else signal.SIGSTOP)
        # The window has something to draw, and waits for the server.
        job.hold(9 * GIB)
        pass_samples(rig.gpu, 1)

        job.hold(24 * GIB, 2 * GIB)
        filled, filled_at = time.monotonic(), time.time()
        assert wait_for(lambda: list(filter(pausing, desktop.notifications)))[0].time - filled < 2
        alerts.expect("begin critical")
        assert job.is_stopped and alerts.path.stat().st_mtime - filled_at < 2
        assert wait_for(lambda: stored()["episodes"])[0]["open"]

        app.process.kill()
        app.end(signal.SIGTERM)
        assert_clean_end(alerts)
        wait_for(lambda: not job.is_stopped)


def test_the_window_catches_up_after_a_long_hang(desktop, machine, gpu):
    from support.a11y import Screen

    with desktop.launch("--sysroot", machine.root, "--interval", "0.1") as app:
        screen = Screen(app)
        screen.expect("15.0 GiB free")
        desktop.processes[0].send_signal(signal.SIGSTOP)
        try:
            gpu.set_memory(vram=8 * GIB)
            pass_samples(gpu, 150)
            gpu.set_memory(vram=9 * GIB)
        finally:
            desktop.processes[0].send_signal(signal.SIGCONT)
        screen.expect("7.0 GiB free")


@pytest.mark.smoke
def test_a_logout_is_a_clean_end(desktop, machine, gpu, alerts):
    gpu.set_memory(vram=15 * GIB)
    with launch_on_own_display(desktop, machine, "--interval", "0.1") as (app, _):
        wait_for(lambda: stored()["episodes"] and desktop.count_bubbles())
        app.process.send_signal(signal.SIGHUP)
        wait_for(app.has_quit)
        assert_clean_end(alerts)
        wait_for(lambda: desktop.count_bubbles() == 0)


@pytest.fixture
def dunst(desktop):
    class Dunst:
        def stop(self):
            (process,) = [found for found in desktop.processes if found.args[0] == "dunst"]
            desktop.stop(process, signal.SIGKILL)
            wait_for(lambda: not desktop.has_name(DAEMON))

        def start(self):
            desktop.notifications.clear()
            desktop.start("dunst", "-config", desktop.dir / "dunstrc")
            wait_for(lambda: desktop.has_name(DAEMON))

    yield Dunst()
    if not desktop.has_name(DAEMON):
        Dunst().start()


def test_a_daemon_is_told_when_it_appears_and_after_a_restart(desktop, machine, gpu, dunst):
    dunst.stop()
    gpu.set_memory(vram=15 * GIB)
    with desktop.launch("--sysroot", machine.root, "--interval", "0.1"):
        pass_samples(gpu, 5)
        gpu.set_memory(vram=15.5 * GIB)
        pass_samples(gpu, 3)
        for _ in range(2):
            dunst.start()
            wait_for(lambda: desktop.count_bubbles() == 1)
            assert "512 MiB is free" in wait_for(lambda: desktop.notifications)[-1].body
            dunst.stop()

        dunst.start()
        wait_for(lambda: desktop.count_bubbles() == 1)
        run("dunstctl", "close-all")
        pass_samples(gpu, 3)
        dunst.stop()
        dunst.start()
        pass_samples(gpu, 5)
        assert desktop.count_bubbles() == 0


def test_an_episode_that_nobody_was_told_of_silences_no_other(desktop, machine, gpu, alerts, dunst):
    dunst.stop()
    gpu.set_memory(vram=15 * GIB)
    with desktop.launch("--sysroot", machine.root, "--interval", "0.1"):
        alerts.expect("begin critical")
        gpu.set_memory(vram=GIB)
        alerts.expect("begin critical", "end ok")
        dunst.start()
        pass_samples(gpu, 3)
        assert desktop.count_bubbles() == 0

        gpu.set_memory(vram=15 * GIB)
        wait_for(lambda: desktop.count_bubbles() == 1)
