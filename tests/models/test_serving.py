"""vLLM and SGLang, against the figures in their users' published logs. Sizes are GiB."""

import re

import pytest

from support import gguf, safetensors
from support.fit import download_checkpoint, fit, has_note, refuse
from support.machine import GIB, MIB, write
from support.programs import assert_has, ctl
from support.stand_ins import Nvml

LLAMA = safetensors.recorded("llama-3.1-8b")


def near(value):
    return pytest.approx(value, rel=0.01)


def size(gib):
    return f"{int(gib * GIB)}B"


@pytest.fixture
def vllm(tmp_path):
    def ask(model, *options, free="80G", ours=(), status=None, **settings):
        return fit("--free", free, *ours, "--", "vllm", "serve", model.write(tmp_path / "model"), *options,
                   status=status, **settings)

    return ask


@pytest.fixture
def sglang(tmp_path):
    def ask(model, *options, free="80G", ours=(), status=None):
        return fit("--free", free, *ours, "--", "python3", "-m", "sglang.launch_server", "--model-path",
                   model.write(tmp_path / "model"), *options, status=status)

    return ask


@pytest.mark.parametrize("total, free, asked", [(22.05, 19.77, 19.84), (139.72, 7.34, 125.75)])
def test_vllm_does_not_start_without_its_part_of_the_whole_gpu(machine, tmp_path, total, free, asked):
    def ask(*options, status):
        return fit("--sysroot", machine.root, "--", "vllm", "serve", folder, "--max-model-len", "4k",
                   *options, env=nvml.env, status=status)

    # It has made its own context by the time that it tells what is free.
    nvml, folder = Nvml(machine), safetensors.dense(4, 8).write(tmp_path / "model")
    nvml.add(memory=[int(total * GIB) + 400 * MIB, 400 * MIB, int((total - free) * GIB) - 300 * MIB])
    answer = ask("--gpu-memory-utilization", 0.9, status=1)
    assert answer["need"] / GIB == near(asked) and has_note(answer, "unless 90")
    assert_has(answer, engine="vllm", verdict="no", context=4000)
    assert ask(*answer["plan"]["options"].split(), status=0)["verdict"] == "fits"


@pytest.mark.parametrize("pool, tokens", [(3.81, 1952 * 16), (2.89, 1478 * 16), (19.28, 157936),
                                          (58.11, 476000), (59212694937 / GIB, 451744)])
def test_the_tokens_of_vllm_s_pool(vllm, pool, tokens):
    answer = vllm(LLAMA, "--kv-cache-memory-bytes", int(pool * GIB))
    assert answer["cache_tokens"] == near(tokens) and answer["weights"] / GIB == near(14.9888)


def pack_in_four_bits():
    """Qwen2.5-7B as AWQ saves it."""
    model = safetensors.recorded("qwen2-with-a-window").set(quantization_config={"quant_method": "awq"})
    for name in [name for name in model.tensors if name.endswith("_proj.weight")]:
        rows, columns = model.tensors.pop(name)[1]
        model.tensors.update({name.replace("weight", "qweight"): ("I32", [columns, rows // 8]),
                              name.replace("weight", "qzeros"): ("I32", [columns // 128, rows // 8]),
                              name.replace("weight", "scales"): ("F16", [columns // 128, rows])})
    return model


def pack_experts():
    """gpt-oss-20b as it is published, with its experts in MXFP4."""
    model = safetensors.recorded("gpt-oss").set(quantization_config={"quant_method": "mxfp4"},
                                                num_hidden_layers=24)
    for name in [name for name in model.tensors if ".experts." in name]:
        kind, (_, *shape) = model.tensors.pop(name)
        elements = 32 * shape[0] * shape[-1]
        model.tensors.update({name: (kind, [32, *shape])} if name.endswith("_bias") else {
            name + "_blocks": ("U8", [elements // 2]), name + "_scales": ("U8", [elements // 32])})
    return model


@pytest.mark.parametrize("model, weights", [(safetensors.recorded("qwen3-0.6b"), 1.12),
                                            (safetensors.recorded("qwen3-1.7b"), 3.22),
                                            (pack_in_four_bits(), 5.20), (pack_experts(), 13.72)])
def test_the_weights_in_vllm(vllm, model, weights):
    assert vllm(model)["weights"] / GIB == near(weights)


@pytest.mark.parametrize("total, weights, work, pool", [(79.19, 14.08, 1.97 + 0.07, 55.15),
                                                        (15.55, 0.93, 1.06 + 0.07, 11.94),
                                                        (44.42, 27.72, 1.4 + 0.21, 10.65)])
def test_vllm_s_budget(vllm, total, weights, work, pool):
    words = safetensors.dense(4, 8, gib=weights), "--gpu-memory-utilization", 0.9
    assert vllm(*words, free=size(total), ours=["--overhead", size(work)])["cache"] / GIB == near(pool)
    assert pool - 1.4 < vllm(*words, free=size(total))["cache"] / GIB < pool


@pytest.mark.parametrize("model, options, needed, pool, longest", [
    (safetensors.dense(48, 4, context=262144), "", 24.0, 3.18, 34736),
    (safetensors.dense(36, 32, context=1048576, kv_lora_rank=256, qk_rope_head_dim=64), "-tp 2", 22.5, 17.39,
     810208),
    (safetensors.recorded("gpt-oss"), "--max-num-batched-tokens 1024", 4.54, None, None),
], ids=["dense", "latent", "sliding"])
def test_vllm_does_not_start_without_room_for_one_request(vllm, model, options, needed, pool, longest):
    def ask(gib, *more):
        return vllm(model, *options.split(), "--kv-cache-memory-bytes", int(gib * GIB), *more,
                    free="300G+300G")

    assert ask(needed * 1.005)["verdict"] == "fits"
    assert ask(needed * 0.995)["verdict"] == "no" and has_note(ask(needed * 0.995), f"needs {needed:.1f}")
    if pool:
        assert ask(pool)["max_context"] == near(longest)
        assert_has(ask(pool, "--max-model-len", "auto"), verdict="fits", context=ask(pool)["max_context"])


def test_a_block_of_a_hybrid_model_holds_one_state(vllm):
    model = safetensors.dense(64, 4, head=256, context=262144, full_attention_interval=4,
                              linear_num_key_heads=16, linear_num_value_heads=48, linear_key_head_dim=128,
                              linear_value_head_dim=128, linear_conv_kernel_dim=4, mamba_ssm_dtype="float32")
    longest = {vllm(model, "--kv-cache-dtype", "fp8", "--kv-cache-memory-bytes", f"{mib}M")["max_context"]
               for mib in (150, 200, 250)}
    assert longest == {None, 1568, 2 * 1568}


def test_several_gpus_in_vllm(vllm):
    def list_weights(*options):
        return [gpu["weights"] / GIB for gpu in vllm(model, *options, free="+".join(["24G"] * 4))["gpus"]]

    model = safetensors.dense(8, 2, gib=8)
    assert list_weights() == [8]
    assert list_weights("-tp", 4) == [2] * 4
    assert list_weights("--pipeline-parallel-size=3") == [3, 3, 2]
    assert list_weights("--tensor_parallel_size", 2, "-dp", 2) == [4] * 4
    tokens = [vllm(model, "-tp", count, "--kv-cache-memory-bytes", "1G", free="+".join(["24G"] * 4))
              ["cache_tokens"] for count in (1, 2, 4)]
    assert tokens == [131072, 262144, 262144]


@pytest.mark.parametrize("options, cause", [("-tp 4", "would not have the GPUs"),
                                            ("-tp 3", "heads cannot be divided"),
                                            ("--max-model-len 256K", "longer than the model"),
                                            ("--gpu-memory-utilization 0.1", "leave no cache")])
def test_what_else_keeps_vllm_from_starting(vllm, options, cause):
    assert has_note(vllm(LLAMA, *options.split(), free="80G+80G+80G", status=1), cause)


@pytest.mark.parametrize("engine, free, options, planned", [
    ("vllm", "24G", "", r"--max-model-len \d+"),
    ("vllm", "80G", "--gpu-memory-utilization 0.3", r"--gpu-memory-utilization 0\.42"),
    ("vllm", "16G+16G", "", r"--tensor-parallel-size 2 --gpu-memory-utilization 0.90 --max-model-len \d+"),
    ("vllm", "19G", "", r"--gpu-memory-utilization 0\.95 --max-model-len \d+"),
    ("sglang", "24G", "--mem-fraction-static 0.5", r"--mem-fraction-static 0\.\d\d --context-length \d+"),
    ("sglang", "12G+12G", "", r"--tp-size 2 .*"),
])
def test_the_plan_makes_it_start(request, engine, free, options, planned):
    ask = request.getfixturevalue(engine)
    plan = ask(LLAMA, *options.split(), free=free, status=1)["plan"]["options"]
    assert re.fullmatch(planned, plan)
    assert ask(LLAMA, *options.split(), *plan.split(), free=free, status=0)["verdict"] in ("fits", "tight")


def test_types_and_what_is_done_while_loading(vllm):
    def get_weights(*options):
        return vllm(model, *options)["weights"] / GIB

    model = safetensors.dense(8, 2, gib=8, dtype="float32")
    assert [get_weights(), get_weights("--dtype", "float32"), get_weights("-q", "fp8"),
            get_weights("--cpu-offload-gb", 2.5)] == [8, 16, 4, 5.5]
    for options in (["--speculative-config", '{"method": "mtp"}'], ["--enable-lora"], ["-q", "novel"],
                    ["--speculative-config.method=mtp"]):
        assert vllm(model, *options, status=3)["verdict"] == "unknown"


def test_each_way_to_write_it(tmp_path):
    download_checkpoint("acme/Tiny", safetensors.dense(2, 1), revision="b" * 40)
    download_checkpoint("acme/Tiny", safetensors.dense(4, 1))
    write(tmp_path / "own.yaml", "# Mine\r\nmodel: 'acme/Tiny'\r\ngpu_memory_utilization: 0.5  # half\r\n"
                                 "enable-lora: false\r\nmax-model-len: 512\r\n")
    for words in ("vllm serve acme/Tiny --gpu-memory-utilization 0.5 --max-model-len 1K",
                  "uv run vllm serve --port 8000 --gpu-memory-util=.5 acme/Tiny --max_model_len 1.024k",
                  "python -m vllm.entrypoints.openai.api_server --model acme/Tiny --max-model-len 1024 "
                  "--gpu-memory-utilization 0.5",
                  "vllm serve --max-model-len 1024 --config own.yaml"):
        assert_has(fit("--", *words.split(), cwd=tmp_path), model="acme/Tiny", need=50 * GIB, context=1024)

    tokens = [fit("--", "vllm", "serve", "acme/Tiny", *options)["cache_tokens"]
              for options in ([], ["--revision", "b" * 40])]
    assert tokens[1] == near(2 * tokens[0])
    assert ctl("fit", "--free", "24G", "--", "vllm", "serve", "acme/Tiny").stdout.startswith(
        "Fits\nvLLM will reserve 22.1")


def test_a_command_line_that_makes_no_sense(tmp_path):
    path = gguf.dense().write(tmp_path / "a.gguf")
    assert "judged only with safetensors" in refuse("--", "vllm", "serve", path)
    for words, cause in [("serve", "names no model"), ("serve acme/Absent", "hf:acme/Absent"),
                         ("serve a --gpu-memory-utilization 90", "not a fraction"),
                         ("serve a --max-model-len long", "not a whole number"),
                         ("serve a -tp 1k", "from 1 to 256"), ("serve a --config absent", "No such file")]:
        assert cause in refuse("--", "vllm", *words.split(), status=2)


@pytest.mark.parametrize("mib, fraction", [(24564, 0.847), (81559, 0.836)])
def test_sglang_s_own_fraction(sglang, mib, fraction):
    answer = sglang(LLAMA, free=f"{mib}M", ours=["--overhead", "0"])
    assert answer["engine"] == "sglang" and answer["need"] / (mib * MIB) == pytest.approx(fraction, abs=0.002)


def test_sglang_s_pool(sglang):
    """Its logs tell what is free once it has made its context. The 8B model's had a fraction of 0.88."""
    def ask(model, free, *options):
        return sglang(model, *options, free=free, ours=["--overhead", "0"])

    answer = ask(safetensors.dense(32, 8, gib=15.02, context=131072), size(15.02 + 7.37),
                 "--mem-fraction-static", 0.88)
    assert (answer["cache_tokens"], answer["cache"] / GIB) == (near(38141), near(2 * 2.33))
    assert_has(answer, verdict="fits", context=answer["cache_tokens"])

    words = safetensors.recorded("qwen3-30b-a3b"), size(56.98 + 230.20), "--mem-fraction-static", 0.911
    assert (ask(*words)["weights"] / GIB, ask(*words)["cache"] / GIB) == (near(56.98), near(204.63))
    assert ask(*words, "--max-total-tokens", 1669816)["cache"] / GIB == near(2 * 76.44)

    answer = ask(safetensors.dense(94, 4), "+".join(["80G"] * 4), "--tp", 4, "--max-total-tokens", 367404)
    assert [gpu["cache"] / GIB for gpu in answer["gpus"]] == [near(2 * 8.23)] * 4

    verdicts = [ask(safetensors.dense(4, 8, gib=125.65), size(125.65 + 12.25), "--mem-fraction-static", part)
                ["verdict"] for part in (0.88, 0.9111, 0.9113)]
    assert verdicts == ["no", "no", "tight"]


def test_what_else_sglang_minds(sglang):
    assert has_note(sglang(LLAMA, "--tp", 2, free="24G+20G", status=1), "much less free")
    assert sglang(LLAMA, "--tp", 2, free="24G+23G")["verdict"] == "fits"
    answer = sglang(LLAMA, "--context-length", 131072, free="24G", status=0)
    assert answer["verdict"] == "tight" and has_note(answer, "turn down")
    assert [gpu["free"] for gpu in sglang(LLAMA, "--base-gpu-id", 1, free="1G+24G")["gpus"]] == [24 * GIB]


@pytest.mark.parametrize("starter, verdict", [
    ("conda run -n vllm env CUDA_VISIBLE_DEVICES=1", "no"), ("sudo -E", "fits"),
    ("docker run --name vllm --gpus all --env=CUDA_VISIBLE_DEVICES=1 image", "no"),
    ("docker run --gpus device=1 image", "unknown"),
    ("podman run --device=nvidia.com/gpu=1 image", "unknown"),
    ("env CUDA_VISIBLE_DEVICES=2", "no"), ("env CUDA_VISIBLE_DEVICES=", "no")])
def test_what_starts_the_server_may_choose_its_gpu(machine, tmp_path, starter, verdict):
    nvml = Nvml(machine)
    for used in (0, 22):
        nvml.add(memory=[24 * GIB, 0, used * GIB])
    answer = fit("--sysroot", machine.root, "--", *starter.split(), "vllm", "serve",
                 safetensors.dense(4, 8).write(tmp_path / "model"), "--gpu-memory-utilization", 0.8,
                 env=nvml.env, status=None)
    assert answer["verdict"] == verdict


@pytest.mark.parametrize("text", ['"gpu-memory-utilization": 0.5\n',
                                  "---\n  gpu-memory-utilization: 0.5\n  other:\n    max-model-len: x\n",
                                  '{\n  "gpu-memory-utilization": 0.5,\n  "port": 8000\n}\n'])
def test_a_file_of_options_as_people_save_it(vllm, tmp_path, text):
    write(tmp_path / "own.yaml", text)
    assert vllm(LLAMA, "--config", tmp_path / "own.yaml")["need"] == 40 * GIB

    write(tmp_path / "own.yaml", '{"gpu-memory-utilization": 0.5}')
    assert "a line of its own" in refuse("--", "vllm", "serve", "a", "--config", tmp_path / "own.yaml")


def test_sglang_s_context_is_within_the_model_s_and_of_some_use(sglang, monkeypatch):
    assert_has(sglang(LLAMA, "--mem-fraction-static", 0.64, free="24G"), verdict="tight", context=4096)
    assert sglang(LLAMA, "--context-length", 200000)["verdict"] == "no"
    monkeypatch.setenv("SGLANG_ALLOW_OVERWRITE_LONGER_CONTEXT_LEN", "1")
    assert sglang(LLAMA, "--context-length", 200000)["verdict"] == "fits"


def test_the_cause_is_named_and_only_what_helps_is_advised(vllm, tmp_path):
    answer = vllm(LLAMA, "--max-model-len", "8k", "--kv-cache-memory", "20G", free="24G", status=1)
    assert has_note(answer, "--kv-cache-memory-bytes asks for") and not has_note(answer, "unless")
    assert vllm(LLAMA, "--max-num-batched-tokens", "256K")["verdict"] == "unknown"

    told = ctl("fit", "--free", "24G", "--", "vllm", "serve", tmp_path / "model", "--max-model-len", "8k",
               "--gpu-memory-utilization", 0.95).stdout
    assert told.startswith("Tight") and "--gpu-memory-utilization" in told and "--max-model-len" not in told
