"""Several machines in one view, each behind an sshd of its own."""

import csv
import json
import re
import signal
import subprocess

import pytest

from support.a11y import Screen
from support.desktop import run
from support.machine import GIB, write
from support.programs import SPILLWAY, SPILLWAYCTL, Watcher, ctl, get_setting, needs_root, set_setting
from support.programs import wait_for
from support.servers import ScriptedOllama
from support.sshd import Farm
from support.terminal import Terminal

pytestmark = needs_root

TWO = ["--connect", "a", "--connect", "b"]


@pytest.fixture
def farm(tmp_path):
    farm = Farm(tmp_path / "farm")
    yield farm
    farm.stop()


@pytest.fixture
def pair(farm):
    """The host with the most room is neither the first nor the one with the most in sum."""
    machine = farm.add("ada", 6 * GIB, 7 * GIB).machine
    machine.add_process(50, "python", ["python", "train.py"]).hold(machine.gpus[1], vram=6 * GIB)
    farm.add("bob", 4 * GIB)
    return farm


def ask(farm, *arguments, **options):
    return ctl(*arguments, *farm.options, env=farm.env, **options)


def list_rows(text):
    return [re.split(r"\s{2,}", line) for line in text.splitlines()]


def test_status_has_a_line_for_each_gpu(pair):
    name = "Radeon RX 7600 XT"
    assert list_rows(ask(pair, "status", "--connect", "ada").stdout) == [
        ["HOST", "GPU", "NAME", "FREE", "LEVEL", "USED", "BUSY", "HOLDER", "USER"],
        ["ada", "0", name, "10.0 GiB", "OK", "6.0 of 16.0 GiB", "44 %"],
        ["ada", "1", name, "9.0 GiB", "OK", "7.0 of 16.0 GiB", "44 %", "train.py", "root"],
        ["bob", "0", name, "12.0 GiB", "OK", "4.0 of 16.0 GiB", "44 %"]]
    assert [row[4] for row in list_rows(ask(pair, "--low", "11G").stdout)[1:]] == ["Low", "Low", "OK"]


def test_each_host_that_is_missing_is_one_line(farm):
    farm.add("frozen", GIB).send(signal.SIGSTOP)
    farm.add("down", GIB).stop()
    farm.add("newer").set_command("""sh -c 'echo "{\\"protocol\\":99}"; cat'""")
    farm.add("bare").set_command("no-such-program")
    farm.add("empty")
    farm.add("well", GIB)

    _, well, *missing = ask(farm, "status").stdout.splitlines()
    assert well.startswith("well") and "15.0 GiB" in well
    starts = ["frozen: It has not answered yet.", "down: There is no connection to down",
              "newer: The Spillway that runs on newer is newer", "bare: spillwayctl was not found",
              "empty: No GPU found."]
    assert len(missing) == len(starts) and all(map(str.startswith, missing, starts)), missing


def test_json_has_a_line_for_each_host_and_the_slowest_comes_last(farm):
    farm.add("frozen", GIB).send(signal.SIGSTOP)
    farm.add("well", GIB)

    well, frozen = map(json.loads, ask(farm, "status", "--json").stdout.splitlines())
    assert (well["connect"], well["error"], well["devices"][0]["free"]) == ("well", None, 15 * GIB)
    assert frozen == {"format": 1, "connect": "frozen", "error": "It has not answered yet."}


def test_jobs_has_an_answer_or_a_line_for_each_host(pair):
    pair.add("down", GIB).stop()
    pair.add("frozen", GIB).send(signal.SIGSTOP)
    *answers, frozen = map(json.loads, ask(pair, "jobs", "--json").stdout.splitlines())
    answers = {answer["connect"]: answer for answer in answers}
    assert [job["label"] for job in answers["ada"]["jobs"]] == ["train.py"] and answers["bob"]["jobs"] == []
    assert "no connection" in answers["down"]["error"] and "not answered" in frozen["error"]

    pair.hosts["frozen"].send(signal.SIGCONT)
    text = ask(pair, "jobs", "train").stdout
    assert re.search(r"^ada:\nRunning\n.*\n +50 +train.py", text, re.MULTILINE)
    assert "down: There is no" in text
    assert "only one --connect" in ask(pair, "jobs", "--csv", status=2).stderr
    assert "train.py" in ctl("jobs", "--csv", "--connect", "ada", env=pair.env).stdout


def test_users_are_added_up_over_the_hosts(pair):
    machine = pair.hosts["bob"].machine
    machine.add_process(60, "python", ["python", "train.py"]).hold(machine.gpus[0], vram=4 * GIB)
    machine.add_process(61, "python", ["python", "eval.py"], uid=4321).hold(machine.gpus[0], vram=GIB)
    pair.add("down", GIB).stop()

    result = ask(pair, "jobs", "--by", "user", "--csv")
    rows = {row["user"]: (row["jobs"], row["peak"]) for row in csv.DictReader(result.stdout.splitlines())}
    assert rows == {"root": ("2", str(6 * GIB)), "4321": ("1", str(GIB))}
    assert "down: There is no connection" in result.stderr
    assert ["root", "2"] in [row[:2] for row in list_rows(ask(pair, "jobs", "--by", "user").stdout)]


def test_it_fails_only_if_no_host_answers(pair):
    for host in pair.hosts.values():
        host.stop()
    assert ask(pair, "status", status=3).stdout.count("There is no connection") == 2
    assert "No host has told" in ask(pair, "free", status=3).stderr


def test_free_names_the_host_with_the_most_room(pair):
    assert ask(pair, "free").stdout == "bob 12.0 GiB\n"
    assert ask(pair, "free", "--bytes", "--at-least", "11G").stdout == f"bob {12 * GIB}\n"
    lack = ask(pair, "free", "--json", "--at-least", "13G", status=1)
    assert json.loads(lack.stdout)["connect"] == "bob" and "No host has room for 13.0 GiB" in lack.stderr
    ask(pair, "free", "--at-least", "17G", "--timeout", "1h", status=1)

    pair.hosts["bob"].stop()
    rest = ask(pair, "free")
    assert rest.stdout == "ada 10.0 GiB\n" and "bob: There is no connection" in rest.stderr


def test_a_share_is_met_by_a_small_gpu(pair):
    pair.hosts["ada"].machine.add_radeon(vram=8 * GIB, used=GIB)
    pair.hosts["ada"].machine.gpus[0].set_memory(vram=15 * GIB)
    pair.hosts["ada"].machine.gpus[1].set_memory(vram=15 * GIB)
    assert ask(pair, "free", "--at-least", "80%").stdout == "ada 7.0 GiB\n"


def test_free_waits_for_a_host_to_come_back_with_room(pair):
    assert ask(pair, "free", "--at-least", "14G", "--timeout", "0.1", status=1).stdout == "bob 12.0 GiB\n"

    ada = pair.hosts["ada"]
    ada.stop()
    with subprocess.Popen(["env", f"PATH={pair.env['PATH']}", SPILLWAYCTL, "free", "--at-least", "14G",
                           "--timeout", "30", *pair.options], stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          encoding="utf-8") as gate:
        assert "ada: There is no connection" in gate.stderr.readline()
        ada.machine.gpus[0].set_memory(vram=GIB)
        ada.start()
        assert gate.stdout.read() == "ada 15.0 GiB\n" and gate.wait() == 0


def test_watch_prints_one_report_after_the_other(pair):
    text = ask(pair, "watch", "--count", 2, "--interval", 0.1).stdout
    assert [len(table.splitlines()) for table in text.split("\n\n")] == [4, 4]

    with Watcher(None, *pair.options, env=pair.env) as watcher:
        watcher.until(lambda line: line["connect"] == "bob" and line["error"] is None)
        pair.hosts["bob"].send(signal.SIGSTOP)
        assert watcher.until(lambda line: line["error"])["error"] == "It has stopped answering."
        assert [watcher.next()[key] for key in ("error", "connect")] == [None, "bob"]
        pair.hosts["bob"].send(signal.SIGCONT)
        watcher.until(lambda line: line["connect"] == "bob" and line["error"] is None)


def test_twenty_hosts_in_one_watch_with_one_stopped(farm):
    hosts = [farm.add(f"gpu{number:02}", GIB) for number in range(20)]
    hosts[7].send(signal.SIGSTOP)
    with Terminal("watch", *farm.options, size=(100, 24), env=[f"PATH={farm.env['PATH']}"]) as terminal:
        text = terminal.expect("19 of 20", "gpu07: It has not answered yet.", *farm.hosts)
        assert text.count("15.0 GiB") == 19

        hosts[7].send(signal.SIGCONT)
        hosts[3].stop()
        hosts[19].machine.gpus[0].set_memory(vram=5 * GIB)
        terminal.expect("19 of 20", "gpu03: There is no connection", "gpu07  ", "11.0 GiB")
        hosts[3].start()
        terminal.expect("20 of 20")

        terminal.tmux("resize-window", "-x", 60, "-y", 8)
        wait_for(lambda: "gpu19" not in terminal.text() and "HOST" in terminal.text())
        terminal.press("End")
        terminal.expect("gpu19", "11.0 GiB")
        terminal.press("q")
        terminal.expect("exit 0", "restored")


@pytest.mark.parametrize("arguments, words", [
    (["history", *TWO], "“history” works on one machine"),
    (["serve", *TWO], "“serve” works on one machine"),
    (["end", "1", *TWO], "“end” works on one machine"),
    (["status", "--gpu", "0", *TWO], "--gpu chooses a GPU of one machine"),
    (["watch", "--format", "{free}", *TWO], "--format tells of one machine"),
    (["watch", "--stdin", *TWO], "--stdin serves one machine"),
    (["free", "--demo", *TWO], "Give only one of"),
    (["status", *TWO, "--connect", "a b"], "“a b” is not a host"),
    (["status", *(f"--connect=h{number}" for number in range(65))], "at most 64 hosts")])
def test_what_cannot_work_is_refused_before_any_login(tmp_path, arguments, words):
    write(tmp_path / "ssh", f"#!/bin/sh\n: >{tmp_path}/called")
    (tmp_path / "ssh").chmod(0o755)
    assert words in ctl(*arguments, env={"PATH": str(tmp_path)}, status=2).stderr
    assert not (tmp_path / "called").exists()


def test_a_host_that_is_named_twice_is_one_host(farm):
    farm.add("ada", GIB)
    assert ask(farm, "free", "--connect", "ada").stdout == "15.0 GiB\n"


def list_titles(app):
    return sorted(subprocess.run(["xdotool", "getwindowname", window], capture_output=True,
                                 encoding="utf-8").stdout.strip() for window in app.windows())


def press_in(title, *keys):
    window = run("xdotool", "search", "--sync", "--onlyvisible", "--name", f"^{title}$").strip()
    run("xdotool", "windowactivate", "--sync", window, "key", *keys)


@pytest.mark.desktop
def test_the_compact_window_lists_the_hosts_and_opens_them(desktop, pair):
    with desktop.launch(*pair.options, env=pair.env) as app:
        screen = Screen(app)
        screen.expect("ada", "Up to 10.0 GiB free", "bob", "12.0 GiB free")
        assert screen.find("Radeon RX 7600 XT: 12.0 GiB free") and list_titles(app) == ["Spillway"]

        app.press("Down", "Return")
        wait_for(lambda: list_titles(app) == ["Spillway", "Spillway – bob"], "bob's window")
        press_in("Spillway.*bob", "ctrl+w")
        wait_for(lambda: list_titles(app) == ["Spillway"], "it to close")

        pair.hosts["bob"].machine.gpus[0].set_memory(vram=16 * GIB)
        screen.expect("Critical")
        pair.hosts["bob"].stop()
        screen.expect("Not Connected", "Up to 10.0 GiB free", "train.py holds 6.0 GiB.")

        app.point(*screen.centre(screen.find("ada", "label")), "click", 1)
        wait_for(lambda: list_titles(app) == ["Spillway", "Spillway – ada"], "ada's window")
        press_in("Spillway.*ada", "ctrl+m")
        wait_for(lambda: list_titles(app) == ["Spillway"], "the list alone")
        app.press("ctrl+w")
        wait_for(app.has_quit, "the app and its watcher to quit")


@pytest.mark.desktop
def test_this_machines_compact_window_has_the_watched_hosts(desktop, pair, machine, gpu):
    set_setting("compact", "true")
    set_setting("watched-hosts", "['ada']")
    with desktop.launch("--sysroot", machine.root, env=pair.env) as app:
        screen = Screen(app)
        screen.expect("15.0 GiB free", "ada", "Up to 10.0 GiB free")
        set_setting("watched-hosts", "['bob']")
        screen.expect("bob", "12.0 GiB free")
        assert "ada" not in screen.texts() and len(app.windows()) == 1

        app.press("ctrl+w")
        screen.expect("Keep Watching?")
        press_in("Keep Watching.", "Escape")
        wait_for(lambda: len(app.windows()) == 1, "the question to go")
        app.press("Return")
        screen.expect("Processes")
        assert get_setting("compact") == "false"


@pytest.mark.desktop
def test_the_compact_window_names_the_culprit_and_unloads_at_one_size(desktop, machine, gpu):
    set_setting("compact", "true")
    with ScriptedOllama(machine, vram=9 * GIB) as ollama:
        ollama.runner.hold(gpu, vram=9 * GIB)
        gpu.set_memory(vram=10 * GIB)
        with desktop.launch("--sysroot", machine.root, "--interval", 0.2, "--server", ollama.url) as app:
            screen = Screen(app)
            screen.expect("qwen3:14b holds 9.0 GiB.")
            size = app.size()

            machine.add_process(7, "blender").hold(gpu, vram=5.5 * GIB)
            gpu.set_memory(vram=15.5 * GIB)
            screen.expect("Critical", "blender grew by 5.5 GiB.", "Unload qwen3:14b")
            assert app.size() == size
            screen.click("Unload qwen3:14b")
            wait_for(lambda: not ollama.models, "the unload")


@pytest.mark.desktop
def test_hiding_the_list_leaves_its_machines_watched(desktop, pair):
    set_setting("background-explained", "true")
    with desktop.launch(*pair.options, env=pair.env) as app:
        Screen(app).expect("Up to 10.0 GiB free", "12.0 GiB free")
        desktop.activate("toggle-window")
        wait_for(lambda: not app.windows(), "the list to go")
        pair.hosts["bob"].machine.gpus[0].set_memory(vram=16 * GIB)
        wait_for(lambda: any(told.title.startswith("bob: ") for told in desktop.notifications))


@pytest.mark.desktop
def test_several_hosts_are_watched_in_the_background(desktop, pair):
    set_setting("background-explained", "true")
    with desktop.launch("--background", *pair.options, env=pair.env) as app:
        assert app.process.wait() == 0
        for host in pair.hosts.values():
            host.machine.gpus[0].set_memory(vram=16 * GIB)
        wait_for(lambda: {told.title.split(":")[0] for told in desktop.notifications} >= {"ada", "bob"})


@pytest.mark.desktop
def test_the_app_refuses_one_gpu_of_several_hosts():
    result = subprocess.run([SPILLWAY, *TWO, "--gpu", "0"], capture_output=True, encoding="utf-8")
    assert result.returncode == 2 and "--gpu chooses a GPU of one machine" in result.stderr
