"""Warning in time, and keeping who was to blame."""

import pytest

from support.history import with_its_processes
from support.machine import GIB, write
from support.programs import assert_has, ctl, device, needs_root, set_setting, snapshot, wait_for
from support.serve import Serve, pass_samples, stored
from support.servers import ScriptedOllama


def serve_sysroot(machine, *options):
    return Serve(machine, "--json", "--sysroot", machine.root, *options, prefix=[])


@needs_root
def test_it_samples_faster_while_memory_moves_and_then_calms_down(machine, gpu):
    def list_spans():
        return [sample["span_ms"] for sample in stored()["samples"]]

    gpu.set_memory(vram=13 * GIB)
    with Serve(machine, "--interval", 1):
        wait_for(list_spans)
        gpu.set_memory(vram=15 * GIB)
        wait_for(lambda: 200 in list_spans())
        wait_for(lambda: list_spans()[-1] == 1000)


@needs_root
def test_an_episode_keeps_the_grower_and_who_spilled_and_a_process_is_one_holder(machine):
    gpu = machine.add_radeon(used=7 * GIB)
    kernels = [machine.add_process(10 + number, "python3", ["python3", "-m", "ipykernel_launcher"])
               for number in range(3)]
    for kernel, size in zip(kernels, (1, 3, 2)):
        kernel.hold(gpu, vram=size * GIB)

    with ScriptedOllama(machine) as ollama:
        models, ollama.models = ollama.models, []
        ollama.runner.hold(gpu, vram=GIB)
        with Serve(machine, "--json", "--server", ollama.url, prefix=with_its_processes(machine)) as serve:
            wait_for(lambda: stored()["samples"])
            ollama.runner.hold(gpu, vram=11 * GIB)
            kernels[1].hold(gpu, vram=2 * GIB, spilled=GIB)
            gpu.set_memory(vram=16 * GIB, gtt=1.2 * GIB)
            assert serve.wait_for_event("begin")["culprit"]["pid"] == 901
            ollama.models = models
            wait_for(lambda: stored()["peaks"][0]["label"] == "qwen3:14b")

    (episode,) = stored()["episodes"]
    assert episode["culprit"] == {"pid": 901, "label": "qwen3:14b", "grew": 10 * GIB}
    assert episode["spilled"] == {"label": "ipykernel_launcher", "size": GIB}
    assert {peak["label"]: peak["size"] // GIB for peak in stored()["peaks"]} == {
        "qwen3:14b": 11, "ipykernel_launcher": 3, "ipykernel_launcher (PID 12)": 2,
        "ipykernel_launcher (PID 10)": 1}
    assert "qwen3:14b grew by 10.0 GiB · ipykernel_launcher spilled 1.0 GiB" in ctl("history").stdout


def test_a_young_process_grew_from_nothing(machine, gpu):
    machine.add_process(7, "old").hold(gpu, vram=9 * GIB)
    assert device(machine)["culprit_pid"] is None
    machine.add_process(8, "young", start_s=35990).hold(gpu, vram=GIB)
    assert device(machine)["culprit_pid"] == 8


def test_a_model_partly_on_the_cpu_is_told_once(machine, gpu, alerts):
    gpu.set_memory(vram=13 * GIB)
    with ScriptedOllama(machine, size=20 * GIB, vram=9 * GIB) as ollama:
        options = "--server", ollama.url, "--alert-events", "offload"
        set_setting("alert-command", f"'{alerts.command}'")
        with serve_sysroot(machine, *options) as first, serve_sysroot(machine, *options) as second:
            for serve in first, second:
                assert_has(serve.wait_for_event("offload"), model="qwen3:14b", on_cpu_percent=55)
            pass_samples(gpu, 10)
            alerts.expect("offload ok")
            assert len(first.lines) == 1

        text = ctl("--sysroot", machine.root, "--server", ollama.url).stdout
        assert "Partly on the CPU" in text and "55 % of it runs on the CPU" in text


def test_a_model_partly_on_the_cpu_is_not_also_blamed_for_its_load(machine, gpu):
    gpu.set_memory(vram=15 * GIB)
    with ScriptedOllama(machine, size=20 * GIB, vram=14 * GIB) as ollama:
        ollama.runner.exit()
        machine.add_process(901, "ollama", ["ollama", "runner", "--model", "/store/blobs/sha256-68"],
                            parent=900, start_s=35990).hold(gpu, vram=14 * GIB)
        options = "--sysroot", machine.root, "--server", ollama.url
        assert device(machine, "--server", ollama.url)["culprit_pid"] == 901
        text = ctl(*options).stdout
        assert "30 % of it runs on the CPU" in text and "grew by" not in text


@pytest.mark.parametrize("how", ["parameter", "expected", "no GPU"])
def test_it_is_no_warning_if_the_user_asked_for_it(machine, gpu, how):
    with ScriptedOllama(machine, size=20 * GIB, vram=0 if how == "no GPU" else 9 * GIB) as ollama:
        if how == "parameter":
            ollama.routes["/api/show"]["modelfile"] += "\nPARAMETER num_gpu 20\n"
        if how == "expected":
            set_setting("expected-apps", "['qwen3:14b']")
        assert "Plenty of room" in ctl("--sysroot", machine.root, "--server", ollama.url).stdout


def test_a_low_that_is_raised_is_said(machine, gpu):
    result = ctl("--sysroot", machine.root, "--low", "10%", "--critical", "3G")
    assert "so it is raised to 3.0 GiB" in result.stderr and result.stderr.count("\n") == 1
    assert ctl("--sysroot", machine.root, "--critical", "3G").stderr == ""


@pytest.mark.parametrize("pool_gib, counted", [(5, 5 * GIB), (70, None)])
def test_the_kernels_pool_of_gpu_pages_counts_as_room(machine, gpu, pool_gib, counted):
    meminfo = machine.root / "proc/meminfo"
    write(meminfo, meminfo.read_text() + f"GPUReclaim: {pool_gib * GIB // 1024} kB")
    assert snapshot(machine)["host"]["memory_reclaimable"] == counted
