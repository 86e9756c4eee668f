"""The tray icon in a real panel."""

import os
from pathlib import Path

import gi
import pytest

from support.a11y import Screen
from support.machine import GIB, MIB, Machine, write
from support.panel import CONFIG, Panel
from support.programs import APP_ID, SPILLWAYCTL, get_setting, set_setting, wait_for
from support.servers import ScriptedOllama

gi.require_version("Pango", "1.0")
from gi.repository import Pango  # noqa: E402

ITEM = "org.kde.StatusNotifierItem"


@pytest.fixture
def panel(desktop):
    write(desktop.dir / "config/xfce4/xfconf/xfce-perchannel-xml/xfce4-panel.xml", CONFIG)
    panel = Panel(desktop)
    yield panel
    panel.stop()


@pytest.fixture
def gpu(machine):
    machine.add_radeon(name="Calm")
    gpu = machine.add_radeon(name="Pressed", used=12 * GIB)
    machine.add_process(7, "<b>a_b&").hold(gpu, vram=9 * GIB)
    return gpu


@pytest.fixture
def app(desktop, panel, machine, gpu):
    with desktop.launch("--background", "--sysroot", machine.root, "--interval", "0.2") as app:
        wait_for_first_sample(desktop, panel)
        yield app


def get_property(desktop, name):
    method = "org.freedesktop.DBus.Properties.Get"
    return desktop.call(APP_ID, "/StatusNotifierItem", method, "(ss)", ITEM, name)[0]


def get_menu(desktop):
    return desktop.call(APP_ID, "/MenuBar", "com.canonical.dbusmenu.GetLayout", "(iias)", 0, -1, [])


def get_tooltip(desktop):
    """AT-SPI does not show it, so its markup is read here as the panel reads it."""
    _, _, title, markup = get_property(desktop, "ToolTip")
    return f"{title}\n{Pango.parse_markup(markup, -1, chr(0))[2]}".replace("\u202f", " ")


def wait_for_first_sample(desktop, panel):
    panel.wait_for_icon()
    wait_for(lambda: "a_b" in get_tooltip(desktop), "the tooltip")


def get_icon(desktop):
    """Its sizes, and at the smallest what differs from the tile, and the bytes."""
    pixmaps = get_property(desktop, "IconPixmap")
    pixels = bytes(pixmaps[0][2])
    reds = pixels[1::4]
    return [width for width, _, _ in pixmaps], tuple(abs(red - reds[8]) > 32 for red in reds), pixels


def test_the_tooltip_and_the_menu(desktop, panel, app):
    tooltip = get_tooltip(desktop)
    assert tooltip.startswith("GPU: 4.0 GiB free\n") and "\n12.0 of 16.0 GiB used" in tooltip
    assert "\n<b>a_b&: 9.0 GiB" in tooltip
    _, (_, _, items) = desktop.call(APP_ID, "/MenuBar", "com.canonical.dbusmenu.GetLayout",
                                    "(iias)", 0, -1, [])
    assert items[1][1]["label"].endswith("<b>a__b&")

    panel.choose("Mute")
    wait_for(lambda: get_setting("muted-until") != "int64 0")
    assert app.windows() == []

    panel.choose("Pressed")
    Screen(app).expect("12.0 of 16.0 GiB used")

    panel.choose("Preferences")
    Screen(app).expect("Keep Watching")

    # GTK 3 drops every underscore from an item's accessible name.
    assert panel.choose("Quit") == [
        "Calm: 15.0 GiB free", "Pressed: 4.0 GiB free · <b>ab&",
        "Show", "Mute Alerts for an Hour", "Preferences", "Quit",
    ]
    wait_for(app.has_quit)


def test_a_click_toggles_the_window_even_after_a_panel_restart(desktop, panel, machine, gpu):
    with desktop.launch("--sysroot", machine.root) as app:
        wait_for(app.windows)
        panel.click()
        wait_for(lambda: not app.windows())

        panel.stop()
        panel.start()
        panel.click()
        wait_for(app.windows)


def test_the_icon_comes_back_with_the_app(desktop, panel, machine, gpu):
    for _ in range(2):
        with desktop.launch("--background", "--sysroot", machine.root) as app:
            wait_for_first_sample(desktop, panel)
            panel.choose("Quit")
            wait_for(app.has_quit)
        wait_for(lambda: not panel.shows_icon())


def test_the_shape_tells_the_level(desktop, machine, gpu, panel, app):
    sizes, calm, half_full = get_icon(desktop)
    assert (min(sizes), max(sizes)) == (16, 48)
    shapes = [calm]

    gpu.set_memory(vram=4 * GIB)
    wait_for(lambda: get_icon(desktop)[2] != half_full)
    for used, spilled, word in [(14, 0, "Low"), (15, 0, "Critical"), (15, GIB, "Spilling")]:
        gpu.set_memory(vram=used * GIB)
        machine.processes[7].hold(gpu, vram=9 * GIB, spilled=spilled)
        wait_for(lambda: word in get_tooltip(desktop), word)
        shapes.append(get_icon(desktop)[1])

    assert len(set(shapes)) == 4


def test_only_visible_changes_are_sent(desktop, gpu, panel, app):
    signals = []
    owner = desktop.call("org.freedesktop.DBus", "/", "org.freedesktop.DBus.GetNameOwner", "(s)", APP_ID)
    spy = desktop.spy(f"type='signal',sender='{owner[0]}'",
                      lambda m: "/Monitor" in m.get_path() or signals.append(m.get_member()))

    for step in range(1, 4):
        gpu.set_memory(vram=12 * GIB + step * MIB).set(gpu_busy_percent=step)
        desktop.wait_for_samples(gpu, 2)
    gpu.set_memory(vram=12.2 * GIB)
    wait_for(lambda: "ItemsPropertiesUpdated" in signals)

    assert signals == ["NewToolTip", "ItemsPropertiesUpdated"]
    spy.close_sync()


def test_unloading_from_the_menu(desktop, panel, machine):
    machine.add_radeon()
    with ScriptedOllama(machine) as ollama:
        with desktop.launch("--background", "--sysroot", machine.root, "--server", ollama.url):
            panel.wait_for_icon()
            wait_for(lambda: "qwen3" in str(get_menu(desktop)))
            panel.choose("Unload qwen3:14b")
            wait_for(lambda: desktop.notifications and "is unloaded" in desktop.notifications[-1].body)


def test_every_machine_that_is_watched_is_in_the_tray(desktop, panel, machine, gpu, tmp_path):
    other = Machine(tmp_path / "other")
    other.add_radeon(name="Elsewhere", used=15 * GIB)
    write(tmp_path / "bin/ssh", '#!/bin/sh\nexec sh -c "$4"')
    (tmp_path / "bin/ssh").chmod(0o755)
    set_setting("remote-command", f"{SPILLWAYCTL} --sysroot {other.root}")
    with desktop.launch("--background", "--sysroot", machine.root,
                        env={"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}):
        wait_for_first_sample(desktop, panel)
        set_setting("watched-hosts", "['farm']")
        wait_for(lambda: "1.0 GiB free · Critical\nfarm\nElsewhere" in get_tooltip(desktop))
        assert "Pressed" in str(get_menu(desktop)) and "Elsewhere" in str(get_menu(desktop))


def test_the_window_gets_the_activation_token_of_the_click(desktop, app):
    desktop.call(APP_ID, "/StatusNotifierItem", f"{ITEM}.ProvideXdgActivationToken", "(s)", "token-1_TIME9")
    desktop.call(APP_ID, "/StatusNotifierItem", f"{ITEM}.Activate", "(ii)", 0, 0)
    assert app.window
    assert b"\0XDG_ACTIVATION_TOKEN=token-1_TIME9\0" in Path(f"/proc/{app.pids[0]}/environ").read_bytes()
