"""What the window shows at first sight, wide, narrow and compact."""

import json

import pytest

from support.a11y import Screen, get_box
from support.desktop import needs_hidden_rows
from support.machine import GIB, MIB, write
from support.programs import get_setting, set_setting, wait_for
from support.servers import ScriptedOllama


def launch(desktop, machine, *options):
    return desktop.launch("--sysroot", machine.root, "--interval", 0.2, *options)


def is_in_view(app, node):
    box, (width, height) = get_box(node), app.size()
    return box.width > 0 and 0 <= box.x <= width - box.width and 0 <= box.y <= height - box.height


def play(desktop, tmp_path, devices, seconds=(0,), **rest):
    write(tmp_path / "made", "\n".join(json.dumps({"format": 1, "boottime_s": second, "interval_s": 30,
                                                   "devices": devices, **rest}) for second in seconds))
    return desktop.launch("--replay", tmp_path / "made", "--interval", 0.1)


@pytest.mark.smoke
def test_six_processes_show_beside_two_models_and_a_spill(desktop, machine):
    gpu = machine.add_radeon(used=15.8 * GIB)
    for pid in range(10, 18):
        machine.add_process(pid, f"job{pid}").hold(gpu, vram=(30 - pid) * 20 * MIB)
    set_setting("start-offered", "true")
    with ScriptedOllama(machine, vram=9 * GIB) as ollama:
        ollama.models.append({"name": "gemma3:4b", "size": GIB, "size_vram": GIB})
        ollama.runner.hold(gpu, vram=9 * GIB, spilled=GIB)
        with launch(desktop, machine, "--server", ollama.url) as app:
            screen = Screen(app)
            screen.expect("Spilling", "Unload qwen3:14b (9.0 GiB)")
            wait_for(lambda: sum(is_in_view(app, row) for row in screen.row_nodes()) >= 6, "six rows")


def test_each_gpus_tile_has_its_load_temperature_and_holder(desktop, machine):
    for number in range(4):
        gpu = machine.add_radeon().set(gpu_busy_percent=10 + number)
        machine.add_process(10 + number, f"job{number}").hold(gpu, vram=GIB)
    with launch(desktop, machine) as app:
        Screen(app).expect(*(f"1{number} % busy · 67 °C · job{number}" for number in range(4)))


def test_a_gpu_that_uses_no_system_ram_has_no_graph_of_it(desktop, tmp_path):
    device = {"id": "a", "vram_total": GIB, "vram_used": 0, "temperatures_c": {"gpu": 61}}
    with play(desktop, tmp_path, [device]) as app:
        screen = Screen(app)
        wait_for(lambda: screen.find("Temperature over the last 2 minutes").description.startswith("61"))
        assert screen.all("In system RAM over the last 2 minutes") == []


def test_the_list_groups_as_the_bar_does(desktop, machine):
    gpu = machine.add_radeon(used=6 * GIB)
    machine.add_process(7, "shell").hold(gpu, vram=2 * GIB)
    for pid in (8, 9, 10):
        machine.add_process(pid, "worker", cgroup="/system.slice/farm.service").hold(gpu, vram=GIB)
    with launch(desktop, machine) as app:
        Screen(app).expect_order("farm", "shell")


def test_the_thresholds_are_reached_from_the_bar(desktop, machine):
    machine.add_radeon()
    with launch(desktop, machine) as app:
        screen = Screen(app)
        screen.click("Low under 2.5 GiB free, critical under 1.5 GiB")
        screen.expect("Low under 2.5 GiB free, critical under 1.5 GiB.")


def test_at_360_pixels_the_remedy_and_the_holders_are_in_view(desktop, machine):
    gpu = machine.add_radeon(used=15.8 * GIB)
    for pid, name in enumerate(["compositor", "a-long-browser", "video-editor"], 7):
        machine.add_process(pid, name).hold(gpu, vram=GIB)
    name = "gemma-3-12b-it-Q4_K_M"
    with ScriptedOllama(machine, name, vram=9 * GIB) as ollama:
        ollama.runner.hold(gpu, vram=9 * GIB)
        with launch(desktop, machine, "--server", ollama.url) as app:
            screen = Screen(app)
            app.resize(360, 800)
            nodes = [screen.find(text, "label")
                     for text in (name, "Unattributed", f"Unload {name} (9.0 GiB)")]
            wait_for(lambda: all(is_in_view(app, node) for node in nodes + screen.row_nodes()[:2]))


def test_a_model_tells_what_it_holds_and_its_context(desktop, tmp_path):
    device = {"id": "a", "vram_total": 16 * GIB, "vram_used": 15 * GIB,
              "processes": [{"pid": 7, "name": "llama-server", "vram": 14 * GIB, "spilled": 4 * GIB}]}
    model = {"server": "s", "name": "m", "state": "loaded", "pid": 7, "size": 7 * GIB, "context": 32768}
    with play(desktop, tmp_path, [device], servers=[{"url": "s", "answering": True}], models=[model]) as app:
        screen = Screen(app)
        screen.click("Models")
        screen.expect("Loaded · holds 14.0 GiB · 4.0 GiB spilled · weights 7.0 GiB · context 32768 · PID 7")


def test_an_idle_process_says_for_how_long(desktop, tmp_path):
    loads = {"resting": (0, 0), "drawing": (40, 0), "thinking": (0, 99), "unknown": (None, 0)}
    device = {"id": "a", "vram_total": 16 * GIB, "vram_used": 4 * GIB, "busy_percent": 40, "processes": [
        {"pid": pid, "name": name, "vram": GIB, "busy_percent": busy, "cpu_percent": cpu}
        for pid, (name, (busy, cpu)) in enumerate(loads.items(), 1)]}
    with play(desktop, tmp_path, [device], range(0, 200, 30)) as app:
        screen = Screen(app)
        screen.expect("The recording has ended")
        wait_for(lambda: {row[0]: row[1] for row in screen.rows()} == {
            "resting": "Idle for 3 min", "drawing": "1.0 GiB", "thinking": "1.0 GiB",
            "unknown": "1.0 GiB"}, "the idle one")


def test_a_process_is_found_inspected_and_asked_about_by_keyboard(desktop, machine):
    gpu = machine.add_radeon(used=9 * GIB)
    with ScriptedOllama(machine, vram=GIB) as ollama:
        ollama.runner.hold(gpu, vram=GIB)
        (machine.add_process(7, "notebook").hold(gpu, vram=GIB // 2).dir / "cwd").symlink_to("/srv/<thesis>")
        with launch(desktop, machine, "--server", ollama.url) as app:
            screen = Screen(app)
            screen.expect_order("qwen3:14b", "notebook")
            app.press("ctrl+f", "q", "w", "Down", "ctrl+u")
            wait_for(lambda: not ollama.models, "the unload")

            app.press("ctrl+f", "ctrl+a", "n", "o", "t", "e", "Down", "Return")
            screen.expect("Folder", "/srv/<thesis>")


@needs_hidden_rows
def test_the_list_of_keys_has_the_pages_and_unloading(desktop, machine):
    machine.add_radeon()
    with launch(desktop, machine) as app:
        screen = Screen(app)
        screen.expect("15.0 GiB free")
        app.press("alt+m")
        screen.expect("No Models Found")
        app.press("ctrl+question")
        screen.expect("Pages", "Unload its model", "Switch to the compact window and back")


def test_each_page_keeps_its_own_place(desktop, machine):
    def get_y(text):
        return get_box(screen.find(text, "label")).y

    machine.add_radeon()
    with launch(desktop, machine) as app:
        screen = Screen(app)
        screen.expect("15.0 GiB free")
        app.resize(500, 400)
        wait_for(lambda: app.point(20, 300, "click", 5) or get_y("15.0 GiB free") < 0, "it to scroll")
        screen.click("History")
        wait_for(lambda: get_y("2 min") > 50, "the top of the history")
        screen.click("Now")
        wait_for(lambda: get_y("15.0 GiB free") < 0, "its old place")


@pytest.mark.smoke
def test_the_compact_window_is_remembered(desktop, machine):
    def wait_for_compact(app):
        wait_for(lambda: len(app.windows()) == 1 and Screen(app).all("Full Window"), "the compact window")
        assert app.size()[0] < 340 and app.size()[1] < 150

    gpu = machine.add_radeon()
    with launch(desktop, machine) as app:
        Screen(app).expect("15.0 GiB free")
        app.press("ctrl+m")
        wait_for_compact(app)
        gpu.set_memory(vram=15 * GIB)
        Screen(app).expect("1.0 GiB free", "Critical")

    with launch(desktop, machine) as app:
        wait_for_compact(app)
        Screen(app).click("Full Window")
        Screen(app).expect("Processes")
        wait_for(lambda: get_setting("compact") == "false")


def test_claims_and_waiters_are_shown(desktop, machine, start_job):
    machine.add_radeon()
    start_job("--need", "10G").wait_for_start()
    start_job("--need", "12G").read_warning("Waiting")
    with desktop.launch("--sysroot", machine.root) as app:
        assert "claims 10.0 GiB of GPU 0" in Screen(app).expect_part("waits for 12.0 GiB")


def test_preferences_outlive_the_window_they_were_opened_over(desktop, machine):
    machine.add_radeon()
    with desktop.launch("--sysroot", machine.root) as app:
        Screen(app).expect("15.0 GiB free")
        desktop.activate("preferences")
        wait_for(lambda: len(app.windows()) == 2)
        desktop.activate("toggle-window")
        wait_for(lambda: len(app.windows()) == 1)
        Screen(app).expect("General")


def test_a_compact_demo_is_not_remembered(desktop):
    with desktop.launch("--demo") as app:
        Screen(app).expect("Processes")
        app.press("ctrl+m")
        wait_for(lambda: len(app.windows()) == 1 and Screen(app).all("Full Window"), "the compact window")
    assert get_setting("compact") == "false"
