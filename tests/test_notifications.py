"""The real app and a real notification daemon."""

import time

import pytest

from support.a11y import Screen
from support.machine import GIB
from support.programs import ctl, wait_for


@pytest.mark.smoke
def test_one_notification_within_two_seconds_until_recovery(desktop, machine):
    gpu = machine.add_radeon()
    machine.add_process(7, "blender").hold(gpu, vram=14 * GIB)
    with desktop.launch("--sysroot", machine.root) as app:
        screen = Screen(app)
        screen.expect("15.0 GiB free")

        gpu.set_memory(vram=15 * GIB)
        lowered = time.monotonic()
        (notification,) = wait_for(lambda: desktop.notifications)
        assert notification.time - lowered < 2
        assert "Radeon RX 7600 XT" in notification.title and notification.urgency == 1
        assert "1.0 GiB free. blender holds 14.0 GiB." in notification.body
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
