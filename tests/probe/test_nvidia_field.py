"""NVIDIA cards where they really stand: after a crash, under Slurm, in a container, on a Jetson."""

import subprocess

import pytest

from support.doctor import doctor, troubles
from support.machine import GIB, MIB, link, write
from support.programs import Watcher, assert_has, by_pid, ctl, device, messages, needs_root, snapshot
from support.rig import read_state
from support.stand_ins import Nvml


@pytest.fixture
def nvml(machine):
    return Nvml(machine)


def add_trainer(machine, nvml, listed, used_mib=10151):
    """Its workers are orphans. Beside them are programs that only look like those."""
    nvml.add(name="NVIDIA A100", memory=[40 * GIB, 0, used_mib * MIB], minor=0, compute=listed)
    for pid in (5131, 5132):
        machine.add_process(pid, "python", ["python", "train.py"]).open_cuda().set_group(5100, True)
    machine.add_process(600, "orphan").set_group(599)
    machine.add_process(601, "ollama").open_cuda().set_group(601)
    machine.add_process(602, "bash").set_group(602)
    machine.add_process(603, "python", parent=602).open_cuda().set_group(602)
    machine.add_process(604, "python").open_cuda(minor=1).set_group(590)


@pytest.mark.parametrize("listed, used_mib, size_mib", [
    ([5100, 10140 * MIB], 10151, 10140), (None, 10151, 10151), ([5100, 400 * MIB], 410, 400)])
def test_leftovers_are_one_job_with_the_memory(machine, nvml, listed, used_mib, size_mib):
    add_trainer(machine, nvml, listed, used_mib)

    whole = snapshot(machine, env=nvml.env)

    rows = by_pid(whole["devices"][0])
    assert list(rows) == [5131, 5132] and "end --job 5131" in messages(whole)
    assert_has(rows[5131], label="train.py", vram=size_mib * MIB, job=5131, leftover=True,
               vram_is_estimate=listed is None)
    assert_has(rows[5132], vram=0, job=5131, leftover=True)
    assert "leftovers" in troubles(doctor(machine, env=nvml.env, status=None))


@pytest.mark.parametrize("listed_mib", [10140, 158])
def test_the_workers_of_a_living_trainer_are_no_leftovers(machine, nvml, listed_mib):
    nvml.add(memory=[40 * GIB, 0, 10151 * MIB], minor=0, compute=[5100, listed_mib * MIB])
    machine.add_process(5100, "python").open_cuda().set_group(5000)
    machine.add_process(5131, "python", parent=5100).open_cuda().set_group(5000)

    whole = snapshot(machine, env=nvml.env)

    assert list(by_pid(whole["devices"][0])) == [5100] and whole["problems"] == []


@pytest.mark.parametrize("parent, group, is_forked, is_listed_elsewhere", [
    (1, 800, False, True), (1, 800, True, True), (602, 602, True, True),
    (602, 800, False, False), (1, 800, False, False), (1, 5100, True, False)],
    ids=["nohup", "forked", "pool", "pipeline", "daemon", "daemonized worker"])
def test_managed_memory_is_not_laid_at_a_bystander_s_door(machine, nvml, parent, group, is_forked,
                                                          is_listed_elsewhere):
    nvml.add(memory=[24 * GIB, 0, 20 * GIB], minor=0, compute=[5100, 158 * MIB])
    nvml.add(compute=[801, GIB] if is_listed_elsewhere else None)
    machine.add_process(5100, "llama-server").open_cuda().set_group(5100)
    machine.add_process(602, "bash").set_group(602)
    machine.add_process(801, "python", parent=parent).open_cuda().set_group(group, is_forked)

    whole = snapshot(machine, env=nvml.env)

    assert list(by_pid(whole["devices"][0])) == [5100] and whole["problems"] == []


@pytest.mark.parametrize("pid, is_named", [(801, False), (5131, True)])
def test_an_orphan_that_ran_a_program_must_be_younger_than_the_dead(machine, nvml, pid, is_named):
    nvml.add(memory=[24 * GIB, 0, 10 * GIB], compute=[5100, 10 * GIB])
    machine.add_process(pid, "python").open_cuda().set_group(800)
    (row,) = device(machine, env=nvml.env)["processes"]
    assert_has(row, pid=pid if is_named else 5100, vram=10 * GIB, vram_is_estimate=is_named)


def test_a_container_s_processes_are_not_taken_for_the_heirs_of_the_host_s(machine, nvml):
    machine.enter_container()
    add_trainer(machine, nvml, [5100, 10140 * MIB])
    assert not any(row["leftover"] for row in device(machine, env=nvml.env)["processes"])


def test_two_dead_trainers_keep_their_own_sizes(machine, nvml):
    add_trainer(machine, nvml, [5100, 6 * GIB, 7000, 3 * GIB])
    machine.add_process(7001, "python").open_cuda().set_group(7000, True)
    rows = by_pid(device(machine, env=nvml.env))
    assert {pid: (row["job"], row["vram"]) for pid, row in rows.items()} == {
        5131: (5131, 6 * GIB), 5132: (5131, 0), 7001: (7001, 3 * GIB)}


def test_inherited_memory_is_no_growth(machine, nvml):
    nvml.add(memory=[40 * GIB, 0, 10151 * MIB], minor=0, compute=[5100, 10140 * MIB])
    trainer = machine.add_process(5100, "python").open_cuda().set_group(5100)
    with Watcher(machine, env=nvml.env) as watcher:
        watcher.until_device(lambda found: found["processes"])
        worker = machine.add_process(5131, "python").open_cuda().set_group(5100)
        trainer.exit()
        watcher.until_device(lambda found: list(by_pid(found)) == [5131])
        assert watcher.fresh()["devices"][0]["culprit_pid"] is None

        worker.exit()
        nvml.set("gpu0", memory=[40 * GIB, 0, 0], compute=None)
        watcher.until(lambda whole: whole["problems"] == whole["devices"][0]["processes"] == [])


@needs_root
def test_real_leftovers_are_ended_as_one_job(machine, nvml, tmp_path):
    """The nodes are plain files in a /dev of the job's own. Spillway is not shown its PID namespace."""
    nvml.add(memory=[40 * GIB, 0, 10 * GIB], minor=0)
    machine.use_real_proc()
    (tmp_path / "ns").mkdir()
    prefix = ["unshare", "--mount", "sh", "-ec", 'mount --bind "$0" /proc/$$/ns; exec "$@"', tmp_path / "ns"]
    script = """mount -t tmpfs none /dev; exec 3>/dev/nvidia0 4>/dev/nvidia-uvm 5>/dev/null 6<&0
                for i in 1 2; do (read -r line <&6) & echo $!; done"""
    with subprocess.Popen(["unshare", "--mount", "sh", "-c", script], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, start_new_session=True) as trainer:
        pids = [int(trainer.stdout.readline()) for _ in range(2)]
        trainer.wait()
        assert sorted(by_pid(device(machine, env=nvml.env, prefix=prefix))) == pids

        ctl("end", "--job", pids[0], "--sysroot", machine.root, env=nvml.env, prefix=prefix)
        assert {read_state(pid) for pid in pids} <= {None, "Z"}


def add_slurm_node(machine, nvml, code, given=(1, 2)):
    for number in range(8):
        nvml.add(name="NVIDIA A40", failures={} if number in given else {"open": code})
    write(machine.root / "proc/self/cgroup",
          "0::/system.slice/slurmstepd.scope/job_1479/step_0/user/task_0")


@pytest.mark.parametrize("code", [4, 6])
def test_the_gpus_of_other_slurm_jobs_are_no_errors(machine, nvml, code):
    add_slurm_node(machine, nvml, code)
    env = {**nvml.env, "CUDA_VISIBLE_DEVICES": "0,1"}

    whole = snapshot(machine, env=env)

    assert [found["inaccessible"] for found in whole["devices"]] == [True, False, False] + [True] * 5
    assert {problem["code"] for problem in whole["problems"]} == {"no-access"}
    doctor(machine, env=env, status=0)
    assert ctl("run", "--sysroot", machine.root, "--gpu", "2", "--pin", "--", "sh", "-c",
               "echo $CUDA_VISIBLE_DEVICES", env=env).stdout == "1\n"


def test_it_is_an_error_if_no_gpu_answers_or_nothing_confines(machine, nvml):
    add_slurm_node(machine, nvml, 4, given=())
    assert "Check the permissions" in messages(snapshot(machine, env=nvml.env))

    nvml.set("gpu1", failures={"open": None})
    write(machine.root / "proc/self/cgroup", "0::/user.slice")
    assert "Check the permissions" in messages(snapshot(machine, env=nvml.env))


@pytest.mark.parametrize("group, failures", [
    ("nvml", {"init": 999}), ("gpu0", {"nvmlDeviceGetMemoryInfo_v2": 999, "nvmlDeviceGetMemoryInfo": 999})])
def test_a_container_that_has_lost_its_gpu_is_told_to_restart(machine, nvml, group, failures):
    nvml.add()
    nvml.set(group, failures=failures)
    assert "Check whether nvidia-smi works" in messages(snapshot(machine, env=nvml.env))

    machine.enter_container()
    assert "systemd on the host" in (told := messages(snapshot(machine, env=nvml.env)))
    assert "Restart the container" in told and "nvidia-smi" not in told


def add_devfreq(machine, name, chip, **files):
    folder = machine.root / "sys/devices/platform" / name
    write(folder / "of_node/name", chip.encode() + b"\0")
    for file, value in files.items():
        write(folder / file, value)
    link(machine.root / "sys/class/devfreq" / name / "device", folder)


@pytest.mark.parametrize("chip", ["ga10b", "gv11b", "gp10b", "gpu"])
def test_a_jetson_without_nvml(machine, chip):
    machine.set_ram(available=9200 * MIB, total=15388 * MIB)
    add_devfreq(machine, f"17000000.{chip}", chip, load=437)
    add_devfreq(machine, "15340000.vic", "vic", load=5)
    add_devfreq(machine, "fb000000.gpu", "gpu")

    whole = snapshot(machine)

    (found,) = whole["devices"]
    assert_has(found, id=f"17000000.{chip}", integrated=True, free=9200 * MIB, busy_percent=43.7)
    assert whole["problems"] == []


def test_a_jetson_with_nvml_is_listed_once(machine, nvml):
    add_devfreq(machine, "17000000.gpu", "gpu", load=0)
    nvml.add(in_sysfs=False, pci=None, memory=None)
    assert device(machine, env=nvml.env)["id"] == "nvidia-0"


@pytest.mark.parametrize("address", ["00000000:4A:00.0", "00000000:4a:00.0"])
def test_dmem_tells_of_a_card_that_nvml_must_not_or_cannot(machine, nvml, address):
    gpu = machine.new_gpu("nvidia", (0x10DE, 0x2704), "0000:4a:00.0").plug()
    for name, size in [("capacity", 16 * GIB), ("current", 4 * GIB)]:
        write(machine.root / f"sys/fs/cgroup/dmem.{name}",
              f"nvidia/00000000:04:00.0/vidmem 5\nnvidia/{address}/vidmem {size}")
    assert_has(device(machine), free=12 * GIB, free_is_estimate=True)

    gpu.set_power("suspended")
    with Watcher(machine, env=nvml.env) as watcher:
        assert watcher.until_device(lambda found: found["free"])["free"] == 12 * GIB
    assert nvml.calls() == []
