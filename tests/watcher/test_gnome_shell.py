"""The indicator, the window, notifications and the tray in the real GNOME Shell. Only CI runs it."""

import contextlib
import re
from pathlib import Path

import pytest

from support.a11y import Screen
from support.machine import GIB
from support.programs import APP_ID, SPILLWAYCTL, get_setting, set_setting, wait_for
from support.serve import Serve
from support.servers import ScriptedOllama
from support.shell import TRAY_UUID, UUID, Shell
from support.sshd import Sshd

INDICATOR = f"Main.panel.statusArea['{UUID}']"
MENU = f"{INDICATOR}.menu.actor"
TRAY = "Object.entries(Main.panel.statusArea).find(([id]) => id.startsWith('appindicator'))?.[1]"
BANNER = "Main.messageTray._banner"
SWITCH = "Show in the Top Bar"
BLUE, RED = "#3584e4ff", "#e01b24ff"


@pytest.fixture(scope="module")
def shared_shell():
    with contextlib.closing(Shell()) as shell:
        yield shell


@pytest.fixture
def shell(shared_shell):
    set_setting("background-explained", "true")
    start = len(shared_shell.read_log())
    yield shared_shell
    for uuid in (UUID, TRAY_UUID):
        shared_shell.set_enabled(uuid, False)
    log = shared_shell.read_log()[start:]
    print(log)

    # The tray's extension trips over an item that goes while it builds the item's menu.
    log = "\n".join(entry for entry in log.split("\n(") if UUID in entry or TRAY_UUID not in entry)
    assert UUID not in log and not re.search("JS ERROR|has been already disposed|Unhandled promise", log)


@pytest.fixture
def gpu(machine):
    return machine.add_radeon(used=10 * GIB)


@pytest.fixture
def ollama(machine, gpu):
    with ScriptedOllama(machine, vram=9 * GIB, size=9 * GIB) as ollama:
        ollama.runner.hold(gpu, vram=9 * GIB)
        yield ollama


def launch(shell, machine, *options):
    return shell.launch("--sysroot", machine.root, "--interval", 0.2, *options)


def spill(gpu, ollama):
    ollama.runner.hold(gpu, vram=14 * GIB, spilled=2 * GIB)
    gpu.set_memory(vram=15.75 * GIB, gtt=2.2 * GIB)


def get_fill(shell):
    return shell.eval(f"test.walk({MENU}).find(actor => actor.style_class?.includes('spillway-fill'))"
                      ".get_theme_node().get_background_color().to_string()")


def list_notifications(shell):
    return shell.eval("Main.messageTray.getSources().flatMap(source => source.notifications)"
                      ".map(notification => notification.title)")


def test_the_indicator_turns_red_on_a_spill_and_its_menu_unloads(shell, machine, gpu, ollama):
    machine.add_process(7, "<b>a&b").hold(gpu, vram=GIB // 2)
    set_setting("notify-spill", "false")
    shell.set_enabled(UUID, True)
    with launch(shell, machine, "--background", "--server", ollama.url):
        shell.expect("GPU 6.0 GiB free", INDICATOR)
        shell.click(INDICATOR)
        shell.expect("Unload qwen3:14b", MENU)
        assert shell.texts(MENU) == ["Radeon RX 7600 XT", "6.0 GiB free", "10.0 GiB of 16.0 GiB used",
                                     "qwen3:14b", "9.0 GiB", "<b>a&b", "512 MiB", "Unload qwen3:14b",
                                     "Mute Alerts for an Hour", "Open Spillway"]
        assert get_fill(shell) == BLUE

        spill(gpu, ollama)
        shell.expect("256 MiB free · Spilling", MENU)
        assert get_fill(shell) == RED
        assert "Spilling" in shell.eval(f"{INDICATOR}.get_accessible().get_name()")
        shell.click_text("Unload qwen3:14b (14.0", MENU)
        wait_for(lambda: not ollama.models, "the unload")


def test_another_machines_model_is_told_from_this_ones(shell, machine, gpu, ollama, tmp_path, request):
    sshd = Sshd(tmp_path / "ssh")
    sshd.start()
    request.addfinalizer(sshd.stop)
    set_setting("remote-command", f"{SPILLWAYCTL} --sysroot {machine.root} --server {ollama.url}")
    set_setting("watched-hosts", "['farm']")
    shell.set_enabled(UUID, True)
    with shell.launch("--sysroot", machine.root, "--background", "--server", ollama.url, env=sshd.env):
        shell.eval(f"{INDICATOR}.menu.open()")
        wait_for(lambda: {"Unload qwen3:14b", "farm: Unload qwen3:14b"} <= set(shell.texts(MENU)))
        assert "farm" not in shell.texts(MENU)[0]
        shell.eval(f"{INDICATOR}.menu.close()")


def test_the_menu_mutes_and_opens_the_window_by_keyboard(shell, machine, gpu):
    shell.set_enabled(UUID, True)
    with launch(shell, machine, "--background") as app:
        for item in ("Mute Alerts for an Hour", "Open Spillway"):
            shell.expect("6.0 GiB", INDICATOR)
            shell.eval(f"{INDICATOR}.grab_key_focus(); {INDICATOR}.menu.open()")
            shell.expect("Open Spillway", MENU)
            while shell.texts("global.stage.key_focus") != [item]:
                before = shell.texts("global.stage.key_focus")
                shell.press("Down")
                wait_for(lambda: shell.texts("global.stage.key_focus") != before, "the focus to move")
            shell.press("Return")
            wait_for(lambda: not shell.eval(f"{INDICATOR}.menu.isOpen"), "the menu to close")

        Screen(app).expect("6.0 GiB free")
        wait_for(lambda: shell.eval("global.display.focus_window?.get_gtk_application_id()") == APP_ID)
        assert get_setting("muted-until") != "int64 0"


def test_it_survives_spillway_coming_and_going(shell, machine, gpu):
    shell.set_enabled(UUID, True)
    shell.click(INDICATOR)
    shell.expect("Spillway is not running", MENU)
    app = launch(shell, machine, "--background")
    shell.expect("6.0 GiB free", MENU)
    second = machine.add_radeon(name="Second", used=13 * GIB)
    shell.expect("Second", MENU)
    shell.expect("3.0 GiB", INDICATOR)
    second.unplug()
    wait_for(lambda: "Second" not in shell.texts(MENU))
    app.kill()

    shell.expect("Spillway is not running", MENU)
    assert shell.texts(INDICATOR) == ["GPU –"]
    with Serve(machine, "--sysroot", machine.root, has_bus=True, prefix=[]):
        shell.expect("6.0 GiB free", MENU)


def test_disabling_it_leaves_nothing_behind(shell, machine, gpu):
    def take_stock():
        rules = shell.call("org.freedesktop.DBus", "/org/freedesktop/DBus",
                           "org.freedesktop.DBus.Debug.Stats.GetAllMatchRules")[0]
        return ([rule for rule in rules[get_owner("org.gnome.Shell")] if re.search(ours, rule)],
                shell.has_name(f"{APP_ID}.Indicator"),
                shell.eval("[Object.keys(Main.panel.statusArea), Main.panel.menuManager._menus.length, "
                           "Main.uiGroup.get_n_children(), Main.modalCount]"))

    def get_owner(name):
        return shell.call("org.freedesktop.DBus", "/", "org.freedesktop.DBus.GetNameOwner", "(s)", name)[0]

    with launch(shell, machine, "--background"):
        wait_for(lambda: shell.has_name(f"{APP_ID}.Monitor"))
        ours = f"illway|'{get_owner(APP_ID)}'"
        before = take_stock()
        shell.set_enabled(UUID, True)
        shell.click(INDICATOR)
        shell.expect("6.0 GiB free", MENU)
        assert all(now != then for now, then in zip(take_stock(), before))

        shell.set_enabled(UUID, False)
        wait_for(lambda: take_stock() == before, "all to be undone")
        gpu.set_memory(vram=11 * GIB)
        shell.wait_for_samples(gpu, 3)


def test_the_tray_works_under_appindicator_and_gives_way_to_the_indicator(shell, machine, gpu, ollama):
    def shows_tray():
        return shell.eval(f"{TRAY}?.mapped")

    shell.set_enabled(TRAY_UUID, True)
    with launch(shell, machine, "--background", "--server", ollama.url):
        wait_for(shows_tray, "the icon")
        shell.set_enabled(UUID, True)
        wait_for(lambda: not shows_tray(), "the icon to go")
        shell.set_enabled(UUID, False)
        wait_for(shows_tray, "the icon to return")

        shell.click(TRAY)
        shell.expect("Radeon RX 7600 XT: 6.0 GiB free", f"{TRAY}.menu.actor")
        shell.click_text("Unload qwen3:14b", f"{TRAY}.menu.actor")
        wait_for(lambda: not ollama.models, "the unload")


def test_a_notification_is_replaced_acted_on_and_withdrawn(shell, machine, gpu, ollama):
    set_setting("notify-forecast", "false")
    with launch(shell, machine, "--background", "--server", ollama.url):
        shell.wait_for_samples(gpu, 5)
        gpu.set_memory(vram=15 * GIB)
        wait_for(lambda: any("critically low" in title for title in list_notifications(shell)))
        gpu.set_memory(vram=10 * GIB)
        wait_for(lambda: not list_notifications(shell), "its withdrawal")

        ollama.runner.hold(gpu, vram=14 * GIB)
        gpu.set_memory(vram=15 * GIB)
        (first,) = wait_for(lambda: list_notifications(shell))
        spill(gpu, ollama)
        wait_for(lambda: first not in list_notifications(shell), "its replacement")
        (second,) = list_notifications(shell)
        assert "spilling" in second
        wait_for(lambda: shell.eval(f"{BANNER}?.expand(false)") or "Show" in shell.texts(BANNER))
        shell.click_text("Unload qwen3:14b", BANNER)
        wait_for(lambda: not ollama.models, "the unload")


def test_a_warning_that_turns_urgent_comes_through_do_not_disturb(shell, machine, gpu, ollama, request):
    def show_banners(are_shown):
        shell.eval("new Gio.Settings({schema_id: 'org.gnome.desktop.notifications'})"
                   f".set_boolean('show-banners', {int(are_shown)})")

    show_banners(False)
    request.addfinalizer(lambda: show_banners(True))
    wait_for(lambda: shell.eval(f"{BANNER} === null"), "an earlier banner to go")
    spill(gpu, ollama)
    with launch(shell, machine, "--background"):
        wait_for(lambda: any("spilling" in title for title in list_notifications(shell)))
        assert shell.eval(f"{BANNER} === null")
        machine.set_ram(available=GIB)
        wait_for(lambda: shell.eval("Main.messageTray._notification?.title.includes('RAM is running out')"),
                 "the urgent banner")


def test_the_window_turns_compact_and_asks_at_its_first_close(shell, machine, gpu):
    def wait_for_window(condition):
        wait_for(lambda: len(shell.list_windows()) == 1 and condition(*shell.list_windows()[0])
                 and shell.eval("global.display.focus_window !== null"), "the window")

    with launch(shell, machine) as app:
        screen = Screen(app)
        screen.expect("6.0 GiB free")
        wait_for_window(lambda width, _: width >= 1000)
        shell.press("Control_L+m")
        wait_for_window(lambda width, height: width == 320 and height < 140)
        shell.press("Control_L+w")
        screen.click("Keep Watching")
        wait_for(lambda: not shell.list_windows(), "the window to close")


def test_the_first_start_and_a_switch_turn_the_indicator_on(shell, machine, gpu):
    def wait_until(is_on):
        wait_for(lambda: shell.has_name(f"{APP_ID}.Indicator") == is_on, "the indicator")
        wait_for(lambda: screen.has_state(screen.below(SWITCH, "Action"), "CHECKED") == is_on, "the switch")

    def allow_extensions(are_allowed):
        shell.eval(f"global.settings.set_boolean('disable-user-extensions', {int(not are_allowed)})")

    with launch(shell, machine) as app:
        screen = Screen(app)
        screen.expect_part("can show in the top bar")
        screen.click("Turn On")
        shell.expect("GPU 6.0 GiB free", INDICATOR)

        shell.activate("indicator-preferences")
        wait_until(True)
        screen.flip(SWITCH)
        wait_until(False)
        screen.flip(SWITCH)
        wait_until(True)

        allow_extensions(False)
        screen.expect_part("Allow extensions")
        wait_until(False)
        allow_extensions(True)
        wait_until(True)


def test_a_shell_that_lacks_the_indicator_gets_a_sentence_on_what_to_do(shell, machine, gpu):
    with shell.forgetting(UUID), launch(shell, machine) as app:
        screen = Screen(app)
        screen.click("Turn On")
        screen.expect_part("then log out and in again")
        screen.click("Copy Command")
        screen.expect("Copied")


def test_the_window_that_a_notification_opens_gets_the_activation_token(shell, machine, gpu):
    gpu.set_memory(vram=15 * GIB)
    with launch(shell, machine, "--background") as app:
        wait_for(lambda: shell.eval(f"{BANNER} !== null"), "the banner")
        wait_for(lambda: shell.eval(f"{BANNER}?.expand(false)") or "Show" in shell.texts(BANNER))
        shell.click_text("Show", BANNER)
        wait_for(lambda: shell.list_windows() and shell.eval("global.display.focus_window !== null"))
        assert re.search(rb"XDG_ACTIVATION_TOKEN=[^\0]", Path(f"/proc/{app.pids[0]}/environ").read_bytes())
