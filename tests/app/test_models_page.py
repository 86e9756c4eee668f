"""What could be loaded, and whether it would fit."""

import contextlib

import pytest

from support import gguf, history, safetensors
from support.a11y import Screen
from support.fit import fit
from support.hub import Hub
from support.machine import GIB, write
from support.programs import get_setting, needs_root, set_setting, wait_for
from support.servers import ScriptedOllama


@pytest.fixture
def folder(tmp_path):
    for name, size in [("small", 2), ("middling", 8), ("huge", 40)]:
        gguf.large(size, context=65536).write(tmp_path / f"models/{name}.gguf")
    return tmp_path / "models"


def choose(app, screen, model):
    def is_on_card():
        app.point(*screen.centre(screen.find(model, "label")), "click", 1)
        return screen.texts().count(model) == 2

    wait_for(is_on_card, "the model's card")


def enter(app, screen, label, text):
    app.point(*screen.centre(screen.find(label, "text")), "click", 1)
    screen.type(label, text)
    app.press("Return")


def read(screen, label):
    text = screen.find(label, "text").queryText()
    return text.getText(0, text.characterCount)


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
            wait_for(lambda: "Copy Plan" not in screen.texts(), "the list alone")
            wait_for(lambda: screen.centre(screen.find("Look Up", "label"))[0] < 330, "a narrow page")


def test_a_loaded_model_is_judged_as_a_second_copy(desktop, machine, tmp_path):
    machine.add_radeon()
    set_setting("model-folders", f"['{gguf.large(2).write(tmp_path / 'models/small.gguf').parent}']")
    with ScriptedOllama(machine, name="small") as ollama:
        with desktop.launch("--sysroot", machine.root, "--server", ollama.url) as app:
            screen = Screen(app)
            screen.click("Models")
            screen.expect_part("A second copy: Fits")


def test_a_folder_is_added(desktop, machine, folder):
    machine.add_radeon()
    with desktop.launch("--sysroot", machine.root) as app:
        screen = Screen(app)
        screen.click("Models")
        screen.expect("No Models Found")
        screen.click("Add Folder…")
        screen.type_into_chooser(f"{folder}/")
        wait_for(lambda: get_setting("model-folders") == f"['{folder}']")

        # One Return too many for the chooser goes to the first tab.
        screen.click("Models")
        expect_verdicts(screen, "Fits", "Fits", "Too large")


def test_a_model_is_tried_with_other_options(desktop, machine, folder):
    machine.add_radeon(used=5.5 * GIB)
    set_setting("model-folders", f"['{folder}']")
    with desktop.launch("--sysroot", machine.root) as app:
        screen = Screen(app)
        screen.click("Models")
        expect_verdicts(screen, "Fits", "Fits up to 27k", "Too large")
        choose(app, screen, "middling")
        assert screen.find("Context", "slider").description == "27k fits"
        assert read(screen, "Context") == "27k"

        enter(app, screen, "Context", "lots")
        screen.expect_part("such as 32768 or 32k")
        enter(app, screen, "Context", "32768")
        screen.expect_part("Cache 512 MiB")
        assert read(screen, "Context") == "32k"
        app.press("Tab", "Right")
        screen.expect_part("Cache 640 MiB")
        app.press("End")
        screen.expect("Tight", "To Make Room")
        assert read(screen, "Context") == "64k"

        screen.click("Apply")
        screen.expect("Plan")
        plan = screen.expect_part("-ctk q8_0")
        screen.click("Copy Plan")
        screen.expect("Copied")
        app.point(*screen.centre(screen.find("Hugging Face repository", "text")), "click", 1)
        app.press("ctrl+v")
        wait_for(lambda: read(screen, "Hugging Face repository") == plan, "the plan to be pasted")

        screen.click("Reset")
        wait_for(lambda: read(screen, "Context") == "27k")
        app.park_pointer()
        wait_for(lambda: len(app.windows()) == 1, "any tooltip to go")
        app.press("Tab", "space")
        wait_for(lambda: len(app.windows()) > 1, "the list of cache types")
        app.press("Down", "Down", "Return")
        screen.expect_part("-ctk q4_0")


def test_a_repository_is_looked_up_on_request(desktop, machine, tmp_path):
    machine.add_radeon()
    machine.add_radeon(name="Second")
    with contextlib.closing(Hub(tmp_path / "hub")) as hub:
        gguf.large(8).write(hub.root / "acme/Tiny-GGUF/tiny-Q4_K_M.gguf")
        gguf.split(gguf.large(40), hub.root / "acme/Tiny-GGUF/tiny-BF16.gguf", 2)
        with desktop.launch("--sysroot", machine.root, env=hub.env) as app:
            screen = Screen(app)
            screen.click("Models")
            screen.expect("No Models Found")
            for text in ("../private/notes", "private/tiny.gguf"):
                enter(app, screen, "Hugging Face repository", text)
                screen.expect_part("Name the repository with its owner")
            screen.type("Hugging Face repository", "acme/Tiny-GGUF")
            assert hub.requests == []

            screen.click("Look Up")
            screen.expect("Q4_K_M · 8.0 GiB · Hugging Face", "BF16 · 40.0 GiB · Hugging Face")
            screen.expect("Fits", "Too large")
            choose(app, screen, "acme/Tiny-GGUF:BF16")
            assert sum(text.endswith("GiB too much") for text in screen.texts()) == 2

            enter(app, screen, "Hugging Face repository", "Tiny")
            screen.expect_part("Name the repository with its owner")
            enter(app, screen, "Hugging Face repository", "acme/Absent")
            screen.expect_part("acme/Absent")

            hub.store.drips = True
            enter(app, screen, "Hugging Face repository", f"{hub.url}/acme/Tiny-GGUF")
            screen.expect("Reading the model’s headers…")
            wait_for(lambda: app.list_pids("spillwayctl", "fit", "--stdin"), "the reader")
            screen.click("Cancel")
            wait_for(lambda: not app.list_pids("spillwayctl", "fit", "--stdin"), "the reader to end")
            assert "Reading the model’s headers…" not in screen.texts()


def test_a_model_is_dropped_or_opened(desktop, machine, folder):
    machine.add_radeon()
    write(folder / "pointer.gguf", "version https://git-lfs.github.com/spec/v1")
    typed = gguf.large(2)
    typed.keys["general.file_type"] = 18
    typed.write(folder / "typed.gguf")
    with desktop.launch("--sysroot", machine.root) as app:
        screen = Screen(app)
        screen.expect("15.0 GiB free")
        with desktop.dropping(folder / "small.gguf", app):
            screen.expect("Fits", "small", "Model 3.7 GiB")
        with desktop.dropping(safetensors.recorded("llama-3.1-8b").write(folder / "llama"), app):
            screen.expect("16-bit · 15.0 GiB · File")
            screen.expect_part("as transformers 5 loads it")
        with desktop.dropping(folder / "pointer.gguf", app):
            screen.expect_part("it is a Git LFS pointer")
        assert len(screen.all(role="frame")) == 1

        # In a narrow window the card takes the place of the list.
        app.resize(360, 640)
        screen.click("Open…")
        screen.type_into_chooser(folder / "typed.gguf")
        screen.expect("Q6_K · 2.0 GiB · File")
        screen.click("Back")
        screen.expect("Will It Fit?")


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
