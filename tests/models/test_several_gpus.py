"""Which GPUs llama.cpp takes, and what it puts on each."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support import gguf
from support.fit import fit, has_note, install_in_ollama, list_fits, load_for_real
from support.machine import GIB, MIB, write
from support.programs import PATIENCE_S, assert_has, ctl, set_setting
from support.servers import find_program
from support.stand_ins import Nvml

FIRST, SECOND = "0000:41:00.0", "0000:42:00.0"


@pytest.fixture
def path(tmp_path):
    return gguf.large(8, context=65536).write(tmp_path / "big.gguf")


@pytest.fixture
def lavapipe(tmp_path_factory):
    """Mesa's software Vulkan device, which llama.cpp can be told to list several times."""
    prefix = os.environ.get("SPILLWAY_LAVAPIPE_PREFIX")
    drivers = list(Path(prefix or "/usr").glob("share/vulkan/icd.d/lvp_icd*.json"))
    assert drivers or not prefix, f"lavapipe is not in {prefix}"
    if not drivers:
        pytest.skip("there is no lavapipe")
    return lambda count: {"VK_ICD_FILENAMES": str(drivers[0]),
                          "GGML_VK_VISIBLE_DEVICES": ",".join("0" * count),
                          "MESA_SHADER_CACHE_DIR": str(tmp_path_factory.getbasetemp() / "shaders")}


def add_cards(machine, *used_gib):
    nvml = Nvml(machine)
    for number, used in enumerate(used_gib):
        nvml.add(memory=[24 * GIB, 0, int(used * GIB)], uuid=f"GPU-{number}abc")
    return nvml


def list_gpus(answer):
    return [gpu["gpu"] for gpu in answer["gpus"]]


def list_shares(path, count, options):
    """The MiB of weights and of cache on each GPU. One byte more of free memory tells each from the last."""
    answer = fit(path, "--free", "+".join(f"{99 * GIB + number}B" for number in range(count)), "--", *options)
    shares = [[0, 0]] * count
    for gpu in answer["gpus"]:
        shares[gpu["free"] - 99 * GIB] = [gpu["weights"] / MIB, gpu["cache"] / MIB]
    return shares


def deep():
    """With its output, it has 13 layers. Lavapipe's free memory varies, so no default split may be a tie."""
    return gguf.dense(12)


@pytest.mark.parametrize("family, count, options", [
    (deep, 2, ""),
    (deep, 3, ""),
    (deep, 2, "-ts 3,1"),
    (deep, 2, "-ts 99/1"),
    (deep, 2, "-ts 0,1"),
    (deep, 3, "-ts 0.3,0,0.45 -ngl 7"),
    (deep, 2, "-ts 1,1,2 -ctk q8_0 -ctv q8_0 -np 2"),
    (deep, 3, "-dev Vulkan2,Vulkan0 -ts 2,1"),
    (deep, 3, "-sm none -mg 1"),
    (deep, 2, "-mg 1"),
    (deep, 2, "-ngl 0 -ot attn=Vulkan1"),
    (deep, 2, "-nkvo"),
    (gguf.tied, 2, ""),
    (gguf.tied, 2, "-ot token_embd=Vulkan0"),
    (gguf.tied, 2, "-ot token_embd=CPU"),
    (gguf.sliding, 3, "-ts 1,2,4"),
    (gguf.latent, 2, ""),
    (gguf.hybrid, 2, "-ts 1,2"),
    (gguf.mixture, 2, "-ncmoe 2"),
    (gguf.mixture, 1, "-ot .ffn_.*_exps.=CPU"),
    (gguf.mixture, 2, r"-ot blk\.[01]\.ffn_.*_exps=Vulkan1,exps=CPU"),
    (gguf.mixture, 2, "-ncmoe 1 -ot exps=Vulkan1"),
    (gguf.mixture, 2, "-ot up_exps=Vulkan1 -ncmoe 2 -ot attn_q=CPU"),
], ids=lambda value: getattr(value, "__name__", value))
def test_against_the_real_llama_cpp(tmp_path, lavapipe, family, count, options):
    """It tells whole MiB, rounded down."""
    path, options = family().write(tmp_path / "a.gguf"), ["-fa", "on", "-np", "1", *options.split()]
    command = find_program("llama-fit-params"), "--fit-print", "on", "-m", path, *options
    table = subprocess.check_output(command, env={**os.environ, **lavapipe(count)}, text=True,
                                    timeout=PATIENCE_S)
    real = [[0, 0]] * count
    for number, weights, cache in re.findall(r"Vulkan(\d) (\d+) (\d+)", table):
        real[int(number)] = [int(weights), int(cache)]

    assert any(map(any, real))
    assert [list(map(int, share)) for share in list_shares(path, count, options)] == real


@pytest.mark.parametrize("family, count, options", [
    (gguf.dense, 2, "--lora ADAPTER"),
    (gguf.dense, 2, "--lora-scaled ADAPTER:0.5 -ngl 3 -ot 3.attn_q=Vulkan0"),
    (deep, 2, "-md DRAFT --spec-type draft-simple -ts 3,2 -ctk f32 -ngld 4"),
    (deep, 2, "-md DRAFT --spec-type draft-simple -dev Vulkan0 -devd Vulkan1 -otd ffn_up=CPU -ctkd f32"),
    (gguf.predicting, 2, "--spec-type draft-mtp --spec-draft-n-max 2 -ts 1,1"),
], ids=lambda value: getattr(value, "__name__", value))
def test_adapters_and_drafts_against_the_real_llama_server(tmp_path, lavapipe, family, count, options):
    path = family().write(tmp_path / "a.gguf")
    options = options.replace("ADAPTER", str(gguf.adapter().write(tmp_path / "adapter.gguf")))
    options = options.replace("DRAFT", str(gguf.dense().write(tmp_path / "b.gguf"))).split()
    log = load_for_real(path, ["-fa", "on", *options], lavapipe(count))
    real = [[0, 0] for _ in range(count)]
    for number, kind, size in re.findall(r"Vulkan(\d) +(model|LoRA|KV|RS) buffer size = +([\d.]+)", log):
        real[int(number)][kind in ("KV", "RS")] += float(size)

    assert list_shares(path, count, options) == [pytest.approx(share, abs=0.1) for share in real]


def test_the_figures_are_sums_and_the_gpu_is_the_fullest(machine, path):
    nvml = add_cards(machine, 1, 12)
    answer = fit(path, "--sysroot", machine.root, env=nvml.env)
    assert_has(answer, engine="llama.cpp", gpu=SECOND, verdict="fits", margin=3 * GIB)
    assert list_gpus(answer) == [FIRST, SECOND]
    assert answer["gpus"][0]["weights"] / answer["weights"] == pytest.approx(23 / 35, abs=0.04)
    for part in ("weights", "cache", "compute", "overhead", "need", "free"):
        assert answer[part] == sum(gpu[part] for gpu in answer["gpus"])


def test_a_model_that_only_two_cards_hold(machine, tmp_path):
    def ask(*options, status):
        return fit("--sysroot", machine.root, *options, "-m", path, env=nvml.env, status=status)["verdict"]

    nvml, path = add_cards(machine, 0.4, 0.3), gguf.large(39).write(tmp_path / "a.gguf")
    assert ask("--", "llama-server", "-c", 8192, status=0) == "fits"
    assert ask("--", "llama-server", "-c", "512k", status=1) == "no"
    assert ask("--gpu", 0, "--", "llama-server", status=1) == "no"
    assert ask("--", "llama-server", "-sm", "none", status=1) == "no"
    set_setting("model-folders", f"['{tmp_path}']")
    assert re.search(r"Fits.* on 2 GPUs", ctl("fit", "--sysroot", machine.root, env=nvml.env).stdout)
    text = ctl("fit", "--sysroot", machine.root, path, env=nvml.env).stdout
    assert re.findall(r"GPU \d|Need|Free", text) == ["GPU 0", "Need", "Free", "GPU 1", "Need", "Free"]


def test_a_full_card_gets_nothing_unless_the_layers_are_placed_by_hand(machine, path):
    nvml = add_cards(machine, 23.4, 1)
    answer = fit(path, "--sysroot", machine.root, env=nvml.env)
    assert answer["gpus"][0]["need"] == 0 and has_note(answer, "move layers to another")
    answer = fit(path, "--sysroot", machine.root, "--", "-ngl", 99, env=nvml.env, status=1)
    assert answer["gpu"] == FIRST and "-ts 0,33" in answer["plan"]["options"]
    answer = fit(path, "--sysroot", machine.root, "--gpu", 0, env=nvml.env, status=1)
    assert has_note(answer, "It fits on GPU 1 (NVIDIA GeForce RTX 4080)")


def test_a_small_second_gpu_does_not_shorten_the_context(tmp_path):
    path = gguf.large(4.3, context=1048576).write(tmp_path / "a.gguf")
    contexts = [fit(path, "--free", free, "--margin", "1.5G")["context"] for free in ("14G", "14G+4G")]
    assert contexts[0] < contexts[1]


def test_lists_of_gpus_and_of_sizes(machine, path):
    def ask(*options, **settings):
        return fit(path, "--sysroot", machine.root, *options, env=nvml.env, **settings)

    nvml = add_cards(machine, 1, 2, 3)
    answer = ask("--gpu", f"1, {FIRST}", "--", "-ts", "1,0")
    assert list_gpus(answer) == [SECOND, FIRST] and answer["gpus"][1]["need"] == 0
    assert [gpu["free"] for gpu in ask("--gpu", "0,1", "--free", "7,5G + 9G")["gpus"]] == [7.5 * GIB, 9 * GIB]
    assert list_gpus(ask("--gpu", 1, "--", "-dev", "CUDA1")) == [SECOND]
    for options, cause in [("--gpu 0,0", "each of them once"), ("--gpu 0,7", "no GPU “7”"),
                           ("--gpu 0,1 --free 8G", "one size for each"), ("--free 8G+", "--free"),
                           ("--free " + "+".join(["1G"] * 17), "up to 16")]:
        assert cause in ctl("fit", path, "--sysroot", machine.root, *options.split(), env=nvml.env,
                            status=2).stderr


@pytest.mark.parametrize("options", ["-dev CUDA2", "-sm none -mg 2", "-dev CUDA0 -ot attn=CUDA1"])
def test_a_device_that_is_not_there(path, options):
    answer = fit(path, "--free", "24G+24G", "--", *options.split(), status=1)
    assert has_note(answer, "would not have the GPUs")


def test_no_device_needs_nothing(path):
    assert_has(fit(path, "--free", "1M", "--", "-dev", "none"), verdict="fits", need=0)


@pytest.mark.parametrize("mask", ["0", "GPU-0abc"])
def test_the_mask_of_the_shell_or_of_the_command(machine, path, mask):
    nvml = add_cards(machine, 19, 0)
    command = "llama-server", "-m", path
    for words, env in [(command, {"CUDA_VISIBLE_DEVICES": mask}),
                       (("env", f"CUDA_VISIBLE_DEVICES={mask}", *command), {"CUDA_VISIBLE_DEVICES": "1"})]:
        answer = fit("--sysroot", machine.root, "--", *words, env={**nvml.env, **env}, status=1)
        assert list_gpus(answer) == [FIRST]


def test_a_mask_gives_the_order(machine, path):
    env = {**add_cards(machine, 1, 1, 1).env, "CUDA_VISIBLE_DEVICES": "1,0"}
    assert list_gpus(fit(path, "--sysroot", machine.root, env=env)) == [SECOND, FIRST]
    assert list_gpus(fit(path, "--sysroot", machine.root, "--", "-dev", "CUDA1", env=env)) == [FIRST]


def test_ollama_goes_by_its_own_mask_and_takes_one_gpu_if_that_will_do(machine):
    def ask(name, status=0):
        return list_gpus(fit(name, "--sysroot", machine.root, status=status,
                             env={**nvml.env, "CUDA_VISIBLE_DEVICES": "1"}))

    nvml, unit = add_cards(machine, 12, 0), machine.root / "etc/systemd/system/ollama.service"
    for name, size in [("small", 14), ("large", 28)]:
        install_in_ollama(machine.root / "usr/share/ollama/.ollama/models",
                          f"registry.ollama.ai/library/{name}/latest", gguf.large(size))
    write(unit, "[Service]")
    assert (ask("small"), ask("large")) == ([SECOND], [FIRST, SECOND])
    write(unit, "[Service]\nEnvironment=OLLAMA_SCHED_SPREAD=1")
    assert ask("small") == [FIRST, SECOND]
    write(unit, "[Service]\nEnvironment=CUDA_VISIBLE_DEVICES=GPU-0abc")
    assert ask("small", status=1) == [FIRST]


def test_the_device_of_a_preset(machine, tmp_path, path):
    nvml = add_cards(machine, 12, 21)
    write(tmp_path / "preset.ini", f"[a]\nmodel = {path}\ndevice = CUDA1")
    found = list_fits("--sysroot", machine.root, "--", "llama-server", "--models-preset",
                      tmp_path / "preset.ini", env=nvml.env)
    assert_has(found["a"], gpu=SECOND, verdict="no")


def test_one_vendor_and_no_integrated_gpu_unless_they_are_named(machine, path):
    def ask(*options):
        return list_gpus(fit(path, "--sysroot", machine.root, "--", *options, env=nvml.env))

    radeon = machine.add_radeon(vram=30 * GIB)
    machine.add_apu()
    nvml = add_cards(machine, 1, 1)
    assert ask() == [FIRST, SECOND]
    assert ask("-dev", "ROCm0") == [radeon.address]


def test_unlike_cards_whose_order_matters_are_no_yes(machine, path):
    def ask(*options, status=0, **env):
        return fit(path, "--sysroot", machine.root, *options, env={**nvml.env, **env}, status=status)

    nvml = Nvml(machine)
    nvml.add(memory=[12 * GIB, 0, 0]).set(device="0x2504")
    nvml.add(memory=[24 * GIB, 0, 0])
    assert list_gpus(ask()) == [SECOND, FIRST]
    assert has_note(ask("--", "-dev", "CUDA0", status=3), "another order")
    assert has_note(ask(status=3, CUDA_VISIBLE_DEVICES="0"), "CUDA_VISIBLE_DEVICES is set")
    assert has_note(ask(status=3, GGML_VK_VISIBLE_DEVICES="0"), "GGML_VK_VISIBLE_DEVICES is set")
    assert list_gpus(ask("--", "-dev", "CUDA0", CUDA_DEVICE_ORDER="PCI_BUS_ID")) == [FIRST]
    assert list_gpus(ask("--gpu", "1,0", "--", "-dev", "CUDA0", CUDA_VISIBLE_DEVICES="1,0")) == [SECOND]
