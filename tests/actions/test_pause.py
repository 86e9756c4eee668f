"""Pausing and resuming real processes by hand."""

import signal

import pytest

from support.machine import GIB
from support.programs import Watcher, by_pid, ctl, device, needs_root, wait_for

pytestmark = needs_root


def test_a_pause_lasts_and_is_marked_until_it_is_resumed(rig):
    job, other = rig.start("train.py", 23 * GIB), rig.start("game")
    assert "train.py is paused" in ctl("pause", job.pid, *rig.options).stdout
    wait_for(lambda: job.is_stopped)

    assert {pid: row["paused"] for pid, row in by_pid(device(rig.machine)).items()} == {
        job.pid: True, other.pid: False}
    text = ctl("status", *rig.options, prefix=rig.prefix).stdout
    assert "train.py grew by 23.0 GiB" in text and f"{job.pid}  train.py (paused)" in text

    assert ctl("resume", job.pid, *rig.options).stdout == "train.py is running again.\n"
    assert not job.is_stopped


def test_resume_alone_resumes_all(rig):
    jobs = [rig.start(name) for name in ("a", "b", "c")]
    assert "No GPU process" in ctl("resume", *rig.options).stdout
    for job in jobs[:2]:
        ctl("pause", job.pid, *rig.options)
    assert ctl("resume", *rig.options).stdout == "a is running again.\nb is running again.\n"
    assert all(job.is_untouched() for job in jobs)


def test_resume_alone_leaves_other_users_processes_stopped(rig):
    job = rig.start("foreign")
    ctl("pause", job.pid, *rig.options)
    assert "No GPU process" in ctl("resume", *rig.options).stdout and job.is_stopped


def test_a_paused_process_can_be_ended_without_force(rig):
    job = rig.start("job")
    ctl("pause", job.pid, *rig.options)
    ctl("end", job.pid, *rig.options)
    assert job.process.wait() == -signal.SIGTERM


def test_what_it_refuses(rig):
    shell = rig.start("gnome-shell")
    assert "freezes the screen" in ctl("pause", shell.pid, *rig.options, status=1).stderr
    assert "not using a GPU" in ctl("pause", 1, *rig.options, status=3).stderr
    with Watcher(rig.machine, need="all") as agent:
        agent.next()
        assert "has ended" in agent.ask(request="act", action="pause", pid=shell.pid, start_ticks=1)["error"]
    assert shell.is_untouched()

    ctl("pause", "--yes", shell.pid, *rig.options)
    wait_for(lambda: shell.is_stopped)


@pytest.mark.parametrize("words", [["pause"], ["pause", "x"], ["resume", "1", "2"], ["resume", "0"],
                                   ["pause", "1", "--demo"]])
def test_bad_usage(words):
    ctl(*words, status=2)


@pytest.mark.parametrize("shares", [True, False])
def test_a_pid_alone_says_what_is_left_and_job_takes_all(rig, shares):
    family, other = rig.start_family("train.py", 2, shares), rig.start("train.py")
    parent = family[0]

    def act(*arguments):
        return ctl(*arguments, *rig.options, prefix=rig.prefix).stderr

    def list_stopped():
        return [job.is_stopped for job in family]

    left = f"2 other processes of its job are left. To include them, use “pause --job {parent.pid}”."
    assert left in act("pause", parent.pid)
    wait_for(lambda: list_stopped() == [True, False, False])
    assert act("pause", "--job", family[2].pid) == ""
    wait_for(lambda: list_stopped() == [True] * 3)

    assert left.replace("pause", "resume") in act("resume", parent.pid)
    assert list_stopped() == [False, True, True]
    act("resume", "--job", parent.pid)
    assert list_stopped() == [False] * 3

    act("pause", "--job", parent.pid)
    assert left.replace("pause", "end") in act("end", parent.pid)
    assert [job.has_ended for job in family] == [True, False, False] and other.is_untouched()


@pytest.mark.parametrize("shares", [True, False])
def test_a_paused_job_is_resumed_without_a_pid_and_ended_whole(rig, shares):
    family, other = rig.start_family("train.py", 2, shares), rig.start("train.py")
    ctl("pause", "--job", family[0].pid, *rig.options, prefix=rig.prefix)
    wait_for(lambda: all(job.is_stopped for job in family))
    assert ctl("resume", *rig.options, prefix=rig.prefix).stdout == "train.py is running again.\n"
    assert not any(job.is_stopped for job in family)

    ctl("pause", "--job", family[0].pid, *rig.options, prefix=rig.prefix)
    ctl("end", "--job", family[1].pid, *rig.options, prefix=rig.prefix)
    assert all(job.has_ended for job in family) and other.is_untouched()
