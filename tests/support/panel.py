"""A real xfce4-panel with a tray, whose first icon lies in the screen's corner."""

from .a11y import Screen, name
from .desktop import run
from .programs import wait_for

WATCHER = "org.kde.StatusNotifierWatcher"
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


class PanelScreen(Screen):
    """The tray runs in a child process of the panel."""

    def is_ours(self, application):
        return application.name.startswith("wrapper")


class Panel:
    def __init__(self, desktop):
        self.desktop = desktop
        self.screen = PanelScreen(self)
        self.start()

    def start(self):
        self.process = self.desktop.start("xfce4-panel", "--disable-wm-check")
        wait_for(lambda: self.desktop.has_name(WATCHER), "the panel")

    def stop(self):
        self.desktop.stop(self.process)
        wait_for(lambda: not self.desktop.has_name(WATCHER), "the panel to go")

    def wait_for_icon(self):
        def is_shown(button):
            return self.screen.has_state(button, "SHOWING") and self.screen.centre(button)[0] < 32

        wait_for(lambda: any(map(is_shown, self.screen.all(role="push button"))), "the icon")

    def click(self, button=1):
        self.wait_for_icon()
        run("xdotool", "mousemove", 16, 16, "click", button)

    def list_menu(self):
        return self.screen.read(lambda: [
            item for item in self.screen.all(role="menu item") if self.screen.has_state(item, "SHOWING")
        ])

    def open_menu(self):
        self.click(3)
        return [name(item) for item in wait_for(self.list_menu, "the menu")]

    def choose(self, start):
        """Clicks the item of the open menu that begins with `start`."""
        item = wait_for(lambda: [i for i in self.list_menu() if name(i).startswith(start)], start)[0]
        box = item.queryComponent().getExtents(0)
        run("xdotool", "mousemove", box.x + 40, box.y + box.height // 2)
        wait_for(lambda: self.screen.has_state(item, "SELECTED"), "the pointer to arrive")
        run("xdotool", "key", "Return")
        wait_for(lambda: not self.list_menu(), "the menu to close")

    def read_tooltip(self):
        self.wait_for_icon()
        return self.screen.read(lambda: " ".join(
            button.description.replace("\u202f", " ") for button in self.screen.all(role="push button")
        ))
