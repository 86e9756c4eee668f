"""The Now page holds still, grows with the window, and can be read."""

import json
import time

import pytest

from support import history
from support.a11y import Screen, children, get_box, name, walk
from support.desktop import run
from support.machine import GIB, MIB, write
from support.programs import needs_root, set_setting, wait_for

# Seconds into the demo, and what its page says then.
SCENES = [(2, "Plenty of room"), (17, "Low"), (28, "Critical"), (45, "Spilling"),
          (80, "The guard paused finetune.py")]


def find_page(screen):
    page, table = screen.find("VRAM over the last 2 minutes", "image"), screen.find("Processes", "table")
    while table not in walk(page):
        page = page.parent
    return page


def list_widgets(node, without=()):
    """Those that are laid out, but nothing inside one whose role is among `without`."""
    if "Component" in node.get_interfaces() and get_box(node).width > 0:
        yield node
    if not any(role in node.getRoleName() for role in without):
        for child in children(node):
            yield from list_widgets(child, without)


def measure(screen, page):
    """The inside of a bar and of the list is data, which is meant to move."""
    boxes = screen.read(lambda: {node.path: (name(node), get_box(node))
                                 for node in list_widgets(page, without=["level bar", "table"])})
    return {path: (text, box.y, box.height, box.x, box.x + box.width) for path, (text, box) in boxes.items()}


def open_demo(app):
    screen = Screen(app)
    screen.click("Pause")
    screen.find("Play")
    position = screen.find("Position in the Recording").queryValue()
    wait_for(lambda: position.maximumValue > 100)
    return screen, position


@pytest.mark.parametrize("size", ["(1000, 800)", "(360, 800)"])
def test_nothing_moves_during_the_demos_overflow(desktop, size):
    def list_moved():
        """Words can be of any length, so what holds them has to keep only one of its sides."""
        now = measure(screen, page)
        assert len(now.keys() & calm.keys()) > 60
        return [(calm[path], now[path]) for path in now.keys() & calm.keys()
                if now[path][1:3] != calm[path][1:3] or not {*now[path][3:]} & {*calm[path][3:]}]

    set_setting("window-size", size)
    with desktop.launch("--demo") as app:
        screen, position = open_demo(app)
        page, calm = find_page(screen), None
        for second, words in SCENES:
            position.currentValue = second
            screen.expect(words)
            calm = calm or measure(screen, page)
            assert list_moved() == [], words


def test_the_graphs_grow_with_the_window_and_follow_the_list_where_it_is_narrow(desktop, machine):
    machine.add_process(7, "game").hold(machine.add_radeon(), vram=GIB)
    with desktop.launch("--sysroot", machine.root) as app:
        screen = Screen(app)
        screen.expect("16.0 GiB", "100 %", "2 min ago", "now")
        graph, table = screen.find("VRAM over the last 2 minutes", "image"), screen.find("Processes", "table")
        app.resize(1900, 1040)
        wait_for(lambda: get_box(graph).width > 600 and get_box(graph).height > 180, "a large graph")
        app.resize(636, 800)
        wait_for(lambda: get_box(graph).y > get_box(table).y, "the list to come first")
        assert screen.rows()[0][-1].endswith("%") or screen.rows()[0][-1] == "—", "Busy has room"
        app.resize(360, 800)
        wait_for(lambda: screen.rows()[0][2:] == ["1.0 GiB"], "VRAM alone")


@needs_root
def test_the_graphs_start_with_the_minutes_before(desktop, machine):
    machine.add_radeon()
    history.install_sample()
    now_ms = int(time.time() * 1000)
    history.add_minutes(1, now_ms - 240000, now_ms, lambda _: 8 * GIB)
    with desktop.launch(prefix=history.as_this_machine(machine)) as app:
        screen = Screen(app)
        screen.expect("15.0 GiB free")
        x, y = screen.centre(screen.find("VRAM over the last 2 minutes", "image"))
        app.point(x - 40, y)
        screen.expect("6.0 GiB", "VRAM")


def test_the_guards_state_is_in_sight(desktop, machine):
    machine.add_radeon()
    with desktop.launch("--sysroot", machine.root) as app:
        screen = Screen(app)
        screen.expect("The guard is off")
        set_setting("guard", "'pause'")
        screen.expect("The guard is on, and may pause a program")
        screen.click("Change…")
        wait_for(lambda: len(app.windows()) == 2, "Preferences")


def play(desktop, tmp_path, processes, env=None):
    device = {"id": "a", "vram_total": 16 * GIB, "vram_used": 15 * GIB, "processes": processes}
    write(tmp_path / "made", json.dumps({"format": 1, "boottime_s": 0, "host": {"uid": 1000},
                                         "devices": [device]}))
    return desktop.launch("--replay", tmp_path / "made", env=env)


def test_a_row_tells_only_what_sets_it_apart(desktop, tmp_path):
    mine = {"uid": 1000, "user": "me", "vram": GIB}
    set_setting("group-apps", "false")
    with play(desktop, tmp_path, [
        {**mine, "pid": 1, "name": "young", "elapsed_s": 59, "vram": 100 * MIB},
        {**mine, "pid": 2, "name": "older", "elapsed_s": 60, "spilled": GIB},
        {**mine, "pid": 3, "name": "twin"}, {**mine, "pid": 4, "name": "twin", "paused": True},
        {**mine, "pid": 5, "name": "twin", "uid": 1001, "user": "other"},
    ]) as app:
        screen = Screen(app)
        wait_for(lambda: [row[:-2] for row in screen.rows()] == [
            ["older", "1.0 GiB spilled · Started 1 min ago"], ["twin", "PID 3"], ["twin", "Paused", "PID 4"],
            ["twin", "User other"], ["young", "Just started"]], "the rows")


def read_colors(desktop, screen, node):
    box, (x, y) = get_box(node), screen.centre(node)
    return desktop.list_colors(box.width, box.height, int(x - box.width / 2), int(y - box.height / 2))


def move_to_corner(app):
    run("xdotool", "windowmove", "--sync", app.window, 0, 0)


def test_a_holder_has_the_same_color_whatever_its_rank(desktop, tmp_path):
    def find_color():
        x, y = screen.centre(screen.find("Blender", "label"))
        (color,) = desktop.list_colors(1, 1, int(x) + 20, int(y))
        return len({color >> 16, color >> 8 & 0xFF, color & 0xFF}) > 1 and color

    colors = []
    for size in (9, 4):
        with play(desktop, tmp_path, [{"pid": 1, "name": "Blender", "vram": size * GIB},
                                      {"pid": 2, "name": "qwen3-14b", "vram": 5 * GIB}]) as app:
            screen = Screen(app)
            screen.expect("The recording has ended", "Blender")
            move_to_corner(app)
            colors.append(wait_for(find_color))
    assert colors[0] == colors[1]


def get_luminance(color):
    """As WCAG defines it."""
    parts = [(color >> shift & 0xFF) / 255 for shift in (16, 8, 0)]
    linear = [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("scheme", ["prefer-light", "prefer-dark"])
def test_text_has_contrast(desktop, scheme):
    def list_faint():
        ranges = {name(node): sorted(map(get_luminance, read_colors(desktop, screen, node)))
                  for node in list_widgets(page)
                  if node.getRoleName() == "label" and name(node) not in unseen}
        assert len(ranges) > 35
        return {text: ratio for text, found in ranges.items()
                if (ratio := (found[-1] + 0.05) / (found[0] + 0.05)) < 4.5}

    # Two buttons need a chosen row, and look it.
    unseen = ("", "Show Details", "End…", "No visible process is using this GPU")
    set_setting("window-size", "(1900, 1040)")
    with desktop.launch("--demo", env={"ADW_DEBUG_COLOR_SCHEME": scheme}) as app:
        screen, position = open_demo(app)
        move_to_corner(app)
        position.currentValue = 80
        screen.expect("The guard paused finetune.py")
        page = find_page(screen)
        try:
            wait_for(lambda: not screen.read(list_faint))
        except AssertionError:
            assert list_faint() == {}


def test_help_explains_the_words(desktop, machine):
    machine.add_radeon()
    with desktop.launch("--sysroot", machine.root) as app:
        screen = Screen(app)
        screen.expect("15.0 GiB free")
        app.press("F1")
        screen.expect("A Spill", "The Guard")
        screen.expect_part("which drivers call GTT")
        run("xdotool", "key", "Escape")
        wait_for(lambda: len(app.windows()) == 1, "Help to close")
