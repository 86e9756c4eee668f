"""The real app and a real notification daemon."""

import time

import pytest

from support.a11y import Screen
from support.machine import GIB, MIB
from support.programs import ctl, get_setting, set_setting, wait_for


@pytest.mark.smoke
def test_one_notification_within_two_seconds_until_recovery(desktop, machine):
    gpu = machine.add_radeon()
    blender = machine.add_process(7, "blender").hold(gpu, vram=0)
    with desktop.launch("--sysroot", machine.root) as app:
        screen = Screen(app)
        screen.expect("15.0 GiB free")

        blender.hold(gpu, vram=14 * GIB)
        gpu.set_memory(vram=15 * GIB)
        lowered = time.monotonic()
        (notification,) = wait_for(lambda: desktop.notifications)
        assert notification.time - lowered < 2
        assert "Radeon RX 7600 XT" in notification.title and notification.urgency == 1
        assert notification.body.endswith("Only 1.0 GiB is free, because blender has grown.")
        wait_for(lambda: desktop.count_bubbles() == 1)

        gpu.set_memory(vram=15.5 * GIB)
        screen.expect("512 MiB free")
        gpu.set_memory(vram=GIB)
        wait_for(lambda: desktop.count_bubbles() == 0)
        assert len(desktop.notifications) == 1


def test_worse_replaces_and_quitting_withdraws(desktop, machine):
    gpu = machine.add_radeon(used=14 * GIB)
    with desktop.launch("--sysroot", machine.root, "--interval", "0.2"):
        wait_for(lambda: desktop.count_bubbles() == 1)
        gpu.set_memory(vram=15 * GIB)
        wait_for(lambda: len(desktop.notifications) == 2)

        low, critical = desktop.notifications
        assert "is low" in low.title and "critically" in critical.title and critical.replaces
        assert desktop.count_bubbles() == 1
    wait_for(lambda: desktop.count_bubbles() == 0)


def test_a_click_opens_that_gpu(desktop, machine):
    machine.add_radeon(name="First")
    second = machine.add_radeon(name="Second")
    with desktop.launch("--sysroot", machine.root, "--interval", "0.2") as app:
        screen = Screen(app)
        screen.expect("1.0 of 16.0 GiB used")
        second.set_memory(vram=15 * GIB)
        wait_for(lambda: desktop.count_bubbles() == 1)

        desktop.click_bubble()
        screen.expect("15.0 of 16.0 GiB used")


def test_the_demo_notifies_as_a_demo_and_a_recording_not_at_all(desktop, machine, tmp_path):
    machine.add_radeon(used=15 * GIB)
    (tmp_path / "recording").write_text(ctl("--json", "--sysroot", machine.root).stdout)
    with desktop.launch("--replay", tmp_path / "recording") as app:
        Screen(app).expect("Critical", "The recording has ended")
        desktop.launch_again("--demo", "--low", "99%")

        (notification,) = wait_for(lambda: desktop.notifications)
        assert notification.title.startswith("Demo: ")
        wait_for(lambda: len(app.windows()) == 2)


def test_a_spill_takes_over_the_episode_and_is_urgent_once_ram_is_at_risk(desktop, machine):
    gpu = machine.add_radeon(used=14 * GIB)
    victim = machine.add_process(7, "<b>a_b&").hold(gpu, vram=11 * GIB)
    with desktop.launch("--sysroot", machine.root, "--interval", "0.2") as app:
        wait_for(lambda: desktop.count_bubbles() == 1)
        machine.add_process(8, "blender").hold(gpu, vram=3 * GIB)
        desktop.wait_for_samples(gpu, 2)
        victim.hold(gpu, vram=10 * GIB, spilled=GIB)
        gpu.set_memory(gtt=1.2 * GIB)
        wait_for(lambda: len(desktop.notifications) == 2)

        low, spill = desktop.notifications
        assert (low.urgency, low.buttons) == (1, ["Show", "Expected for This App"])
        assert (spill.urgency, spill.buttons, bool(spill.replaces)) == (1, ["Show"], True)
        # It has no figure that could go out of date.
        assert spill.body == ("Ending blender would make room. "
                              "blender has pushed part of &lt;b&gt;a_b&amp; out into RAM.")
        screen = Screen(app)
        screen.expect("Spilling")
        screen.expect_part("blender grew by 3.0 GiB. 1.0 GiB of <b>a_b& has spilled to RAM.")

        machine.set_ram(available=3 * GIB)
        wait_for(lambda: len(desktop.notifications) == 3)
        risk = desktop.notifications[2]
        assert (risk.urgency, bool(risk.replaces)) == (2, False) and "RAM is running out" in risk.title
        screen.expect_part("RAM is running out. blender grew")
        wait_for(lambda: desktop.count_bubbles() == 1, "the ordinary one to go")


def test_a_game_hears_of_its_spill_calmly_and_once_more_afterwards(desktop, machine):
    gpu = machine.add_radeon(used=16 * GIB)
    game = machine.add_process(7, "Tide.exe", ["Z:\\steamapps\\common\\Tide.exe"]).hold(gpu, vram=15 * GIB)
    machine.add_process(8, "firefox").hold(gpu, vram=600 * MIB)
    with desktop.launch("--sysroot", machine.root, "--interval", "0.2") as app:
        Screen(app).expect_part("Tide.exe holds")
        game.hold(gpu, vram=15 * GIB, spilled=408 * MIB)
        (spill,) = wait_for(lambda: desktop.notifications)
        assert (spill.urgency, spill.buttons) == (1, ["Show", "Expected for This Game"])
        assert spill.body == "Ending firefox would free 600 MiB. Part of Tide.exe has spilled to RAM."

        game.exit()
        gpu.set_memory(vram=GIB)
        (report,) = wait_for(lambda: desktop.notifications[1:])
        assert report.title.endswith("Tide.exe spilled 408\u202fMiB into RAM") and report.urgency == 1
        assert report.body.startswith("Next time, close firefox first, or lower the texture quality.")

        wait_for(lambda: desktop.count_bubbles() == 1, "only the report to be up")
        desktop.click_bubble()
        Screen(app).expect_page("History")


def test_a_game_that_uses_up_the_ram_is_not_promised_a_cure(desktop, machine):
    gpu = machine.add_radeon(used=16 * GIB)
    game = machine.add_process(7, "Tide.exe", ["Z:\\steamapps\\common\\Tide.exe"])
    game.hold(gpu, vram=15 * GIB, spilled=4 * GIB)
    machine.add_process(8, "firefox").hold(gpu, vram=600 * MIB)
    machine.set_ram(available=GIB)
    with desktop.launch("--sysroot", machine.root, "--interval", "0.2"):
        (risk,) = wait_for(lambda: desktop.notifications)
        assert risk.urgency == 2 and risk.body.startswith("Save your game")

        # The GPU's own figures lag, so the episode goes on.
        game.exit()
        (report,) = wait_for(lambda: desktop.notifications[1:])
        assert report.body.startswith("Next time, lower the texture quality")
        assert wait_for(lambda: desktop.count_bubbles() == 1, "the warning to go")


def test_expected_for_this_app_is_remembered(desktop, machine):
    gpu = machine.add_radeon(used=15 * GIB)
    game = machine.add_process(7, "<b>a_b&").hold(gpu, vram=14 * GIB)
    options = ["--sysroot", machine.root, "--interval", "0.2"]
    with desktop.launch(*options):
        wait_for(lambda: desktop.count_bubbles() == 1)
        desktop.press_bubble_button("Expected for This App")
        wait_for(lambda: get_setting("expected-apps") == "['<b>a_b&']")

    with desktop.launch(*options) as app:
        Screen(app).expect("Critical")
        game.hold(gpu, vram=13 * GIB, spilled=GIB)
        wait_for(lambda: len(desktop.notifications) > 1)
        assert "spilling" in desktop.notifications[1].title


def test_a_spill_that_is_past_is_taken_down_while_the_level_lasts(desktop, machine):
    gpu = machine.add_radeon(used=14 * GIB)
    model = machine.add_process(7, "model").hold(gpu, vram=13 * GIB, spilled=3 * GIB)
    with desktop.launch("--sysroot", machine.root) as app:
        wait_for(lambda: desktop.count_bubbles() == 1)
        assert "spilling" in desktop.notifications[0].title
        model.hold(gpu, vram=13 * GIB)
        wait_for(lambda: desktop.count_bubbles() == 0, extra_s=30)
        Screen(app).expect("Low")


def test_the_show_button_opens_a_window(desktop, machine):
    machine.add_radeon(used=15 * GIB)
    set_setting("background-explained", "true")
    with desktop.launch("--background", "--sysroot", machine.root) as app:
        wait_for(lambda: desktop.count_bubbles() == 1)
        assert app.windows() == []
        desktop.press_bubble_button("Show")
        Screen(app).expect("1.0 GiB free")


def test_gpus_that_cross_together_share_a_notification(desktop, machine):
    gpus = [machine.add_radeon(name=f"Card {i}", used=15 * GIB) for i in range(6)]
    with desktop.launch("--sysroot", machine.root, "--interval", "0.2"):
        wait_for(lambda: desktop.notifications and "6 GPUs" in desktop.notifications[-1].title)
        assert desktop.notifications[-1].body.endswith("Card 0, Card 1, Card 2, Card 3 and 2 more.")

        for gpu in gpus[:5]:
            gpu.unplug()
        desktop.wait_for_samples(gpus[5], 3)
        assert desktop.count_bubbles() == 1

        desktop.activate("mute")
        wait_for(lambda: desktop.count_bubbles() == 0)
