"""Several `serve`s and the app, of which one is the watcher at a time."""

import contextlib
import os
import random
import signal
import sqlite3
import time

import pytest

from support import history
from support.machine import GIB, write
from support.programs import ctl, needs_root, set_setting, wait_for
from support.protocol import find_watcher
from support.rig import frozen
from support.serve import AlertLog, Serve, pass_samples, stored

pytestmark = needs_root


@pytest.fixture
def alerts(tmp_path):
    alerts = AlertLog(tmp_path)
    set_setting("alert-command", f"'{alerts.command}'")
    return alerts


@contextlib.contextmanager
def two_serves(machine, *options):
    """The first one is the watcher."""
    with Serve(machine, "--json", *options) as first:
        wait_for(lambda: stored()["samples"])
        with Serve(machine, "--json", *options) as second:
            second.wait_until_connected()
            yield first, second


def list_endings():
    return [(episode["open"], episode["cut_short"]) for episode in stored()["episodes"]]


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_the_second_takes_over_in_the_middle_of_an_episode(machine, gpu, alerts, how):
    gpu.set_memory(vram=15 * GIB)
    with two_serves(machine) as (first, second):
        second.wait_for_events(1)
        first.stop(how)
        gpu.set_memory(vram=15.5 * GIB)
        wait_for(lambda: stored()["episodes"][0]["free_min"] == GIB // 2)
        assert alerts.lines == ["begin critical"]
        gpu.set_memory(vram=GIB)
        alerts.expect("begin critical", "end ok")
        assert second.errors == [] and len(second.wait_for_events(2)) == 2

    assert list_endings() == [(False, False)]


def test_each_event_and_each_moment_counts_once(machine, gpu, alerts):
    gpu.set_memory(vram=14 * GIB)
    with two_serves(machine, "--alert-events", "begin,worsen,end") as (first, second):
        for count, used in [(1, 15 * GIB), (2, GIB), (3, GIB)]:
            first.wait_for_events(count), second.wait_for_events(count)
            gpu.set_memory(vram=used)
    alerts.expect("begin low", "worsen critical", "end ok")

    ((count, span_ms),) = history.query("SELECT count(*), max(time_ms) - min(time_ms) FROM samples")
    assert len(stored()["episodes"]) == 1 and count < span_ms / 100 * 1.3 + 2


@pytest.mark.parametrize("fate", ["resumed", "killed", "both killed"])
def test_an_episode_is_kept_while_the_watcher_is_stopped(machine, gpu, alerts, fate):
    with two_serves(machine) as (first, second):
        first.process.send_signal(signal.SIGSTOP)
        gpu.set_memory(vram=15 * GIB)
        wait_for(lambda: stored()["episodes"])
        alerts.expect("begin critical")
        assert find_watcher() == second.process.pid

        if fate == "resumed":
            first.process.send_signal(signal.SIGCONT)
            first.wait_for_event("begin")
        else:
            first.stop(signal.SIGKILL)

        if fate == "both killed":
            second.stop(signal.SIGKILL)
            with Serve(machine) as next_one:
                next_one.wait_for_error("may have frozen")
            return

        gpu.set_memory(vram=GIB)
        alerts.expect("begin critical", "end ok")
        assert find_watcher() == second.process.pid
    assert list_endings() == [(False, False)]


def test_a_writer_that_was_stopped_in_the_middle_of_a_transaction_holds_nobody_up(machine, gpu):
    with Serve(machine) as serve:
        (first, *_) = wait_for(lambda: stored()["samples"])
        with contextlib.closing(sqlite3.connect(history.get_path())) as stopped:
            stopped.execute("DELETE FROM samples")
            gpu.set_memory(vram=15 * GIB)
            wait_for(lambda: stored()["episodes"])
            stopped.commit()
        gpu.set_memory(vram=GIB)
        wait_for(lambda: list_endings() == [(False, False)])
        assert serve.errors == [] and stored()["samples"][0] == first
    assert history.query("PRAGMA integrity_check") == [("ok",)]
    assert history.get_path().stat().st_mode & 0o777 == 0o600


def test_the_end_is_told_if_the_client_that_would_take_over_does_not(machine, gpu, alerts):
    gpu.set_memory(vram=15 * GIB)
    with two_serves(machine) as (first, second):
        second.wait_for_events(1)
        with frozen(second.process):
            first.stop()
            alerts.expect("begin critical", "end critical")
        alerts.expect("begin critical", "end critical", "begin critical")


def test_the_end_is_told_if_the_next_watcher_watches_only_another_machine(machine, gpu, alerts, tmp_path):
    write(tmp_path / "bin/ssh", "#!/bin/sh\nexit 255")
    (tmp_path / "bin/ssh").chmod(0o755)
    gpu.set_memory(vram=15 * GIB)
    env = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    with Serve(machine, env=env) as first:
        alerts.expect("begin critical")
        with Serve(machine, "--connect", "farm", env=env) as other:
            other.wait_for_error("no connection")
            first.stop()
            alerts.expect("begin critical", "end critical")


def test_an_episode_goes_on_for_a_client_that_is_slow_to_connect_again(machine, gpu, alerts):
    gpu.set_memory(vram=15 * GIB)
    with two_serves(machine) as (first, slow), Serve(machine, "--json", "--alert-command", "true") as quick:
        quick.wait_for_events(1)
        with frozen(slow.process):
            first.stop()
            pass_samples(gpu, 3)
        gpu.set_memory(vram=GIB)
        alerts.expect("begin critical", "end ok")


def test_the_doctor_does_not_take_a_stopped_watcher_for_one_that_watches(machine, gpu):
    def ask():
        return ctl("doctor", prefix=history.as_this_machine(machine), status=None).stdout

    with Serve(machine) as serve:
        wait_for(lambda: stored()["samples"])
        assert "is watching now" in ask() and "Nothing is watching" not in ask()
        with frozen(serve.process):
            assert "Nothing is watching now" in ask()


def test_a_further_serve_has_its_own_thresholds_and_command(machine, gpu, alerts, tmp_path):
    (tmp_path / "other").mkdir()
    own = AlertLog(tmp_path / "other")
    gpu.set_memory(vram=11 * GIB)
    with Serve(machine):
        wait_for(lambda: stored()["samples"])
        with Serve(machine, *own.options, "--low", "6G"):
            own.expect("begin low")
        own.expect("begin low", "end low")
        assert alerts.lines == [] and stored()["episodes"] == []

        gpu.set_memory(vram=15 * GIB)
        alerts.expect("begin critical")


def test_each_of_many_gpus_is_told_once(machine, alerts):
    for bus in (9, 0x81, *range(0x20, 0x2A)):
        machine.add_radeon(used=15 * GIB, address=f"0000:{bus:02x}:00.0")
    with two_serves(machine) as (first, second):
        first.wait_for_events(12), second.wait_for_events(12)
        alerts.expect(*["begin critical"] * 12)
    alerts.expect(*["begin critical"] * 12, *["end critical"] * 12)


def test_the_second_hears_of_a_freeze_that_the_first_has_found(machine, gpu, alerts):
    gpu.set_memory(vram=15 * GIB)
    with Serve(machine) as killed:
        wait_for(lambda: stored()["episodes"])
        killed.stop(signal.SIGKILL)

    with Serve(machine) as first:
        first.wait_for_error("may have frozen")
        with Serve(machine) as second:
            second.wait_for_error("may have frozen")
    alerts.expect("begin critical", "end critical")


@pytest.mark.desktop
def test_the_app_reads_what_serve_writes_and_starts_a_watcher_after_it(desktop, machine, gpu, alerts):
    from support.a11y import Screen

    gpu.set_memory(vram=15 * GIB)
    with Serve(machine) as serve:
        wait_for(lambda: stored()["episodes"])
        with desktop.launch("--interval", "0.1", prefix=history.as_this_machine(machine)) as app:
            screen = Screen(app)
            screen.click("History")
            screen.expect_part("Going on")
            assert not [text for text in screen.texts() if "frozen" in text]
            assert wait_for(lambda: desktop.notifications) and not app.watchers

            serve.stop()
            gpu.set_memory(vram=15.5 * GIB)
            wait_for(lambda: stored()["episodes"][0]["free_min"] == GIB // 2)

    alerts.expect("begin critical", "end critical")
    assert len(stored()["episodes"]) == 1


@pytest.mark.desktop
def test_a_window_starts_a_watcher_that_was_killed_again_and_says_so(desktop, machine, gpu):
    from support.a11y import Screen

    with desktop.launch("--sysroot", machine.root) as app:
        screen = Screen(app)
        screen.expect("15.0 GiB free")
        (killed,) = app.watchers
        os.kill(killed, signal.SIGKILL)
        gpu.set_memory(vram=2 * GIB)
        screen.expect("Watching had stopped, and was started again", "14.0 GiB free")
        assert app.watchers == [find_watcher()]


@pytest.mark.desktop
def test_clearing_in_the_app_also_drops_what_serve_has_yet_to_write(desktop, machine, gpu):
    with Serve(machine) as serve:
        wait_for(lambda: stored()["samples"])
        gpu.set_memory(vram=9 * GIB)
        pass_samples(gpu, 3)
        gpu.set_memory(vram=2 * GIB)
        with desktop.launch("--background", prefix=history.as_this_machine(machine)):
            pass_samples(gpu, 3)
            desktop.activate("clear-history")
            wait_for(lambda: 9 * GIB not in [sample["used_max"] for sample in stored()["samples"]]
                     and GIB not in [sample["used_max"] for sample in stored()["samples"]])
            pass_samples(gpu, 5)
            serve.stop()
    assert {sample["used_max"] for sample in stored()["samples"]} == {2 * GIB}


class Crowd:
    """Three `serve`s and the app, each of which may be absent, running or stopped."""

    def __init__(self, desktop, machine, chance):
        self.desktop, self.machine, self.chance = desktop, machine, chance
        self.serves = [None] * 3
        self.apps = []
        self.app = None
        self.stopped = set()

    def get_process(self, place):
        member = self.app if place == 3 else self.serves[place]
        return member and member.process

    def start(self, place):
        if place == 3:
            self.app = self.desktop.launch("--interval", 0.2, prefix=history.as_this_machine(self.machine))
            self.apps.append(self.app)
        else:
            self.serves[place] = Serve(self.machine)
            self.serves[place].wait_until_connected()

    def end(self, place, how):
        process = self.get_process(place)
        process.send_signal(how)
        process.send_signal(signal.SIGCONT)
        process.wait()
        self.stopped.discard(place)
        if place == 3:
            self.app = None
        else:
            self.serves[place].__exit__(None)
            self.serves[place] = None

    def stir(self):
        """One `serve` always runs, since nobody can watch otherwise."""
        running = {place for place in range(3) if self.serves[place] and place not in self.stopped}
        watcher = [place for place in running if self.get_process(place).pid == find_watcher()]
        place = self.chance.choice([*range(4), *watcher, *watcher])
        how = self.chance.choice([signal.SIGTERM, signal.SIGKILL, signal.SIGSTOP, signal.SIGSTOP])
        if self.get_process(place) is None:
            self.start(place)
        elif place in self.stopped and how == signal.SIGSTOP:
            self.get_process(place).send_signal(signal.SIGCONT)
            self.stopped.remove(place)
        elif running == {place}:
            return
        elif how == signal.SIGSTOP:
            self.get_process(place).send_signal(how)
            self.stopped.add(place)
        else:
            self.end(place, how)

    def close(self):
        for app in self.apps:
            app.end(signal.SIGKILL)
        for place in range(3):
            if self.serves[place]:
                self.end(place, signal.SIGKILL)
        for app in self.apps:
            app.kill()


@pytest.mark.desktop
@pytest.mark.parametrize("seed", os.environ.get("SPILLWAY_SEEDS", "1").split())
def test_no_episode_is_lost_or_told_twice_among_random_starts_stops_and_kills(desktop, machine, gpu, alerts,
                                                                              seed):
    def stir_for(seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            crowd.stir()
            time.sleep(crowd.chance.random())

    n_episodes = 3
    with contextlib.closing(Crowd(desktop, machine, random.Random(seed))) as crowd:
        for place in range(4):
            crowd.start(place)
        for count in range(1, n_episodes + 1):
            gpu.set_memory(vram=15 * GIB)
            stir_for(10)
            wait_for(lambda: len(alerts.lines) >= 2 * count - 1 and len(stored()["episodes"]) >= count)
            gpu.set_memory(vram=GIB)
            stir_for(4)
            alerts.expect(*["begin critical", "end ok"] * count)
            wait_for(lambda: not any(episode["open"] for episode in stored()["episodes"]))

    assert list_endings() == [(False, False)] * n_episodes
