"""The preferences window."""

import pytest

from support.a11y import Screen
from support.machine import GIB
from support.programs import device, get_setting, set_setting, wait_for


@pytest.fixture
def screen(desktop, machine):
    machine.add_radeon(used=10 * GIB)
    set_setting("expected-apps", "['<b>a_b&']")
    with desktop.launch("--sysroot", machine.root) as app:
        screen = Screen(app)
        screen.expect("Plenty of room")
        desktop.activate("preferences")
        yield screen


@pytest.mark.smoke
def test_thresholds_are_previewed_checked_and_followed(machine, screen):
    screen.click("GPUs")
    screen.expect("Low under 2.5 GiB free, critical under 1.5 GiB.")

    screen.type("Low Threshold", "50%")
    screen.expect("Low under 8.0 GiB free, critical under 1.5 GiB.", "Low")
    stored = "{'0000:03:00.0': ('50%', '')}"
    wait_for(lambda: get_setting("thresholds") == stored)
    assert device(machine)["level"] == "low"

    for text, words in [("9G", "cannot be above low"), ("17G", "has only 16.0 GiB"), ("3", "no unit")]:
        screen.type("Critical Threshold", text)
        assert screen.expect_part(words).startswith("Not saved.")
        assert get_setting("thresholds") == stored


def test_switches_and_the_interval(screen):
    screen.expect("<b>a_b&")
    screen.click("Remove")
    screen.flip("Spilling Into RAM")
    screen.flip("Mute Alerts for an Hour")
    screen.click("GPUs")
    screen.flip("Notify for This GPU")
    screen.click("General")
    screen.flip("Keep Running When the Window Is Closed")
    screen.below("Refresh Interval", "Value").queryValue().currentValue = 5

    keys = ["expected-apps", "notify-spill", "muted-gpus", "run-in-background", "refresh-interval"]
    wait_for(lambda: [get_setting(key) for key in keys] == [
        "@as []", "false", "['0000:03:00.0']", "true", "5.0"
    ])
    assert get_setting("muted-until") != "int64 0"


def test_half_a_command_is_not_stored(desktop, screen):
    screen.type("Command", "logger hello")
    screen.flip("Critical")
    wait_for(lambda: get_setting("notify-critical") == "false")
    assert get_setting("alert-command") == "''"

    desktop.activate("quit")
    wait_for(lambda: screen.app.process.poll() == 0)
    assert get_setting("alert-command") == "'logger hello'"
