"""Models, the list's options, ending and unloading in the real window."""

import os
import signal

import pytest

from support.a11y import Screen
from support.clients import create_node, start_client
from support.desktop import needs_hidden_rows, needs_named_menus, run
from support.machine import GIB, MIB
from support.programs import get_setting, set_setting, needs_root, wait_for
from support.servers import ScriptedOllama


def launch(desktop, machine, *options):
    return desktop.launch("--sysroot", machine.root, "--interval", "0.2", *options)


def select_row(app, screen, index, *then):
    app.point(*screen.centre(screen.row_nodes()[index]), "click", *(then or [1]))


def read_clipboard():
    return run("xclip", "-out", "-selection", "clipboard")


@pytest.fixture
def gpus(machine):
    set_setting("group-apps", "false")
    first, second = machine.add_radeon(name="First", used=8 * GIB), machine.add_radeon(name="Second")
    service = {"uid": os.getuid() + 1, "cgroup": "/system.slice/farm.service"}
    machine.add_process(11, "solo", ["solo", "--token", "s3cret", "--fast"], uid=os.getuid())
    machine.processes[11].hold(first, vram=3 * GIB)
    machine.add_process(12, "worker", **service).hold(first, vram=2 * GIB)
    machine.add_process(13, "worker", **service).hold(first, vram=2 * GIB)
    machine.add_process(14, "away", uid=os.getuid()).hold(second, vram=100 * MIB)
    return first, second


@pytest.mark.smoke
def test_a_stored_view_can_be_searched(desktop, machine, gpus):
    set_setting("group-apps", "true")
    with launch(desktop, machine) as app:
        screen = Screen(app)
        screen.expect_order("farm", "solo")
        app.press("ctrl+f", *"FAST")
        screen.expect_order("solo")


@pytest.mark.smoke
def test_the_search_takes_the_focus_when_its_last_match_ends(desktop, machine, gpus):
    with launch(desktop, machine) as app:
        screen = Screen(app)
        screen.expect_order("solo", "farm", "farm")
        app.press("ctrl+f", *"fast", "Down")
        wait_for(lambda: screen.rows_with("SELECTED") == ["solo"])
        machine.processes[11].exit()
        screen.expect("No process matches the search")

        app.press("Escape")
        screen.expect_order("farm", "farm")


@needs_named_menus
def test_search_filters_grouping_and_columns(desktop, machine, gpus):
    with launch(desktop, machine) as app:
        screen = Screen(app)
        screen.expect_order("solo", "farm", "farm")
        screen.choose("View Options", "Group by App")
        screen.expect_order("farm", "solo")
        assert "4.0 GiB" in screen.rows()[0] and "2 processes" in screen.rows()[0][1]

        screen.choose("View Options", "All GPUs")
        screen.choose("View Options", "Only Mine")
        screen.choose("View Options", "Columns", "RSS")
        screen.expect_order("solo", "away")
        wait_for(lambda: {"1", "300 MiB"} <= set(screen.rows()[1]))

        app.press("ctrl+f", *"FAST")
        screen.expect_order("solo")
        app.press("z")
        screen.expect("No process matches the search")
        app.press("Escape")
        screen.expect_order("solo", "away")
    assert "'rss'" in get_setting("columns") and get_setting("group-apps") == "true"


def test_the_order_holds_still_under_the_pointer(desktop, machine, gpus):
    with launch(desktop, machine) as app:
        screen = Screen(app)
        screen.expect_order("solo", "farm", "farm")
        select_row(app, screen, 1)
        wait_for(lambda: screen.has_state(screen.row_nodes()[1], "SELECTED"))
        machine.processes[11].hold(gpus[0], vram=GIB)
        wait_for(lambda: "1.0 GiB" in screen.rows()[0])

        app.point(5, 5)
        screen.expect_order("farm", "farm", "solo")


@needs_named_menus
def test_details_and_copy(desktop, machine, gpus):
    with launch(desktop, machine) as app:
        screen = Screen(app)
        screen.expect_order("solo", "farm", "farm")
        select_row(app, screen, 0, 3)
        screen.click("Copy")
        screen.expect("Copied")
        assert read_clipboard().endswith("\tsolo --token *** --fast")

        screen.click("Show Details")
        screen.expect("solo --token *** --fast", "GPU memory over the last 2 minutes")
        machine.processes[11].exit()
        screen.expect("No longer using the GPU")


def test_the_keyboard(desktop, machine, gpus):
    with launch(desktop, machine) as app:
        screen = Screen(app)
        screen.expect("8.0 of 16.0 GiB used")
        app.press("alt+2")
        screen.expect_order("away")
        app.press("ctrl+minus")
        screen.expect("Refreshing every 0.4 s")
        app.press("ctrl+plus", "ctrl+p")
        screen.expect("Refreshing every 0.2 s", "The picture is held still. Alerts go on.")

        gpus[1].set_memory(vram=15 * GIB)
        wait_for(lambda: desktop.notifications)
        screen.expect("1.0 of 16.0 GiB used")
        screen.click("Continue")
        screen.expect("15.0 of 16.0 GiB used")

        app.press("ctrl+question")
        screen.expect("Choose a GPU")


@pytest.mark.parametrize("button", ["Unload", "Unload qwen3:14b (14.0 GiB)"])
def test_unloading_from_the_row_and_the_sentence(desktop, machine, button):
    machine.add_radeon(used=15 * GIB)
    with ScriptedOllama(machine, size=14 * GIB, vram=14 * GIB) as ollama:
        with launch(desktop, machine, "--server", ollama.url) as app:
            screen = Screen(app)
            screen.expect("qwen3:14b holds 14.0 GiB.")
            assert "Reported by the server" in screen.rows()[0][1]
            if button == "Unload":
                screen.click("Models")
                screen.expect("Loaded · holds 14.0 GiB · PID 901")
            screen.click(button)
            screen.expect("qwen3:14b is unloaded, which freed 14.0 GiB.")
            screen.click("Models")
            screen.expect("Nothing loaded")


def test_unloading_from_the_notification(desktop, machine):
    gpu = machine.add_radeon()
    with ScriptedOllama(machine, size=14 * GIB, vram=14 * GIB) as ollama:
        with launch(desktop, machine, "--server", ollama.url) as app:
            Screen(app).expect("qwen3:14b")
            gpu.set_memory(vram=15 * GIB)
            wait_for(lambda: desktop.count_bubbles())
            desktop.press_bubble_button("Unload qwen3:14b")
            wait_for(lambda: desktop.notifications[-1].body.startswith("qwen3:14b is unloaded"))
            assert ollama.models == []


def test_a_server_is_added_and_removed_in_preferences(desktop, machine):
    with ScriptedOllama(machine) as ollama, launch(desktop, machine) as app:
        screen = Screen(app)
        desktop.activate("preferences")
        screen.click("Servers")
        screen.type("Address, Such as host:11434", "ftp://x")
        screen.click("Add Server")
        screen.expect_part("is not a server’s address")

        screen.type("Address, Such as host:11434", f"127.0.0.1:{ollama.port}")
        screen.type("API Key, If It Needs One", "s3cret")
        screen.click("Add Server")
        screen.expect("qwen3:14b", "No GPU Found")
        assert ollama.requests[-1].key == "Bearer s3cret"

        screen.click("Remove")
        wait_for(lambda: "qwen3:14b" not in screen.texts())


@needs_root
def test_ending_asks_and_then_offers_force(desktop, machine):
    node = create_node(machine.add_radeon())
    with start_client(node, "stubborn") as child, launch(desktop, machine) as app:
        screen = Screen(app)
        screen.expect_order("stubborn")
        select_row(app, screen, 0)
        app.press("Delete")
        screen.expect("End stubborn?")
        screen.expect_part(f"PID {child.pid} · {os.getcwd()}\n")
        screen.click("End")
        screen.expect("stubborn was asked to end, but is still running.")
        assert child.poll() is None

        screen.click("Force Quit")
        screen.expect("stubborn has ended.")
        assert child.wait() == -signal.SIGKILL


def test_a_job_on_several_gpus_is_one_row_that_opens(desktop, machine):
    set_setting("all-gpus", "true")
    machine.add_process(10, "torchrun")
    for rank in range(3):
        machine.add_process(20 + rank, "python3", ["python3", "train.py"], parent=10).hold(
            machine.add_radeon(), vram=2 * GIB)
    with launch(desktop, machine) as app:
        screen = Screen(app)
        screen.expect_order("train.py")
        assert "6.0 GiB" in screen.rows()[0] and "3 processes" in screen.rows()[0][1]
        select_row(app, screen, 0, "--repeat", 2, 1)
        screen.expect("On several GPUs", "train.py · PID 20 · GPU 0", "train.py · PID 22 · GPU 2")


@needs_root
def test_ending_a_row_ends_its_whole_job(desktop, rig):
    family, other = rig.start_family("train.py", 2, shares=True), rig.start("editor")
    family[0].hold(GIB)
    with desktop.launch(*rig.options, prefix=rig.prefix) as app:
        screen = Screen(app)
        screen.expect_order("train.py", "editor")
        select_row(app, screen, 0)
        app.press("Delete")
        screen.expect_part("It has 3 processes that use a GPU.")
        screen.click("End")
        screen.expect("train.py has ended.")
        assert all(job.has_ended for job in family) and other.is_untouched()


@needs_hidden_rows
def test_a_long_list_can_be_followed_to_its_end(desktop, machine):
    gpu = machine.add_radeon()
    for i in range(40):
        machine.add_process(100 + i, f"p{i:02}").hold(gpu, vram=(400 - i) * MIB)
    with launch(desktop, machine) as app:
        screen = Screen(app)
        wait_for(screen.row_nodes)
        app.point(*screen.centre(screen.row_nodes()[0]), "click", "--repeat", 40, "--delay", 10, 5)
        wait_for(lambda: len(screen.row_nodes()) == 40)
