"""Several sessions that share a store and an alert command."""

import fcntl
import signal

import pytest

from support import history
from support.machine import GIB, write
from support.programs import needs_root, set_setting, wait_for
from support.serve import AlertLog, Serve, pass_samples, stored

pytestmark = needs_root


def start_second(machine, *options):
    """Returns once it has found the first one writing, which its first event comes after."""
    second = Serve(machine, "--json", *options)
    second.wait_for_events(1)
    return second


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_the_second_takes_over_in_the_middle_of_an_episode(machine, gpu, alerts, how):
    gpu.set_memory(vram=15 * GIB)
    with Serve(machine, "--json", *alerts.options) as first:
        wait_for(lambda: stored()["episodes"])
        with start_second(machine, *alerts.options) as second:
            pass_samples(gpu, 6)
            first.stop(how)
            assert not stored()["episodes"][0]["cut_short"]

            gpu.set_memory(vram=15.5 * GIB)
            wait_for(lambda: stored()["episodes"][0]["free_min"] == GIB // 2)
            assert alerts.lines == ["begin critical"]
            gpu.set_memory(vram=GIB)
            alerts.expect("begin critical", "end ok")
            assert second.errors == []

    assert [(episode["open"], episode["cut_short"]) for episode in stored()["episodes"]] == [(False, False)]


def test_each_event_and_each_moment_counts_once(machine, gpu, alerts):
    options = "--json", *alerts.options, "--alert-events", "begin,worsen,end"
    gpu.set_memory(vram=14 * GIB)
    with Serve(machine, *options) as first, Serve(machine, *options) as second:
        for count, used in [(1, 15 * GIB), (2, GIB), (3, GIB)]:
            first.wait_for_events(count), second.wait_for_events(count)
            gpu.set_memory(vram=used)
    alerts.expect("begin low", "worsen critical", "end ok")

    ((count, span_ms),) = history.query("SELECT count(*), max(time_ms) - min(time_ms) FROM samples")
    assert len(stored()["episodes"]) == 1 and count < span_ms / 100 * 1.3


def test_one_that_lags_does_not_repeat_what_the_other_told_before_it_went(machine, gpu, alerts):
    gpu.set_memory(vram=15 * GIB)
    with Serve(machine, "--json", *alerts.options) as first, start_second(machine, *alerts.options) as second:
        first.wait_for_events(1)
        second.process.send_signal(signal.SIGSTOP)
        gpu.set_memory(vram=GIB)
        alerts.expect("begin critical", "end ok")
        first.stop()

        second.process.send_signal(signal.SIGCONT)
        second.wait_for_events(2)
        gpu.set_memory(vram=14 * GIB)
        alerts.expect("begin critical", "end ok", "begin low")


def test_an_end_is_left_only_to_one_that_is_in_the_episode(machine, gpu, alerts):
    gpu.set_memory(vram=11 * GIB)
    with Serve(machine, *alerts.options):
        wait_for(lambda: stored()["samples"])
        with Serve(machine, *alerts.options, "--low", "6G"):
            alerts.expect("begin low")
        alerts.expect("begin low", "end low")

        gpu.set_memory(vram=15 * GIB)
        alerts.expect("begin low", "end low", "begin critical")


def test_each_of_many_gpus_is_told_once(machine, alerts):
    for bus in (9, 0x81, *range(0x20, 0x2A)):
        machine.add_radeon(used=15 * GIB, address=f"0000:{bus:02x}:00.0")
    options = "--json", *alerts.options
    with Serve(machine, *options) as first, Serve(machine, *options) as second:
        first.wait_for_events(12), second.wait_for_events(12)
        alerts.expect(*["begin critical"] * 12)
    alerts.expect(*["begin critical"] * 12, *["end critical"] * 12)


def test_one_that_is_stuck_in_the_ledger_holds_nobody_up(machine, gpu, alerts):
    write(history.get_path().with_name("alerts.ledger"), b"")
    gpu.set_memory(vram=15 * GIB)
    with history.get_path().with_name("alerts.ledger").open("r+") as ledger:
        fcntl.lockf(ledger, fcntl.LOCK_EX, 1)
        with Serve(machine, *alerts.options):
            alerts.expect("begin critical")


def test_the_second_hears_of_a_freeze_that_the_first_has_found(machine, gpu):
    gpu.set_memory(vram=15 * GIB)
    with Serve(machine) as killed:
        wait_for(lambda: stored()["episodes"])
        killed.stop(signal.SIGKILL)

    with Serve(machine) as first:
        first.wait_for_error("may have frozen")
        with Serve(machine) as second:
            second.wait_for_error("may have frozen")


def test_different_commands_both_run(machine, gpu, alerts, tmp_path):
    (tmp_path / "other").mkdir()
    others = AlertLog(tmp_path / "other")
    gpu.set_memory(vram=15 * GIB)
    with Serve(machine, *alerts.options), Serve(machine, *others.options):
        alerts.expect("begin critical")
        others.expect("begin critical")


def test_after_a_kill_the_next_run_tells_the_episode_again(machine, gpu, alerts):
    gpu.set_memory(vram=15 * GIB)
    for count in (1, 2):
        with Serve(machine, *alerts.options) as serve:
            alerts.expect(*["begin critical"] * count)
            serve.stop(signal.SIGKILL)


@pytest.mark.desktop
def test_the_app_reads_what_serve_writes_and_takes_over(desktop, machine, gpu, alerts):
    from support.a11y import Screen

    set_setting("alert-command", f"'{alerts.command}'")
    gpu.set_memory(vram=15 * GIB)
    with Serve(machine) as serve:
        wait_for(lambda: stored()["episodes"])
        with desktop.launch("--interval", "0.1", prefix=history.as_this_machine(machine)) as app:
            screen = Screen(app)
            screen.click("History")
            screen.expect_part("Going on")
            assert not [text for text in screen.texts() if "frozen" in text]

            serve.stop()
            gpu.set_memory(vram=15.5 * GIB)
            wait_for(lambda: stored()["episodes"][0]["free_min"] == GIB // 2)

    alerts.expect("begin critical", "end critical")
    assert len(stored()["episodes"]) == 1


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
            wait_for(lambda: not stored()["samples"])
            pass_samples(gpu, 5)
            serve.stop()
    assert {sample["used_max"] for sample in stored()["samples"]} == {2 * GIB}
