"""The manual's limits on the window, notifications and D-Bus: at each, and past it."""

import re
import time

import pytest

from support import bulk, history
from support.a11y import Screen
from support.limits import limit
from support.machine import GIB, MIB
from support.programs import APP_ID, needs_root, wait_for
from support.serve import Serve

DAY_MS = 86400000


@pytest.mark.parametrize("n_more", [0, 1])
def test_the_gpus_of_a_notification(desktop, machine, n_more):
    most = limit("GPUs that a notification")
    for number in range(most + n_more):
        machine.add_radeon(name=f"Card {number}", used=15 * GIB)
    with desktop.launch("--sysroot", machine.root, "--interval", "0.2"):
        told = wait_for(lambda: [n for n in desktop.notifications if f"{most + n_more} GPUs" in n.title])[0]

    assert told.body.count("Card") == most and ("and 1 more" in told.body) == bool(n_more)


def test_the_holders_on_the_bus(desktop, machine, gpu):
    def list_holders():
        name = f"{APP_ID}.Monitor"
        if desktop.has_name(name):
            (objects,) = desktop.call(name, "/" + name.replace(".", "/"),
                                      "org.freedesktop.DBus.ObjectManager.GetManagedObjects")
            return [holder[1] for found in objects.values() for holder in found[f"{APP_ID}.Gpu1"]["Holders"]]

    most = limit("Holders of a GPU on D-Bus")
    for pid in range(10, 11 + most):
        machine.add_process(pid, f"job{pid}").hold(gpu, vram=pid * MIB)
    with Serve(machine, "--sysroot", machine.root, has_bus=True, prefix=[]):
        wait_for(lambda: list_holders() == list(range(10 + most, 10, -1)))


def show_history(desktop, machine):
    app = desktop.launch(prefix=history.as_this_machine(machine))
    Screen(app).click("History")
    return app


def begin_history():
    """Returns the start of this minute."""
    history.install_sample()
    for table in ("samples", "minutes", "episodes"):
        history.query(f"DELETE FROM {table}")
    return int(time.time()) // 60 * 60000


def add_peak(time_ms, key, label):
    history.add_minutes(1, time_ms, time_ms + 1, lambda _: GIB)
    history.query("INSERT INTO labels VALUES (?, ?, ?)", key, label, time_ms // DAY_MS)
    history.query("UPDATE minutes SET holder_1 = ?, holder_2 = NULL, holder_3 = NULL, holder_4 = NULL,"
                  " holder_5 = NULL WHERE time_ms = ?", key, time_ms)


@needs_root
def test_the_lists_of_the_history_page(desktop, machine, gpu):
    n_peaks, n_episodes, now_ms = limit("Peaks on the"), limit("Episodes, or remedies"), begin_history()
    for number in range(n_peaks + 1):
        add_peak(now_ms - (number + 2) * 60000, 100 + number, f"job{number}")
    for number in range(n_episodes + 1):
        history.query("INSERT INTO episodes VALUES (1, ?1, ?1 + 500, 2, 0, NULL, 'ended')",
                      now_ms - 60000 - number * 1000)

    with show_history(desktop, machine) as app:
        screen = Screen(app)
        screen.expect(*(f"The first {most} of {most + 1} are shown." for most in (n_peaks, n_episodes)))
        texts = set(screen.texts())

    assert len([text for text in texts if re.fullmatch(r"job\d+", text)]) == n_peaks
    assert len([text for text in texts if re.fullmatch(r"Critical at [^,.]*", text)]) == n_episodes


def test_the_gpus_of_the_topology(desktop, tmp_path):
    most = limit("GPUs in the topology")
    devices = [bulk.device(number, link_kind="XGMI", link_hops={"gpu0": 1}) for number in range(most + 1)]
    path = bulk.record(tmp_path / "recording", bulk.snapshot(devices=devices))
    with desktop.launch("--replay", path) as app:
        Screen(app).click("Details")
        Screen(app).expect_part(f"The first {most} of {most + 1} are shown.")
