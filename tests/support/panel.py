"""A real xfce4-panel with a tray, whose first icon lies in the screen's corner."""

import re
import signal
import subprocess

from .a11y import Screen, atspi, name
from .desktop import run
from .programs import wait_for

WATCHER = "org.kde.StatusNotifierWatcher"
MENU_MIN_HEIGHT = 100
TILE_COLORS = {0x241F31, 0xF6D32D, 0xC01C28}
CONFIG = """<channel name="xfce4-panel" version="1.0">
  <property name="configver" type="int" value="2"/>
  <property name="panels" type="array">
    <value type="int" value="1"/>
    <property name="panel-1" type="empty">
      <property name="position" type="string" value="p=6;x=0;y=0"/>
      <property name="position-locked" type="bool" value="true"/>
      <property name="size" type="uint" value="32"/>
      <property name="length" type="uint" value="100"/>
      <property name="plugin-ids" type="array"><value type="int" value="1"/></property>
    </property>
  </property>
  <property name="plugins" type="empty">
    <property name="plugin-1" type="string" value="systray"/>
  </property>
</channel>
"""


def is_viewable(window):
    return b"IsViewable" in subprocess.run(["xwininfo", "-id", window], capture_output=True).stdout


class Panel:
    def __init__(self, desktop):
        self.desktop = desktop
        self.screen = Screen(self, "xfce4-panel")
        self.start()

    def start(self):
        self.process = self.desktop.start("xfce4-panel", "--disable-wm-check")
        wait_for(lambda: self.desktop.has_name(WATCHER), "the panel")

    def stop(self):
        """As in a crash, since it can hang on SIGTERM."""
        self.desktop.stop(self.process, signal.SIGKILL)
        wait_for(lambda: not any(map(self.desktop.has_name, [WATCHER, "org.xfce.Panel"])), "the panel to go")

    def shows_icon(self):
        return not TILE_COLORS.isdisjoint(self.desktop.list_colors(32, 30))

    def wait_for_icon(self):
        wait_for(self.shows_icon, "the icon")

    def click(self, button=1):
        self.wait_for_icon()
        run("xdotool", "mousemove", 16, 16, "click", button)

    def open_menu(self):
        """Returns the first item; None if it is the panel's own menu, shown until ours has loaded."""
        self.click(3)
        wait_for(self.shows_menu, "the menu")
        if (first := self.step_down()) != "Properties":
            return first

        self.close_menu("Escape")
        return None

    def close_menu(self, key):
        run("xdotool", "key", key)
        wait_for(lambda: not self.shows_menu(), "the menu to close")

    def shows_menu(self):
        """Tooltips come and go, so only what is as tall as a menu counts."""
        tree = run("xwininfo", "-root", "-children")
        candidates = re.findall(r'(0x\w+) .*"wrapper[^"]*".*\s\d+x(\d+)\+', tree)
        return any(int(height) > MENU_MIN_HEIGHT and is_viewable(window) for window, height in candidates)

    def step_down(self):
        """Moves to the next item of the open menu, and returns its text as the panel shows it.

        The menu is not in the panel's AT-SPI tree, but its items announce themselves.
        """
        announced = []

        def on_selected(event):
            if event.detail1:
                announced.append(name(event.source))

        atspi().Registry.registerEventListener(on_selected, "object:state-changed:selected")
        self.screen.all()
        run("xdotool", "key", "Down")
        wait_for(lambda: self.screen.all() and announced, "an item")
        atspi().Registry.deregisterEventListener(on_selected, "object:state-changed:selected")
        return announced[-1]

    def choose(self, start):
        """Opens the menu and picks the item that begins with `start`. Returns those up to it."""
        passed = [wait_for(self.open_menu, "our menu")]
        while not passed[-1].startswith(start):
            passed.append(self.step_down())
            assert passed[-1] != passed[0], f"no “{start}” among {passed}"
        self.close_menu("Return")
        return passed
