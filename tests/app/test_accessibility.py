"""What a screen reader, a keyboard and the other styles get."""

import pytest

from support.a11y import Screen, find_button, name
from support.desktop import run
from support.machine import GIB
from support.programs import wait_for
from support.servers import ScriptedOllama


def list_nameless(screen):
    """GTK 4.8 names such a widget after its type. Plain icons beside a text need no name."""
    return [(node.getRoleName(), name(node)) for node in screen.all()
            if node.getRoleName() in ("push button", "toggle button", "slider", "level bar", "image", "text")
            and (not name(node) or name(node).startswith(("Gtk", "Adw", "Spw"))) and name(node) != "GtkImage"]


def test_everything_drawn_has_a_name_and_a_value(desktop, machine):
    gpu = machine.add_radeon(used=15 * GIB)
    machine.add_apu()
    machine.add_process(7, "game").hold(gpu, vram=GIB)
    with ScriptedOllama(machine, vram=9 * GIB) as ollama:
        with desktop.launch("--sysroot", machine.root, "--server", ollama.url) as app:
            screen = Screen(app)
            screen.expect("Unload qwen3:14b (9.0 GiB)")
            assert list_nameless(screen) == []
            values = {name(node): node.description for node in screen.all()
                      if node.getRoleName() in ("image", "level bar")}
            assert values["GPU memory"].startswith("15.0 of 16.0")
            assert values["System RAM"].startswith("16.0 of 64.0")
            assert values["GPU busy over the last 2 minutes"].startswith("44")

            screen.click("Models")
            screen.expect("Will It Fit?")
            assert list_nameless(screen) == []

            screen.click("History")
            screen.expect("Peaks")
            assert list_nameless(screen) == []
            assert "qwen3:14b 9.0" in screen.find("Memory, system RAM and load over time").description

            screen.click("Details")
            screen.expect("Driver")
            assert list_nameless(screen) == []


def test_tab_reaches_every_part_of_the_page(desktop, machine):
    gpu = machine.add_radeon()
    machine.add_radeon(name="Second")
    machine.add_process(7, "game").hold(gpu, vram=GIB)
    with desktop.launch("--sysroot", machine.root) as app:
        screen = Screen(app)
        screen.expect("game")
        wanted = [screen.find("Low under 2.5 GiB free, critical under 1.5 GiB", "button"),
                  find_button(screen.find("Turn On…", "label")),
                  screen.find("Power over the last 2 minutes", "image"),
                  screen.find("Search", "button"), *screen.row_nodes()]

        def step():
            app.press("Tab")
            wanted[:] = [node for node in wanted if not screen.has_state(node, "FOCUSED")]
            return not wanted

        wait_for(step, "the focus to reach them all")
        assert screen.rows()[0][0] == "game", "passing the list of GPUs must not choose another"


@pytest.mark.parametrize("is_contrasted", [False, True])
@pytest.mark.parametrize("is_dark", [False, True])
def test_the_bar_follows_the_style(desktop, machine, is_dark, is_contrasted):
    def look():
        """Whether the empty part of the bar is dark, and whether an outline lies above it."""
        x, y = map(int, screen.centre(screen.find("GPU memory", "level bar")))
        (inside,) = list_greens(x, y, 1)
        return inside < 128, any(abs(green - inside) > 128 for green in list_greens(x, max(y - 17, 0), 17))

    def list_greens(x, y, height):
        return [color >> 8 & 0xFF for color in desktop.list_colors(1, height, x, y)]

    machine.add_radeon(used=GIB)
    env = {"ADW_DEBUG_COLOR_SCHEME": "prefer-dark" if is_dark else "prefer-light",
           "ADW_DEBUG_HIGH_CONTRAST": str(int(is_contrasted))}
    with desktop.launch("--sysroot", machine.root, env=env) as app:
        screen = Screen(app)
        screen.expect("15.0 GiB free")
        run("xdotool", "windowmove", "--sync", app.window, 0, 0)
        wait_for(lambda: look() == (is_dark, is_contrasted))
