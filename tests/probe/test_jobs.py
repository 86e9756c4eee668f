"""Which processes are one job, and how lists show that."""

import json
import signal
import subprocess
import sys

import pytest

from support.machine import GIB, write
from support.programs import (SPILLWAYCTL, Watcher, assert_has, by_pid, capture, ctl, device, needs_root,
                              snapshot, wait_for)
from support.terminal import Terminal

TRAIN = "python3 train.py"
SPAWNED = "python3|-c|from multiprocessing.spawn import spawn_main; spawn_main()|--multiprocessing-fork"
KERNEL = "python3 -m ipykernel_launcher -f /run/kernel-{}.json"


def add(machine, pid, command, parent=1, **options):
    words = command.split("|" if "|" in command else " ")
    return machine.add_process(pid, words[0].rpartition("/")[2], words, parent=parent, **options)


def add_tree(machine, gpus, ancestors, holders):
    """The ancestors have the PIDs from 10 on, each below the last, and the holders those from 20."""
    for pid, command in enumerate(ancestors, 10):
        add(machine, pid, command, parent=pid - 1 if pid > 10 else 1)
    for pid, command in enumerate(holders, 20):
        add(machine, pid, command, 9 + len(ancestors)).hold(gpus[pid % len(gpus)], vram=(pid - 19) * GIB)


def list_jobs(whole):
    return {process["pid"]: process["job"] for gpu in whole["devices"] for process in gpu["processes"]}


@pytest.mark.parametrize("ancestors, holders, leader", [
    (["bash", "python3 /venv/bin/torchrun --nproc-per-node 2 train.py"], [TRAIN] * 2, 11),
    (["python3 -u -m torch.distributed.run train.py"], [TRAIN] * 2, 10),
    (["python3 /venv/bin/accelerate launch train.py"], [TRAIN] * 2, 10),
    (["/usr/bin/mpirun.openmpi -n 2 ./sim", "orted"], ["./sim"] * 2, 10),
    (["python3 /venv/bin/vllm serve qwen", "VLLM::EngineCore"], ["VLLM::Worker_TP0", "VLLM::Worker_TP1"], 10),
    (["bash", TRAIN], [TRAIN] * 2, 11),
    (["bash", TRAIN], [SPAWNED] * 2, 11),
    (["bash", TRAIN], ["/venv/bin/python /home/me/train.py --rank 1", "python3 ./train.py --rank 2"], 11),
    (["/usr/bin/spillwayctl run --need 8G -- sh both.sh", "sh both.sh"], [TRAIN, "./bench"], 10),
    (["spillwayctl run -- sweep", "sweep", "spillwayctl run -- torchrun", "torchrun"], [TRAIN] * 2, 10),
])
def test_what_was_started_as_one_thing_is_one_job(machine, ancestors, holders, leader):
    add_tree(machine, [machine.add_radeon(), machine.add_radeon()], ancestors, holders)
    assert list_jobs(snapshot(machine)) == {20: leader, 21: leader}


@pytest.mark.parametrize("ancestors, holders", [
    (["python3 /venv/bin/jupyter-lab"], [KERNEL.format(1), KERNEL.format(2)]),
    (["llama-server --models-dir /m"], ["llama-server -m /m/a.gguf", "llama-server -m /m/b.gguf"]),
    (["ollama serve"], ["ollama runner --port 1", "ollama runner --port 2"]),
    (["bash"], [TRAIN] * 2),
    (["bash sweep.sh"], [TRAIN] * 2),
    (["python3 /usr/bin/lutris"], ["game", "editor"]),
    (["python3 vllm.py"], [TRAIN] * 2),
    (["xargs -P 2 spillwayctl run --"], [TRAIN] * 2),
    (["spillwayctl serve"], [TRAIN] * 2),
])
def test_neighbours_are_separate_jobs(machine, ancestors, holders):
    add_tree(machine, [machine.add_radeon()], ancestors, holders)
    assert list_jobs(snapshot(machine)) == {20: 20, 21: 21}


@pytest.mark.parametrize("group", ["/system.slice/slurmstepd.scope/job_{}/step_{}/user/task_0",
                                   "/system.slice/gpu1_slurmstepd.scope/s5K1KKYAYG5D0{}/step_{}",
                                   "/slurm_gpu1/uid_1000/job_{}/step_{}"])
def test_the_steps_of_a_slurm_job_are_one_job(machine, group):
    gpu = machine.add_radeon()
    for pid, job, uid in [(20, 7, 1000), (21, 7, 1000), (22, 8, 1000), (23, 7, 1001)]:
        add(machine, pid, TRAIN, cgroup=group.format(job, pid), uid=uid).hold(gpu, vram=GIB)
    assert list_jobs(snapshot(machine)) == {20: 20, 21: 20, 22: 22, 23: 23}


def test_a_worker_is_named_after_its_script(machine):
    add_tree(machine, [machine.add_radeon()], [TRAIN], [SPAWNED])
    (row,) = device(machine)["processes"]
    assert (row["label"], row["label_kind"]) == ("train.py", "script")


def test_a_leaked_descriptor_does_not_join_a_terminal_and_its_commands(machine):
    gpu = machine.add_radeon()
    add(machine, 10, "kitty", start_s=100).hold(gpu, vram=GIB)
    add(machine, 11, "bash", 10).hold(gpu, client_id=10, vram=GIB)
    for pid in (20, 21):
        add(machine, pid, TRAIN, 11).hold(gpu, client_id=10, vram=GIB).hold(gpu, fd=6, vram=GIB)
    assert list_jobs(snapshot(machine)) == {10: 10, 20: 20, 21: 21}


def test_a_job_outlives_its_leader_and_has_not_grown_by_that(machine):
    gpu = machine.add_radeon(used=9 * GIB)
    trainer = add(machine, 20, TRAIN, start_s=100).hold(gpu, vram=8 * GIB)
    add(machine, 21, "./loader", 20).hold(gpu, client_id=20, vram=8 * GIB)
    with Watcher(machine) as watcher:
        watcher.until(lambda whole: list_jobs(whole) == {20: 20})
        trainer.exit()
        whole = watcher.until(lambda whole: 21 in list_jobs(whole))
        assert list_jobs(whole) == {21: 20} and whole["devices"][0]["culprit_pid"] is None


def test_a_replay_trusts_the_job_and_otherwise_takes_the_pid(tmp_path):
    processes = [{"pid": 5, "job": 3}, {"pid": 6}]
    (tmp_path / "recording").write_text(json.dumps(
        {"format": 1, "boottime_s": 1, "devices": [{"id": "gpu", "processes": processes}]}))
    whole = json.loads(ctl("status", "--json", "--replay", tmp_path / "recording").stdout)
    assert list_jobs(whole) == {5: 3, 6: 6}


def test_watch_shows_a_job_as_one_row_that_opens(machine):
    add_tree(machine, [machine.add_radeon() for _ in range(3)], ["torchrun"], [TRAIN] * 3)

    def list_rows():
        return [line.split()[:2] for line in terminal.text().splitlines()
                if "train.py" in line and "GiB" in line]

    with Terminal("watch", "--sysroot", machine.root, "--interval", "0.2", size=(100, 40)) as terminal:
        terminal.expect("train.py ×3", "6.0")
        assert list_rows()[-1] == ["0-2", "21"]
        terminal.press("Tab", "Enter")
        wait_for(lambda: list_rows()[-4:] == [["0-2", "21"], ["0", "21"], ["1", "22"], ["2", "20"]])
        terminal.press("Tab", "Enter")
        wait_for(lambda: "· train.py" not in terminal.text())


@needs_root
@pytest.mark.parametrize("shares", [True, False])
def test_real_forks_are_one_job(rig, shares):
    parent, *children = rig.start_family("train.py", 2, shares)
    other = rig.start("train.py")
    rows = by_pid(device(rig.machine, prefix=rig.prefix))
    assert {pid: row["job"] for pid, row in rows.items()} == {
        other.pid: other.pid, parent.pid: parent.pid,
        **{child.pid: parent.pid for child in children if not shares}}


@needs_root
def test_all_that_a_real_run_starts_is_one_job(rig):
    hold = f"{sys.executable} -c 'import os, time; os.open(\"{rig.node}\", os.O_PATH); time.sleep(600)'"
    with subprocess.Popen([SPILLWAYCTL, "run", *rig.options, "--", "sh", "-c", f"{hold} & {hold} x"],
                          start_new_session=True) as run:
        try:
            wait_for(lambda: list(list_jobs(snapshot(rig.machine)).values()) == [run.pid] * 2)
        finally:
            run.send_signal(signal.SIGTERM)


UID = "0a1b2c3d-1111-2222-3333-444455556666"


@pytest.mark.parametrize("cgroup, variables, scheduler, workload", [
    ("/system.slice/slurmstepd.scope/job_4711/step_0/user", "SLURM_JOB_NAME=bert", "slurm", "bert 4711"),
    ("/system.slice/gpu1_slurmstepd.scope/job_4711/step_batch", None, "slurm", "4711"),
    ("/slurm_gpu1/uid_1000/job_4711/step_0", None, "slurm", "4711"),
    ("/system.slice/slurmstepd.scope/s5K1KKYAYG5D00/step_0", "SLURM_JOB_ID=12", "slurm", "12"),
    (f"/kubepods.slice/kubepods-pod{UID.replace('-', '_')}.slice/crio-{'a' * 64}.scope", None,
     "kubernetes", "lab/trainer-0"),
    (f"/kubepods/burstable/pod{UID[:-1]}7/{'a' * 64}", "HOSTNAME=trainer-1", "kubernetes", "trainer-1"),
    (f"/kubepods/pod{UID[:-1]}7/{'a' * 64}", None, "kubernetes", f"{UID[:-1]}7"),
    ("/user.slice", "SLURM_JOB_ID=12", None, None),
])
def test_a_job_has_the_name_that_its_scheduler_knows(machine, gpu, tmp_path, cgroup, variables, scheduler,
                                                     workload):
    (machine.root / f"var/log/pods/lab_trainer-0_{UID}").mkdir(parents=True)
    process = machine.add_process(7, "python3", ["python3", "train.py"], cgroup=cgroup).hold(gpu, vram=GIB)
    if variables:
        write(process.dir / "environ", f"TOKEN=secret\0{variables}\0".encode())

    assert_has(by_pid(device(machine))[7], scheduler=scheduler, workload=workload)
    assert "bert" not in (capture(machine.root, tmp_path) / "status.json").read_text()
    for command in ("status", "jobs") if workload else ():
        assert f"train.py ({workload[:20]}" in ctl(command, "--sysroot", machine.root).stdout
