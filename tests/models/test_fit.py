"""Verdicts, and the ways to make a model fit."""

import re

import pytest

from support import gguf
from support.fit import fit, has_note
from support.machine import GIB, MIB
from support.programs import assert_has, ctl
from support.servers import ScriptedOllama
from support.stand_ins import Nvml


@pytest.fixture
def path(tmp_path):
    """Needs 8 GiB, 4 for its cache, and about 1.3 more."""
    return gguf.large(8, context=262144).write(tmp_path / "big.gguf")


def test_each_verdict_begins_at_its_byte(path):
    need = fit(path, "--ctx", "256k")["need"]
    for free, verdict, status in [(need + GIB, "fits", 0), (need + GIB - 1, "tight", 0), (need, "tight", 0),
                                  (need - 1, "no", 1)]:
        assert_has(fit(path, "--free", f"{free}B", "--margin", "1G", "--ctx", "256k", status=status),
                   verdict=verdict, free=free, margin=GIB, gpu=None)


def test_the_margin_is_the_critical_threshold(machine, path):
    gpu = machine.add_radeon()
    assert_has(fit(path, "--sysroot", machine.root), gpu=gpu.address, free=15 * GIB, margin=1.5 * GIB)
    assert_has(fit(path, "--sysroot", machine.root, "--critical", "2G", "--ctx", "256k"),
               margin=2 * GIB, verdict="tight")
    assert_has(fit(path, "--sysroot", machine.root, "--margin", "0", "--overhead", "1G"),
               margin=0, overhead=GIB)


def test_each_advice_is_the_best_that_fits(tmp_path):
    def judge(*options):
        return fit(path, "--free", "14G", "--margin", "1G", "--ctx", context, "--", *options)["verdict"]

    path, context = gguf.mixture(32, 100).set({"context_length": 262144}).write(tmp_path / "a.gguf"), 262144
    advice = fit(path, "--free", "14G", "--margin", "1G", "--ctx", context, status=1)
    assert judge("-ngl", advice["gpu_layers"]) == "fits" != judge("-ngl", advice["gpu_layers"] + 1)
    assert judge("-ncmoe", advice["cpu_moe"]) == "fits" != judge("-ncmoe", advice["cpu_moe"] - 1)
    assert advice["cache_type"] == "q8_0" and judge("-ctk", "q8_0", "-ctv", "q8_0") == "fits"
    context = advice["max_context"]
    assert judge() == "fits"
    context += 256
    assert judge() == "tight"


def test_no_advice_is_given_that_would_not_help(path):
    assert_has(fit(path, "--free", "256M", status=1),
               max_context=None, gpu_layers=None, cpu_moe=None, cache_type=None, unload=[], plan=None)


def test_a_person_gets_the_verdict_a_bar_and_options_to_paste(path):
    text = ctl("fit", path, "--free", "12.5G", "--ctx", "256k", "--ascii", status=1).stdout
    assert re.match(r"Too large\nbig needs about 13\.\d GiB at a context of 262144, and 12.5 GiB", text)
    assert re.search(r"#+=+\++:+ +Need 13", text) and "# Weights 8.0 GiB" in text
    ways = re.findall(r"^  [\w ]+ (-(?:c|ngl) \d+|-ctk .*)$", text, re.MULTILINE)
    assert len(ways) == 3
    for way in ways:
        assert ctl("fit", path, "--free", "12.5G", "--", "-c", 0, *way.split()).stdout.startswith("Fits\n")


def test_with_no_context_the_answer_is_the_context(path):
    def ask(free, *options, status=0):
        return fit(path, "--free", free, "--margin", "1G", "--", *options, status=status)

    answer = ask("11G")
    assert_has(answer, verdict="fits", context=answer["max_context"], plan=None)
    assert ask("11G", "-c", answer["context"])["verdict"] == "fits"
    assert ask("11G", "-c", answer["context"] + 256)["verdict"] == "tight"
    assert ctl("fit", path, "--free", "11G", "--margin", "1G").stdout.startswith(
        f"Fits up to {answer['context'] // 1024}k\n")

    assert_has(ask("9G"), verdict="tight", context=4096)
    assert_has(ask("8G", "--fit-ctx", 8192, status=1), verdict="no", context=8192)
    for options in (["-c", 0, "-ngl", 99], ["--fit", "off"]):
        answer = ask("11G", *options, status=1)
        assert answer["context"] == 262144 and not has_note(answer, "--fit")


def test_where_llama_cpp_would_give_way_rather_than_fail(path):
    def list_remedies(*options):
        answer = fit(path, "--free", "8G", "--", *options, status=1)
        return has_note(answer, "shrink"), has_note(answer, "move layers")

    assert list_remedies() == (True, True)
    assert list_remedies("-c", "256k") == (False, True)
    assert list_remedies("-ngl", 99) == (True, False)
    assert list_remedies("--fit", "off") == (False, False)


@pytest.mark.parametrize("free, options, planned", [
    ("13G", "-c 256k", r"-ctk q8_0 -ctv q8_0"),
    ("13G", "-c 256k -fa off -ub 64", r"-fa on -ctk q8_0 -ctv q8_0"),
    ("9G", "-c 256k", r"--n-cpu-moe \d+"),
    ("6G", "-c 256k", r"-ctk q8_0 -ctv q8_0 --n-cpu-moe \d+"),
    ("6G", "", r"-c 32768 -ctk q8_0 -ctv q8_0 --n-cpu-moe \d+"),
    ("5G+5G", "-c 32k -ncmoe 16", r"-ts \d+,\d+"),
    ("4G+4G", "-c 32k", r"--n-cpu-moe \d+ -ts \d+,\d+"),
])
def test_the_plan_for_a_mixture_of_experts(tmp_path, free, options, planned):
    path = gguf.mixture(32, 85).set({"context_length": 262144}).write(tmp_path / "a.gguf")
    words = path, "--free", free, "--margin", "1G", "--", *options.split()
    plan = fit(*words, status=None)["plan"]
    assert re.fullmatch(planned, plan["options"])
    assert fit(*words, *plan["options"].split())["verdict"] == "fits"


def test_layers_go_to_the_cpu_only_where_nothing_else_will_do(path):
    for free, planned in [("10G", r"-c \d+ -ctk q8_0 -ctv q8_0"), ("7G", r"-c 8192 -ngl \d+")]:
        words = path, "--free", free, "--margin", "1G", "--", "-c", "256k"
        plan = fit(*words, status=1)["plan"]
        assert re.fullmatch(planned, plan["options"])
        assert fit(*words, *plan["options"].split())["verdict"] == "fits"


def test_a_plan_unloads_and_shortens_where_neither_is_enough(machine, path):
    gpu = machine.add_radeon(used=13 * GIB)
    with ScriptedOllama(machine, vram=9 * GIB) as ollama:
        ollama.runner.hold(gpu, vram=8 * GIB)
        options = path, "--sysroot", machine.root, "--server", ollama.url, "--", "-c", "256k"
        answer = fit(*options, status=1)
        assert_has(answer, unload=[], max_context=None)
        assert answer["plan"]["unload"] == ["qwen3:14b"]
        assert ("To make room:\n  Unload qwen3:14b + Set the context + Quantize the cache\n"
                f"    spillwayctl unload qwen3:14b\n    {answer['plan']['options']}\n"
                ) in ctl("fit", *options, status=1).stdout

    gpu.set_memory(vram=5 * GIB)
    assert fit(*options[:3], "--", *answer["plan"]["options"].split())["verdict"] == "fits"


def test_which_model_to_unload(machine, path):
    gpu = machine.add_radeon(used=10 * GIB)
    with ScriptedOllama(machine, vram=9 * GIB) as ollama:
        ollama.runner.hold(gpu, vram=9 * GIB)
        options = path, "--sysroot", machine.root, "--server", ollama.url
        assert_has(fit(*options, status=1), verdict="no", unload=["qwen3:14b"])
        text = ctl("fit", *options, status=1).stdout
        assert text.startswith("Fits if you unload qwen3:14b") and "spillwayctl unload qwen3:14b" in text

        ollama.runner.hold(gpu, vram=2 * GIB)
        assert fit(*options, status=1)["unload"] == []
        assert ollama.models, "asking unloads nothing"


def test_an_integrated_gpu_has_what_the_ram_has(machine, path):
    machine.add_apu()
    assert_has(fit(path, "--sysroot", machine.root), verdict="fits", free=32 * GIB - 100 * MIB)
    machine.set_ram(available=6 * GIB)
    answer = fit(path, "--sysroot", machine.root, status=1)
    assert answer["free"] == 6 * GIB and has_note(answer, "shares the RAM")


def test_without_a_gpu_it_says_what_to_do(machine, path):
    assert "--free SIZE" in ctl("fit", path, "--sysroot", machine.root, status=3).stderr


def test_slots_have_a_context_each(tmp_path):
    path = gguf.large(8, context=32768).write(tmp_path / "a.gguf")
    options = "--margin", "0", "--", "-np", 4, "-c", 131072
    free = fit(path, "--free", "99G", *options)["need"] - 100 * MIB
    assert 120000 < fit(path, "--free", f"{free}B", *options, status=1)["max_context"] < 131072


@pytest.mark.parametrize("words", ["big.gguf", "-mu https://example.org/a", "--gpt-oss-20b-default"])
def test_a_model_that_is_not_understood_is_no_yes(words):
    assert "Name it with -m" in ctl("fit", "--free", "1G", "--", "llama-server", *words.split(),
                                    status=2).stderr


def test_a_model_gets_one_mig_instance_within_the_mask(machine, tmp_path, path):
    def ask(model, mask, status):
        return fit(model, "--sysroot", machine.root, "--ctx", 8192, status=status,
                   env={**nvml.env, "CUDA_VISIBLE_DEVICES": mask})

    nvml = Nvml(machine)
    nvml.add_mig([30000, 50, 50, 50])

    answer = ask(gguf.large(39).write(tmp_path / "larger.gguf"), "MIG-gpu0-1", 1)
    assert_has(answer, verdict="no", free=33230 * MIB, gpu="0000:41:00.0")
    assert_has(ask(path, "MIG-gpu0-1", 0), verdict="fits")
    assert has_note(ask(path, "MIG-gpu0-0", 1), "It fits on GPU 0 (NVIDIA H200 MIG 1g.35gb)")
