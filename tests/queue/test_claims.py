"""The queue of `spillwayctl run --need`."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.jobs import SCRIPT, Job, list_claims, wait_for_waiters
from support.machine import GIB, Machine, write
from support.programs import SOURCE, SPILLWAYCTL, Watcher, assert_has, ctl, needs_root, snapshot, wait_for
from support.rig import read_state
from support.terminal import Terminal


def get_claimed(machine):
    return json.loads(ctl("free", "--json", "--sysroot", machine.root).stdout)["claimed"]


def own_folder(machine):
    return machine.root / f"tmp/spillway-claims-{os.getuid()}"


def try_now(machine, need, *options, status):
    return ctl("run", "--sysroot", machine.root, "--need", need, "--timeout", "0", *options, "true",
               status=status).stderr


def test_one_of_four_waiters_gets_the_room_and_they_go_in_order(machine, start_job):
    gpu = machine.add_radeon(used=15 * GIB)
    jobs = []
    for _ in range(4):
        jobs.append(start_job("--need", "10G"))
        jobs[-1].read_warning("Waiting for 10.0 GiB on GPU 0")
    assert f"sh (root, PID {jobs[0].pid}) waits for 10.0 GiB" in jobs[-1].read_warning("waits") or os.getuid()

    gpu.set_memory(vram=4 * GIB)
    for index, job in enumerate(jobs):
        job.wait_for_start()
        assert [claim["pid"] for claim in list_claims(machine, "running")] == [job.pid]
        assert not any(later.has_started() for later in jobs[index + 1:])
        job.kill() if index % 2 else job.finish()


def test_three_jobs_spread_over_the_two_gpus_with_room(machine, start_job):
    gpus = [machine.add_radeon(vram=48 * GIB, used=(48 - free) * GIB) for free in (18, 46, 42, 8)]
    jobs = [start_job("--need", "30G") for _ in range(3)]
    wait_for(lambda: sum(job.has_started() for job in jobs) == 2)
    wait_for_waiters(machine, 1)

    assert sorted(job.wait_for_start() for job in jobs if job.has_started()) == [
        gpus[1].address, gpus[2].address]
    text = " ".join(ctl("status", "--sysroot", machine.root).stdout.split())
    assert "claims 30.0 GiB of GPU 1, and has taken 0" in text and "waits for 30.0 GiB" in text


def test_a_small_job_does_not_overtake_a_large_one(machine, start_job):
    machine.add_radeon(used=2 * GIB)
    running = start_job("--need", "8G")
    running.wait_for_start()
    large = start_job("--need", "12G")
    large.read_warning("Waiting")
    refusal = try_now(machine, "1G", status=124)
    assert "waits for 12.0 GiB" in refusal
    assert "where other jobs come first" in refusal and "GiB free" not in refusal
    large.kill()
    running.kill()
    wait_for(lambda: snapshot(machine)["claims"] == [])
    try_now(machine, "1G", status=0)
    assert list(own_folder(machine).iterdir()) == []


@pytest.mark.parametrize("used, need", [(1.2, "15G"), (9, "8G")])
def test_a_waiter_that_no_jobs_end_would_help_holds_up_nobody(machine, start_job, used, need):
    gpu = machine.add_radeon(used=used * GIB)
    large = start_job("--need", need)
    large.read_warning("Waiting")
    first = start_job("--need", "1G")
    first.wait_for_start()
    try_now(machine, "2G", status=0)

    # Now the first job's end would make room for it.
    gpu.set_memory(vram=16 * GIB - int(need[:-1]) * GIB)
    assert "other jobs come first" in try_now(machine, "1G", status=124)
    first.finish()
    large.wait_for_start()


def test_a_job_out_of_sight_is_not_credited_with_anothers_memory(machine, start_job):
    gpu = machine.add_radeon(vram=24 * GIB, used=3 * GIB)
    seen, unseen = start_job("--need", "5G"), start_job("--need", "4G")
    seen.wait_for_start(), unseen.wait_for_start()
    start_job("--need", "22G").read_warning("Waiting")
    machine.add_process(seen.command_pid, "job").hold(gpu, vram=3 * GIB)
    gpu.set_memory(vram=6 * GIB)
    wait_for(lambda: sorted(claim["held"] for claim in list_claims(machine, "running")) == [0, 3 * GIB])
    start_job("--need", "1G").wait_for_start()


def test_a_claim_counts_until_it_is_taken_and_never_again(machine, start_job):
    gpu = machine.add_radeon(used=0)
    job = start_job("--need", "10G")
    job.wait_for_start()
    assert get_claimed(machine) == 10 * GIB
    assert "claims 10.0 GiB of GPU 0" in try_now(machine, "7G", status=124)

    worker = machine.add_process(4000000, "worker", parent=job.command_pid)
    for held, owed in ((4, 6), (11, 0), (1, 0)):
        gpu.set_memory(vram=held * GIB)
        worker.hold(gpu, vram=held * GIB)
        wait_for(lambda: get_claimed(machine) == owed * GIB)
    try_now(machine, "15G", status=0)
    assert "own processes held up to 11.0 GiB" in job.finish()


def test_a_run_inside_a_run_draws_on_its_claim(machine, start_job):
    first = machine.add_radeon(used=0)
    machine.add_radeon(used=8 * GIB)
    outer = start_nested(machine, start_job, "14G", "7G")
    start_job("--need", "14G").read_warning("Waiting")

    outer.stdin.write(b"\n")
    assert outer.wait_for_start() == first.address
    assert get_claimed(machine) == 14 * GIB


def test_a_claim_on_a_gpu_that_is_out_of_sight_is_not_told(machine, start_job):
    machine.add_radeon()
    gpu = machine.add_radeon()
    start_job("--gpu", 1, "--need", "10G").wait_for_start()
    assert "claims 10.0" in ctl("--sysroot", machine.root).stdout
    gpu.unplug()
    assert "claims" not in ctl("--sysroot", machine.root).stdout


def test_several_gpus(machine, start_job):
    gpus = [machine.add_radeon(used=used * GIB) for used in (2, 15, 1)]
    job = start_job("--gpus", 2, "--need", "10G")
    assert job.wait_for_start() == f"{gpus[2].address},{gpus[0].address}"
    assert "each of 2 GPUs" in try_now(machine, "4.5G", "--gpus", "2", status=124)
    assert "asks for 4, but can have only 3" in try_now(machine, "1M", "--gpus", "4", status=125)
    assert "cannot go with" in try_now(machine, "1M", "--gpus", "2", "--gpu", "0", status=125)
    assert "“two” is not" in try_now(machine, "1M", "--gpus", "two", status=125)


def test_one_that_waits_behind_another_keeps_its_timeout(machine, start_job):
    machine.add_radeon(used=15 * GIB)
    start_job("--need", "10G").read_warning("Waiting")
    assert "no room" in start_job("--need", "10G", "--timeout", "0.01m").finish(124)


def test_a_waiter_shows_progress_on_a_terminal(machine):
    gpu = machine.add_radeon(used=15 * GIB)
    with Terminal("run", "--sysroot", machine.root, "--need", "10G", "--", "true") as terminal:
        terminal.expect("Waited 1 s · 1.0 GiB free and unclaimed · ahead in the queue: 0")
        gpu.set_memory(vram=GIB)
        assert "Waited" not in terminal.expect("Waiting for", "Watching", "exit 0")


def test_a_sysroots_claims_are_its_own(machine, start_job, tmp_path):
    machine.add_radeon()
    other = Machine(tmp_path / "other")
    other.add_radeon()
    start_job("--need", "10G").wait_for_start()
    assert snapshot(other)["claims"] == json.loads(ctl("--json").stdout)["claims"] == []


def test_a_folder_that_somebody_else_has_prepared_is_not_used(machine, tmp_path):
    machine.add_radeon()
    (machine.root / "tmp").mkdir()
    own_folder(machine).symlink_to(tmp_path)
    assert f"{own_folder(machine)} is not a folder of yours" in try_now(machine, "1G", status=125)


@needs_root
@pytest.mark.parametrize("setup, cause", [
    ("mount -t tmpfs -o size=4k none $1; head -c 4096 /dev/zero >$1/full", "No space left on device"),
    ("mount -t tmpfs -o ro none $1", "Read-only file system"),
], ids=["full", "read-only"])
def test_a_job_whose_claim_cannot_be_written_does_not_start(machine, tmp_path, setup, cause):
    machine.add_radeon()
    (machine.root / "tmp").mkdir()
    prefix = ["unshare", "--mount", "sh", "-ec", f'{setup}; shift; exec "$@"', "-", machine.root / "tmp"]
    result = ctl("run", "--sysroot", machine.root, "--need", "1G", "touch", tmp_path / "started",
                 prefix=prefix, status=125)
    assert cause in result.stderr and result.stderr.count("\n") == 1
    assert not (tmp_path / "started").exists()


def test_deleted_claims_are_made_again_and_one_job_starts(machine, start_job):
    gpu = machine.add_radeon(used=15 * GIB)
    jobs = [start_job("--need", "10G") for _ in range(4)]
    wait_for_waiters(machine, 4)
    shutil.rmtree(own_folder(machine))
    gpu.set_memory(vram=4 * GIB)

    for _ in range(2):
        wait_for(lambda: any(job.has_started() for job in jobs))
        wait_for_waiters(machine, 3)
        wait_for(lambda: get_claimed(machine) == 10 * GIB)
        assert sum(job.has_started() for job in jobs) == 1
        shutil.rmtree(own_folder(machine))


@pytest.mark.parametrize("option, size", [("--floor", "1G"), ("--limit", "12G")])
def test_a_killed_run_leaves_its_claim_and_its_promises_in_force(machine, start_job, option, size):
    gpu = machine.add_radeon(used=0)
    job = start_job("--need", "10G", option, size)
    job.wait_for_start()
    job.send_signal(signal.SIGKILL)
    job.wait()
    assert "claims 10.0 GiB" in try_now(machine, "10G", status=124)

    machine.add_process(job.command_pid, "job").hold(gpu, vram=15.5 * GIB)
    gpu.set_memory(vram=15.5 * GIB)
    job.read_warning("Stopping the command")
    assert job.read_line() == ""
    wait_for(lambda: snapshot(machine)["claims"] == [])


def test_the_floor_of_a_killed_run_holds_for_its_daemons(machine, start_job):
    gpu = machine.add_radeon(used=0)
    job = start_job("--floor", "2G", "--wait-all",
                    command=["sh", "-c", "(sleep 1000 & echo $! -) | cat; exit"])
    job.wait_for_start()
    job.send_signal(signal.SIGKILL)
    gpu.set_memory(vram=16 * GIB)
    wait_for(lambda: read_state(job.command_pid) in (None, "Z"), "the daemon's end")


def test_a_claim_that_is_taken_over_stays_spent_and_names_the_command(machine, start_job):
    gpu = machine.add_radeon(used=0)
    job = start_job("--need", "7G")
    job.wait_for_start()
    process = machine.add_process(job.command_pid, "job").hold(gpu, vram=7 * GIB)
    wait_for(lambda: get_claimed(machine) == 0)
    process.hold(gpu, vram=GIB)
    job.send_signal(signal.SIGKILL)
    wait_for(lambda: [claim["pid"] for claim in snapshot(machine)["claims"]] == [job.command_pid])
    assert get_claimed(machine) == 0


def test_the_claim_of_a_killed_run_ends_with_its_job(machine, start_job):
    machine.add_radeon(used=0)
    job = start_job("--need", "10G")
    job.wait_for_start()
    job.send_signal(signal.SIGKILL)
    waiter = start_job("--need", "10G")
    waiter.read_warning("Waiting")
    job.stdin.close()
    waiter.wait_for_start()


@pytest.mark.parametrize("words, status", [
    (["pyhton", "x.py"], 127),
    (["HF_TOKEN=hf_" + "aB3dE" * 7, "python3", "train.py"], 127),
    (["llama-server --api-key aB3dE"], 127),
    (["/etc/passwd"], 126),
])
def test_a_command_that_cannot_run_does_not_wait_its_turn(machine, words, status):
    machine.add_radeon(used=16 * GIB)
    errors = ctl("run", "--sysroot", machine.root, "--need", "8G", "--", *words, status=status).stderr
    assert "Waiting" not in errors and "aB3dE" not in errors
    assert not own_folder(machine).exists()


def test_sampling_goes_on_while_the_claims_cannot_be_read(machine, start_job, tmp_path):
    """The name of a claim's user is looked up in a file that never answers."""
    gpu = machine.add_radeon(used=GIB)
    start_job("--need", "10G").wait_for_start()
    os.mkfifo(tmp_path / "passwd")
    prefix = ["unshare", "--map-root-user", "--mount", "sh", "-ec",
              'mount --bind "$1" /etc/passwd; shift; exec "$@"', "-", tmp_path / "passwd"]
    with Watcher(machine, prefix=prefix) as watcher:
        watcher.until(lambda whole: "slow-claims" in [problem["code"] for problem in whole["problems"]])
        gpu.set_memory(vram=5 * GIB)
        watcher.until_device(lambda device: device["vram_used"] == 5 * GIB)


@pytest.fixture
def shared():
    """A machine that any user can read, with the folder as systemd-tmpfiles makes it."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        machine = Machine(Path(folder, "machine"))
        machine.add_radeon(used=0)
        subprocess.run(["systemd-tmpfiles", "--create", f"--root={machine.root}", "-"], check=True,
                       input=(SOURCE / "data/systemd/spillway.tmpfiles.conf").read_bytes())
        yield machine, Path(shutil.copy(SPILLWAYCTL, folder))


@pytest.fixture
def as_nobody(shared):
    nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    suppressions = shutil.copy(SOURCE / "tests/helpers/tsan.supp", shared[1].parent)
    env = {"PATH": os.environ["PATH"], "GSETTINGS_BACKEND": "memory", "G_SLICE": "always-malloc",
           "TSAN_OPTIONS": f"suppressions={suppressions}"}
    return lambda *command: subprocess.run([*nobody, *command], capture_output=True, text=True, cwd="/",
                                           env=env)


@needs_root
def test_users_share_one_queue_without_the_shared_folder(shared, as_nobody):
    machine, program = shared
    (machine.root / "run/spillway-claims").rmdir()
    subprocess.run(["install", "-dm1777", machine.root / "tmp"], check=True)
    ask = [program, "run", "--sysroot", machine.root, "--timeout", "0", "--need"]
    with Job(machine, "--need", "10G", prefix=["sh", "-c", 'umask 077; exec "$@"', "-"]) as job:
        job.wait_for_start()
        assert as_nobody(*ask, "7G", "true").returncode == 124
        assert as_nobody(*ask, "5G", "true").returncode == 0


@needs_root
def test_users_share_a_folder_and_can_do_no_harm_there(shared, as_nobody):
    machine, program = shared
    folder = machine.root / "run/spillway-claims"
    with Job(machine, "--need", "10G") as job:
        job.wait_for_start()
        (claim,) = folder.iterdir()
        assert as_nobody("rm", "-f", claim).returncode and as_nobody("truncate", "-s0", claim).returncode
        as_nobody("sh", "-c", f"cd {folder}; mkfifo claim-fifo; mkdir claim-dir; ln -s /dev/zero claim-zero;"
                  f"ln -s {claim} claim-link; sed 1s/.*/claim-copy/ {claim} >claim-copy;"
                  "truncate -s 1T claim-huge")
        os.link(claim, folder / "claim-twin")
        write(folder / "claim-junk", b"\xff\0\t\t\n" * 9999)
        assert len(list(folder.iterdir())) == 9

        (only,) = snapshot(machine)["claims"]
        assert_has(only, user="root", pid=job.pid, size=10 * GIB, label="sh")
        ask = [program, "run", "--sysroot", machine.root, "--timeout", "0", "--need"]
        refused = as_nobody(*ask, "7G", "true")
        assert refused.returncode == 124 and f"sh (root, PID {job.pid}) claims 10.0 GiB" in refused.stderr
        assert as_nobody(*ask, "5G", "true").returncode == 0


def test_a_dip_in_a_jobs_memory_makes_no_room(machine, start_job):
    gpu = machine.add_radeon(used=0)
    job = start_job("--need", "10G", "--interval", "0.33")
    job.wait_for_start()
    worker = machine.add_process(job.command_pid, "job")
    waiter = start_job("--need", "12G")
    waiter.read_warning("Waiting")
    for held in (9, 1) * 3:
        gpu.set_memory(vram=held * GIB)
        worker.hold(gpu, vram=held * GIB)
        wait_for(lambda: get_claimed(machine) == (10 - held) * GIB)
    assert not waiter.has_started()


def test_a_stopped_waiter_is_passed_over(machine, start_job):
    gpu = machine.add_radeon(used=15 * GIB)
    first = start_job("--need", "10G")
    first.read_warning("Waiting")
    second = start_job("--need", "10G")
    second.read_warning("Waiting")
    first.send_signal(signal.SIGSTOP)
    gpu.set_memory(vram=GIB)
    second.wait_for_start()


def start_nested(machine, start_job, outer_need, inner_need):
    inner = [SPILLWAYCTL, "run", "--sysroot", machine.root, "--need", inner_need, "sh", "-c", SCRIPT]
    job = start_job("--need", outer_need, "--gpu", 0,
                    command=["sh", "-c", 'echo; read line; exec "$@"', "-", *inner])
    job.read_line()
    return job


def test_inner_runs_that_outgrow_their_claims_take_turns(machine, start_job):
    machine.add_radeon(used=0)
    first, second = (start_nested(machine, start_job, "7G", "10G") for _ in range(2))
    first.stdin.write(b"\n")
    first.read_warning("Waiting")
    second.stdin.write(b"\n")
    first.wait_for_start()
    assert not second.has_started()
    first.finish()
    second.wait_for_start()


def test_an_inner_run_goes_where_there_is_room(machine, start_job):
    machine.add_radeon()
    large = machine.add_radeon(vram=48 * GIB)
    job = start_nested(machine, start_job, "1G", "30G")
    job.stdin.write(b"\n")
    assert job.wait_for_start() == large.address


def test_the_claim_goes_before_the_report_can_be_printed(machine, start_job):
    machine.add_radeon()
    start_job("--need", "10G", command=["sh", "-c", "echo; exec timeout -s KILL 0.2 dd if=/dev/zero bs=1 >&2"]
              ).read_line()
    start_job("--need", "10G").wait_for_start()
