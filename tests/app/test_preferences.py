"""The preferences window."""

import contextlib

import pytest

from support.a11y import Screen, is_laid_out
from support.desktop import run
from support.machine import GIB
from support.programs import device, get_setting, set_setting, wait_for

KINDS = "low", "critical", "spill", "forecast", "offload"


@pytest.fixture
def open_preferences(desktop, machine):
    def open_at(action):
        screen = Screen(stack.enter_context(desktop.launch("--sysroot", machine.root)))
        screen.expect("6.0 GiB free")
        desktop.activate(action)
        return screen

    machine.add_radeon(used=10 * GIB)
    with contextlib.ExitStack() as stack:
        yield open_at


def spin(screen, title, value):
    screen.below(title, "Value").queryValue().currentValue = value


def click_at(screen, node):
    """With the pointer, in the newest window."""
    wait_for(lambda: is_laid_out(node))
    x, y = screen.centre(node)
    run("xdotool", "mousemove", "--window", max(screen.app.windows(), key=int), int(x), int(y), "click", 1)


def list_notified():
    return [kind for kind in KINDS if get_setting(f"notify-{kind}") == "true"]


@pytest.mark.smoke
def test_a_threshold_is_followed_and_leaves_or_pushes_the_other(machine, open_preferences):
    def wait_until_stored(low, critical):
        wait_for(lambda: get_setting("thresholds") == f"{{'0000:03:00.0': ('{low}', '{critical}')}}")

    set_setting("thresholds", "{'0000:03:00.0': ('', '7%')}")
    screen = open_preferences("gpu-preferences")
    screen.expect("Low under 2.5 GiB free, critical under 1.1 GiB.")

    spin(screen, "Low Under", 8)
    screen.expect("Low under 8.0 GiB free, critical under 1.1 GiB.")
    wait_until_stored("8.0G", "7%")
    assert device(machine)["level"] == "low"

    spin(screen, "Critical Under", 99)
    wait_until_stored("16.0G", "16.0G")
    spin(screen, "Low Under", 0.5)
    wait_until_stored("0.5G", "0.5G")

    screen.click("Reset")
    screen.expect("Low under 2.5 GiB free, critical under 1.5 GiB.")
    screen.flip("Notify for This GPU")
    wait_for(lambda: get_setting("muted-gpus") == "['0000:03:00.0']")


def test_a_stored_mix_is_shown_and_stays_until_the_user_chooses(open_preferences):
    set_setting("notify-critical", "false")
    set_setting("notify-offload", "false")
    set_setting("run-in-background", "true")
    screen = open_preferences("preferences")
    screen.expect("Go on when the window is closed, but do not start at login")
    assert get_setting("start-at-login") == "false"

    for stored in ("false", "true"):
        screen.flip("Keep Watching")
        wait_for(lambda: get_setting("run-in-background") == get_setting("start-at-login") == stored)

    screen.click("Alerts")
    screen.expect("Custom", "Low memory · A spill · A fast climb")
    assert list_notified() == ["low", "spill", "forecast"]
    for choice, kinds in [("Only Real Trouble", ["critical", "spill"]), ("Nothing", []),
                          ("Everything", list(KINDS))]:
        click_at(screen, screen.find(choice, "label"))
        wait_for(lambda: list_notified() == kinds, choice)
    assert "Custom" not in screen.texts()


def test_names_are_added_and_half_a_command_is_not_stored(desktop, open_preferences):
    set_setting("expected-apps", "['<b>a_b&']")
    screen = open_preferences("preferences")
    spin(screen, "Refresh Interval", 5)
    screen.click("Alerts")
    screen.type("Command", "logger hello")
    click_at(screen, screen.find("Add a Program or Model", "text"))
    run("xdotool", "type", " blender")
    run("xdotool", "key", "Return")
    screen.expect("<b>a_b&", "blender")
    screen.click("Remove")
    wait_for(lambda: get_setting("expected-apps") == "['blender']")
    assert (get_setting("alert-command"), get_setting("refresh-interval")) == ("''", "5.0")

    desktop.activate("quit")
    wait_for(lambda: screen.app.process.poll() == 0)
    assert get_setting("alert-command") == "'logger hello'"
