"""The guard and its sentinel, on real processes."""

import os
import shutil
import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from support import history
from support.machine import GIB, write
from support.programs import APP_ID, SPILLWAYCTL, assert_has, ctl, needs_root, set_setting, wait_for
from support.protocol import Client, find_watcher
from support.rig import find_sentinel, frozen, read_state
from support.serve import Serve, pass_samples, stored

pytestmark = needs_root


@pytest.fixture
def bystander(rig):
    return rig.start("editor", GIB)


@pytest.fixture
def hog(rig, bystander):
    """It has an eighth of the RAM, and is no script, so only a danger is a reason."""
    return rig.start("hog", 23 * GIB, 4 * GIB)


def is_armed(sentinel):
    return "pidfd" in subprocess.run(["ls", "-l", f"/proc/{sentinel}/fd"], capture_output=True,
                                     text=True).stdout


def arm(serve):
    """Returns the sentinel's PID once it holds a pidfd."""
    pid = find_sentinel(serve.process)
    wait_for(lambda: is_armed(pid), "the sentinel to be armed")
    return pid


def count_reads(process):
    """In bytes, of its main thread."""
    return int(Path(f"/proc/{process.pid}/task/{process.pid}/io").read_text().split()[1])


def test_a_runaway_script_is_paused_until_somebody_resumes_it(rig, bystander, tmp_path):
    job = rig.start("train.py", 20 * GIB)
    facts = "$SPILLWAY_REMEDY $SPILLWAY_CULPRIT $SPILLWAY_CULPRIT_PID $SPILLWAY_CULPRIT_GREW"
    options = "--alert-events", "remedy", "--alert-command", f"echo {facts} >>{tmp_path}/log"
    with rig.serve("--guard", "end", *options) as serve:
        pass_samples(rig.gpu, 2)
        job.hold(23 * GIB, 2 * GIB)
        assert_has(serve.wait_for_event("remedy"), remedy="pause", pid=job.pid, model=None, dry_run=False)
        wait_for(lambda: job.is_stopped and (tmp_path / "log").exists())
        assert job.oom_score != 1000 and bystander.is_untouched()

        ctl("resume", *rig.options)
        assert_has(serve.wait_for_event("remedy", 2), remedy="resume", pid=job.pid)
        pass_samples(rig.gpu, 5)
        assert job.is_untouched()
    assert (tmp_path / "log").read_text().startswith(f"pause train.py {job.pid} {25 * GIB}\n")


@pytest.mark.parametrize("name, death", [("hog", signal.SIGTERM), ("stubborn", signal.SIGKILL)])
def test_the_sentinel_pauses_and_ends_while_the_session_hangs(rig, bystander, name, death):
    job = rig.start(name, 23 * GIB, 4 * GIB)
    with rig.serve("--guard", "end") as serve:
        sentinel = arm(serve)
        status = dict(line.split(":") for line in Path(f"/proc/{sentinel}/status").read_text().splitlines())
        assert 0 < int(status["VmLck"].split()[0]) < 4096

        with frozen(serve.process):
            rig.set_room(GIB)
            assert job.process.wait(30) == -death
        assert [serve.wait_for_event("remedy", n)["remedy"] for n in (1, 2)] == ["pause", "end"]
        pass_samples(rig.gpu, 5)
        assert bystander.is_untouched() and serve.errors == []


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_nothing_stays_paused_once_spillway_is_gone(rig, hog, how):
    write(Path(f"/proc/{hog.pid}/oom_score_adj"), 300)
    with rig.serve("--guard", "pause", start_new_session=True) as serve:
        sentinel = arm(serve)
        rig.set_room(GIB)
        wait_for(lambda: hog.is_stopped and hog.oom_score == 1000)

        os.killpg(serve.process.pid, how)
        serve.process.wait()
        wait_for(lambda: read_state(sentinel) in (None, "Z"))
        assert (hog.is_stopped, hog.oom_score) == (False, 300)
        assert how == signal.SIGKILL or serve.list_events("remedy")[-1]["remedy"] == "resume"


def test_a_sentinel_that_is_killed_hands_its_victim_on(rig, hog):
    with rig.serve("--guard", "pause") as serve:
        first = arm(serve)
        rig.set_room(GIB)
        serve.wait_for_event("remedy")
        os.kill(first, signal.SIGKILL)
        wait_for(lambda: find_sentinel(serve.process) != first)
        arm(serve)
        serve.stop(signal.SIGKILL)
    wait_for(hog.is_untouched)


def test_what_its_user_had_stopped_stays_stopped(rig, hog):
    os.kill(hog.pid, signal.SIGSTOP)
    with rig.serve("--guard", "pause") as serve:
        arm(serve)
        rig.set_room(GIB)
        wait_for(lambda: hog.oom_score == 1000)
    assert hog.is_stopped and hog.oom_score != 1000


def test_a_mark_is_handed_on_too(rig, hog):
    os.kill(hog.pid, signal.SIGSTOP)
    with rig.serve("--guard", "pause") as serve:
        first = arm(serve)
        rig.set_room(GIB)
        wait_for(lambda: hog.oom_score == 1000)
        pass_samples(rig.gpu, 2)
        os.kill(first, signal.SIGKILL)
        wait_for(lambda: find_sentinel(serve.process) != first)
        arm(serve)
    assert hog.is_stopped and hog.oom_score != 1000


def test_the_mark_goes_with_the_danger(rig, hog):
    with rig.serve("--guard", "pause"):
        rig.set_room(GIB)
        wait_for(lambda: hog.oom_score == 1000)
        hog.hold(GIB)
        wait_for(lambda: hog.oom_score != 1000)
        assert hog.is_stopped


def test_a_pid_that_is_reused_is_not_hit(rig, hog):
    with rig.serve("--guard", "end") as serve:
        sentinel = arm(serve)
        with frozen(serve.process):
            hog.process.kill()
            hog.process.wait()
            write(Path("/proc/sys/kernel/ns_last_pid"), hog.pid - 1)
            heir = rig.start("heir")
            assert heir.pid == hog.pid

            rig.set_room(GIB)
            wait_for(lambda: len(os.listdir(f"/proc/{sentinel}/fd")) <= 5, "the sentinel to let go")
            assert heir.is_untouched()


@pytest.mark.parametrize("options, reason", [
    (["--guard", "end", "--protect", "blender, HOG"], "hog is protected"),
    (["--guard", "end", "--dry-run"], None),
    (["--guard", "unload"], None),
    ([], None),
])
def test_it_leaves_alone_what_it_must(rig, hog, bystander, options, reason):
    rig.set_room(GIB)
    with rig.serve(*options) as serve:
        if reason:
            assert reason in serve.wait_for_event("guard")["reason"]
        pass_samples(rig.gpu, 25)
        assert hog.is_untouched() and bystander.is_untouched()
        assert [(event["remedy"], event["dry_run"]) for event in serve.list_events("remedy")] == (
            [("pause", True), ("end", True)] if "--dry-run" in options else [])


def test_a_culprit_out_of_reach_is_told_and_nobody_else_is_taken(rig, bystander):
    job = rig.start("foreign", 23 * GIB, 4 * GIB)
    rig.set_room(GIB)
    with rig.serve("--guard", "end", prefix=["setpriv", "--bounding-set=-kill"]) as serve:
        assert "Operation not permitted" in serve.wait_for_event("guard")["reason"]
        assert "foreign is out of reach" in serve.wait_for_event("guard", 2)["reason"]
        assert job.is_untouched() and bystander.is_untouched()


@pytest.mark.parametrize("keys, options", [
    ("guard='ned'", []), ("guard=7", []), ("", ["--guard", "ned"]),
    ("guard='end'\nguard-protected=hog", []), ("guard-protected=['hog'", ["--guard", "end"]),
])
def test_a_doubtful_setting_means_off(rig, hog, keys, options):
    write(Path(os.environ["XDG_CONFIG_HOME"], "glib-2.0/settings/keyfile"),
          f"[{APP_ID.replace('.', '/')}]\n{keys}")
    rig.set_room(GIB)
    with rig.serve(*options) as serve:
        serve.wait_for_error("The guard is off")
        pass_samples(rig.gpu, 5)
        assert hog.is_untouched() and len(serve.errors) == 1


def test_the_setting_applies_at_once(rig, hog):
    rig.set_room(GIB)
    set_setting("guard", "'Pause '")
    with rig.serve():
        wait_for(lambda: hog.is_stopped)
        set_setting("guard", "'off'")
        wait_for(hog.is_untouched)


def test_another_settings_change_leaves_the_sentinel_armed(rig, hog):
    """The next sample is a minute away, as if the machine were thrashing."""
    set_setting("guard", "'pause'")
    with rig.serve("--interval", 60) as serve:
        arm(serve)
        for key in ("gtt", "name"):
            n_reads = count_reads(serve.process)
            set_setting("sort-key", f"'{key}'")
            wait_for(lambda: count_reads(serve.process) > n_reads, "the settings to be read")
        rig.set_room(GIB)
        wait_for(lambda: hog.is_stopped)


def test_a_newly_protected_name_disarms_the_sentinel_at_once(rig, hog):
    set_setting("guard", "'pause'")
    with rig.serve("--interval", 60) as serve:
        sentinel = arm(serve)
        set_setting("guard-protected", "['hog']")
        wait_for(lambda: not is_armed(sentinel), "the sentinel to let go")


def test_a_sentinel_that_cannot_lock_says_so_and_works(rig, hog):
    rig.set_room(GIB)
    with rig.serve("--guard", "pause", prefix=["prlimit", "--memlock=65536", "setpriv",
                                               "--bounding-set=-ipc_lock"]) as serve:
        serve.wait_for_error("cannot lock itself in memory")
        wait_for(lambda: hog.is_stopped)


def test_a_missing_sentinel_is_told(rig, hog, tmp_path):
    rig.set_room(GIB)
    alone = shutil.copy(SPILLWAYCTL, tmp_path)
    with rig.serve("--guard", "end", prefix=["sh", "-c", f'shift; exec {alone} "$@"', "-"]) as serve:
        serve.wait_for_error("sentinel does not start")
        assert "out of reach" in serve.wait_for_event("guard")["reason"] and hog.is_untouched()


def test_one_guard_acts_and_its_remedy_is_stored_whoever_writes(rig, hog):
    prefix = [*rig.prefix, *history.as_this_machine(rig.machine)]
    with Serve(rig.machine, "--json", "--guard", "unload", prefix=prefix) as writer:
        wait_for(lambda: stored()["episodes"])
        with Serve(rig.machine, "--json", "--guard", "pause", prefix=prefix) as guard:
            arm(writer)
            rig.set_room(GIB)
            guard.wait_for_event("remedy")
            (remedy,) = wait_for(lambda: stored()["episodes"][0]["remedies"])

    assert_has(remedy, remedy="pause", pid=hog.pid, label="hog", size=27 * GIB, dry_run=False)
    assert "The guard paused hog (27.0 GiB). GPU memory was using up the RAM" in ctl("history").stdout


def test_the_end_of_a_paused_job_is_not_stored_as_a_remedy(rig, hog):
    prefix = [*rig.prefix, *history.as_this_machine(rig.machine)]
    with Serve(rig.machine, "--json", "--guard", "pause", prefix=prefix) as guard:
        arm(guard)
        rig.set_room(GIB)
        guard.wait_for_event("remedy")
        os.kill(hog.pid, signal.SIGKILL)
        wait_for(lambda: any("ended while it was paused" in line for line in guard.lines))

    text = ctl("history").stdout
    assert "The guard paused hog" in text and "ended while it was paused" not in text


def serve_first(rig, *options):
    """Returns once it is the watcher."""
    first = rig.serve(*options)
    wait_for(lambda: find_watcher() == first.process.pid)
    return first


def test_of_two_guards_each_acts_on_its_own_gpu(rig, hog):
    other = rig.machine.add_radeon()
    with serve_first(rig, "--guard", "end", "--gpu", other.address) as first:
        rig.set_room(GIB)
        pass_samples(rig.gpu, 10)
        assert hog.is_untouched()

        with rig.serve("--guard", "pause", "--gpu", rig.gpu.address) as second:
            assert_has(second.wait_for_event("remedy"), remedy="pause", pid=hog.pid)
            assert hog.is_stopped and first.lines == []


def test_a_request_lasts_as_long_as_its_serve_and_every_protected_name_counts(rig, hog):
    with serve_first(rig, "--protect", "hog") as first:
        with rig.serve("--guard", "end") as second:
            sentinel = find_sentinel(first.process)
            rig.set_room(GIB)
            second.wait_for_event("guard")
            assert hog.is_untouched()
        wait_for(lambda: read_state(sentinel) in (None, "Z"), "the sentinel to end")


def test_a_dry_run_is_no_request(rig, hog):
    with serve_first(rig) as first, rig.serve("--guard", "end", "--dry-run") as second:
        rig.set_room(GIB)
        assert second.wait_for_event("remedy")["dry_run"]
        assert hog.is_untouched() and first.list_events("remedy") == []


def test_a_guard_that_is_stopped_loses_its_turn(rig, hog):
    with serve_first(rig, "--guard", "unload") as first, rig.serve("--guard", "pause") as second:
        second.wait_for_event("begin")
        # Its sentinel would go on guarding, and might be the quicker.
        with frozen(SimpleNamespace(pid=arm(first))), frozen(first.process):
            arm(second)
            rig.set_room(GIB)
            assert_has(second.wait_for_event("remedy"), remedy="pause", pid=hog.pid)
        pass_samples(rig.gpu, 5)
        assert hog.is_stopped and find_watcher() == second.process.pid


@pytest.mark.parametrize("is_watcher", [True, False])
def test_a_name_stays_protected_while_its_serve_is_stopped(rig, hog, is_watcher):
    both = [["--protect", "hog"], ["--guard", "end"]][::1 if is_watcher else -1]
    with serve_first(rig, *both[0]) as first, rig.serve(*both[1]) as second:
        second.wait_for_event("begin")
        protector, guard = (first, second) if is_watcher else (second, first)
        protector.process.send_signal(signal.SIGSTOP)
        if is_watcher:
            wait_for(lambda: find_watcher() == guard.process.pid)
        else:
            guard.wait_for_error("A client is dropped")
        rig.set_room(GIB)
        guard.wait_for_event("guard")
        assert hog.is_untouched()

        protector.stop(signal.SIGKILL)
        assert guard.wait_for_event("remedy")["pid"] == hog.pid


def test_one_mistyped_mode_turns_no_other_guard_off(rig, hog):
    with serve_first(rig, "--guard", "pause") as first, rig.serve("--guard", "puase") as second:
        second.wait_for_error("The guard is off")
        rig.set_room(GIB)
        first.wait_for_event("remedy")
        assert first.errors == []


def test_the_guard_goes_by_the_thresholds_of_its_request_and_not_of_a_dry_run(machine):
    def serve(*options):
        return Serve(machine, "--json", "--sysroot", machine.root, "--guard", "unload", *options, prefix=[])

    def ask_level():
        with Client() as client:
            client.say({"protocol": 1}, {})
            return next(line for line in client.read_to_end() if "format" in line)["devices"][0]["level"]

    machine.add_radeon(used=11 * GIB)
    with serve("--dry-run", "--critical", "6G") as first:
        first.wait_for_event("begin")
        assert ask_level() == "ok"
        with serve("--critical", "6G") as second:
            second.wait_for_event("begin")
            assert ask_level() == "critical"
