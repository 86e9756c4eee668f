"""The doctor's checks in the real window."""

import json

import pytest

from support.a11y import Screen, get_box
from support.desktop import run
from support.doctor import doctor, find, severities
from support.machine import GIB
from support.programs import get_setting, set_setting, wait_for


@pytest.mark.smoke
def test_it_shows_the_commands_list_checks_again_and_mends(desktop, machine):
    set_setting("keep-history", "false")
    set_setting("start-offered", "true")
    with desktop.launch("--sysroot", machine.root) as app:
        screen = Screen(app)
        screen.click("Doctor")
        screen.expect("Needs Attention")
        screen.expect_part("lists no GPU")

        machine.add_radeon(name="<b>Radeon</b>").set(mem_info_gtt_total=64 * GIB)
        screen.click("Check Again")
        screen.expect("<b>Radeon</b>")
        checks = doctor(machine, desktop=True)
        assert severities(checks)["gtt-limit"] == "warning"
        for check in (find(checks, "gtt-limit"), find(checks, "small-bar")):
            texts = filter(None, [check["message"], check["remedy"]])
            screen.expect(*(text.replace("\u202f", " ") for text in texts))

        screen.click("Copy for a Bug Report")
        screen.expect("Copied")
        assert json.loads(run("xclip", "-o", "-selection", "clipboard"))["checks"][:3] == checks[:3]

        places = [get_box(screen.find(text, "label")).y
                  for text in ("Needs Attention", "Suggestions", screen.expect_part("checks passed"))]
        assert places == sorted(places)

        for note, key in [("does not start by itself", "start-at-login"), ("History is off", "keep-history")]:
            screen.expect_part(note)
            screen.click("Turn On")
            wait_for(lambda: not [text for text in screen.texts() if note in text], "the note to go")
            assert get_setting(key) == "true"
