"""spillwayctl serve: its events, the alert command, and how it starts and ends."""

import contextlib
import fcntl
import json
import os
import signal
import subprocess

import pytest

from support import history
from support.machine import GIB, write
from support.programs import BUILD, SPILLWAYCTL, assert_has, ctl, needs_root, set_setting, wait_for
from support.serve import Serve, pass_samples, stored

pytestmark = needs_root


def test_an_overflow_is_told_stored_and_passed_on_without_a_display(machine, gpu, alerts):
    gpu.set_memory(vram=14 * GIB)
    with Serve(machine, "--json", *alerts.options, "--alert-events", "begin, worsen,end") as serve:
        alerts.expect("begin low")
        gpu.set_memory(vram=15 * GIB)
        alerts.expect("begin low", "worsen critical")
        gpu.set_memory(gtt=4 * GIB)
        alerts.expect("begin low", "worsen critical", "worsen critical")
        gpu.set_memory(vram=GIB, gtt=0)
        events = serve.wait_for_events(4)
        alerts.expect("begin low", "worsen critical", "worsen critical", "end ok")
        assert serve.errors == []

    assert [(event["event"], event["level"], event["spilling"], event["free"]) for event in events] == [
        ("begin", "low", False, 2 * GIB), ("worsen", "critical", False, GIB),
        ("worsen", "critical", True, GIB), ("end", "ok", False, 15 * GIB)]
    (episode,) = stored()["episodes"]
    assert_has(episode, begin=events[0]["time"], severity="spill", free_min=GIB, open=False, cut_short=False)
    assert events[0]["gpu"] == gpu.address and "Spill at" in ctl("history").stdout


@pytest.mark.parametrize("setting, expected", [(None, ["begin low", "end critical"]),
                                               ("['worsen', 'from-a-newer-release']", ["worsen critical"])])
def test_only_those_who_ask_hear_of_worsening(machine, gpu, alerts, setting, expected):
    set_setting("alert-command", f"'{alerts.command}'")
    if setting:
        set_setting("alert-events", setting)

    gpu.set_memory(vram=14 * GIB)
    with Serve(machine, "--json") as serve:
        serve.wait_for_events(1)
        gpu.set_memory(vram=15 * GIB)
        serve.wait_for_events(2)
        wait_for(lambda: alerts.lines)
    alerts.expect(*expected)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_is_a_clean_end(machine, gpu, alerts, how):
    gpu.set_memory(vram=15 * GIB)
    with Serve(machine, *alerts.options) as serve:
        alerts.expect("begin critical")
        serve.stop(how)
        assert "is critically low on memory. 1.0 GiB free." in serve.lines[0]
        assert "no longer being watched" in serve.lines[1]
    alerts.expect("begin critical", "end critical")

    with Serve(machine) as serve:
        wait_for(lambda: len(stored()["episodes"]) == 2)
        assert serve.errors == [] and not stored()["episodes"][1]["cut_short"]


def test_a_run_that_is_killed_has_broken_off(machine, gpu):
    gpu.set_memory(vram=15 * GIB)
    with Serve(machine) as serve:
        assert_has(wait_for(lambda: stored()["episodes"])[0], open=True, cut_short=False)
        serve.stop(signal.SIGKILL)

    assert_has(stored()["episodes"][0], open=False, cut_short=True)
    assert "breaks off" in ctl("history").stdout and "Going on" not in ctl("history").stdout
    with Serve(machine) as serve:
        serve.wait_for_error("may have frozen")


def test_a_recording_is_played_to_its_end_and_changes_nothing(alerts):
    lines = ctl("serve", "--json", "--demo", *alerts.options).stdout.splitlines()
    events = [json.loads(line) for line in lines]

    assert [event["event"] for event in events[:3]] == ["begin", "forecast", "worsen"]
    assert any(event["spilling"] and event["holder"]["size"] > GIB for event in events)
    assert alerts.lines == [] and not history.get_path().parent.exists()


def test_one_gpu_can_be_chosen(machine, gpu):
    other = machine.add_radeon(used=15 * GIB)
    gpu.set_memory(vram=15 * GIB)
    with Serve(machine, "--json", "--gpu", 1) as serve:
        serve.wait_for_events(1)
        serve.stop()
        assert {event["gpu"] for event in serve.wait_for_events(2)} == {other.address}
    assert "no GPU “7”" in ctl("serve", "--sysroot", machine.root, "--gpu", 7, status=2).stderr


def test_a_machine_that_cannot_be_read_is_no_calm_one(machine):
    with Serve(machine, "--sysroot", machine.root, prefix=[]) as serve:
        serve.wait_for_error("lists no GPU")
        pass_samples(machine.add_radeon(), 3)
        assert len(serve.errors) == 1 and not history.get_path().exists()


@pytest.mark.parametrize("command, words", [
    ("exit 7", "exited with code 7."),
    ("no-such-program 2>/dev/null", "exited with code 127"),
    ("kill -9 $$", "killed by signal 9"),
    ("exec sleep 25", "still running after 10 s"),
], ids=["fails", "missing", "killed", "hangs"])
def test_a_bad_alert_command_gets_one_sentence(machine, gpu, command, words):
    machine.add_radeon(used=15 * GIB)
    with Serve(machine, "--json", "--alert-command", command, "--alert-events", "begin") as serve:
        serve.wait_for_error(words)
        gpu.set_memory(vram=15 * GIB)
        serve.wait_for_events(2)
        pass_samples(gpu, 5)
        assert len(serve.errors) == 1


def test_what_the_alert_command_prints_stays_out_of_the_events(machine, gpu):
    gpu.set_memory(vram=15 * GIB)
    with Serve(machine, "--json", "--alert-command", "echo hello $SPILLWAY_EVENT") as serve:
        serve.wait_for_error("hello begin")
        serve.stop()
        serve.wait_for_error("hello end")
        assert len(serve.wait_for_events(2)) == 2


def test_what_the_command_starts_outlives_serve_however_much_it_prints(machine, gpu, tmp_path):
    wait = f"until [ -e {tmp_path}/%s ]; do sleep 0.05; done"
    command = (f"({wait % 'late'}; seq 50000 && touch {tmp_path}/printed; {wait % 'gone'}; "
               f"echo again && touch {tmp_path}/done) & echo started")
    gpu.set_memory(vram=15 * GIB)
    with Serve(machine, "--alert-command", command, "--alert-events", "begin") as serve:
        serve.wait_for_error("started")
        (tmp_path / "late").touch()
        wait_for((tmp_path / "printed").exists)
        serve.stop()
        (tmp_path / "gone").touch()
        wait_for((tmp_path / "done").exists)


def test_a_gpu_that_goes_ends_its_episode(machine, gpu):
    gpu.set_memory(vram=15 * GIB)
    with Serve(machine, "--json") as serve:
        wait_for(lambda: stored()["episodes"])
        gpu.unplug()
        assert_has(serve.wait_for_events(2)[1], event="end", gpu=gpu.address, free=None, holder=None)
        wait_for(lambda: not stored()["episodes"][0]["open"])


def test_a_host_that_is_down_at_the_start_is_waited_for(machine, tmp_path):
    write(tmp_path / "bin/ssh", "#!/bin/sh\necho 'No route to host' >&2; exit 255\n")
    (tmp_path / "bin/ssh").chmod(0o755)
    with Serve(machine, "--connect", "farm", "--gpu", 0, prefix=[], env={"PATH": f"{tmp_path}/bin"}) as serve:
        serve.wait_for_error("no connection to farm")


@pytest.mark.parametrize("state", ["full", "closed"])
def test_an_output_that_takes_nothing_delays_nothing(machine, gpu, alerts, state):
    reader, writer = os.pipe()
    os.write(writer, b"x" * fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ))
    with contextlib.ExitStack() as stack:
        stack.callback(os.close, writer)
        os.close(reader) if state == "closed" else stack.callback(os.close, reader)

        gpu.set_memory(vram=14 * GIB)
        with Serve(machine, "--alert-command", f"{alerts.command}; exit 1", "--alert-events", "begin,worsen",
                   stdout=writer, stderr=writer):
            alerts.expect("begin low")
            gpu.set_memory(vram=15 * GIB)
            alerts.expect("begin low", "worsen critical")
    assert stored()["episodes"][0]["severity"] == "critical"


def test_a_bus_that_cannot_be_reached_is_told_once(machine, gpu, tmp_path):
    with Serve(machine, env={"DBUS_SESSION_BUS_ADDRESS": f"unix:path={tmp_path}/none"}) as serve:
        serve.wait_for_error("without the session bus")
        pass_samples(gpu, 3)
        serve.stop()
        assert len(serve.errors) == 1


def test_an_output_that_fails_is_told_once(machine, gpu):
    gpu.set_memory(vram=15 * GIB)
    with open("/dev/full", "w") as full, Serve(machine, stdout=full) as serve:
        serve.wait_for_error("No space left")
        serve.stop()
        assert len(serve.errors) == 1


@pytest.mark.parametrize("events", ["", "begin,start", ","])
def test_a_bad_list_of_events_is_refused(events):
    assert "choose from begin" in ctl("serve", "--demo", f"--alert-events={events}", status=2).stderr


@pytest.mark.parametrize("unit, scope", [("data", "--system"), ("data/systemd", "--user")])
def test_systemd_accepts_the_units(tmp_path, unit, scope):
    text = (BUILD / unit / "spillway.service").read_text()
    (installed,) = [line for line in text.splitlines() if line.startswith("ExecStart=")]
    (tmp_path / "spillway.service").write_text(text.replace(installed, f"ExecStart={SPILLWAYCTL} serve"))
    result = subprocess.run(["systemd-analyze", "verify", scope, "--man=no", tmp_path / "spillway.service"],
                            capture_output=True, text=True, env={**os.environ, "XDG_RUNTIME_DIR": tmp_path})

    assert installed.endswith("/spillwayctl serve")
    assert (result.returncode, result.stderr) == (0, "")
