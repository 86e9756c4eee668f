"""Reads and works the app as a screen reader does."""

import itertools
import os
import time

from gi.repository import GLib

from .desktop import run
from .programs import PATIENCE_S, wait_for


def atspi():
    # Its cache goes stale, and clearing it can crash.
    os.environ["ATSPI_NO_CACHE"] = "1"

    # Importing it connects to the bus, so that must wait until there is a desktop.
    import pyatspi
    return pyatspi


def walk(node):
    """Leaves out the rows of a table: each question is a round trip, and they are many."""
    yield node
    below = children(node)
    if below and (node.getRoleName() != "list" or "table" not in node.parent.getRoleName()):
        for child in below:
            yield from walk(child)


def children(node):
    return [child for child in map(node.getChildAtIndex, range(node.childCount)) if child is not None]


def name(node):
    return (node.name or "").replace("\u202f", " ")


def get_box(node):
    return node.queryComponent().getExtents(atspi().WINDOW_COORDS)


def find_button(node):
    """The nearest widget at or above `node` that can be clicked, or None."""
    while node is not None and node.getRoleName() != "frame":
        if "Action" in node.get_interfaces() and node.queryAction().nActions:
            if node.queryAction().getName(0).lower() in ("click", "toggle"):
                return node
        node = node.parent
    return None


def is_laid_out(node):
    """GTK lists the buttons of a page that was never shown, and claims to click them, but does not."""
    return get_box(node).width > 0


class Screen:
    """All windows of one app; or, for one that we did not start ourselves, of the program with a name."""

    def __init__(self, app, program=None):
        self.app = app
        self.program = program
        self.table = None

    def is_ours(self, application):
        if self.program:
            return application.name == self.program
        return application.get_process_id() in self.app.pids

    def nodes(self):
        while GLib.MainContext.default().iteration(False):
            pass
        for application in atspi().Registry.getDesktop(0):
            if application and self.is_ours(application):
                yield from walk(application)

    def read(self, reader):
        """Runs `reader` again if a widget goes away under it."""
        deadline = time.monotonic() + PATIENCE_S
        while True:
            assert self.program or not self.app.has_quit(), "the app has exited"
            try:
                return reader()
            except (GLib.Error, LookupError, NotImplementedError):
                if time.monotonic() > deadline:
                    raise

    def matches(self, label, role):
        return (node for node in self.nodes()
                if (label is None or name(node) == label)
                and (role is None or role in node.getRoleName()))

    def all(self, label=None, role=None):
        return self.read(lambda: list(self.matches(label, role)))

    def find(self, label=None, role=None):
        def first():
            return self.read(lambda: list(itertools.islice(self.matches(label, role), 1)))

        return wait_for(first, f"{role or 'a widget'} “{label}”")[0]

    def texts(self):
        return self.read(lambda: [name(node) for node in self.all(role="label")])

    def expect(self, *texts):
        def shows_all():
            missing = set(texts)
            for node in self.matches(None, "label"):
                missing.discard(name(node))
                if not missing:
                    return True
            return False

        self.wait_for(lambda: self.read(shows_all), texts)

    def expect_part(self, part):
        return self.wait_for(lambda: [text for text in self.texts() if part in text], part)[0]

    def wait_for(self, condition, what):
        try:
            return wait_for(condition, what)
        except AssertionError as error:
            raise AssertionError(f"{error}; the app shows {self.texts()}") from None

    def click(self, label):
        """Activates the nearest widget at or above `label` that can be clicked.

        GTK presses a button only a quarter of a second later, so the caller waits for its effect.
        A page's tab is waited for here.
        """
        def attempt():
            for button in map(find_button, self.matches(label, None)):
                if button is not None and is_laid_out(button):
                    role = button.getRoleName()  # first, since a click may close the window
                    return button.queryAction().doAction(0) and (button, role)
            return None

        button, role = wait_for(lambda: self.read(attempt), f"something to click at “{label}”")
        if role == "page tab":
            wait_for(lambda: self.has_state(button, "SELECTED"), f"the page “{label}”")

    def expect_page(self, label):
        """The texts of a page can be read even while another is shown."""
        wait_for(lambda: any(self.has_state(tab, "SELECTED") for tab in self.all(label, "page tab")),
                 f"the page “{label}”")

    def choose(self, *labels):
        """Goes through a menu and its submenus."""
        for label in labels:
            self.click(label)

    def row_nodes(self):
        self.table = self.table or self.find("Processes", "table")
        return [row for part in children(self.table) if part.getRoleName() == "list"
                for row in children(part)]

    def rows(self):
        """The texts of each process, without the letter on its tile."""
        return self.read(lambda: [row_texts(row) for row in self.row_nodes()])

    def rows_with(self, state):
        """The names of the processes whose rows have `state`."""
        return self.read(lambda: [row_texts(row)[0] for row in self.row_nodes()
                                  if self.has_state(row, state)])

    def expect_order(self, *names):
        wait_for(lambda: tuple(row[0] for row in self.rows() if row) == names, f"the order {names}")

    def title(self, label):
        """The title of a column of processes."""
        return next(node for node in walk(self.find("Processes", "table"))
                    if node.getRoleName() == "label" and name(node) == label)

    def fits(self, width):
        """Whether all text on the page lies within `width`. A bar hides the names that it has no room for."""
        boxes = self.read(lambda: [
            get_box(node) for node in walk(self.find(role="scroll pane"))
            if node.getRoleName() == "label" and node.parent.getRoleName() != "level bar"
        ])
        return boxes and all(box.x + box.width <= width for box in boxes)

    def below(self, label, interface):
        """The first widget with `interface` in the row that is titled `label`."""
        def search():
            for row in self.matches(label, "label"):
                while row is not None and row.getRoleName() != "list item":
                    row = row.parent
                for node in walk(row) if row else ():
                    if interface in node.get_interfaces() and node.getRoleName() != "label" and (
                        interface != "Action" or node.getRoleName() in ("check box", "switch")
                    ):
                        return node
            return None

        return wait_for(lambda: self.read(search), label)

    def type(self, label, text):
        self.find(label, "text").queryEditableText().setTextContents(text)

    def type_into_chooser(self, path):
        """Answers the file chooser that is about to open."""
        def confirm():
            run("xdotool", "key", "Return", "sleep", 0.2)
            return chooser not in self.app.windows()

        chooser = run("xdotool", "search", "--sync", "--onlyvisible", "--name", "^(Open|Export|Add) ")
        run("xdotool", "windowactivate", "--sync", chooser, "key", "ctrl+l", "ctrl+a")
        run("xdotool", "type", "--delay", 2, path)
        run("xdotool", "key", "shift+End", "Delete")
        wait_for(confirm, "the chooser to close")

    def flip(self, label):
        self.below(label, "Action").queryAction().doAction(0)

    def centre(self, node):
        box = get_box(node)
        while node.parent.getRoleName() != "application":
            node = node.parent

        # Newer GTK takes the window's border off where it should add it.
        frame = get_box(node)
        border = -min(frame.x, 0)
        return box.x + box.width / 2 + 2 * border, box.y + box.height / 2 + 2 * border

    def has_state(self, node, state):
        return node.getState().contains(getattr(atspi(), f"STATE_{state}"))


def row_texts(row):
    texts = [name(node) for node in walk(row) if node.getRoleName() == "label"]
    return texts[1:] if texts and len(texts[0]) == 1 else texts
