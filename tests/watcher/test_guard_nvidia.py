"""Unified memory, managed memory and MPS, with real processes and a stand-in for NVML."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from support.jobs import Job as Run
from support.machine import GIB, MIB, write
from support.programs import ctl, needs_root, wait_for
from support.rig import read_state
from support.serve import Serve
from support.stand_ins import Nvml

pytestmark = needs_root

# As NVIDIA's manual has it: commands come on standard input, and terminate_client answers with a CUDA result.
CONTROL = """#!/bin/sh
test -d "$CUDA_MPS_PIPE_DIRECTORY" || { echo "Cannot find MPS control daemon process"; exit 1; }
read -r command server client
case $command in
  get_server_list) echo 4001; echo 4002 ;;
  terminate_client)
    [ "$server" = 4002 ] && kill -0 "$client" && echo "$client" >>"$CUDA_MPS_PIPE_DIRECTORY/log"
    echo $? ;;
esac
"""

READ = "nvmlDeviceGetMemoryInfo_v2"

# It holds a node of NVIDIA's, in a /dev of its own.
CLIENT = ["unshare", "--mount", "sh", "-ec",
          "mount -t tmpfs none /dev; exec 3>/dev/nvidia0; echo $$ gpu; exec sleep 600"]


class Spark:
    """A machine with 128 GiB of RAM, all of which its GPU can use."""

    def __init__(self, machine, folder):
        self.machine = machine
        self.nvml = Nvml(machine)
        self.nvml.add(memory=None)
        machine.use_real_proc()
        self.meminfo = folder / "meminfo"
        self.set_room(100 * GIB)

        self.pipes = folder / "pipes"
        self.pipes.mkdir()
        write(folder / "bin/nvidia-cuda-mps-control", CONTROL)
        (folder / "bin/nvidia-cuda-mps-control").chmod(0o755)
        self.env = {**self.nvml.env, "PATH": f"{folder}/bin:{os.environ['PATH']}"}
        self.prefix = ["unshare", "--mount", "sh", "-ec", 'mount --bind "$0" /proc/meminfo; exec "$@"',
                       self.meminfo]
        self.processes = []

    def set_room(self, size):
        self.room = size
        write(self.meminfo, f"MemTotal: {128 * GIB // 1024} kB\nMemAvailable: {size // 1024} kB")

    def start(self):
        env = {**os.environ, "CUDA_MPS_PIPE_DIRECTORY": str(self.pipes)}
        self.processes.append(subprocess.Popen(CLIENT, stdout=subprocess.PIPE, env=env))
        return int(self.processes[-1].stdout.readline().split()[0])

    def serve(self, mode):
        return Serve(self.machine, "--sysroot", self.machine.root, "--json", "--guard", mode,
                     prefix=self.prefix, env=self.env)

    def pass_samples(self, count):
        """In the background NVML is asked only when the RAM has moved, so this keeps moving it."""
        def has_passed():
            self.set_room(self.room ^ 256 * MIB)
            return self.nvml.count_calls(READ) >= wanted

        wanted = self.nvml.count_calls(READ) + count
        wait_for(has_passed, "samples")

    def list_terminated(self):
        return [int(pid) for log in self.pipes.glob("log") for pid in log.read_text().split()]


@pytest.fixture
def spark(machine, tmp_path):
    spark = Spark(machine, tmp_path)
    yield spark
    for process in spark.processes:
        with process:
            process.kill()


def test_the_guard_does_not_wait_for_nvml(spark):
    pid = spark.start()
    spark.nvml.set("gpu0", compute=[pid, GIB])
    with spark.serve("end") as serve:
        spark.pass_samples(3)
        spark.nvml.set("gpu0", compute=[pid, 8 * GIB])
        spark.pass_samples(3)
        spark.nvml.set("gpu0", **{f"hang.{READ}": 1})
        spark.set_room(50 * GIB)
        serve.wait_for_error("not answering")

        spark.set_room(GIB)
        assert spark.processes[0].wait(30) == -signal.SIGTERM
        assert [serve.wait_for_event("remedy", n)["remedy"] for n in (1, 2)] == ["pause", "end"]


@pytest.mark.parametrize("is_charged", [True, False])
def test_the_guard_acts_on_an_inferred_spill_only_with_evidence(spark, tmp_path, is_charged):
    def spill(size):
        write(spark.machine.root / f"sys/fs/cgroup{group}/memory.stat", f"kernel {size * is_charged}")
        free = (120 * GIB - size) // 1024
        write(spark.meminfo, f"MemTotal: {128 * GIB // 1024} kB\nMemFree: {free} kB\n"
                             f"MemAvailable: {free} kB\nAnonPages: {8 * GIB // 1024} kB")
        wanted = spark.nvml.count_calls(READ) + 4
        wait_for(lambda: spark.nvml.count_calls(READ) >= wanted, "samples")

    pid = spark.start()
    group = Path(f"/proc/{pid}/cgroup").read_text().split("0::")[1].strip()
    spark.nvml.set("gpu0", memory=[24 * GIB, 0, 24 * GIB - 30 * MIB], compute=[pid, 158 * MIB])
    with spark.serve("pause") as serve:
        for size_gib in (0, 20, 60, 119):
            spill(size_gib * GIB)
        assert serve.wait_for_event("worsen")["spilling"]

        if is_charged:
            assert serve.wait_for_event("remedy")["pid"] == pid
            wait_for(lambda: read_state(pid) == "T")
        else:
            serve.wait_for_event("guard")
            assert read_state(pid) == "S" and serve.list_events("remedy") == []


def test_the_guard_only_pauses_a_client_of_mps(spark):
    pid, neighbour = spark.start(), spark.start()
    spark.nvml.set("gpu0", mps=[pid, GIB, neighbour, GIB])
    with spark.serve("end") as serve:
        spark.pass_samples(3)
        spark.nvml.set("gpu0", mps=[pid, 60 * GIB, neighbour, GIB])
        spark.pass_samples(2)
        spark.set_room(GIB)
        serve.wait_for_event("remedy")
        spark.pass_samples(30)
        assert (read_state(pid), read_state(neighbour), len(serve.list_events("remedy"))) == ("T", "S", 1)


@pytest.mark.parametrize("has_neighbour", [True, False])
def test_end_has_mps_terminate_the_client_first(spark, has_neighbour):
    pid = spark.start()
    spark.nvml.set("gpu0", mps=[pid, GIB, *([spark.start(), GIB] if has_neighbour else [])])
    ctl("end", pid, "--sysroot", spark.machine.root, env=spark.env)
    assert spark.processes[0].wait() == -signal.SIGTERM and spark.list_terminated() == [pid] * has_neighbour


@pytest.mark.parametrize("options", [[], ["--force"], ["--job"]])
def test_end_refuses_where_mps_does_not_answer(spark, options):
    pid = spark.start()
    spark.nvml.set("gpu0", mps=[pid, GIB, spark.start(), GIB])
    spark.pipes.rmdir()
    errors = ctl("end", pid, *options, "--sysroot", spark.machine.root, env=spark.env, status=3).stderr
    assert "could break the other clients" in errors and read_state(pid) == "S"


@pytest.mark.parametrize("answers", [True, False])
def test_run_stops_a_client_of_mps_safely(spark, answers):
    neighbour = spark.start()
    pipes = spark.pipes if answers else spark.pipes / "absent"
    with Run(spark.machine, "--limit", "4G", command=CLIENT,
             env={**spark.env, "CUDA_MPS_PIPE_DIRECTORY": str(pipes)}) as run:
        run.wait_for_start()
        spark.nvml.set("gpu0", mps=[run.command_pid, 8 * GIB, neighbour, GIB])
        if not answers:
            run.read_warning("stays paused until you end it")
            assert read_state(run.command_pid) == "T"
            os.kill(run.command_pid, signal.SIGKILL)
        run.finish(124)
        assert spark.list_terminated() == [run.command_pid] * answers
