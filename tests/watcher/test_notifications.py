"""The real app and a real notification daemon."""

import time

import pytest

from support.a11y import Screen
from support.machine import GIB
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
        assert "1.0 GiB free. blender grew by 14.0 GiB and holds 14.0 GiB." in notification.body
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


def test_a_spill_is_urgent_and_takes_over_the_episode(desktop, machine):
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
        assert (spill.urgency, spill.buttons, bool(spill.replaces)) == (2, ["Show"], True)
        # It stays on the screen, so it has no figure that could go out of date.
        assert spill.body == "blender has filled the GPU. Part of &lt;b&gt;a_b&amp; has spilled to RAM."
        screen = Screen(app)
        screen.expect("blender grew by 3.0 GiB. 1.0 GiB of <b>a_b& has spilled to RAM.",
                      "+1.0 GiB since watching began", "Spilling", "48.0 of 64.0 GiB of RAM available")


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
        assert "Card 3 (3): 1.0 GiB free" in desktop.notifications[-1].body
        assert "And 2 more" in desktop.notifications[-1].body

        for gpu in gpus[:5]:
            gpu.unplug()
        desktop.wait_for_samples(gpus[5], 3)
        assert desktop.count_bubbles() == 1

        desktop.activate("mute")
        wait_for(lambda: desktop.count_bubbles() == 0)
