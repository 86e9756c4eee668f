"""Learning what a model really takes, and warning by that."""

import time

import pytest

from support import gguf, history
from support.fit import fit, has_note
from support.machine import GIB, MIB, write
from support.programs import assert_has, needs_root, wait_for
from support.serve import Serve, pass_samples

pytestmark = needs_root


@pytest.fixture
def path(tmp_path):
    return gguf.large(6).write(tmp_path / "big.gguf")


def start_server(machine, *options):
    process = machine.add_process(50, "llama-server", ["llama-server", *map(str, options)], start_s=35999)
    write(process.dir / "environ", b"HOME=/nonexistent\0")
    return process


def test_what_a_load_took_is_preferred_for_the_same_file_options_and_gpu(machine, gpu, path):
    def ask(*options):
        return fit(path, "--sysroot", machine.root, "--gpu", 0, *options)

    machine.add_radeon(name="Other")
    estimate = ask("--ctx", "4k")["need"]
    server = start_server(machine, "-m", path, "-c", 4096).hold(gpu, vram=6 * GIB, spilled=GIB)
    with Serve(machine, prefix=history.with_its_processes(machine)):
        wait_for(lambda: ask("--ctx", "4k")["measured"])
    server.exit()

    answer = ask("--ctx", "4k")
    assert_has(answer, need=7 * GIB, estimate=estimate)
    assert sum(answer[part] for part in ("weights", "cache", "compute", "overhead")) == 7 * GIB
    assert has_note(answer, "was measured")
    for other in (["--ctx", "8k"], ["--ctx", "4k", "--gpu", 1], ["--ctx", "4k", "--overhead", "1G"]):
        assert not ask(*other)["measured"]
    gguf.large(5).write(path)
    assert not ask("--ctx", "4k")["measured"]


def test_the_overhead_of_a_gpu_is_learned_from_its_loads(machine, gpu, tmp_path, path):
    def ask(model, *options):
        return fit(model, "--sysroot", machine.root, "--gpu", 0, *options)

    def load(context, overhead, *options):
        plain = ask(path, "--overhead", "0", "--", "-c", context, *options)["need"]
        server = start_server(machine, "-m", path, "-c", context, *options).hold(gpu, vram=plain + overhead)
        with Serve(machine, prefix=prefix):
            wait_for(lambda: ask(path, "--", "-c", context, *options)["measured"])
        server.exit()
        return ask(other)["overhead"] // MIB

    machine.add_radeon(name="Other")
    other, prefix = gguf.dense().write(tmp_path / "other.gguf"), history.with_its_processes(machine)
    assert load(1024, 1000 * MIB, "-ot", "attn=CPU") == 500
    assert load(2048, 200 * MIB) == 200
    assert load(4096, 4 * GIB) == 200
    assert has_note(ask(other), "overhead was learned") and not ask(other)["measured"]
    assert ask(other, "--gpu", 1)["overhead"] == 500 * MIB
    assert ask(other, "--overhead", "1G")["overhead"] == GIB


@pytest.mark.parametrize("used, context, is_warned", [(GIB, "1024k", True), (7 * GIB, "4k", False)])
def test_a_known_need_decides_the_warning(machine, gpu, tmp_path, path, used, context, is_warned):
    """By its pace alone, the first load would get no warning and the second would."""
    gpu.set_memory(vram=used)
    server = start_server(machine, "-m", path, "-c", context).hold(gpu, vram=0)
    with Serve(machine, "--json", prefix=history.with_its_processes(machine)) as serve:
        wait_for(lambda: list(tmp_path.glob("cache/spillway/shapes/*")), "the header to be read")
        pass_samples(gpu, 5)
        for held in range(0, 6 * GIB, 32 * MIB):
            server.hold(gpu, vram=held)
            gpu.set_memory(vram=used + held)
            time.sleep(0.02)
        pass_samples(gpu, 3)
        assert bool(serve.list_events("forecast")) == is_warned
