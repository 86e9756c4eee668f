"""The short soak. The benchmark has the long one, and its figures for memory."""

from support.a11y import Screen
from support.programs import needs_root
from support.soak import soak, soak_guard


def test_descriptors_and_threads_stay_flat_and_the_card_comes_back(desktop, machine):
    warm, last = soak(desktop, machine, 1500, lambda app: Screen(app).expect("Visitor"))

    # The card has left and returned some thirty times. GLib's pools keep a spare thread or two.
    for before, after in zip(warm, last):
        assert after["fds"] <= before["fds"] + 8 and after["threads"] <= before["threads"] + 4


@needs_root
def test_serve_and_its_sentinel_stay_flat_while_the_guard_works(machine):
    warm, last, _ = soak_guard(machine, 5)
    for before, after in zip(warm, last):
        assert after["fds"] <= before["fds"] + 2 and after["threads"] <= before["threads"] + 2
