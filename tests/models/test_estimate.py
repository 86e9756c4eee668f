"""What a model takes, against the real llama.cpp and under each way of giving it options."""

import os
import re
from pathlib import Path

import pytest

from support import gguf
from support.fit import fit, has_note, load_for_real
from support.machine import MIB, write
from support.programs import assert_has, ctl

CELL = 512


@pytest.fixture
def path(tmp_path):
    return gguf.dense().write(tmp_path / "dense.gguf")


def measure_on_cpu(path, options):
    """The MiB of each kind of buffer that llama-server takes."""
    sizes = {"model": 0, "KV": 0, "RS": 0, "compute": 0}
    for kind, size in re.findall(r"(model|KV|RS|compute) buffer size = +([\d.]+) MiB",
                                 load_for_real(path, options)):
        sizes[kind] = float(size) + (sizes[kind] if kind != "compute" else 0)
    return sizes


@pytest.mark.parametrize("family, options", [
    (gguf.dense, ""),
    (gguf.dense, "-c 3000 -np 2 -ctk q8_0 -ctv q4_0 -fa on"),
    (gguf.dense, "-fa off -ub 1024"),
    (gguf.sliding, ""),
    (gguf.sliding, "-np 2 -ub 256"),
    (gguf.sliding, "--swa-full"),
    (gguf.mixture, ""),
    (gguf.chunked, ""),
    (gguf.chunked, "-np 1"),
    (gguf.latent, ""),
    (gguf.hybrid, ""),
    (gguf.hybrid, "-np 1"),
    (gguf.encoder, "--embeddings"),
], ids=lambda value: getattr(value, "__name__", value))
def test_against_the_real_llama_server(tmp_path, family, options):
    model = family()
    real = measure_on_cpu(model.write(tmp_path / "a.gguf"), options.split())
    ours = fit(tmp_path / "a.gguf", "--all-logits", "--", *options.split())

    # On the CPU, the one buffer also has what would stay on the host.
    host = model.measure("token_embd.") + model.measure("token_types.")
    assert (ours["weights"] + host) / MIB == pytest.approx(real["model"], abs=0.05)
    assert ours["cache"] / MIB == pytest.approx(real["KV"] + real["RS"], abs=0.05)
    assert real["compute"] / 2 < ours["compute"] / MIB < real["compute"] * 2
    assert ours["need"] == ours["weights"] + ours["cache"] + ours["compute"] + 500 * MIB


def test_layers_leave_the_gpu_from_the_first_and_the_output_last(path):
    model = gguf.dense()
    output, layer = model.measure("output") - model.measure("attn_output"), model.measure("blk.0.")
    for layers, n_cached in [("0", 0), ("1", 0), ("3", 2), ("5", 4), ("99", 4), ("all", 4), ("auto", 4)]:
        assert_has(fit(path, "--", "-ngl", layers), cache=n_cached * 8192 * CELL,
                   weights=n_cached * layer + (output if layers != "0" else 0))

    assert has_note(fit(path, "--", "-ngl", 3), "gets 3 of its 5 layers")
    assert not has_note(fit(path, "--", "-ngl", 5), "CPU")


def test_experts_and_the_cache_can_stay_on_the_host(tmp_path):
    model = gguf.mixture()
    path, experts = model.write(tmp_path / "a.gguf"), model.measure("_exps")
    assert fit(path, "--", "--n-cpu-moe", 1)["weights"] == model.weights - experts / 4
    assert fit(path, "--", "-cmoe")["weights"] == model.weights - experts
    assert has_note(fit(path, "--", "-cmoe"), "Experts are kept") and not has_note(fit(path), "CPU")
    assert_has(fit(path, "--", "-nkvo"), weights=model.weights, cache=0)


def test_without_an_output_the_embeddings_are_copied(tmp_path):
    assert fit(gguf.tied().write(tmp_path / "a.gguf"))["weights"] == gguf.dense().weights


def test_a_tensor_of_a_future_type_reaches_to_the_next(tmp_path):
    model = gguf.dense()
    model.tensors = {"blk.0.novel.weight": (200, (1024, 1024)), **model.tensors}
    assert fit(model.write(tmp_path / "a.gguf"))["weights"] == gguf.dense().weights + MIB


def test_any_part_of_a_split_model_stands_for_the_whole(tmp_path):
    for part in gguf.split(gguf.dense(), tmp_path / "big.gguf", 3):
        assert_has(fit(part), model="big", weights=gguf.dense().weights)


def test_a_split_model_as_the_shell_expands_it(tmp_path, path):
    parts = gguf.split(gguf.dense(), tmp_path / "big.gguf", 3)
    assert fit(*parts) == fit(parts[0])
    assert fit(*parts, "--", "-c", 512) == fit(parts[0], "--", "-c", 512)
    assert "are two models" in ctl("fit", *parts, path, status=2).stderr


def test_a_projector_goes_to_the_gpu_whole(tmp_path, path):
    options = "--", "--mmproj", gguf.projector().write(tmp_path / "mmproj.gguf")
    answer = fit(path, *options)
    assert_has(answer, weights=gguf.dense().weights + 64 * MIB, overhead=1000 * MIB)
    assert has_note(answer, "projector")
    assert fit(path, *options, "--no-mmproj-offload")["need"] == fit(path)["need"]


def test_all_logits_take_room_for_a_large_vocabulary(tmp_path):
    path = gguf.dense(vocabulary=50000).write(tmp_path / "a.gguf")
    assert fit(path)["compute"] < 512 * 4 * 50000 < fit(path, "--all-logits")["compute"]
    assert fit("--", "llama-cli", "-m", path)["compute"] == fit(path, "--all-logits")["compute"]


@pytest.mark.parametrize("words", [
    "PATH --ctx 2k", "--ctx=2048 PATH", "PATH -- -c 2048", "PATH -- --ctx-size=2048", "-- -m PATH -c 2K",
    "PATH --ctx 2k -- -c 512", "-- llama-server -m PATH --ctx_size 2048",
    "-- llama-server -c 1 -c 2048 -m PATH",
    "-- env LLAMA_ARG_CTX_SIZE=2048 nice /opt/bin/llama-server --model PATH",
])
def test_each_way_to_write_it(path, words):
    assert_has(fit(*words.replace("PATH", str(path)).split()), context=2048, cache=4 * 2048 * CELL)


def test_from_the_weakest_source_of_an_option_to_the_strongest(machine, tmp_path, path):
    def get_context(*options):
        return fit("dense", "--sysroot", machine.root, "--", "--models-dir", tmp_path, *options,
                   env=variables)["context"]

    machine.add_radeon()
    variables, preset = {}, tmp_path / "preset.ini"
    assert get_context() == 8192
    write(machine.root / "etc/llama.cpp/config.ini", "[*]\nc = 256")
    assert get_context() == 256
    write(Path(os.environ["XDG_CONFIG_HOME"], "llama.cpp/config.ini"), "ctx-size = 512")
    assert get_context() == 512
    variables.update(LLAMA_ARG_CTX_SIZE="768", LLAMA_ARG_MODELS_PRESET=str(preset))
    write(preset, "")
    assert get_context() == 768
    write(preset, "[*]\nLLAMA_ARG_CTX_SIZE = 1024")
    assert get_context() == 1024
    write(preset, "[dense]\nc = 1280\n[*]\nc = 1024\n[other]\nc = 1")
    assert get_context() == 1280
    assert get_context("-c", 1536) == 1536


def test_what_cannot_matter_is_said(tmp_path, path):
    assert fit(path)["notes"] == []
    answer = fit(path, "--", "--jinja", "--api-key", "-secret", "-c", "64k", "–c", 512,
                 env={"LLAMA_ARG_NOVEL": "secret"})
    assert_has(answer, verdict="fits", context=65536)
    assert has_note(answer, "into account: LLAMA_ARG_NOVEL, --jinja, --api-key, –c.")
    assert has_note(answer, "longer than the model was trained for")
    assert has_note(fit(gguf.Model("novel", 2).write(tmp_path / "a.gguf")), "has not been checked")


@pytest.mark.parametrize("options", ["--rpc host:1", "--override-kv a=int:1", "-ncffn 4",
                                     "--spec-type draft-eagle3", "-sm row", "-sm tensor"])
def test_an_option_that_is_not_covered_is_no_yes(path, options):
    answer = fit(path, "--free", "9G+9G", "--", *options.split(), status=3)
    assert answer["verdict"] == "unknown" and has_note(answer, "can change the need: -")
    assert fit(path, "--free", "1M+1M", "--", *options.split(), status=1)["verdict"] == "no"


@pytest.mark.parametrize("architecture", ["rwkv7", "deepseek41", "mistral-large4", "glm5-next", "hy_v4",
                                          "dots3note", "qwen4exp"])
def test_a_cache_that_is_not_covered_is_no_yes(tmp_path, architecture):
    path = gguf.Model(architecture, 2).write(tmp_path / "a.gguf")
    assert has_note(fit(path, status=3), "is not covered")
    assert ctl("fit", path, "--free", "9G", status=3).stdout.startswith("Cannot tell\n")


def test_windows_and_loops_that_only_llama_cpp_knows(tmp_path):
    def list_cells(architecture, keys):
        """Of each layer, by putting one more of them on the GPU at a time."""
        path = gguf.Model(architecture, 4).set(keys).write(tmp_path / f"{architecture}.gguf")
        caches = [fit(path, "--", "-np", 1, "-ngl", count)["cache"] // CELL for count in range(5, 0, -1)]
        return [more - less for more, less in zip(caches, caches[1:])]

    assert list_cells("laguna", {"attention.sliding_window": 512}) == [8192, 1024, 1024, 1024]
    assert list_cells("nanbeige", {"num_loops": 2}) == [16384] * 4
    assert list_cells("llama4", {"attention.sliding_window": 0}) == [8192] * 4


def test_prediction_layers_count_only_while_they_draft(tmp_path):
    model = gguf.predicting()
    path = model.write(tmp_path / "a.gguf")
    plain, drafting = fit(path), fit(path, env={"LLAMA_ARG_SPEC_TYPE": "ngram-mod,draft-mtp"})
    assert (plain["weights"], drafting["weights"]) == (model.weights - model.measure("blk.4."), model.weights)
    assert drafting["compute"] > 1.5 * plain["compute"]
    assert drafting["cache"] == fit(path, "--", "--spec-type", "draft-mtp", "--spec-draft-n-max", 3)["cache"]
    assert fit(path, "--", "--spec-type", "ngram-mod")["need"] == plain["need"]


def test_a_file_that_only_drafts_has_a_cache_for_its_one_layer(tmp_path):
    whole, head = gguf.predicting(), gguf.predicting()
    head.tensors = {name: tensor for name, tensor in head.tensors.items() if not re.match("blk.[0-3]", name)}
    path = whole.write(tmp_path / "a.gguf")
    answer = fit(path, "--", "-md", head.write(tmp_path / "mtp-a.gguf"), "--spec-type", "draft-mtp")
    assert_has(answer, weights=fit(path)["weights"] + head.weights,
               cache=fit(path, "--", "--spec-type", "draft-mtp")["cache"])


def test_newer_options(path):
    assert fit(path, "--", "--moe-cache-mib", 8000)["need"] == fit(path)["need"] + 8000 * MIB
    assert fit(path, "--", "--kv-unified-per-slot", 1024)["context"] == 4096
    assert fit(path, "--", "--kv-unified-per-slot", 1024, "-c", 512)["context"] == 512


def test_embeddings_keep_logits_only_without_pooling(tmp_path):
    def keeps_logits(keys, *options):
        path = gguf.dense(vocabulary=50000).set(keys).write(tmp_path / f"{len(keys)}.gguf")
        return fit(path, "--", "--embedding", *options)["compute"] > 512 * 4 * 50000

    assert keeps_logits({}) and not keeps_logits({}, "--pooling", "last")
    assert not keeps_logits({"pooling_type": 3}) and keeps_logits({"pooling_type": 3}, "--pooling", "none")


@pytest.mark.parametrize("words, complaint", [
    ("--ctx lots", "“lots” is not a whole number"),
    ("-- -c -5", "“-5” is not a whole number"),
    ("-- -ctk q3", "-ctk: “q3” is not a cache type"),
    ("-- -np 999", "from 1 to 256"),
    ("-- -ngl", "-ngl needs a value"),
    ("-- -fa off -ctv q8_0", "needs flash attention"),
    ("--overhead 5%", "no share"),
])
def test_an_option_that_makes_no_sense(path, words, complaint):
    assert complaint in ctl("fit", "--free", "8G", path, *words.split(), status=2).stderr


def test_options_that_add_to_those_before(tmp_path):
    path = gguf.predicting().write(tmp_path / "a.gguf")
    assert (fit(path, "--", "--spec-type", "draft-mtp", "--spec-type", "ngram-mod")["need"] ==
            fit(path, "--", "--spec-type", "draft-mtp")["need"] > fit(path)["need"])
    assert fit("--", "llama-bench", "-m", path, "-d", 131072, status=3)["verdict"] == "unknown"

    path = gguf.mixture().write(tmp_path / "b.gguf")
    assert (fit(path, "--", "-cmoe", "-ncmoe", 1)["weights"] == fit(path, "--", "-cmoe")["weights"] <
            fit(path, "--", "-ncmoe", 1)["weights"])
