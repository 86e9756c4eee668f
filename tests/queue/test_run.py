"""What `spillwayctl run` does once its command runs: signals, pipes, the floor and the limit."""

import fcntl
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support.machine import GIB, MIB
from support.programs import PATIENCE_S, SPILLWAYCTL, wait_for
from support.rig import read_state
from support.terminal import Terminal
from support.touches import Touches

# Prints the number of each signal that it takes, with the sender's PID.
LISTENER = """
import signal, sys
numbers = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2}
signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
print("ready", flush=True)
while info := signal.sigwaitinfo(numbers):
    print(info.si_signo, info.si_pid, flush=True)
"""


@pytest.fixture(autouse=True)
def gpu(machine):
    return machine.add_radeon(used=6 * GIB)


def is_gone(pid):
    return not Path(f"/proc/{pid}").exists()


def wait_for_samples(gpu):
    with Touches(gpu.dir) as touches:
        wait_for(lambda: sum(touch.kind == "read" and touch.path.endswith("vram_used")
                             for touch in touches.all) > 2)


def test_each_signal_is_passed_on_once(start_job):
    job = start_job(command=[sys.executable, "-c", LISTENER])
    job.read_line()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2) * 2:
        job.send_signal(number)
        assert job.read_line() == f"{number} {job.pid}"


def test_ctrl_c_reaches_the_job_once(machine):
    with Terminal("run", "--sysroot", machine.root, "--", sys.executable, "-c", LISTENER) as terminal:
        terminal.expect("Watching")
        run = wait_for(lambda: subprocess.run(["pgrep", "-f", f"^{SPILLWAYCTL} run --sysroot {machine.root}"],
                                              capture_output=True).stdout)
        terminal.expect("ready")
        terminal.press("C-c")
        terminal.expect(f"{signal.SIGINT} 0")

        # Signals are passed on in order, so a second copy would come before this one.
        os.kill(int(run), signal.SIGUSR2)
        lines = terminal.expect(f"{signal.SIGUSR2} {int(run)}").split("\n")
        assert f"{signal.SIGINT} {int(run)}" not in lines


def test_a_command_that_has_left_the_group_still_gets_its_signals(start_job):
    job = start_job(command=["setsid", "sh", "-c", "echo; read line"])
    job.read_line()
    os.killpg(job.pid, signal.SIGTERM)
    assert job.wait(PATIENCE_S) == 143


def test_an_interrupt_ends_a_shells_loop(machine):
    loop = f'for i in 1 2; do {SPILLWAYCTL} run --sysroot {machine.root} sh -c "echo job $i; exec cat"; done'
    with Terminal("-c", loop, program="bash") as terminal:
        terminal.expect("job 1")
        terminal.press("C-c")
        assert "job 2" not in terminal.expect("exit 130")


def test_it_is_suspended_and_resumed_as_a_job(machine):
    with Terminal("--norc", "-i", program="bash", size=(200, 30)) as terminal:
        terminal.press(f"{SPILLWAYCTL} run --sysroot {machine.root} sh -c 'echo pid=$$.; exec rev'",
                       "Enter")
        pid = wait_for(lambda: re.search(r"pid=(\d+)\.", terminal.text()))[1]
        terminal.press("C-z")
        terminal.expect("Stopped")

        # The shell waits only for `run`. Until the command has stopped too, it could read what is typed.
        wait_for(lambda: read_state(pid) == "T")
        terminal.press("fg; echo status $?", "Enter")
        wait_for(lambda: terminal.press("olleh", "Enter") or "hello" in terminal.text())
        terminal.press("C-d")
        terminal.expect("status 0")


@pytest.mark.parametrize("ignored", ["", "HUP", "PIPE INT"])
def test_the_command_gets_the_dispositions_that_run_got(machine, ignored):
    def show(*prefix):
        script = f'for name in {ignored}; do trap "" $name; done; exec "$@" grep -E "Sig(Ign|Blk)" $0'
        lines = subprocess.check_output(["sh", "-c", script, "/proc/self/status", *prefix]).splitlines()
        return [int(line.split()[1], 16) & 0x7FFFFFFF for line in lines]

    assert show(SPILLWAYCTL, "run", "--sysroot", machine.root, "--") == show()


def test_a_reader_that_leaves_ends_the_command_quietly(start_job):
    job = start_job(command=["yes"])
    job.read_line()
    job.stdout.close()
    assert job.wait(PATIENCE_S) == 141 and b"Broken pipe" not in job.stderr.read()


def test_a_request_to_end_reaches_the_whole_tree(start_job):
    job = start_job("--floor", "1G", command=["sh", "-c", "sleep 600 & echo $!; wait"])
    worker = job.read_line()
    job.terminate()
    job.finish(143)
    assert is_gone(worker)


LAUNCHER = ["sh", "-c", "sleep 600 >/dev/null 2>&1 & echo $$ $!; exit 5"]


def test_processes_that_are_left_are_told(start_job):
    job = start_job(command=LAUNCHER)
    server = job.read_line().split()[1]
    assert "--wait-all" in job.finish(5) and not is_gone(server)
    assert "left" not in start_job(command=["true"]).finish()


@pytest.mark.parametrize("ending, status", [("floor", 124), ("itself", 5), ("TERM", 143), ("INT", -2)])
def test_it_waits_for_all(start_job, gpu, ending, status):
    job = start_job("--wait-all", "--floor", "1G", command=LAUNCHER)
    launcher, server = map(int, job.read_line().split())
    wait_for(lambda: is_gone(launcher))
    if ending == "floor":
        gpu.set_memory(vram=15.5 * GIB)
    elif ending == "itself":
        os.kill(server, signal.SIGKILL)
    else:
        job.send_signal(signal.Signals["SIG" + ending])
    job.finish(status)
    assert is_gone(server)


def test_the_floor_holds_while_its_output_is_blocked(machine, start_job, gpu):
    other = machine.add_radeon(used=15 * GIB)
    job = start_job("--floor", "1G", command=["sh", "-c", "echo $$; exec yes >&2"])
    pid = int(job.read_line())
    size = fcntl.fcntl(job.stderr, fcntl.F_GETPIPE_SZ)
    wait_for(lambda: int(Path(f"/proc/{pid}/io").read_text().split()[3]) >= size - 8192)
    machine.add_process(pid, "yes").hold(other, vram=GIB)
    wait_for_samples(gpu)

    gpu.set_memory(vram=16 * GIB - MIB)
    wait_for(lambda: is_gone(pid))
    errors = job.finish(124)
    assert "under the floor" in errors and "1.0 GiB of GPU 1 (Radeon RX 7600 XT), which it was not" in errors


@pytest.mark.parametrize("is_own", [True, False])
def test_the_floor_names_another_culprit_and_the_jobs_peak(machine, start_job, gpu, is_own):
    game = machine.add_process(4000000, "game").hold(gpu, vram=GIB)
    job = start_job("--floor", "1G")
    job.wait_for_start()
    own = machine.add_process(job.command_pid, "job").hold(gpu, vram=100 * MIB)
    wait_for_samples(gpu)

    (own if is_own else game).hold(gpu, vram=10 * GIB)
    wait_for_samples(gpu)
    gpu.set_memory(vram=15.5 * GIB)
    job.wait(PATIENCE_S)
    errors = job.finish(124)
    assert ("another program: game (PID 4000000) grew by 9.0 GiB" in errors) != is_own
    assert f"own processes held up to {'10.0 GiB' if is_own else '100 MiB'}" in errors


def test_the_limit_is_on_the_jobs_own_memory_with_its_spill(machine, start_job, gpu):
    machine.add_process(4000000, "game").hold(gpu, vram=5 * GIB)
    job = start_job("--limit", "25%")
    job.wait_for_start()
    own = machine.add_process(4000001, "worker", parent=job.command_pid).hold(gpu, vram=3 * GIB)
    wait_for_samples(gpu)
    assert job.poll() is None

    own.hold(gpu, vram=3 * GIB, spilled=2 * GIB)
    job.wait(PATIENCE_S)
    assert "holds 5.0 GiB, over its limit of 4.0 GiB" in job.finish(124)
    assert "nothing to go by" in start_job("--limit", "1G", command=["true"]).finish()


def test_a_shells_logger_is_not_part_of_the_job(start_job):
    job = start_job("--wait-all", command=["echo", "hi"], prefix=["bash", "-c", 'exec "$@" > >(cat)', "-"])
    assert job.read_line() == "hi" and "left" not in job.finish()


@pytest.mark.parametrize("options", [["--need", "8G", "--no-pin"], []])
def test_the_floor_and_the_peak_follow_the_job_to_another_gpu(machine, start_job, gpu, options):
    given = machine.add_radeon(used=GIB)
    job = start_job(*options, "--floor", "1.5G")
    assert job.wait_for_start() == given.address

    gpu.set_memory(vram=15.5 * GIB)
    machine.add_process(job.command_pid, "job").hold(gpu, vram=9.5 * GIB)
    job.read_warning("is free on GPU 0")
    assert "9.5 GiB more than at the start" in job.finish(124)
