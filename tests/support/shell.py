"""The real GNOME Shell of Debian 13, headless on Wayland, from the root that SPILLWAY_SHELL_ROOT names."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from .desktop import BUS_CONFIG, App, Desktop
from .machine import link, write
from .programs import APP_ID, BUILD, SOURCE, wait_for

UUID = "indicator@spillway.github.io"
TRAY_UUID = "ubuntu-appindicators@ubuntu.com"
ZIP = BUILD / f"data/gnome-shell/{UUID}.shell-extension.zip"

SETTINGS = """
[org/gnome/shell]
welcome-dialog-last-shown-version='999'
[org/gnome/desktop/interface]
enable-animations=false
font-name='Cantarell 11'
[org/gnome/desktop/background]
picture-uri=''
picture-uri-dark=''
primary-color='#3d4f66'
[org/gnome/desktop/session]
idle-delay=uint32 0
"""

# What the tests' scripts can use. The keyboard and the pointer go through the compositor's own input.
PRELUDE = """
const {Clutter, GLib, St} = imports.gi;
const seat = Clutter.get_default_backend().get_default_seat();
globalThis.test = {
    keyboard: seat.create_virtual_device(Clutter.InputDeviceType.KEYBOARD_DEVICE),
    pointer: seat.create_virtual_device(Clutter.InputDeviceType.POINTER_DEVICE),
    walk: actor => actor?.mapped ? [actor, ...actor.get_children().flatMap(test.walk)] : [],
    labels: root => test.walk(root).filter(actor => actor instanceof Clutter.Text && actor.get_text()),
    press(...names) {
        for (const name of names)
            this.keyboard.notify_keyval(GLib.get_monotonic_time(), Clutter[`KEY_${name}`], 1);
        for (const name of names.reverse())
            this.keyboard.notify_keyval(GLib.get_monotonic_time(), Clutter[`KEY_${name}`], 0);
    },
    point(actor) {
        const centre = actor.get_transformed_extents().get_center();
        this.pointer.notify_absolute_motion(GLib.get_monotonic_time(), centre.x, centre.y);
        return actor;
    },
    click() {
        for (const state of [1, 0])
            this.pointer.notify_button(GLib.get_monotonic_time(), Clutter.BUTTON_PRIMARY, state);
    },
};
null
"""


class Shell(Desktop):
    """Has its own session bus, and a system bus on which nothing runs."""

    def __init__(self, language="en", size="1280x900"):
        self.size = size
        self.root = os.environ.get("SPILLWAY_SHELL_ROOT") or pytest.skip("SPILLWAY_SHELL_ROOT is not set")
        self.dir = Path(tempfile.mkdtemp(prefix="spillway-"))
        self.processes = []
        self.log = open(self.dir / "log", "a+")
        for name in ("DISPLAY", "GTK_A11Y", "AT_SPI_BUS_ADDRESS"):
            os.environ.pop(name, None)
        os.environ.update(HOME=str(self.dir), XDG_RUNTIME_DIR=str(self.dir), XDG_CURRENT_DESKTOP="GNOME",
                          WAYLAND_DISPLAY="wayland-0", GDK_BACKEND="wayland", GIO_USE_VFS="local",
                          DBUS_SYSTEM_BUS_ADDRESS=self.start_bus("system"),
                          DBUS_SESSION_BUS_ADDRESS=self.start_bus("session"))
        self.bus = self.connect()
        self.start("/usr/libexec/at-spi-bus-launcher", "--launch-immediately")
        wait_for(lambda: self.has_name("org.a11y.Bus"))

        write(self.dir / ".config/glib-2.0/settings/keyfile", SETTINGS)
        write(self.dir / f".local/share/applications/{APP_ID}.desktop",
              (BUILD / f"data/{APP_ID}.desktop").read_text().replace("Exec=spillway", "Exec=true"))
        link(self.dir / f".local/share/icons/hicolor/scalable/apps/{APP_ID}.svg",
             Path(shutil.copy(SOURCE / "data/icons/app.svg", self.dir)))
        self.prefix = self.confine(language)
        subprocess.run([*self.prefix, "gnome-extensions", "install", shutil.copy(ZIP, self.dir)], check=True)
        self.start_shell()

    def start_bus(self, name):
        write(self.dir / name / "conf", BUS_CONFIG.format(dir=self.dir / name))
        return self._start_announcing("dbus-daemon", "--nofork", "--print-address",
                                      f"--config-file={self.dir / name}/conf")

    def confine(self, language):
        """It shares the PIDs, by which it tells whose a window or a notification is."""
        variables = {name: os.environ[name] for name in (
            "HOME", "XDG_RUNTIME_DIR", "XDG_CURRENT_DESKTOP", "DBUS_SYSTEM_BUS_ADDRESS",
            "DBUS_SESSION_BUS_ADDRESS")}
        variables.update(PATH="/usr/bin", GSETTINGS_BACKEND="keyfile", LANG="en_US.UTF-8", LANGUAGE=language)
        return ["bwrap", "--die-with-parent", "--ro-bind", self.root, "/", "--dev", "/dev", "--proc", "/proc",
                "--tmpfs", "/tmp", "--tmpfs", "/run", "--bind", self.dir, self.dir,
                "env", "-i", *(f"{name}={value}" for name, value in variables.items())]

    def start_shell(self):
        self.process = self.start(*self.prefix, "gnome-shell", "--headless", "--wayland", "--no-x11",
                                  "--virtual-monitor", self.size, "--unsafe-mode")
        wait_for(lambda: "GNOME Shell started" in self.read_log(), "the Shell", extra_s=60)
        self.start(*self.prefix, "gjs", "-m", "/usr/share/gnome-shell/org.gnome.Shell.Notifications")
        wait_for(lambda: self.has_name("org.freedesktop.Notifications"), "its notifications")
        self.eval(PRELUDE)
        self.eval("Main.overview.hide()")

        # It warns of being run as root, and in unsafe mode.
        self.eval("Main.messageTray.getSources().forEach(source => source.destroy())")

    def read_log(self):
        return (self.dir / "log").read_text(errors="replace")

    def close(self):
        for process in reversed(self.processes[:]):
            self.stop(process, signal.SIGKILL)
        self.log.close()
        shutil.rmtree(self.dir, ignore_errors=True)

    def eval(self, script):
        is_done, result = self.call("org.gnome.Shell", "/org/gnome/Shell", "org.gnome.Shell.Eval", "(s)",
                                    script)
        assert is_done, result
        return json.loads(result) if result else None

    def set_enabled(self, uuid, is_enabled):
        self.eval(f"Main.extensionManager.{'enable' if is_enabled else 'disable'}Extension('{uuid}')")
        wait_for(lambda: (self.eval(f"Main.extensionManager.lookup('{uuid}').state") == 1) == is_enabled)

    @contextlib.contextmanager
    def forgetting(self, uuid):
        """Meanwhile the Shell does not know the extension, as if that was installed after the login."""
        self.eval(f"test.forgotten = Main.extensionManager.lookup('{uuid}');"
                  f"Main.extensionManager._extensions.delete('{uuid}')")
        try:
            yield
        finally:
            self.eval(f"Main.extensionManager._extensions.set('{uuid}', test.forgotten); null")

    def texts(self, actor="global.stage"):
        texts = self.eval(f"test.labels({actor}).map(label => label.get_text())")
        return [text.replace("\u202f", " ") for text in texts]

    def expect(self, text, actor="global.stage"):
        try:
            wait_for(lambda: any(text in shown for shown in self.texts(actor)), text)
        except AssertionError as error:
            raise AssertionError(f"{error}; the Shell shows {self.texts(actor)}") from None

    def click(self, actor):
        """Once the pointer is over it, which takes a frame after it has appeared."""
        wait_for(lambda: self.eval(
            f"(actor => test.walk(actor).concat(actor.get_parent()).some(part => part.has_pointer))"
            f"(test.point({actor}))"), actor)
        self.eval("test.click()")

    def click_text(self, start, actor="global.stage"):
        self.expect(start, actor)
        self.click(f"(label => {{ while (!label.reactive) label = label.get_parent(); return label; }})"
                   f"(test.labels({actor}).find(label => label.get_text().startsWith({json.dumps(start)})))")

    def press(self, *keys):
        for key in keys:
            self.eval(f"test.press(...{json.dumps(key.split('+'))})")

    def list_windows(self):
        """The width and height of each."""
        return self.eval("global.get_window_actors().map(actor => actor.meta_window.get_frame_rect())"
                         ".map(box => [box.width, box.height])")

    def screenshot(self, path):
        self.call("org.gnome.Shell", "/org/gnome/Shell/Screenshot", "org.gnome.Shell.Screenshot.Screenshot",
                  "(bbs)", False, False, str(self.dir / "shot.png"))
        shutil.move(self.dir / "shot.png", path)

    def launch(self, *arguments, env=None, prefix=()):
        return WaylandApp(self, arguments, env or {}, prefix)


class WaylandApp(App):
    def park_pointer(self):
        self.desktop.eval("test.pointer.notify_absolute_motion(0, 640, 890)")
