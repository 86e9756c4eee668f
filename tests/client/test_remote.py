"""Another machine, through the real ssh and sshd."""

import json
import os
import re
import shlex
import signal
import time
from pathlib import Path

import pytest

from support import gguf, history
from support.a11y import Screen
from support.clients import create_node, start_client
from support.fit import install_in_ollama
from support.machine import GIB, Machine, write
from support.programs import APP_ID, SPILLWAYCTL, Watcher, ctl, get_setting, needs_root, set_setting
from support.programs import wait_for
from support.serve import Serve
from support.servers import ScriptedOllama
from support.sshd import Sshd

pytestmark = needs_root


@pytest.fixture
def gpu(machine):
    return machine.add_radeon(name="Far Away")


@pytest.fixture
def sshd(tmp_path, machine, gpu):
    sshd = Sshd(tmp_path / "ssh")
    sshd.start()
    set_setting("remote-command", f"{SPILLWAYCTL} --sysroot {machine.root}")
    yield sshd
    sshd.stop()


def remote(sshd, *arguments, host="root@farm", env=None, **options):
    return ctl(*arguments, "--connect", host, env={**sshd.env, **(env or {})}, **options)


def list_commands(sshd):
    return set(re.findall(r"--sysroot \S+ (.*)", (sshd.dir / "log").read_text()))


def test_idle_times_are_those_of_the_machines_own_watcher(sshd, machine, gpu):
    def get_idle_s(result):
        return json.loads(result.stdout)["devices"][0]["processes"][0]["idle_s"] or 0

    machine.add_process(7, "notebook").hold(gpu, vram=GIB)
    set_setting("remote-command", f"env XDG_RUNTIME_DIR={os.environ['XDG_RUNTIME_DIR']} "
                                  f"{SPILLWAYCTL} --sysroot {machine.root}")
    with Serve(machine, "--sysroot", machine.root, prefix=[]):
        wait_for(lambda: get_idle_s(ctl("status", "--json", "--sysroot", machine.root)) >= 3)
        assert get_idle_s(remote(sshd, "status", "--json")) >= 3


def test_status_and_a_restart(sshd, machine, gpu):
    text = remote(sshd, "status").stdout
    assert "root@farm" in text and "Far Away" in text and "15.0 GiB free" in text
    assert (sshd.dir / "log").read_text().startswith(f"-T -- root@farm {SPILLWAYCTL}")

    with Watcher(None, "--connect", "farm", env=sshd.env) as watcher:
        assert watcher.next()["interval_s"] == 0.1
        sshd.stop()
        lost = watcher.until(lambda whole: whole["problems"])
        assert "no connection to farm" in lost["problems"][0]["message"]
        assert [(found["state"], found["free"]) for found in lost["devices"]] == [("lost", None)]

        sshd.start()
        gpu.set_memory(vram=2 * GIB)
        watcher.until_device(lambda found: found["free"] == 14 * GIB)


def test_what_goes_wrong_is_explained(sshd):
    assert "login to nobody@farm was refused" in remote(sshd, host="nobody@farm", status=3).stderr
    assert "was not found on" in remote(sshd, "--remote-command", "no-such-ctl", status=3).stderr
    assert "not valid JSON" in remote(sshd, "--remote-command", "yes; :", status=3).stderr
    for host in ("-oProxyCommand=true", "a b", "$(true)", ""):
        assert "is not a host" in ctl(f"--connect={host}", env=sshd.env, status=2).stderr

    noisy = f"echo Welcome; {SPILLWAYCTL} --demo"
    assert json.loads(remote(sshd, "--json", "--remote-command", noisy).stdout)["demo"]


def test_actions_and_keys_travel_on_standard_input(sshd, machine, gpu):
    with ScriptedOllama(machine, "it's; $(x)") as ollama:
        result = remote(sshd, "unload", "it's; $(x)", "--server", ollama.url,
                        env={"SPILLWAY_API_KEY": "s3cret"})
        assert "is unloaded" in result.stdout and ollama.requests[-1].key == "Bearer s3cret"

    with start_client(create_node(gpu)) as child:
        remote(sshd, "end", child.pid)
        assert child.wait() == -signal.SIGTERM

    assert list_commands(sshd) == {"watch --json --stdin"}


@pytest.mark.parametrize("command", ["status", "fit", "doctor", "history"])
@pytest.mark.parametrize("first_line, words", [
    ('{"format":1,"devices":[]}', "on root@farm is older than this one. Upgrade it there"),
    ('{"protocol":2}', "on root@farm is newer than this one. Upgrade this one")])
def test_another_version_is_told_which_side_to_upgrade(sshd, command, first_line, words):
    other = f"echo '{first_line}'; exec cat 3>&1 >/dev/null #"
    assert words in remote(sshd, command, "--remote-command", other, status=3).stderr


def test_an_action_that_gets_no_reply_has_a_deadline(sshd, machine, gpu, tmp_path):
    write(tmp_path / "deaf", "#!/bin/sh\ngrep --line-buffered -v action | "
                             f'{SPILLWAYCTL} --sysroot {machine.root} "$@"\n')
    with start_client(create_node(gpu)) as child:
        result = remote(sshd, "end", child.pid, "--remote-command", f"sh {tmp_path}/deaf", status=3)
        assert "did not answer" in result.stderr and child.poll() is None


@pytest.mark.desktop
def test_from_the_menu_with_alerts_under_the_hosts_name(desktop, sshd, gpu):
    with desktop.launch("--demo", env=sshd.env) as app:
        screen = Screen(app)
        connect_from_the_menu(screen, "farm")
        screen.expect("farm", "Far Away")
        assert get_setting("hosts") == "['farm']"

        gpu.set_memory(vram=15 * GIB)
        wait_for(lambda: "farm: Far Away is critically low on memory" in
                 [notification.title for notification in desktop.notifications])
        sshd.stop()
        screen.expect("Lost")
        wait_for(lambda: "farm is not being watched" in [told.title for told in desktop.notifications])
        sshd.start()
        screen.expect("1.0 GiB free")


def connect_from_the_menu(screen, host):
    screen.click("Main Menu")
    screen.click("Connect to Another Machine…")
    screen.type("Host, Such as user@host", host)
    screen.click("Connect")


@pytest.mark.desktop
def test_a_host_that_refused_the_login_can_be_retried_at_once(desktop, sshd):
    """By itself, Spillway would wait ten minutes."""
    key = (sshd.dir / "user.pub").rename(sshd.dir / "away")
    with desktop.launch("--demo", env=sshd.env) as app:
        screen = Screen(app)
        connect_from_the_menu(screen, "farm")
        screen.expect("Not Connected")
        key.rename(sshd.dir / "user.pub")
        screen.click("Retry")
        screen.expect("Far Away")


@pytest.mark.desktop
@pytest.mark.parametrize("host", ["farm", "root@farm"])
def test_a_connection_that_fails_can_be_edited(desktop, sshd, host):
    command = get_setting("remote-command").strip("'")
    set_setting("remote-command", "misspelt")
    with desktop.launch("--demo", env=sshd.env) as app:
        screen = Screen(app)
        connect_from_the_menu(screen, "farm")
        screen.click("Edit Connection…")
        screen.type("Host, Such as user@host", host)
        screen.type("Remote Command", command)
        screen.click("Connect")
        screen.expect("Far Away")
        wait_for(lambda: len(app.windows()) == 2 and "Not Connected" not in screen.texts())


@pytest.mark.desktop
def test_a_watched_host_has_no_history_without_a_window(desktop, sshd, gpu):
    def has_history_thread():
        tasks = Path(f"/proc/{app.watchers[0]}/task").iterdir()
        return "spw-history\n" in [(task / "comm").read_text() for task in tasks]

    set_setting("watched-hosts", "['farm']")
    set_setting("background-explained", "true")
    gpu.set_memory(vram=15 * GIB)
    with desktop.launch("--connect", "farm", "--background", env=sshd.env) as app:
        wait_for(lambda: desktop.notifications)
        assert not has_history_thread()
        desktop.press_bubble_button("Show")
        wait_for(has_history_thread)


@pytest.mark.desktop
def test_the_history_page_shows_what_that_machine_has_stored(desktop, sshd, machine, gpu, tmp_path):
    history.install_sample(int(time.time() - 2 * 86400) * 1000)
    history.query("UPDATE gpus SET id = ? WHERE key = 1", gpu.address)
    far = Path(os.environ["XDG_STATE_HOME"]).rename(tmp_path / "far")
    command = shlex.join(map(str, [*history.as_this_machine(machine), "env", f"XDG_STATE_HOME={far}",
                                   SPILLWAYCTL]))
    with desktop.launch("--connect", "farm", "--remote-command", command, env=sshd.env) as app:
        screen = Screen(app)
        screen.click("History")
        screen.click("30 Days")
        screen.expect_part("qwen3")


def test_models_are_read_where_they_are(sshd):
    install_in_ollama(sshd.dir / ".ollama/models", "registry.ollama.ai/library/far/latest", gguf.large(2))
    gguf.large(20).write(sshd.dir / "it's $(big).gguf")

    answer = json.loads(remote(sshd, "fit", "--json").stdout)
    assert (answer["model"], answer["verdict"], answer["free"]) == ("far:latest", "fits", 15 * GIB)
    assert remote(sshd, "fit", "~/it's $(big).gguf", status=1).stdout.startswith("Too large")
    assert "No such file" in remote(sshd, "fit", "absent.gguf", status=2).stderr


@pytest.mark.desktop
def test_the_window_lists_that_machines_models(desktop, sshd):
    install_in_ollama(sshd.dir / ".ollama/models", "registry.ollama.ai/library/far/latest", gguf.large(2))
    with desktop.launch("--connect", "farm", env=sshd.env) as app:
        screen = Screen(app)
        screen.expect("15.0 GiB free")
        screen.click("Models")
        screen.expect("far:latest", "Fits")


def test_a_server_that_the_remote_command_names_is_asked(sshd, machine, gpu):
    with ScriptedOllama(machine) as ollama:
        command = f"{SPILLWAYCTL} --sysroot {machine.root} --server {ollama.url}"
        assert json.loads(remote(sshd, "--json", "--remote-command", command).stdout)["models"]


def test_settings_go_by_host_and_gpu(sshd, machine, gpu):
    def get_levels():
        answers = remote(sshd, "--json"), ctl("--json", "--sysroot", machine.root)
        return [json.loads(answer.stdout)["devices"][0]["level"] for answer in answers]

    set_setting("thresholds", f"{{'{gpu.address}': ('15.5G', '')}}")
    assert get_levels() == ["ok", "low"]
    set_setting("thresholds", f"{{'farm/{gpu.address}': ('15.5G', ''), 'b/{gpu.address}': ('', '15.5G')}}")
    assert get_levels() == ["low", "ok"]


@pytest.mark.desktop
def test_a_host_stays_watched_without_a_window_and_across_starts(desktop, sshd, gpu, tmp_path):
    def list_sources():
        (objects,) = desktop.call(f"{APP_ID}.Monitor", f"/{APP_ID.replace('.', '/')}/Monitor",
                                  "org.freedesktop.DBus.ObjectManager.GetManagedObjects")
        return {found["Source"].partition(":")[0] for each in objects.values() for found in each.values()}

    here = Machine(tmp_path / "here")
    here.add_radeon(name="Near")
    set_setting("background-explained", "true")
    set_setting("muted-gpus", f"['{gpu.address}']")
    command = get_setting("remote-command").strip("'")
    set_setting("remote-command", "for-another-host")
    with desktop.launch("--connect", "farm", "--remote-command", command, env=sshd.env) as app:
        Screen(app).expect("15.0 GiB free")
        app.press("F10", "t")
        wait_for(lambda: get_setting("watched-hosts") == "['farm']")
        app.press("ctrl+w")
        wait_for(lambda: not app.pids and desktop.has_name(APP_ID))
        assert list_sources() == {"ssh"}
        desktop.activate("show")
        Screen(app).expect_part("No GPU")

    with desktop.launch("--sysroot", here.root, "--background", "--interval", 0.2, env=sshd.env) as app:
        gpu.set_memory(vram=15 * GIB)
        assert wait_for(lambda: desktop.notifications)[0].title.startswith("farm: Far Away")
        desktop.activate("gpu-preferences")
        screen = Screen(app)
        screen.expect("Near", "farm: Far Away")
        screen.all("Low Under", "spin button")[-1].queryValue().currentValue = 3
        wait_for(lambda: get_setting("thresholds") == f"{{'farm/{gpu.address}': ('3.0G', '')}}")

        screen.click("General")
        screen.click("Remove")
        wait_for(lambda: list_sources() == {"sysroot"})


def test_the_advice_to_unload_names_the_host(sshd, machine, gpu, tmp_path):
    path = gguf.large(8, context=4096).write(tmp_path / "big.gguf")
    gpu.set_memory(vram=10 * GIB)
    with ScriptedOllama(machine, vram=9 * GIB) as ollama:
        ollama.runner.hold(gpu, vram=9 * GIB)
        text = remote(sshd, "fit", path, "--server", ollama.url, host="farm", status=1).stdout
    assert "spillwayctl unload qwen3:14b --connect farm" in text
