"""The doctor's checks in the real window."""

import json

import pytest

from support.a11y import Screen
from support.desktop import run
from support.doctor import doctor, severities
from support.machine import GIB


@pytest.mark.smoke
def test_it_shows_the_commands_list_and_checks_again(desktop, machine):
    with desktop.launch("--sysroot", machine.root) as app:
        screen = Screen(app)
        screen.click("Checkup")
        screen.expect("What Spillway Can See", "The desktop takes notifications.")
        screen.expect_part("Errors: 1.")

        machine.add_radeon(name="<b>Radeon</b>").set(mem_info_gtt_total=64 * GIB)
        screen.click("Check Again")
        screen.expect("Errors: 0. Warnings: 1.")
        checks = doctor(machine, desktop=True)
        assert severities(checks)["gtt-limit"] == "warning"
        for check in checks[:3]:
            texts = filter(None, [check["message"], check["remedy"]])
            screen.expect(*(text.replace("\u202f", " ") for text in texts))

        screen.click("Copy for a Bug Report")
        screen.expect("Copied")
        assert json.loads(run("xclip", "-o", "-selection", "clipboard"))["checks"][:3] == checks[:3]
