"""Recordings in the app."""

import gzip
import json

import pytest

from support.a11y import Screen
from support.machine import GIB, MIB
from support.programs import wait_for


@pytest.fixture
def recording(tmp_path):
    """An hour, in which free memory tells the second: it is that many hundredths of a GiB."""
    lines = [json.dumps({"format": 1, "boottime_s": second, "interval_s": 1, "devices": [
        {"id": "a", "name": "Recorded", "vram_total": 40 * GIB, "free": second * GIB // 100 + MIB}]})
        for second in range(3600)]
    (tmp_path / "hour.gz").write_bytes(gzip.compress("\r\n".join(lines).encode()))
    return tmp_path / "hour.gz"


@pytest.mark.smoke
def test_pause_and_seek(desktop, recording):
    with desktop.launch(recording) as app:
        screen = Screen(app)
        screen.click("Pause")
        screen.find("Play")
        position = screen.find("Position in the Recording").queryValue()
        wait_for(lambda: position.maximumValue == 3599)
        for second, text in [(3000, "30.0 GiB free"), (500, "5.0 GiB free")]:
            position.currentValue = second
            screen.expect(text)
            assert position.currentValue == second

        screen.click("Play")
        wait_for(lambda: position.currentValue == 501)
        position.currentValue = 3599
        screen.expect("The recording has ended", "36.0 GiB free")


def test_opening_from_the_menu(desktop, machine, recording):
    with desktop.launch("--sysroot", machine.root) as app:
        screen = Screen(app)
        screen.expect("No GPU Found")
        app.press("ctrl+o")
        screen.type_into_chooser(recording)
        screen.expect("Recording “hour.gz”", "Recorded")


def test_dropping_a_file_on_the_window(desktop, machine, recording):
    with desktop.launch("--sysroot", machine.root) as app:
        Screen(app).expect("No GPU Found")
        with desktop.dropping(recording, app):
            Screen(app).expect("Recording “hour.gz”")
