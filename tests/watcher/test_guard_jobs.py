"""The guard on jobs of several real processes, on restarts and shells, and after a crash."""

import os
import random
import signal
import sys
import time
from pathlib import Path

import pytest

from support.clients import CLIENT
from support.jobs import Job as Run, list_claims
from support.machine import GIB, MIB, write
from support.programs import assert_has, ctl, needs_root, wait_for
from support.rig import find_sentinel, frozen, read_state
from support.serve import pass_samples
from support.terminal import Terminal

pytestmark = needs_root

# It opens the node only once it has been given its figures.
TRAIN = """
import os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
print("PID", os.getpid())
signal.sigwait([signal.SIGUSR1])
os.open(sys.argv[1], os.O_PATH)
signal.pause()
"""


def list_records():
    return list(Path(os.environ["XDG_RUNTIME_DIR"]).glob("spillway-paused/*"))


def list_remedies(serve):
    return [(event["remedy"], event["pid"]) for event in serve.list_events("remedy")]


@pytest.fixture
def filler(rig):
    """It has just filled the card, so whatever comes after it spills."""
    return rig.start("filler", 24 * GIB)


@pytest.mark.parametrize("shares", [False, True], ids=["workers", "holders of one client"])
def test_a_job_is_paused_and_ended_whole(rig, filler, shares):
    family = rig.start_family("train.py", 4, shares)
    with rig.serve("--guard", "end") as serve:
        pass_samples(rig.gpu, 2)
        for job in family[:1] if shares else family[1:]:
            job.hold(0, 4 * GIB if shares else GIB)
        wait_for(lambda: all(job.is_stopped for job in family))
        rig.set_room(GIB)
        wait_for(lambda: all(job.has_ended for job in family))
        assert [serve.wait_for_event("remedy", n)["remedy"] for n in (1, 2)] == ["pause", "end"]
        assert filler.is_untouched() and len(serve.list_events("remedy")) == 2


def test_one_protected_process_protects_its_job(rig, filler):
    parent, child = rig.start_family("train.py", 1, shares=True)
    with rig.serve("--guard", "end", "--protect", "worker") as serve:
        pass_samples(rig.gpu, 2)
        parent.hold(0, 4 * GIB)
        assert "train.py is protected" in serve.wait_for_event("guard")["reason"]
        assert parent.is_untouched() and child.is_untouched()


@pytest.mark.parametrize("by_signal", [True, False])
def test_resuming_one_process_resumes_what_the_guard_paused_with_it(rig, filler, by_signal):
    family = rig.start_family("train.py", 2, shares=False)
    with rig.serve("--guard", "pause") as serve:
        pass_samples(rig.gpu, 2)
        family[1].hold(0, 4 * GIB)
        rig.set_room(GIB)
        wait_for(lambda: all(job.is_stopped and job.oom_score == 1000 for job in family))
        pass_samples(rig.gpu, 3)
        if by_signal:
            os.kill(family[2].pid, signal.SIGCONT)
        else:
            assert ctl("resume", family[2].pid, *rig.options, prefix=rig.prefix).stderr == ""

        assert serve.wait_for_event("remedy", 2)["remedy"] == "resume"
        pass_samples(rig.gpu, 10)
        assert all(job.is_untouched() for job in [filler, *family]) and list_records() == []


def test_what_is_done_by_hand_to_one_process_leaves_the_others_paused(rig, filler):
    parent, ended, paused = rig.start_family("train.py", 2, shares=False)
    with rig.serve("--guard", "pause") as serve:
        pass_samples(rig.gpu, 2)
        parent.hold(0, 4 * GIB)
        serve.wait_for_event("remedy")
        ctl("end", ended.pid, *rig.options, prefix=rig.prefix)
        ctl("pause", paused.pid, *rig.options, prefix=rig.prefix)
        pass_samples(rig.gpu, 10)
        assert parent.is_stopped and len(serve.list_events("remedy")) == 1
    assert (parent.is_stopped, ended.has_ended, paused.is_stopped) == (False, True, True)


def test_the_job_that_grew_last_is_ended_and_not_the_largest(rig, filler):
    settled, late = rig.start("settled"), rig.start("late")
    with rig.serve("--guard", "end") as serve:
        pass_samples(rig.gpu, 2)
        settled.hold(0, 12 * GIB)
        pass_samples(rig.gpu, 40)
        with frozen(serve.process):
            late.hold(0, 6 * GIB)
            rig.set_room(GIB)
            wait_for(lambda: settled.is_stopped)
        wait_for(lambda: late.has_ended)
        assert not settled.has_ended


def test_a_restart_is_paused_during_the_rest(rig, filler):
    first = rig.start("hog")
    with rig.serve("--guard", "end") as serve:
        pass_samples(rig.gpu, 2)
        first.hold(0, 4 * GIB)
        rig.set_room(GIB)
        serve.wait_for_event("remedy", 2)
        first.process.wait(30)
        first.hold(0)
        rig.set_room(24 * GIB)

        with frozen(serve.process):
            second = rig.start("hog").hold(0, 300 * MIB)
        assert "came back" in serve.wait_for_event("remedy", 3)["reason"]
        assert list_remedies(serve) == [("pause", first.pid), ("end", first.pid), ("pause", second.pid)]
        wait_for(lambda: second.is_stopped)


@pytest.fixture
def shell(rig):
    """An interactive bash, whose command `train` is a client that waits for ever."""
    (rig.dir / "train.py").write_text(TRAIN)
    with Terminal("--norc", "-i", program="bash") as terminal:
        terminal.press(f"alias train='{sys.executable} {rig.dir}/train.py {rig.node}'", "Enter")
        yield terminal
        for job in rig.jobs:
            if not job.process and not job.has_ended:
                os.kill(job.pid, signal.SIGKILL)


def adopt_next(rig, shell):
    def find():
        pids = {int(line.split()[-1]) for line in shell.text().splitlines() if "PID " in line}
        return pids - {job.pid for job in rig.jobs}

    job = rig.adopt(wait_for(find, "the next command").pop(), 3).hold(0)
    os.kill(job.pid, signal.SIGUSR1)
    wait_for(Path(f"/proc/{job.pid}/fd/3").exists)
    return job


def test_where_signals_are_used_the_next_command_of_a_loop_is_paused_early(rig, filler, shell):
    with rig.serve("--guard", "end") as serve:
        pass_samples(rig.gpu, 2)
        shell.press("train; train; train", "Enter")
        runs = [adopt_next(rig, shell).hold(0, 2 * GIB)]
        for _ in range(2):
            runs.append(adopt_next(rig, shell).hold(0, 300 * MIB))

        reason = serve.wait_for_event("remedy", 3)["reason"]
        assert "Its shell started it just after train.py was paused" in reason
        assert list_remedies(serve) == [("pause", job.pid) for job in runs] and filler.is_untouched()


def test_a_stopped_job_that_dies_with_its_shell_is_told(rig, filler, shell):
    with rig.serve("--guard", "pause") as serve:
        pass_samples(rig.gpu, 2)
        shell.press("train & disown", "Enter")
        job = adopt_next(rig, shell).hold(0, 2 * GIB)
        wait_for(lambda: job.is_stopped)
        shell.press("exit", "Enter")
        wait_for(lambda: any("train.py ended while it was paused" in line for line in serve.lines))
        assert job.has_ended


@pytest.mark.skipif(not Path("/proc/pressure/memory").exists(), reason="needs the kernel's PSI")
def test_the_sentinel_ends_a_paused_job_while_the_machine_thrashes(rig, filler):
    def has_ended_by_now():
        stall_us = int(time.monotonic() * 5e5)
        write(rig.dir / "pressure", f"some avg10=0.00 avg60=0.00 avg300=0.00 total={stall_us}")
        return job.has_ended

    job = rig.start("train.py")
    has_ended_by_now()
    rig.set_room(4 * GIB)
    with rig.serve("--guard", "end") as serve:
        pass_samples(rig.gpu, 2)
        job.hold(0, 4 * GIB)
        serve.wait_for_event("remedy")
        pass_samples(rig.gpu, 3)
        with frozen(serve.process):
            wait_for(has_ended_by_now)
        assert "went on waiting for memory" in serve.wait_for_event("remedy", 2)["reason"]


def crash(serve):
    sentinel = find_sentinel(serve.process)
    serve.process.send_signal(signal.SIGSTOP)
    os.kill(sentinel, signal.SIGKILL)
    serve.stop(signal.SIGKILL)
    wait_for(lambda: read_state(sentinel) in (None, "Z"))


@pytest.fixture
def stranded(rig, filler):
    """A job that was paused for a danger by a guard which then died with its sentinel."""
    family = rig.start_family("train.py", 2, shares=True)
    for job in family:
        write(Path(f"/proc/{job.pid}/oom_score_adj"), 300)
    rig.set_room(GIB)
    with rig.serve("--guard", "pause") as serve:
        pass_samples(rig.gpu, 2)
        family[0].hold(0, 4 * GIB)
        wait_for(lambda: all(job.is_stopped and job.oom_score == 1000 for job in family))
        crash(serve)
    return family


def is_undone(family):
    return all(not job.is_stopped and job.oom_score == 300 for job in family) and list_records() == []


@pytest.mark.parametrize("has_pid", [True, False])
def test_resume_undoes_all_after_a_crash(rig, stranded, has_pid):
    ctl("resume", *[stranded[0].pid] * has_pid, *rig.options, prefix=rig.prefix)
    assert is_undone(stranded)


def test_the_next_guard_undoes_all_after_a_crash(rig, stranded):
    rig.set_room(20 * GIB)
    with rig.serve("--guard", "pause") as serve:
        assert_has(serve.wait_for_event("remedy"), remedy="resume", pid=stranded[0].pid, label="train.py",
                   reason="An earlier guard had paused it, and did not live to resume it.")
        wait_for(lambda: is_undone(stranded))


def test_the_next_guard_resumes_even_what_it_cannot_see(rig, stranded):
    rig.gpu.unplug()
    with rig.serve("--guard", "pause") as serve:
        assert_has(serve.wait_for_event("remedy"), remedy="resume", pid=stranded[0].pid)
        wait_for(lambda: is_undone(stranded))


def test_while_the_danger_lasts_the_next_guard_takes_the_pause_over(rig, stranded):
    with rig.serve("--guard", "pause") as serve:
        assert_has(serve.wait_for_event("remedy"), remedy="pause", pid=stranded[0].pid)
        assert all(job.is_stopped for job in stranded)
    assert is_undone(stranded)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SPILLWAY_SEEDS", 2))))
def test_nothing_stays_paused_or_marked_however_guards_and_sentinels_die(rig, filler, seed):
    chance = random.Random(seed)
    jobs = [rig.start_family(f"train{number}.py", chance.randint(0, 3), chance.random() < 0.5)
            for number in range(3)]
    for job in sum(jobs, ()):
        write(Path(f"/proc/{job.pid}/oom_score_adj"), 300)

    for family in jobs:
        with rig.serve("--guard", "pause") as serve:
            pass_samples(rig.gpu, 3)
            rig.set_room(chance.choice([1, 20]) * GIB)
            family[0].hold(0, 4 * GIB)
            wait_for(lambda: family[0].is_stopped)
            for _ in range(chance.randint(0, 2)):
                sentinel = find_sentinel(serve.process)
                os.kill(sentinel, signal.SIGKILL)
                wait_for(lambda: find_sentinel(serve.process) != sentinel)
                pass_samples(rig.gpu, 2)
            chance.choice([crash, lambda serve: serve.stop(signal.SIGKILL), type(serve).stop])(serve)

    with rig.serve("--guard", "pause") as serve:
        find_sentinel(serve.process)
    wait_for(lambda: is_undone(sum(jobs, ())))


def test_a_script_waits_for_the_room_that_a_job_has_claimed(rig):
    script = rig.start("explore.py")
    command = [sys.executable, "-c", CLIENT.replace("print(", "print(os.getpid(), "), rig.node, "bench"]
    with Run(rig.machine, "--need", "16G", command=command, prefix=rig.prefix) as run:
        bench = rig.adopt(int(run.read_line()), 3).hold(GIB)
        with rig.serve("--guard", "pause") as serve:
            pass_samples(rig.gpu, 2)
            script.hold(7 * GIB)
            pass_samples(rig.gpu, 5)
            assert script.is_untouched() and list_claims(rig.machine, "running")

            script.hold(9 * GIB)
            assert "has claimed" in serve.wait_for_event("remedy")["reason"]
            bench.hold(14 * GIB)
            pass_samples(rig.gpu, 5)
            assert script.is_stopped and bench.is_untouched()

            run.finish()
            wait_for(script.is_untouched)
            assert list_remedies(serve) == [("pause", script.pid), ("resume", script.pid)]
