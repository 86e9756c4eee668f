"""Running without a window, the user's command, and starting at login."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from gi.repository import Gio, GLib

from support.a11y import Screen
from support.desktop import run
from support.machine import GIB
from support.programs import APP_ID, SPILLWAY, get_setting, set_setting, wait_for

PORTAL = "org.freedesktop.portal.Desktop"
PORTAL_XML = """<node><interface name="org.freedesktop.portal.Background">
  <method name="RequestBackground">
    <arg type="s" direction="in"/><arg type="a{sv}" direction="in"/><arg type="o" direction="out"/>
  </method>
  <method name="SetStatus"><arg type="a{sv}" direction="in"/></method>
</interface></node>"""


def get_autostart_file():
    return Path(os.environ["XDG_CONFIG_HOME"], "autostart", f"{APP_ID}.desktop")


def launch(desktop, machine, *options, **settings):
    return desktop.launch("--sysroot", machine.root, "--interval", "0.2", *options, **settings)


def test_without_a_tray_it_says_once_that_it_is_there(desktop, machine):
    gpu = machine.add_radeon()
    with launch(desktop, machine, "--background") as app:
        (notification,) = wait_for(lambda: desktop.notifications)
        assert "still watching" in notification.title and "Quit" in notification.body
        assert app.pids == [] and "libgtk" not in Path(f"/proc/{app.process.pid}/maps").read_text()
        wait_for(lambda: desktop.count_bubbles() == 1)
        desktop.press_bubble_button("Quit")
        wait_for(app.has_quit)

    with launch(desktop, machine, "--background"):
        desktop.wait_for_samples(gpu, 15)
        gpu.set_memory(vram=15 * GIB)
        wait_for(lambda: len(desktop.notifications) > 1)
        assert "critically" in desktop.notifications[1].title


def test_it_can_outlive_its_window_and_starting_again_shows_it(desktop, machine):
    gpu = machine.add_radeon()
    set_setting("run-in-background", "true")
    set_setting("background-explained", "true")
    with launch(desktop, machine) as app:
        app.press("ctrl+w")
        wait_for(lambda: not app.windows())
        gpu.set_memory(vram=15 * GIB)
        wait_for(lambda: desktop.notifications)

        wait_for(lambda: not app.pids, "GTK to leave the memory")
        with launch(desktop, machine) as again:
            Screen(again).expect("1.0 GiB free")
            assert not again.watchers
            desktop.activate("quit")
            wait_for(app.has_quit)


def test_the_first_start_offers_once_to_keep_watching(desktop, machine):
    machine.add_radeon()
    with launch(desktop, machine) as app:
        Screen(app).click("Turn On")
        wait_for(get_autostart_file().exists)
        app.press("ctrl+w")
        wait_for(lambda: not app.windows())
        assert app.watchers

    set_setting("run-in-background", "false")
    with launch(desktop, machine) as app:
        screen = Screen(app)
        screen.expect("15.0 GiB free")
        assert screen.all("Turn On") == []


def test_the_first_close_asks_and_only_an_answer_ends_the_watch(desktop, machine):
    gpu = machine.add_radeon()
    set_setting("background-explained", "true")
    with launch(desktop, machine) as app:
        screen = Screen(app)
        app.press("ctrl+w")
        screen.expect("Keep Watching?")
        wait_for(lambda: run("xdotool", "key", "Escape") or len(app.windows()) == 1, "the question to go")

        app.press("ctrl+w")
        screen.click("Keep Watching")
        wait_for(get_autostart_file().exists)
        wait_for(lambda: not app.windows())
        gpu.set_memory(vram=15 * GIB)
        wait_for(lambda: desktop.notifications)

    set_setting("run-in-background", "false")
    with launch(desktop, machine) as app:
        app.press("ctrl+w")
        wait_for(app.has_quit)


def test_the_command_gets_the_facts_as_variables(desktop, machine, tmp_path):
    gpu = machine.add_radeon()
    machine.add_process(7, "$(touch x);'").hold(gpu, vram=9 * GIB)
    set_setting("muted-gpus", f"['{gpu.address}']")
    set_setting("alert-command", "\"env > draft && mv draft $SPILLWAY_EVENT\"")

    def read(event):
        wait_for((tmp_path / event).exists, event)
        return dict(line.partition("=")[::2] for line in (tmp_path / event).read_text().splitlines())

    with launch(desktop, machine, prefix=["env", "-C", tmp_path]):
        gpu.set_memory(vram=15 * GIB)
        facts = read("begin")
        gpu.unplug()
        assert (read("end")["SPILLWAY_GPU"], read("end")["SPILLWAY_FREE"]) == (gpu.address, "")
        assert desktop.notifications == []

    expected = {
        "EVENT": "begin", "SOURCE": f"sysroot:{machine.root}", "GPU": gpu.address,
        "GPU_NAME": "Radeon RX 7600 XT", "LEVEL": "critical", "SPILLING": "false",
        "FREE": str(GIB), "CAPACITY": str(16 * GIB), "SPILLED": "0", "HOLDER": "$(touch x);'",
        "HOLDER_PID": "7", "HOLDER_BYTES": str(9 * GIB),
    }
    assert {key: facts[f"SPILLWAY_{key}"] for key in expected} == expected
    assert "GSK_RENDERER" not in facts and not (tmp_path / "x").exists()


def test_quitting_ends_the_episode(desktop, machine, tmp_path):
    machine.add_radeon(used=15 * GIB)
    set_setting("alert-command", f"'echo $SPILLWAY_EVENT >> {tmp_path}/events'")
    with launch(desktop, machine) as app:
        wait_for((tmp_path / "events").exists)
        desktop.activate("quit")
        wait_for(app.has_quit)
        wait_for(lambda: (tmp_path / "events").read_text() == "begin\nend\n")


def test_a_command_that_fails_is_reported(desktop, machine):
    machine.add_radeon(used=15 * GIB)
    set_setting("alert-command", "'exit 7'")
    with launch(desktop, machine):
        wait_for(lambda: any("code 7" in notification.body for notification in desktop.notifications))


def test_start_at_login_is_an_autostart_file(desktop, machine):
    file = get_autostart_file()
    with launch(desktop, machine) as app:
        Screen(app).expect("No GPU Found")
        set_setting("start-at-login", "true")
        wait_for(file.exists)
        assert subprocess.check_output(["desktop-file-validate", file]) == b""
        assert f'Exec="{SPILLWAY}" --background' in file.read_text()

        set_setting("start-at-login", "false")
        wait_for(lambda: not file.exists())
        set_setting("start-at-login", "true")
        wait_for(file.exists)

    file.unlink()
    with launch(desktop, machine):
        wait_for(lambda: get_setting("start-at-login") == "false")


def test_start_at_login_can_be_set_while_the_app_is_not_running(desktop, machine):
    for value in ("true", "false"):
        set_setting("start-at-login", value)
        with launch(desktop, machine):
            wait_for(lambda: get_autostart_file().exists() == (value == "true"))
            wait_for(lambda: get_setting("start-at-login-applied") == value)
        assert get_setting("start-at-login") == value


def can_sandbox():
    return shutil.which("bwrap") and subprocess.run(["bwrap", "--bind", "/", "/", "true"]).returncode == 0


@pytest.mark.skipif(not can_sandbox(), reason="bubblewrap cannot run here")
def test_in_a_sandbox_it_asks_a_stand_in_for_the_portal(desktop, machine, tmp_path):
    requests, statuses = [], []
    gpu = machine.add_radeon()
    bus = desktop.connect()

    def answer(connection, sender, path, interface, method, parameters, invocation):
        if method == "SetStatus":
            statuses.append(parameters.unpack()[0]["message"].replace("\u202f", " "))
            return invocation.return_value(None)

        options = parameters.unpack()[1]
        requests.append(options)
        handle = f"{path}/request/{sender[1:].replace('.', '_')}/{options['handle_token']}"
        invocation.return_value(GLib.Variant("(o)", [handle]))
        bus.emit_signal(sender, handle, "org.freedesktop.portal.Request", "Response",
                        GLib.Variant("(ua{sv})", (1, {"autostart": GLib.Variant("b", False)})))

    def serve_until(condition):
        wait_for(lambda: GLib.MainContext.default().iteration(False) is not None and condition())

    interface = Gio.DBusNodeInfo.new_for_xml(PORTAL_XML).interfaces[0]
    bus.register_object("/org/freedesktop/portal/desktop", interface, answer, None, None)
    desktop.call("org.freedesktop.DBus", "/", "org.freedesktop.DBus.RequestName", "(su)", PORTAL, 3, bus=bus)
    (tmp_path / "info").write_text(f"[Application]\nname={APP_ID}\n")
    sandbox = ["bwrap", "--die-with-parent", "--ro-bind", tmp_path / "info", "/.flatpak-info"]
    for folder in Path("/").iterdir():
        sandbox += ["--dev-bind-try", folder, folder] if folder.is_dir() else []

    with launch(desktop, machine, "--background", prefix=sandbox) as app:
        serve_until(lambda: requests and statuses)
        gpu.set_memory(vram=2 * GIB)
        serve_until(lambda: statuses == ["15.0 GiB free", "14.0 GiB free"])
        set_setting("start-at-login", "true")
        serve_until(lambda: len(requests) == 2 and get_setting("start-at-login") == "false")
        desktop.activate("quit")
        serve_until(lambda: app.process.poll() is not None)
    bus.close_sync()

    assert [request["autostart"] for request in requests] == [False, True]
    assert requests[1]["commandline"] == ["spillway", "--background"]
    assert not Path(os.environ["XDG_CONFIG_HOME"], "autostart").exists()


def count_name_seekers(desktop, bus):
    """How many own the app's name, or queue for it."""
    try:
        return len(desktop.call("org.freedesktop.DBus", "/", "org.freedesktop.DBus.ListQueuedOwners",
                                "(s)", APP_ID, bus=bus)[0])
    except GLib.Error:
        return 0


@pytest.mark.parametrize("logs_out", [False, True])
def test_a_window_of_another_login_leaves_the_first_its_notifications(desktop, machine, gpu, logs_out):
    socket = desktop.dir / "other-bus"
    bus = desktop.start("dbus-daemon", "--nofork", f"--config-file={desktop.dir}/bus.conf",
                        f"--address=unix:path={socket}")
    wait_for(socket.exists)
    set_setting("background-explained", "true")
    with launch(desktop, machine, "--background") as app:
        other = desktop.start(SPILLWAY, "--sysroot", machine.root, env={
            **os.environ, "DBUS_SESSION_BUS_ADDRESS": f"unix:path={socket}", "GTK_A11Y": "none"})
        wait_for(lambda: not desktop.has_name(APP_ID), "the watcher to leave")

        # GIO complains, which is fatal here, if a bus closes while the watcher is settling on it.
        connection = desktop.connect(f"unix:path={socket}")
        wait_for(lambda: count_name_seekers(desktop, connection) == 2, "the watcher to arrive")
        connection.close_sync()
        for process in (bus, other) if logs_out else (other, bus):
            desktop.stop(process)

        gpu.set_memory(vram=15 * GIB)
        wait_for(lambda: desktop.notifications)
        assert app.watchers == [app.process.pid]
