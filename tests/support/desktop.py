"""A private desktop: X server, session bus, window manager and notification daemon."""

import contextlib
import json
import os
import re
import select
import shutil
import signal
import struct
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path
from types import SimpleNamespace

import pytest
from gi.repository import Gio, GLib

from .programs import APP_ID, BUILD, PATIENCE_S, SPILLWAY, STRICT, wait_for
from .serve import pass_samples

DUNSTRC = """
[global]
markup = full
origin = bottom-right
width = 420
dmenu = {dmenu}
[urgency_normal]
timeout = 0
"""


# Whatever else the machine has installed, such as portals, must not start by itself.
BUS_CONFIG = """<busconfig>
  <type>session</type>
  <listen>unix:path={dir}/session-bus</listen>
  <servicedir>{dir}/services</servicedir>
  <policy context="default">
    <allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/>
  </policy>
</busconfig>
"""
SERVICES = ["org.a11y.Bus", "org.xfce.Xfconf"]

# What a process that is not the test's own child prints when it crashes, or the app says of it.
CRASH = r"CRITICAL|Sanitizer|runtime error|ended by signal (5|6|11)\b"

# As on GNOME, so that widths are the ones that most users get.
GTK_SETTINGS = """
[Settings]
gtk-font-name = Cantarell 11
gtk-decoration-layout = :close
gtk-enable-animations = false
"""


def is_built_with(library, *version):
    """Whether the build has that version of the library."""
    found = json.loads((BUILD / "meson-info/intro-dependencies.json").read_text())
    return any(each["name"] == library and each["version"].split(".")[:2] == list(map(str, version))
               for each in found)


needs_named_menus = pytest.mark.skipif(is_built_with("gtk4", 4, 18),
                                       reason="GTK 4.18 gives menu items no name over AT-SPI")
needs_hidden_rows = pytest.mark.skipif(is_built_with("gtk4", 4, 18),
                                       reason="GTK 4.18 lists only what is in sight over AT-SPI")


def run(*command):
    return subprocess.check_output([*map(str, command)], text=True, timeout=PATIENCE_S).strip()


class Desktop:
    """Puts itself into the environment. AT-SPI connects once, so make one for each process."""

    def __init__(self, size="1920x1080", services=()):
        # A socket's path must be short.
        self.dir = Path(tempfile.mkdtemp(prefix="spillway-"))
        self.processes = []
        self.notifications = []
        self.spies = []
        self.log = open(self.dir / "log", "w")

        for name in ("WAYLAND_DISPLAY", "AT_SPI_BUS_ADDRESS", "SESSION_MANAGER", "GTK_A11Y",
                     "NO_AT_BRIDGE", "GSK_RENDERER", "GTK_THEME", "XDG_CURRENT_DESKTOP"):
            os.environ.pop(name, None)
        os.environ.update(
            HOME=str(self.dir),
            XDG_RUNTIME_DIR=str(self.dir),
            XDG_CONFIG_HOME=str(self.dir / "config"),
            XDG_CONFIG_DIRS=str(self.dir / "defaults"),
            XDG_CACHE_HOME=str(self.dir / "cache"),
            GDK_BACKEND="x11",
            GIO_USE_VFS="local",
        )
        (self.dir / "defaults/gtk-4.0").mkdir(parents=True)
        (self.dir / "defaults/gtk-4.0/settings.ini").write_text(GTK_SETTINGS)
        display = self._start_announcing(
            "Xvfb", "-displayfd", "1", "-screen", "0", f"{size}x24", "-nolisten", "tcp",
            "-noreset", "-fbdir", self.dir,
        )
        os.environ["DISPLAY"] = f":{display}"
        (self.dir / "services").mkdir()
        for name in [*SERVICES, *services]:
            for path in Path("/usr/share/dbus-1/services").glob(f"{name}.service"):
                shutil.copy(path, self.dir / "services")
        (self.dir / "bus.conf").write_text(BUS_CONFIG.format(dir=self.dir))
        os.environ["DBUS_SESSION_BUS_ADDRESS"] = self._start_announcing(
            "dbus-daemon", "--nofork", "--print-address", f"--config-file={self.dir}/bus.conf")
        self.bus = self.connect()
        self._start_services()

    def _start_services(self):
        self.start("xfwm4", "--compositor=off")
        (self.dir / "dunstrc").write_text(DUNSTRC.format(dmenu=self.dir / "dmenu"))
        self.start("dunst", "-config", self.dir / "dunstrc")
        wait_for(lambda: self.has_name("org.freedesktop.Notifications"), "dunst")
        wait_for(lambda: "window id" in run("xprop", "-root", "_NET_SUPPORTING_WM_CHECK"), "xfwm4")
        self.spy("member='Notify'", self._on_notify)

    def start(self, *command, **options):
        options = {"stdout": self.log, "stderr": self.log, **options}
        process = subprocess.Popen([*map(str, command)], start_new_session=True, **options)
        self.processes.append(process)
        return process

    def _start_announcing(self, *command):
        return self.start(*command, stdout=subprocess.PIPE, text=True).stdout.readline().strip()

    def stop(self, process, how=signal.SIGTERM):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, how)
        process.wait(PATIENCE_S)
        self.processes.remove(process)

    def close(self):
        # Xfce's programs can hang on SIGTERM. The X server, which came first, has a socket to remove.
        for process in reversed(self.processes[1:]):
            self.stop(process, signal.SIGKILL)
        self.stop(self.processes[0])
        self.log.close()
        shutil.rmtree(self.dir, ignore_errors=True)

    def connect(self, address=None):
        flags = Gio.DBusConnectionFlags
        return Gio.DBusConnection.new_for_address_sync(
            address or os.environ["DBUS_SESSION_BUS_ADDRESS"],
            flags.AUTHENTICATION_CLIENT | flags.MESSAGE_BUS_CONNECTION, None, None,
        )

    def call(self, name, path, method, signature=None, *arguments, bus=None):
        interface, _, member = method.rpartition(".")
        parameters = GLib.Variant(signature, arguments) if signature else None
        return (bus or self.bus).call_sync(
            name, path, interface, member, parameters, None, 0, PATIENCE_S * 1000, None
        ).unpack()

    def has_name(self, name):
        method = "org.freedesktop.DBus.NameHasOwner"
        return self.call("org.freedesktop.DBus", "/", method, "(s)", name)[0]

    def spy(self, rule, callback):
        """Calls `callback` from another thread with each matching message, until closed."""
        def on_message(connection, message, incoming):
            if not incoming or message.get_sender() == "org.freedesktop.DBus":
                return message
            callback(message)
            return None

        connection = self.connect()
        connection.add_filter(on_message)
        self.call("org.freedesktop.DBus", "/org/freedesktop/DBus",
                  "org.freedesktop.DBus.Monitoring.BecomeMonitor", "(asu)", [rule], 0,
                  bus=connection)
        self.spies.append(connection)
        return connection

    def _on_notify(self, message):
        _, replaces, _, title, body, actions, hints, _ = message.get_body().unpack()
        self.notifications.append(SimpleNamespace(
            time=time.monotonic(), replaces=replaces,
            title=title, body=body.replace("\u202f", " "),
            buttons=[label for label in actions[1::2] if label], urgency=hints["urgency"],
        ))

    def list_colors(self, width, height, x=0, y=0):
        """The colours in a rectangle of the screen, from the server's own dump of it."""
        with open(self.dir / "Xvfb_screen0", "rb") as screen:
            header = struct.unpack(">25I", screen.read(100))
            screen.seek(header[0] + 12 * header[19] + y * header[12])
            rows = [screen.read(header[12])[4 * x:4 * (x + width)] for _ in range(height)]
        return {pixel & 0xFFFFFF for pixel in memoryview(b"".join(rows)).cast("I")}

    def wait_for_samples(self, gpu, count):
        """Returns once the app has read the GPU's memory that many more times."""
        pass_samples(gpu, count)

    def count_bubbles(self):
        return int(run("dunstctl", "count", "displayed"))

    def click_bubble(self):
        run("dunstctl", "action", 0)

    def press_bubble_button(self, label):
        script = self.dir / "dmenu"
        script.write_text(f"#!/bin/sh\ngrep -F '{label}'\n")
        script.chmod(0o755)
        run("dunstctl", "context")

    @contextlib.contextmanager
    def dropping(self, path, app):
        """Drags the file onto the app's window, out of a program that stays for the block."""
        source = self.start(sys.executable, Path(__file__).with_name("drag_source.py"), path,
                            stdout=subprocess.PIPE, env={**os.environ, "GSK_RENDERER": "cairo"})
        window = run("xdotool", "search", "--sync", "--onlyvisible", "--name", "Drag source")
        run("xdotool", "windowmove", "--sync", window, 1500, 200)

        def start_dragging():
            run("xdotool", "mouseup", 1, "mousemove", 1520, 220, "mousedown", 1, "sleep", 0.2,
                "mousemove", 1540, 240, "mousemove", 1560, 260)
            return select.select([source.stdout], [], [], 1)[0]

        wait_for(start_dragging, "the drag")
        for step in range(10):
            app.point(200 + step, 200, "sleep", 0.05)
        run("xdotool", "mouseup", 1)
        yield
        self.stop(source)

    def activate(self, action, *parameters):
        self.call(APP_ID, "/" + APP_ID.replace(".", "/"), "org.gtk.Actions.Activate",
                  "(sava{sv})", action, parameters, {})

    def launch(self, *arguments, env=None, prefix=()):
        return App(self, arguments, env or {}, prefix)

    def launch_again(self, *arguments):
        """Hands a command line to the running app."""
        subprocess.run([SPILLWAY, *arguments], check=True, timeout=PATIENCE_S,
                       env={**os.environ, "LSAN_OPTIONS": "detect_leaks=0"})


class App:
    """The running app, with the watcher that it starts and the apps that the watcher starts. Leaving the
    block checks that they quit cleanly and have not complained."""

    def __init__(self, desktop, arguments, env, prefix):
        self.desktop = desktop
        self.errors = tempfile.TemporaryFile("a+")
        self.mark = uuid.uuid4().hex
        env = {
            **os.environ,
            "TEST_MARK": self.mark,
            # This version warns about its own layout of any message dialog.
            **({"G_DEBUG": "fatal-criticals"} if is_built_with("libadwaita-1", 1, 7) else STRICT),
            "GDK_DEBUG": "no-portals",
            "ADW_DISABLE_PORTAL": "1",
            # Fontconfig and GTK keep memory until exit on purpose.
            "LSAN_OPTIONS": "detect_leaks=0",
            **env,
        }
        self.process = desktop.start(*prefix, SPILLWAY, *arguments, env=env, stderr=self.errors)
        wait_for(lambda: desktop.has_name(APP_ID) or self.process.poll() is not None, "the app")

    def list_pids(self, program, *arguments):
        """The processes of a program that descend from the first one. They need not be its children."""
        found = []
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                words = (folder / "cmdline").read_text(errors="replace").split("\0")
                if ([Path(words[0]).name, *words[1:len(arguments) + 1]] == [program, *arguments]
                        and self.mark.encode() in (folder / "environ").read_bytes()):
                    found.append(int(folder.name))
        return found

    @property
    def pids(self):
        return self.list_pids("spillway")

    @property
    def watchers(self):
        return self.list_pids("spillwayctl", "serve")

    def has_quit(self):
        return self.process.poll() is not None and not self.pids and not self.watchers

    def windows(self):
        command = "xdotool", "search", "--onlyvisible", "--pid"
        return [window for pid in self.pids for window in
                subprocess.run([*command, str(pid)], capture_output=True, text=True).stdout.split()]

    @property
    def window(self):
        return min(wait_for(self.windows, "a window"), key=int)

    def size(self):
        geometry = dict(
            line.split("=")
            for line in run("xdotool", "getwindowgeometry", "--shell", self.window).split()
        )
        return int(geometry["WIDTH"]), int(geometry["HEIGHT"])

    def resize(self, width, height):
        run("xdotool", "windowsize", self.window, width, height)
        wait_for(lambda: self.size() == (width, height), "the new size")

    def press(self, *keys):
        run("xdotool", "windowactivate", "--sync", self.window, "key", *keys)

    def point(self, x, y, *then):
        run("xdotool", "mousemove", "--window", self.window, int(x), int(y), *then)

    def park_pointer(self):
        run("xdotool", "mousemove", 1900, 500)

    def screenshot(self, path):
        run("import", "-window", self.window, path)

    def end(self, how):
        """The app goes first, since it would start a watcher again."""
        for list_pids in (lambda: self.pids, lambda: self.watchers):
            for pid in list_pids():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, how)
                    os.kill(pid, signal.SIGCONT)
            wait_for(lambda: not list_pids(), "Spillway to end")

    def kill(self):
        self.end(signal.SIGKILL)
        self.__exit__("killed")

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.end(signal.SIGTERM)
        self.desktop.stop(self.process)
        wait_for(lambda: not self.desktop.has_name(APP_ID), "the app to leave the bus")
        self.park_pointer()
        self.errors.seek(0)
        errors = self.errors.read()
        self.errors.close()
        print(errors)
        assert failure or (self.process.returncode == 0 and not re.search(CRASH, errors)), errors
