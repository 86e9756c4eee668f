"""The remedies, and the guard, in the window, the notifications and the tray's menu."""

import signal

import pytest
from gi.repository import GLib

from support import history
from support.a11y import Screen
from support.desktop import needs_named_menus, run
from support.machine import GIB
from support.programs import device, get_setting, needs_root, set_setting, wait_for
from support.servers import ScriptedOllama


def launch(desktop, rig, *options):
    set_setting("background-explained", "true")
    return desktop.launch(*rig.options, "--interval", "0.2", *options, prefix=rig.prefix)


def find_notification(desktop, title):
    return wait_for(lambda: [told for told in desktop.notifications if title in told.title], title)[-1]


@needs_root
def test_a_notification_offers_to_end_the_culprit_after_a_question(desktop, rig):
    job = rig.start("finetune.py", 24 * GIB, 3 * GIB)
    with launch(desktop, rig, "--background") as app:
        assert find_notification(desktop, "spilling").buttons[0] == "End finetune.py…"
        wait_for(desktop.count_bubbles)
        desktop.press_bubble_button("End finetune.py")
        screen = Screen(app)
        screen.expect("End finetune.py?")
        assert job.is_untouched()
        screen.click("End")
        assert job.process.wait(30) == -signal.SIGTERM


@needs_root
@needs_named_menus
def test_the_sentence_pauses_and_the_menu_resumes(desktop, rig):
    job = rig.start("train.py", GIB)
    set_setting("notify-critical", "false")
    with launch(desktop, rig) as app:
        screen = Screen(app)
        screen.expect("23.0 GiB free")
        job.hold(23 * GIB)
        screen.click("Pause train.py")
        wait_for(lambda: job.is_stopped and "Paused" in screen.rows()[0])
        screen.expect("End train.py (23.0 GiB)…")

        app.point(*screen.centre(screen.row_nodes()[0]), "click", 3)
        screen.click("Resume")
        wait_for(job.is_untouched)


@needs_root
def test_the_guard_tells_of_its_pause_even_when_muted_and_offers_to_resume(desktop, rig):
    job = rig.start("train.py", 20 * GIB)
    set_setting("guard", "'pause'")
    set_setting("muted-until", str(2 ** 40))
    with launch(desktop, rig) as app:
        screen = Screen(app)
        screen.expect("4.0 GiB free")
        job.hold(24 * GIB, 2 * GIB)
        told = find_notification(desktop, "The guard paused train.py")
        assert (told.urgency, told.buttons) == (2, ["Resume", "End…"])
        wait_for(lambda: job.is_stopped and desktop.count_bubbles() == 1)
        screen.expect("The guard paused train.py")

        screen.click("History")
        screen.expect("Remedies", "The guard paused train.py (26.0 GiB)")
        desktop.press_bubble_button("Resume")
        wait_for(job.is_untouched)
        find_notification(desktop, "Process resumed")
        screen.expect("train.py was resumed")
        wait_for(lambda: desktop.count_bubbles() == 1)


@pytest.mark.smoke
def test_the_window_offers_the_guard_and_preferences_turns_it_on(desktop, machine):
    machine.add_radeon()
    with desktop.launch("--sysroot", machine.root, "--interval", "0.2") as app:
        screen = Screen(app)
        screen.click("Turn On…")
        x, y = screen.centre(screen.find("Unload Models", "label"))
        window = run("xdotool", "search", "--sync", "--onlyvisible", "--name", "^Preferences$")
        run("xdotool", "mousemove", "--window", window, int(x), int(y), "click", 1)
        wait_for(lambda: get_setting("guard") == "'unload'" and "Turn On…" not in screen.texts())

        set_setting("guard-protected", "['<b>a_b&']")
        screen.click("Remove")
        wait_for(lambda: get_setting("guard-protected") == "@as []")


def test_a_bubble_goes_once_its_button_has_helped(desktop, machine):
    gpu = machine.add_radeon(used=16 * GIB)
    with ScriptedOllama(machine) as ollama:
        ollama.runner.hold(gpu, vram=15 * GIB, spilled=2 * GIB)
        with desktop.launch("--sysroot", machine.root, "--interval", "0.2", "--server", ollama.url):
            find_notification(desktop, "spilling")
            wait_for(desktop.count_bubbles)
            desktop.press_bubble_button("Unload qwen3:14b")
            wait_for(lambda: not ollama.models)
            ollama.runner.exit()
            gpu.set_memory(vram=GIB)

            # What stays is the word that the model is unloaded.
            find_notification(desktop, "Model unloaded")
            wait_for(lambda: desktop.count_bubbles() == 1)


def test_a_model_on_the_cpu_is_a_warning_until_it_is_expected(desktop, machine):
    machine.add_radeon()
    machine.add_radeon(used=13 * GIB)
    with ScriptedOllama(machine, size=20 * GIB, vram=9 * GIB) as ollama:
        with desktop.launch("--sysroot", machine.root, "--gpu", "1", "--server", ollama.url) as app:
            screen = Screen(app)
            screen.expect("Partly on the CPU")
            assert "55 %" in find_notification(desktop, "too large for Radeon RX 7600 XT (GPU 1)").body
            wait_for(desktop.count_bubbles)

            desktop.press_bubble_button("Expected for This Model")
            wait_for(lambda: get_setting("expected-apps") == "['qwen3:14b']")
            screen.expect("Plenty of room")
            wait_for(lambda: desktop.count_bubbles() == 0)


def test_a_climb_is_told_before_any_level_and_taken_down_when_it_ends(desktop, machine):
    gpu = machine.add_radeon(vram=80 * GIB, used=56 * GIB)
    job = machine.add_process(7, "job").hold(gpu, vram=GIB)

    def climb():
        nonlocal size
        size = min(size + GIB, 21 * GIB)
        job.hold(gpu, vram=size)
        gpu.set_memory(vram=55 * GIB + size)
        desktop.wait_for_samples(gpu, 0)
        return desktop.notifications

    size = GIB
    with desktop.launch("--sysroot", machine.root, "--interval", "0.2") as app:
        Screen(app).expect("24.0 GiB free")
        while size < 21 * GIB and not climb():
            pass
        assert "job is growing" in find_notification(desktop, "about to run out of memory").body
        wait_for(desktop.count_bubbles)
        gpu.set_memory(vram=GIB)
        wait_for(lambda: desktop.count_bubbles() == 0)


@needs_root
def test_a_request_to_end_that_starts_the_app_is_asked_about(desktop, rig):
    job = rig.start("train.py", GIB)
    (process,) = device(rig.machine)["processes"]
    with desktop.launch("--gapplication-service", prefix=history.as_this_machine(rig.machine)) as app:
        desktop.activate("end", GLib.Variant("(sxx)", ("local", job.pid, process["start_ticks"])))
        Screen(app).expect_part("Unsaved work will be lost")


@needs_root
def test_the_guards_word_replaces_the_warning_and_the_window_offers_to_resume(desktop, rig):
    job = rig.start("train.py", 23 * GIB)
    set_setting("guard", "'pause'")
    with launch(desktop, rig, "--background") as app:
        find_notification(desktop, "critically")
        job.hold(24 * GIB, 2 * GIB)
        find_notification(desktop, "The guard paused train.py")
        wait_for(lambda: desktop.count_bubbles() == 1)

        desktop.activate("show")
        screen = Screen(app)
        screen.expect("The guard paused train.py")
        screen.click("Resume")
        wait_for(job.is_untouched)
        screen.wait_for(lambda: "The guard paused train.py" not in screen.texts(), "the banner to go")
