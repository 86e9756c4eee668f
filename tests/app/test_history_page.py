"""The History page of the real window, over a store that the tests have filled."""

import time

import pytest

from support import history
from support.a11y import Screen, get_box
from support.machine import GIB
from support.programs import needs_root, wait_for

pytestmark = needs_root

MINUTE_MS = 60000
DAY_MS = 86400000


def now_ms():
    return int(time.time() * 1000)


def launch(desktop, machine):
    return desktop.launch("--interval", "0.3", prefix=history.as_this_machine(machine))


def show_chart(screen):
    screen.click("History")
    return screen.find("Memory, system RAM and load over time")


def expect_reading(chart, text):
    wait_for(lambda: text in chart.description.replace("\u202f", " "), text)


@pytest.mark.smoke
def test_an_episode_is_found_in_the_week_and_read(desktop, machine, gpu):
    history.install_sample(now_ms() - 2 * DAY_MS)
    with launch(desktop, machine) as app:
        screen = Screen(app)
        chart = show_chart(screen)
        screen.expect("1.0 of 16.0 GiB used")
        screen.click("Week")
        screen.expect("Peaks", "qwen3-14b", "10.1 GiB", "Spilled")

        app.point(*screen.centre(chart))
        screen.expect("Nothing was recorded", "qwen3-14b")
        assert "10.1 GiB" not in screen.texts()

        screen.expect_part("Spill at")
        x, y = screen.centre(screen.find(screen.expect_part("down to"), "label"))
        assert y < app.size()[1]
        app.point(x, y, "click", 1)
        wait_for(lambda: screen.has_state(chart, "FOCUSED"))
        app.press("Home", "Right")
        wait_for(lambda: "Peaks" not in chart.description)
        expect_reading(chart, "GiB used")


def test_little_data_fills_the_chart_and_the_chart_fills_the_window(desktop, machine, gpu):
    history.install_sample(now_ms() - DAY_MS)
    history.add_minutes(1, now_ms() - 10 * MINUTE_MS, now_ms() - MINUTE_MS, lambda _: 12 * GIB)
    with launch(desktop, machine) as app:
        screen = Screen(app)
        chart = show_chart(screen)
        screen.expect("Peaks", "12.0 of 16.0 GiB used")
        small = get_box(chart)
        assert get_box(screen.find("Firefox", "label")).x > small.x + small.width

        x, y = screen.centre(chart)
        app.point(x - small.width / 2 + 5, y)
        wait_for(lambda: "Peaks" not in chart.description)
        expect_reading(chart, "12.0 of 16.0 GiB used · Firefox 6.0 GiB")

        app.resize(1600, 1000)
        wait_for(lambda: get_box(chart).height > small.height + 150 and get_box(chart).width > 1200)
        episodes, jobs = (get_box(screen.find(screen.expect_part(text), "label"))
                          for text in ("No shortage", "No job"))
        assert abs(episodes.width - jobs.width) <= 1 and episodes.y == jobs.y


def test_buttons_and_keys_step_back_and_forth(desktop, machine, gpu):
    history.install_sample(now_ms() - 9 * DAY_MS)
    for days, used in [(1.5, 8 * GIB), (2.5, 12 * GIB)]:
        begin_ms = now_ms() - int(days * DAY_MS)
        history.add_minutes(1, begin_ms, begin_ms + MINUTE_MS, lambda _: used)
    with launch(desktop, machine) as app:
        screen = Screen(app)
        chart = show_chart(screen)
        screen.click("Day")
        wait_for(lambda: screen.has_state(screen.find("Day", "button"), "PRESSED"))
        assert not screen.has_state(screen.find("Later", "button"), "SENSITIVE")

        screen.click("Earlier")
        expect_reading(chart, "8.0 of 16.0")
        app.press("alt+Left")
        expect_reading(chart, "12.0 of 16.0")
        app.press("alt+Right")
        expect_reading(chart, "8.0 of 16.0")
        screen.click("Later")
        screen.expect_part("Since ")


def test_a_drag_and_the_keys_zoom(desktop, machine, gpu):
    history.install_sample(now_ms() - 15 * MINUTE_MS)
    with launch(desktop, machine) as app:
        screen = Screen(app)
        chart = show_chart(screen)
        screen.expect("Peaks", "qwen3-14b")
        x, y = screen.centre(chart)
        app.point(x - 100, y, "mousedown", 1)
        app.point(x - 50, y)
        app.point(x, y, "mouseup", 1)
        wait_for(lambda: "qwen3-14b" not in screen.texts(), "a span after the sample")

        wait_for(lambda: app.press("Tab") or screen.has_state(chart, "FOCUSED"))
        app.point(x * 0.2, y)
        wait_for(lambda: app.press("minus") or "qwen3-14b" in screen.texts(), "a wider span")
