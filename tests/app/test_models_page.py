"""What could be loaded, and whether it would fit."""

import pytest

from support import gguf, history, safetensors
from support.a11y import Screen
from support.fit import fit
from support.machine import GIB, write
from support.programs import get_setting, needs_root, set_setting, wait_for
from support.servers import ScriptedOllama


@pytest.fixture
def folder(tmp_path):
    for name, size in [("small", 2), ("middling", 8), ("huge", 40)]:
        gguf.large(size, context=65536).write(tmp_path / f"models/{name}.gguf")
    return tmp_path / "models"


def list_verdicts(screen):
    texts = screen.texts()
    return [texts[texts.index(name) + 2] for name in ("small", "middling", "huge") if name in texts]


def expect_verdicts(screen, *verdicts):
    screen.wait_for(lambda: list_verdicts(screen) == list(verdicts), verdicts)


@pytest.mark.smoke
def test_the_verdicts_follow_free_memory(desktop, machine, folder):
    gpu = machine.add_radeon()
    write(folder / "<b>page.gguf", "<html>")
    set_setting("model-folders", f"['{folder}']")
    with ScriptedOllama(machine) as ollama:
        with desktop.launch("--sysroot", machine.root, "--server", ollama.url, "--interval", 0.2) as app:
            screen = Screen(app)
            screen.click("Models")
            expect_verdicts(screen, "Fits", "Fits", "Too large")
            screen.expect("qwen3:14b", "<b>page")
            screen.expect_part("it is an HTML page")

            gpu.set_memory(vram=5.5 * GIB)
            expect_verdicts(screen, "Fits", "Fits up to 27k", "Too large")
            ollama.runner.hold(gpu, vram=8 * GIB)
            gpu.set_memory(vram=9 * GIB)
            expect_verdicts(screen, "Fits", "Fits if you unload qwen3:14b", "Too large")
            app.resize(360, 640)
            wait_for(lambda: 180 < screen.centre(screen.find("Too large", "label"))[0] < 330, "a narrow page")


def test_a_folder_is_added(desktop, machine, folder):
    machine.add_radeon()
    with desktop.launch("--sysroot", machine.root) as app:
        screen = Screen(app)
        screen.click("Models")
        screen.expect_part("No models were found")
        screen.click("Add Folder…")
        screen.type_into_chooser(f"{folder}/")
        wait_for(lambda: get_setting("model-folders") == f"['{folder}']")

        # One Return too many for the chooser goes to the first tab.
        screen.click("Models")
        expect_verdicts(screen, "Fits", "Fits", "Too large")


def test_a_model_is_tried_with_other_options(desktop, machine, folder):
    machine.add_radeon(used=7 * GIB)
    set_setting("model-folders", f"['{folder}']")
    with desktop.launch("--sysroot", machine.root) as app:
        screen = Screen(app)
        screen.click("Models")
        expect_verdicts(screen, "Fits", "Tight", "Too large")

        def choose():
            app.point(*screen.centre(screen.find("middling", "label")), "click", 1, "sleep", 0.2)
            return any("middling needs" in text for text in screen.texts())

        wait_for(choose, "the model's card")
        screen.expect_part("at a context of 4096")
        app.press(*["Right"] * 16)
        screen.expect_part("middling needs about 9.7 GiB at a context of 65536")
        screen.expect_part("-ngl")
        app.press(*["Left"] * 16)
        screen.expect_part("at a context of 4096")
        screen.expect("Tight")
        screen.expect_part("Cache 64 MiB")

        app.press("Tab", "space")
        wait_for(lambda: len(app.windows()) > 1, "the list of cache types")
        app.press("Up", "Return")
        screen.expect_part("Cache 128 MiB")


def test_a_dropped_model_is_a_ghost_on_the_bar(desktop, machine, folder):
    machine.add_radeon()
    write(folder / "pointer.gguf", "version https://git-lfs.github.com/spec/v1")
    with desktop.launch("--sysroot", machine.root) as app:
        screen = Screen(app)
        screen.expect("15.0 GiB free")
        with desktop.dropping(folder / "small.gguf", app):
            screen.expect("Fits", "small")
            screen.expect_part("small needs about 3.7 GiB")
        with desktop.dropping(safetensors.recorded("llama-3.1-8b").write(folder / "llama"), app):
            screen.expect_part("as transformers 5 loads it")
        with desktop.dropping(folder / "pointer.gguf", app):
            screen.expect_part("it is a Git LFS pointer")
        assert len(app.windows()) == 1


@needs_root
def test_clearing_the_history_forgets_what_was_measured(desktop, machine, folder):
    def is_measured():
        return fit(folder / "small.gguf", "--sysroot", machine.root)["measured"]

    server = machine.add_process(50, "llama-server", ["llama-server", "-m", f"{folder}/small.gguf"])
    server.hold(machine.add_radeon(used=5 * GIB), vram=4 * GIB)
    with desktop.launch("--interval", 0.2, prefix=history.with_its_processes(machine)) as app:
        wait_for(is_measured)
        server.exit()
        desktop.activate("preferences")
        for label in ("General", "Clear…", "Clear"):
            Screen(app).click(label)
        wait_for(lambda: not is_measured())
