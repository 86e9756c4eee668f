"""A real xfce4-panel with a tray, whose first icon lies in the screen's corner."""

from .a11y import Screen, atspi, name
from .desktop import run
from .programs import wait_for

WATCHER = "org.kde.StatusNotifierWatcher"
GAUGE_OUTLINE = 0x241F31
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


class Panel:
    def __init__(self, desktop):
        self.desktop = desktop
        self.screen = Screen(self)
        self.start()

    def start(self):
        self.process = self.desktop.start("xfce4-panel", "--disable-wm-check")
        wait_for(lambda: self.desktop.has_name(WATCHER), "the panel")

    def stop(self):
        self.desktop.stop(self.process)
        wait_for(lambda: not self.desktop.has_name(WATCHER), "the panel to go")

    def shows_icon(self):
        return GAUGE_OUTLINE in self.desktop.list_colors(32, 30)

    def wait_for_icon(self):
        wait_for(self.shows_icon, "the icon")

    def click(self, button=1):
        self.wait_for_icon()
        run("xdotool", "mousemove", 16, 16, "click", button)

    def open_menu(self):
        before = self.count_windows()
        self.click(3)
        wait_for(lambda: self.count_windows() > before, "the menu")

    def count_windows(self):
        return len(run("xdotool", "search", "--onlyvisible", "--class", "xfce4-panel|wrapper").split())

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
        self.open_menu()
        passed = [self.step_down()]
        while not passed[-1].startswith(start):
            passed.append(self.step_down())
            assert passed[-1] != passed[0], f"no “{start}” among {passed}"
        run("xdotool", "key", "Return")
        return passed
