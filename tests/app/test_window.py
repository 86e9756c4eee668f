"""The real window, read and worked through AT-SPI and X."""

import os
import re
from pathlib import Path

import pytest

from support.a11y import Screen
from support.desktop import needs_hidden_rows, needs_named_menus, run
from support.machine import GIB, MIB
from support.programs import SPILLWAY, STRICT, get_setting, wait_for
from support.serve import pass_samples


@pytest.fixture
def gpu(machine):
    gpu = machine.add_radeon(used=13 * GIB)
    machine.add_process(11, "model").hold(gpu, vram=9 * GIB, gtt=10 * MIB)
    machine.add_process(12, "Blender").hold(gpu, vram=3 * GIB, gtt=20 * MIB)
    machine.add_process(13, "<b>a_b&").hold(gpu, vram=600 * MIB, gtt=30 * MIB)
    return gpu


def launch(desktop, machine, *options, **settings):
    return desktop.launch("--sysroot", machine.root, "--interval", "0.2", *options, **settings)


@pytest.mark.smoke
def test_the_figures(desktop, machine, gpu):
    with launch(desktop, machine) as app:
        screen = Screen(app)
        screen.expect("Radeon RX 7600 XT", "3.0 GiB free", "13.0 of 16.0 GiB used", "Plenty of room",
                      "48.0 GiB available", "44 %", "88 W", "67 °C", "Unattributed")
        screen.expect_order("model", "Blender", "<b>a_b&")
        assert screen.find("GPU memory").description.startswith("13.0 of 16.0")

        gpu.set_memory(vram=15 * GIB)
        screen.expect("1.0 GiB free", "Critical",
                      "Something that cannot be seen grew by 2.0 GiB. model holds 9.0 GiB.")
        (gpu.dir / "mem_info_vram_used").write_text("garbage")
        screen.expect("Free memory unknown")
        screen.expect_part("mem_info_vram_used")


@needs_named_menus
def test_sorting_by_menu_and_by_title(desktop, machine, gpu):
    with launch(desktop, machine) as app:
        screen = Screen(app)
        screen.expect_order("model", "Blender", "<b>a_b&")

        assert {"Started 2 h 13 min ago", "9.0 GiB", "10 MiB"} <= set(screen.rows()[0])

        screen.choose("View Options", "Sort By", "In RAM")
        screen.expect_order("<b>a_b&", "Blender", "model")

        app.point(*screen.centre(screen.title("VRAM")), "click", 1)
        screen.expect_order("model", "Blender", "<b>a_b&")
        # Elsewhere on the title, since GTK does not sort on the second half of a double click.
        x, y = screen.centre(screen.title("VRAM"))
        app.point(x - 12, y, "click", 1)
        screen.expect_order("<b>a_b&", "Blender", "model")
    assert (get_setting("sort-key"), get_setting("sort-reversed")) == ("'vram'", "true")


@needs_hidden_rows
def test_selection_focus_and_scrolling_survive_a_refresh(desktop, machine):
    gpu = machine.add_radeon()
    crowd = [machine.add_process(100 + i, f"p{i:02}").hold(gpu, vram=(500 - i) * MIB)
             for i in range(24)]

    def place_of_twelfth_row():
        return screen.centre(screen.row_nodes()[11])

    with launch(desktop, machine) as app:
        screen = Screen(app)
        wait_for(lambda: len(screen.rows()) == 24)
        app.point(*screen.centre(screen.row_nodes()[0]), "click", 1)
        app.point(5, 5)
        app.press(*["Down"] * 12)
        wait_for(lambda: screen.rows_with("SELECTED") == ["p12"])
        place = place_of_twelfth_row()

        for i, process in enumerate(crowd):
            process.hold(gpu, vram=(100 + i) * MIB)
        screen.expect_order(*(f"p{i:02}" for i in reversed(range(24))))

        assert screen.rows_with("SELECTED") == screen.rows_with("FOCUSED") == ["p12"]
        wait_for(lambda: place_of_twelfth_row() == place, "the old scroll position")
        app.press("Down")
        wait_for(lambda: screen.rows_with("SELECTED") == ["p11"])


def test_a_sparkline_tells_the_value_under_the_pointer(desktop, tmp_path):
    recording = tmp_path / "recording"
    recording.write_text("".join(
        '{"format":1,"boottime_s":%d,"interval_s":20,"devices":[{"id":"a","busy_percent":%s}]}\n'
        % pair for pair in [(0, 11), (20, 11), (40, 11), (60, 77), (80, "null"), (100, 5), (120, 5)]
    ))
    with desktop.launch("--replay", recording, "--interval", "0.1") as app:
        screen = Screen(app)
        screen.expect("The recording has ended", "5 %")
        x, y = screen.centre(screen.find("GPU busy over the last 2 minutes", "image"))

        app.point(x + 3, y)
        screen.expect("GPU busy", "77 %")
        app.point(x + 50, y)
        screen.expect("40 s ago")
        assert "77 %" not in screen.texts()


@pytest.mark.smoke
def test_it_fits_360_pixels(desktop, machine, gpu):
    machine.add_apu()
    with launch(desktop, machine) as app:
        screen = Screen(app)
        screen.expect("Busy")
        app.resize(360, 700)
        wait_for(lambda: screen.fits(360))
    assert get_setting("window-size") == "(360, 700)"


def test_the_page_takes_back_the_bottom_switchers_room(desktop, machine, gpu):
    with launch(desktop, machine) as app:
        screen = Screen(app)
        page = screen.find(role="scroll pane").queryComponent()
        app.resize(360, 700)
        wait_for(lambda: page.getSize()[1] < 560, "the switcher")
        app.resize(880, 700)
        wait_for(lambda: page.getSize()[1] > 590, "the page to grow")


def test_eight_gpus_fit_a_1080p_screen(desktop, machine):
    gpus = [machine.add_radeon(name=f"Card {i}", used=(i + 1) * GIB) for i in range(8)]
    with launch(desktop, machine, "--gpu", "2") as app:
        screen = Screen(app)
        screen.expect("3.0 of 16.0 GiB used")
        app.resize(880, 1000)
        wait_for(lambda: screen.centre(screen.find("No visible process is using this GPU"))[1] < 950)

        app.point(*screen.centre(screen.find("Card 7", "label")), "click", 1)
        screen.expect("8.0 of 16.0 GiB used")
        gpus[0].unplug()
        wait_for(lambda: "Card 0" not in screen.texts())
        screen.expect("8.0 of 16.0 GiB used")

        for gpu in gpus[1:]:
            gpu.unplug()
        screen.expect("No GPU Found")
        gpus[0].plug()
        screen.expect("1.0 of 16.0 GiB used")


@needs_named_menus
def test_size_order_and_gpu_are_remembered(desktop, machine, gpu):
    machine.add_radeon(vram=48 * GIB)
    with launch(desktop, machine, "--gpu", "0") as app:
        Screen(app).choose("View Options", "Sort By", "In RAM")
        app.resize(720, 800)
        Screen(app).expect_order("<b>a_b&", "Blender", "model")

    with launch(desktop, machine) as app:
        Screen(app).expect_order("<b>a_b&", "Blender", "model")
        assert app.size() == (720, 800)


@pytest.mark.smoke
def test_no_gpu_says_why_and_offers_the_demo(desktop, machine):
    with launch(desktop, machine) as app:
        screen = Screen(app)
        screen.expect_part("lists no GPU")
        screen.click("Watch the Demo")
        screen.expect("This is a demo: the figures are made up", "Radeon RX 7600 XT")


def test_a_bus_that_cannot_be_reached_is_one_sentence(desktop, machine, gpu, tmp_path):
    env = {**os.environ, **STRICT, "DBUS_SESSION_BUS_ADDRESS": f"unix:path={tmp_path}/none",
           "GSETTINGS_BACKEND": "dconf", "LSAN_OPTIONS": "detect_leaks=0"}
    with open(tmp_path / "errors", "w") as errors:
        app = desktop.start(SPILLWAY, "--sysroot", machine.root, "--interval", "0.1", env=env, stderr=errors)
    pass_samples(gpu, 10)
    desktop.stop(app)

    (sentence,) = (tmp_path / "errors").read_text().splitlines()
    assert "without the session bus" in sentence


def test_a_file_that_is_no_recording(desktop, tmp_path):
    (tmp_path / "<b>.txt").write_text("hello")
    with desktop.launch("--replay", tmp_path / "<b>.txt") as app:
        Screen(app).expect_part("<b>.txt”, line 1")


@pytest.mark.smoke
def test_one_window_for_each_source_and_closing_quits(desktop, machine, gpu):
    with launch(desktop, machine) as app:
        Screen(app).expect("Plenty of room")
        desktop.launch_again("--sysroot", machine.root, "--low", "4G", "--gpu", "<9>")
        Screen(app).expect("Low", "There is no GPU “<9>”")
        assert len(app.windows()) == 1

        app.press("ctrl+w")
        Screen(app).expect("Keep Watching?")
        run("xdotool", "key", "alt+q")
        wait_for(lambda: app.process.poll() == 0)


@pytest.mark.smoke
def test_no_graphics_driver_is_loaded(desktop, machine, gpu):
    with launch(desktop, machine) as app:
        Screen(app).expect("3.0 GiB free")
        maps = Path(f"/proc/{app.process.pid}/maps").read_text()
        assert "libgtk" in maps
        assert not re.search(r"_dri\.so|libgallium|libE?GLX?_(mesa|nvidia)|libvulkan_", maps)
