"""Models in safetensors, against what transformers itself takes for them."""

import json
import os
import struct

import pytest

from support import gguf, safetensors
from support.fit import download_checkpoint, fit, has_note, list_fits, refuse
from support.limits import CAPS
from support.machine import GIB, MIB, write
from support.programs import assert_has, ctl, set_setting

MODELS = safetensors.RECORDED["models"]
SHARD = "model-00002-of-00003.safetensors"


@pytest.fixture
def model():
    return safetensors.recorded("qwen3-0.6b")


def assert_as_recorded(name, folder):
    answer = fit(folder, "--free", "9000G", "--ctx", safetensors.RECORDED["tokens"])
    assert_has(answer, engine="transformers", verdict="fits")
    assert answer["weights"] == pytest.approx(MODELS[name]["weights"], abs=2 * MIB)
    assert answer["cache"] == pytest.approx(MODELS[name]["cache"], rel=0.01)


@pytest.mark.parametrize("name", MODELS)
def test_against_transformers(tmp_path, name):
    assert_as_recorded(name, safetensors.recorded(name).write(tmp_path, shards=3))


@pytest.mark.parametrize("name, added", [
    ("gemma-2", {}), ("gemma-3-4b", {}), ("gpt-oss", {}), ("llama-4", {}), ("qwen2-with-a-window", {}),
    ("qwen3-next", {}), ("qwen3-0.6b", {"sliding_window": 512}),
    ("nemotron-h", {"hybrid_override_pattern": "ME*-", "num_hidden_layers": 4}),
])
def test_an_older_configuration_that_lists_no_layers(tmp_path, name, added):
    model = safetensors.recorded(name).set(**added)
    config = model.config.get("text_config", model.config)
    del config["layer_types" if "layer_types" in config else "layers_block_type"]
    assert_as_recorded(name, model.write(tmp_path))


def test_what_a_configuration_leaves_out_comes_from_its_class_or_the_tensors(tmp_path):
    gemma = safetensors.recorded("gemma-3-4b")
    gemma.config["text_config"] = {"model_type": "gemma3_text", "hidden_size": 2560, "num_hidden_layers": 34,
                                   "sliding_window": 1024}
    gemma.tensors = {name.replace("_proj.weight", "_proj.qweight"): tensor
                     for name, tensor in gemma.tensors.items()}
    assert_as_recorded("gemma-3-4b", gemma.write(tmp_path))

    llama = safetensors.recorded("llama-3.1-8b")
    del llama.config["num_key_value_heads"], llama.config["num_attention_heads"]
    assert_as_recorded("llama-3.1-8b", llama.write(tmp_path))


def test_only_what_is_loaded_counts(tmp_path, model):
    weights = model.weights
    model.tensors.update({"lm_head.weight": model.tensors["model.embed_tokens.weight"],
                          "mtp.fc.weight": ("BF16", [4096, 4096]),
                          "model.layers.28.eh_proj.weight": ("BF16", [4096, 4096])})
    safetensors.write_file(tmp_path / "consolidated.safetensors", model.tensors)
    assert fit(model.write(tmp_path, shards=2))["weights"] == weights
    assert fit(model.set(tie_word_embeddings=False).write(tmp_path))["weights"] > weights + 290 * MIB

    safetensors.write_file(tmp_path / "other.safetensors", {"model.norm.weight": ("BF16", [512])})
    assert fit(model.set(transformers_weights="other.safetensors").write(tmp_path))["weights"] == 1024


def test_the_weights_get_the_type_of_the_configuration(tmp_path, model):
    def measure():
        answer = fit(model.write(tmp_path), "--ctx", 1000)
        return answer["weights"] / weights, answer["cache"] / (1000 * 28 * 4096)

    weights = model.weights
    model.tensors = {name: ("F32", shape) for name, (_, shape) in model.tensors.items()}
    assert measure() == (1, 1)
    del model.config["dtype"]
    assert measure() == (2, 2)
    model.set(torch_dtype="float16")
    assert measure() == (1, 1)


def test_weights_that_transformers_may_expand_fit_only_if_they_would_then(tmp_path, model):
    model.set(quantization_config={"quant_method": "fp8"}).tensors.update({
        "model.layers.0.big.weight": ("F8_E4M3", [8 * GIB]),
        "model.layers.0.big.weight_scale_inv": ("F32", [MIB])})
    folder = model.write(tmp_path)
    assert_has(fit(folder, "--free", "20G", "--ctx", 1024), weights=model.weights, verdict="fits")
    assert has_note(fit(folder, "--free", "16G", "--ctx", 1024, status=3), "expands")


def test_a_cache_of_another_kind_is_no_yes(tmp_path, model):
    model.config["layer_types"][3] = "deepseek_sparse_attention"
    assert has_note(fit(model.write(tmp_path), status=3), "is not covered")


def test_with_no_context_the_answer_is_the_context(tmp_path):
    folder = safetensors.recorded("llama-3.1-8b").write(tmp_path)
    answer = fit(folder, "--free", "23G")
    assert 4096 < answer["context"] == answer["max_context"] < 131072
    assert fit(folder, "--free", "23G", "--", "-c", answer["context"] + 256)["verdict"] == "tight"
    assert fit(folder, "--free", "23G", env={"LLAMA_ARG_CTX_SIZE": "512"}) == answer


def test_it_is_spread_only_where_no_gpu_will_do(machine, tmp_path):
    folder = safetensors.recorded("llama-3.1-8b").write(tmp_path / "a")
    gpus = [machine.add_radeon(vram=24 * GIB, used=used * GIB) for used in (12, 1)]
    assert [gpu["gpu"] for gpu in fit(folder, "--sysroot", machine.root)["gpus"]] == [gpus[1].address]
    gpus[1].set_memory(vram=10 * GIB)
    answer = fit(folder, "--sysroot", machine.root)
    assert len(answer["gpus"]) == 2 and answer["weights"] == MODELS["llama-3.1-8b"]["weights"]
    assert has_note(answer, "device_map")


def test_each_way_to_name_it(tmp_path, model):
    folder = model.write(tmp_path / "tiny", shards=3)
    for words in ([folder], [f"{folder}/"], [folder / SHARD], [folder / "config.json"],
                  [folder / "model.safetensors.index.json"], sorted(folder.glob("*.safetensors"))):
        assert_has(fit(*words), model="tiny", weights=model.weights, context=32768)


def test_they_are_listed_and_found_by_their_repository(tmp_path, model, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    download_checkpoint("acme/Tiny", safetensors.dense(1, 1), revision="0" * 40)
    download_checkpoint("acme/Tiny", model, shards=3)
    (download_checkpoint("acme/Tokenizer", model) / "model.safetensors").unlink()
    model.write(tmp_path / "models/own", shards=2)
    gguf.dense().write(tmp_path / "models/own/converted.gguf")
    set_setting("model-folders", "['~/models']")

    assert {name: answer["engine"] for name, answer in list_fits().items()} == {
        "acme/Tiny": "transformers", "own": "transformers", "converted": "llama.cpp"}
    assert_has(fit("acme/tiny", env={"LLAMA_CACHE": "/nonexistent"}), origin="hugging-face",
               weights=model.weights)
    assert "like an unfinished download" in refuse("acme/Tokenizer")
    assert "llama.cpp loads only GGUF" in refuse("--", "llama-server", "-hf", "acme/Tiny")
    assert "write “hf:acme/Other”" in refuse("acme/Other", status=2)


def test_a_diffusers_folder_has_its_weights_counted_once(tmp_path):
    for name, gib in [("unet/diffusion_pytorch_model", 5), ("unet/diffusion_pytorch_model.fp16", 3),
                      ("text_encoder/model.fp16", 1), ("text_encoder_2/model", 2), ("whole", 9),
                      ("vae/diffusion_pytorch_model", 0.5)]:
        safetensors.write_file(tmp_path / f"{name}.safetensors", {"a": ("U8", [int(gib * GIB)])})
    for name in ("unet", "text_encoder", "text_encoder_2", "vae"):
        write(tmp_path / name / "config.json", "{}")
    write(tmp_path / "model_index.json", json.dumps({
        "_class_name": "Pipeline", "safety_checker": [None, None],
        **dict.fromkeys(["unet", "text_encoder", "text_encoder_2", "vae", "tokenizer"], ["library", "A"])}))

    answer = fit(tmp_path, status=3)
    assert_has(answer, verdict="unknown", weights=8.5 * GIB, cache=0, context=None)
    assert has_note(answer, "Working memory is not included")
    assert has_note(answer, "denoiser has 5.0\u202fGiB, the text encoders 3.0\u202fGiB and the rest 512")
    assert has_note(fit(tmp_path, "--free", "6G", status=1), "slow rather than failing")
    (tmp_path / "vae/diffusion_pytorch_model.safetensors").unlink()
    assert "vae”: it has no model.safetensors" in refuse(tmp_path)


def test_a_file_alone_has_only_weights(tmp_path, model):
    path = safetensors.write_file(tmp_path / "dream.safetensors", {
        "model.diffusion_model.a": ("F16", [GIB]), "conditioner.a": ("F32", [GIB]), "vae.a": ("U8", [MIB])})
    assert has_note(fit(path, status=3), "needs room for 4.0\u202fGiB at a time")
    assert ctl("fit", path, "--free", "9G", status=3).stdout.startswith("The weights fit\ndream needs at")
    answer = fit(safetensors.write_file(tmp_path / "lone.safetensors", model.tensors), status=3)
    assert answer["weights"] == model.weights and has_note(answer, "no config.json")


def test_a_configuration_as_python_and_editors_save_it(tmp_path, model):
    clean = fit(model.write(tmp_path))
    text = json.dumps({**model.config, "time_step_limit": [0.0, float("inf")], "a": float("nan")}, indent=1)
    write(tmp_path / "config.json", ("\ufeff" + text.replace("\n", "\r\n")).encode())
    assert fit(tmp_path) == clean
    write(tmp_path / "config.json", text.encode("utf-16"))
    assert "UTF-16" in refuse(tmp_path)


def test_a_download_is_refused_until_its_last_byte_is_there(tmp_path, model):
    shard = model.write(tmp_path, shards=3) / SHARD
    for size in (shard.stat().st_size - 1, 5000, 9, 3, 0):
        os.truncate(shard, size)
        assert f"{SHARD}”: it " in (message := refuse(tmp_path)) and "unfinished download" in message
    shard.unlink()
    assert f"{SHARD}”: this shard is missing" in refuse(tmp_path)
    for name in ("model.safetensors.index.json", "config.json"):
        os.truncate(tmp_path / name, 300)
        assert f"{name}”: it ends too early" in refuse(tmp_path)
    (tmp_path / "model.safetensors.index.json").unlink()
    assert "index of the shards is missing" in refuse(tmp_path / "model-00001-of-00003.safetensors")


@pytest.mark.parametrize("name", ["../secret.safetensors", "a/../../secret.safetensors", "ABSOLUTE",
                                  r"\u002e\u002e\/secret.safetensors"])
def test_a_name_that_leaves_the_folder(tmp_path, model, name):
    secret = safetensors.write_file(tmp_path / "secret.safetensors", model.tensors)
    name = name.replace("ABSOLUTE", str(secret))
    folder = model.write(tmp_path / "a", shards=2)
    write(folder / "model.safetensors.index.json", f'{{"weight_map": {{"a": "{name}"}}}}')
    assert "outside its folder" in refuse(folder)
    write(folder / "config.json", f'{{"transformers_weights": "{name}"}}')
    assert "config.json”: it names" in refuse(folder)


def test_a_pickle_and_an_adapter(tmp_path):
    write(tmp_path / "a/config.json", "{}")
    write(tmp_path / "a/pytorch_model.bin", b"PK\3\4" + bytes(99))
    write(tmp_path / "old.ckpt", b"\x80\x02" + bytes(99))
    for name in ("a", "a/pytorch_model.bin", "old.ckpt"):
        assert "PyTorch pickle" in refuse(tmp_path / name)
    write(tmp_path / "b/adapter_config.json", "{}")
    assert "LoRA adapter" in refuse(tmp_path / "b")


@pytest.mark.parametrize("keys", [["num_hidden_layers"], ["num_attention_heads", "num_key_value_heads"],
                                  ["hidden_size", "head_dim"]])
def test_a_configuration_that_lacks_a_dimension(tmp_path, keys):
    model = safetensors.dense(4, 8)
    for key in keys:
        del model.config[key]
    assert f"config.json”: it lacks “{keys[0]}”" in refuse(model.write(tmp_path))


@pytest.mark.parametrize("header, data, cause", [
    ('{"a":{"data_offsets":[0,4]},"b":{"data_offsets":[8,12]}}', 12, "do not cover"),
    ('{"a":{"data_offsets":[0,4]},"a":{"data_offsets":[0,4]}}', 4, "do not cover"),
    ('{"a":{"data_offsets":[0,4]}}', 5, "do not cover"),
    ('{"a":{"data_offsets":[4,0]}}', 4, "impossible count"),
    ('{"a":{"data_offsets":[0,99999999999999999999]}}', 4, "impossible count"),
    ('{"a":{"data_offsets":[-1,4]}}', 4, "JSON is not as expected"),
    ('{"a":[]}', 4, "JSON is not as expected"),
    ('{"__metadata__":' + "[" * 2_000_000, 4, "JSON is not as expected"),
    ("{}", 0, "names no weights"),
], ids=lambda value: str(value)[:20])
def test_a_header_that_makes_no_sense(tmp_path, header, data, cause):
    (tmp_path / "a.safetensors").write_bytes(struct.pack("<Q", len(header)) + header.encode() + bytes(data))
    assert cause in refuse(tmp_path / "a.safetensors", prefix=CAPS)


def test_an_unknown_architecture_errs_high_and_says_so(tmp_path):
    def ask(**keys):
        return fit(safetensors.dense(4, 8, **keys).write(tmp_path / "model"), "--ctx", "8k", status=None)

    plain, unknown = ask(), ask(model_type="novel", sliding_window=128, own_pattern=[0, 1, 1, 1])
    assert unknown["cache"] == plain["cache"]
    assert has_note(unknown, "“novel” has not been checked") and not has_note(plain, "checked")
    assert ask(model_type="novel", num_loops=2)["verdict"] == "unknown"


@pytest.mark.parametrize("keys", [{}, {"quantization_config": {"quant_method": "compressed-tensors"}}])
def test_any_weights_of_eight_bits_may_be_expanded(tmp_path, keys):
    model = safetensors.dense(4, 8, **keys)
    model.tensors = {name: ("F8_E4M3", [2 * GIB]) for name in model.tensors}
    assert [fit(model.write(tmp_path / "model"), "--ctx", "1k", "--free", free, status=None)["verdict"]
            for free in ("14G", "20G")] == ["unknown", "fits"]


def test_a_checkpoint_that_lacks_layers(tmp_path):
    assert "fewer layers" in refuse(safetensors.dense(8, 8).set(num_hidden_layers=32).write(tmp_path / "a"))
