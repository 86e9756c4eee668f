"""What a model takes, against the real llama.cpp and under each way of giving it options."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support import gguf
from support.fit import fit, has_note
from support.machine import MIB, write
from support.programs import PATIENCE_S, assert_has, ctl
from support.servers import find_program, free_port

CELL = 512


@pytest.fixture
def path(tmp_path):
    return gguf.dense().write(tmp_path / "dense.gguf")


def load_for_real(path, options):
    """The MiB of each kind of buffer that llama-server takes on the CPU."""
    command = [find_program("llama-server"), "-m", path, "--host", "127.0.0.1", "--port", str(free_port()),
               "--offline", "--no-warmup", "--no-mmap", "--threads", "1", "--fit", "off", "-v", *options]
    sizes = {"model": 0, "KV": 0, "RS": 0, "compute": 0}
    with subprocess.Popen(["timeout", str(PATIENCE_S), *command], stderr=subprocess.PIPE,
                          stdout=subprocess.DEVNULL, text=True, errors="replace") as server:
        log = []
        for line in server.stderr:
            log.append(line)
            if "is listening" in line:
                break
        server.terminate()
        server.stderr.read()

    assert "is listening" in log[-1], "".join(log[-20:])
    for kind, size in re.findall(r"(model|KV|RS|compute) buffer size = +([\d.]+) MiB", "".join(log)):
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
    (gguf.latent, ""),
    (gguf.hybrid, ""),
    (gguf.hybrid, "-np 1"),
    (gguf.encoder, "--embeddings"),
], ids=lambda value: getattr(value, "__name__", value))
def test_against_the_real_llama_server(tmp_path, family, options):
    model = family()
    real = load_for_real(model.write(tmp_path / "a.gguf"), options.split())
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


def test_experts_and_the_cache_can_stay_on_the_host(tmp_path):
    model = gguf.mixture()
    path, experts = model.write(tmp_path / "a.gguf"), model.measure("_exps")
    assert fit(path, "--", "--n-cpu-moe", 1)["weights"] == model.weights - experts / 4
    assert fit(path, "--", "-cmoe")["weights"] == model.weights - experts
    assert_has(fit(path, "--", "-nkvo"), weights=model.weights, cache=0)


def test_without_an_output_the_embeddings_are_copied(tmp_path):
    model = gguf.dense()
    del model.tensors["output.weight"]
    assert fit(model.write(tmp_path / "a.gguf"))["weights"] == gguf.dense().weights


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


def test_what_is_not_covered_is_said(tmp_path, path):
    assert fit(path)["notes"] == []
    answer = fit(path, "--", "-ot", "exps=CPU", "--lora", "a", "--jinja", "--api-key", "-secret", "-c", "64k")
    assert has_note(answer, "can change the need: -ot, --lora.")
    assert has_note(answer, "not to change the need: --jinja, --api-key.")
    assert has_note(answer, "longer than the model was trained for")
    for architecture, part in [("rwkv7", "is not covered"), ("novel", "has not been checked")]:
        assert has_note(fit(gguf.Model(architecture, 2).write(tmp_path / "a.gguf")), part)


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
