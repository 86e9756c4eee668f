"""`run --need auto`: what is claimed of which GPUs for a model server's command line."""

import os
import signal

import pytest

from support import gguf, safetensors
from support.fit import fit
from support.machine import GIB, MIB, write
from support.programs import ctl, snapshot, wait_for
from support.stand_ins import Nvml

FIRST, SECOND, THIRD = (f"0000:4{number}:00.0" for number in (1, 2, 3))


class Rig:
    """Cards of 24 GiB, and servers that say which of them they see and end with their input."""

    def __init__(self, machine, folder, start_job):
        self.machine, self.folder, self.start_job = machine, folder, start_job
        self.nvml = Nvml(machine)
        for name in ("llama-server", "vllm", "sglang"):
            write(folder / name, '#!/bin/sh\necho $$ "${CUDA_VISIBLE_DEVICES-all}"; read line; exit 0')
            (folder / name).chmod(0o755)
        self.env = {**self.nvml.env, "PATH": f"{folder}:{os.environ['PATH']}"}

    def add_cards(self, *used_gib):
        for used in used_gib:
            self.nvml.add(memory=[24 * GIB, 0, int(used * GIB)])

    def llama(self, gib, *options):
        return "llama-server", "-m", gguf.large(gib, context=65536).write(self.folder / "a.gguf"), *options

    def start(self, command, *options):
        return self.start_job("--need", "auto", *options, command=command, env=self.env)

    def list_claims(self):
        return {claim["gpu"]: claim["size"] for claim in snapshot(self.machine, env=self.env)["claims"]}

    def refuse(self, command, status, *options):
        return ctl("run", "--sysroot", self.machine.root, "--need", "auto", "--timeout", 0, *options, "--",
                   *command, env=self.env, status=status).stderr


@pytest.fixture
def rig(machine, tmp_path, start_job):
    return Rig(machine, tmp_path, start_job)


@pytest.mark.parametrize("ours, options, seen", [([], [], "all"), (["--gpus", 2], [], "all"),
                                                 (["--gpu", "1,0"], ["-ts", "14,19"], "1,0")])
def test_each_gpu_has_its_own_share_claimed(rig, ours, options, seen):
    rig.add_cards(0.5, 4)
    command = rig.llama(36, "-c", 8192, *options)
    assert rig.start(command, *ours).wait_for_start() == seen

    # The buffers of a pipeline come on top.
    answer = fit("--sysroot", rig.machine.root, "--", *rig.llama(36, "-c", 8192), env=rig.env)
    claims = rig.list_claims()
    assert claims[FIRST] > claims[SECOND] + 2 * GIB
    assert answer["need"] + 10 * MIB < sum(claims.values()) < answer["need"] + 200 * MIB


def test_a_model_that_one_gpu_will_do_for_leaves_the_others(rig):
    rig.add_cards(3, 1)
    assert rig.start(rig.llama(14)).wait_for_start() == "1"
    assert list(rig.list_claims()) == [SECOND]
    assert rig.start(rig.llama(14)).wait_for_start() == "0"


def test_it_is_spread_where_that_lets_it_start_or_nothing_is_pinned(rig):
    rig.add_cards(12, 12)
    for size, options in [(14, []), (4, ["--no-pin"])]:
        job = rig.start(rig.llama(size), *options)
        assert job.wait_for_start() == "all" and list(rig.list_claims()) == [FIRST, SECOND]
        job.finish()


@pytest.mark.parametrize("prefix, options, seen", [([], ["-dev", "CUDA1"], "all"),
                                                   ([], ["-ts", "0,1"], "all"),
                                                   (["env", "CUDA_VISIBLE_DEVICES=1"], [], "1")])
def test_a_command_that_chooses_its_gpu_is_left_to_it(rig, prefix, options, seen):
    rig.add_cards(1, 9, 1)
    assert rig.start([*prefix, *rig.llama(8, *options)]).wait_for_start() == seen
    assert list(rig.list_claims()) == [SECOND]


def test_a_split_model_waits_for_the_card_that_is_busy(rig):
    rig.add_cards(0.5, 20)
    job = rig.start(rig.llama(36, "-c", 8192))
    assert " on GPU 1 " in job.read_warning("Waiting for")
    rig.nvml.set("gpu1", memory=[24 * GIB, 0, GIB])
    assert job.wait_for_start() == "all"


def test_the_shares_outlive_run(rig):
    rig.add_cards(0.5, 4)
    job = rig.start(rig.llama(36, "-c", 8192))
    job.wait_for_start()
    before = rig.list_claims()
    job.send_signal(signal.SIGKILL)
    wait_for(lambda: {claim["pid"] for claim in snapshot(rig.machine, env=rig.env)["claims"]} ==
             {job.command_pid}, "the standby")
    assert rig.list_claims() == before


def test_vllm_claims_what_it_reserves_of_any_gpus_even_for_a_model_that_it_will_download(rig):
    rig.add_cards(9, 1, 1)
    command = "vllm", "serve", "acme/Absent", "-tp", 2, "--gpu-memory-utilization", 0.75
    first = rig.start(command)
    assert first.wait_for_start() == "1,2"
    claims = rig.list_claims()
    assert list(claims) == [SECOND, THIRD] and 18.2 * GIB < claims[SECOND] < 19 * GIB

    second = rig.start(command)
    second.read_warning("Waiting for")
    first.finish()
    assert second.wait_for_start() == "1,2"
    assert "cannot tell" in rig.refuse([*command, "-tp", 4], 125)


def test_sglang_claims_most_of_what_is_free_or_waits_for_its_weights(rig, tmp_path):
    rig.add_cards(4)
    command = "sglang", "serve", "--model-path", safetensors.dense(4, 8, gib=10).write(tmp_path / "model")
    rig.start(command).wait_for_start()
    assert 17 * GIB < rig.list_claims()[FIRST] < 20 * GIB
    rig.start(command).read_warning("Waiting for 12.")


def test_what_is_not_known_is_not_claimed(rig):
    rig.add_cards(12)
    assert "There is no room for 12." in rig.refuse(rig.llama(8, "-c", "200k"), 124)
    assert "can change the need: --rpc" in rig.refuse(rig.llama(8, "--rpc", "host:1"), 125)
    assert "names no model" in rig.refuse(["llama-server"], 125)
    assert "no command line of llama.cpp" in rig.refuse(["python3", "train.py"], 125)
    assert "No such file" in rig.refuse(["llama-server", "-m", "absent.gguf"], 125)


def test_sglang_waits_until_its_gpus_are_balanced(rig, tmp_path):
    rig.add_cards(0, 10)
    model = safetensors.dense(4, 8, gib=10).write(tmp_path / "model")
    job = rig.start(["sglang", "serve", "--model-path", model, "--tp", 2])
    assert "38.0 GiB is free" in job.read_warning("will reserve")
    job.read_warning("Waiting for")
    rig.nvml.set("gpu1", memory=[24 * GIB, 0, GIB])
    assert job.wait_for_start() == "all"


def test_what_could_never_start_is_not_started(rig, tmp_path):
    rig.add_cards(0, 0)
    vllm = "vllm", "serve", safetensors.dense(4, 8, gib=15).write(tmp_path / "model")
    for command in ([*vllm, "--gpu-memory-utilization", 0.5], [*vllm, "--max-model-len", "64k"],
                    ["env", "CUDA_VISIBLE_DEVICES=0", *vllm, "--gpu-memory-utilization", 0.5]):
        assert "would not start, however much were free" in rig.refuse(command, 125)
    assert "would not have the GPUs" in rig.refuse(["env", "CUDA_VISIBLE_DEVICES=2", *vllm], 125)
    assert "cannot tell" in rig.refuse(["vllm", "serve", "acme/Absent", "--kv-cache-memory-bytes", "1G"], 125)


def test_named_gpus_must_agree_with_the_command_s_own_choice(rig):
    rig.add_cards(0, 0)
    masked = ["env", "CUDA_VISIBLE_DEVICES=1", *rig.llama(4)]
    assert "leave out --gpu" in rig.refuse(masked, 125, "--gpu", 0)
    assert "would not have the GPUs" in rig.refuse(rig.llama(4, "-dev", "CUDA1"), 125, "--gpu", 1)
    assert rig.start(masked, "--gpu", 1).wait_for_start() == "1"
    assert rig.start(rig.llama(4, "-dev", "CUDA0"), "--gpu", 1).wait_for_start() == "1"
