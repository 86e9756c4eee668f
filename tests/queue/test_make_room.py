"""`run --make-room`, with a stand-in for Ollama and with the real servers."""

import contextlib
import os
import threading
from pathlib import Path

import pytest

from support.jobs import Job
from support.machine import GIB, write
from support.programs import APP_ID, ctl, needs_root, set_setting, wait_for
from support.servers import Llama, Ollama, ScriptedServer


class Models(ScriptedServer):
    """An Ollama with a model of each size on a card of 16 GiB."""

    def __init__(self, machine, **sizes):
        self.machine = machine
        self.gpu = machine.add_radeon(used=0)
        self.loaded = {name: int(size * GIB) for name, size in sizes.items()}
        self.runners = {}
        super().__init__({
            "/api/ps": lambda _: {"models": [{"name": name, "size": size, "size_vram": size, "digest": name}
                                             for name, size in self.loaded.items()]},
            "/api/show": lambda request: {"modelfile": f"FROM /blobs/sha256-{request.body['model']}\n"},
            "/api/generate": self.unload,
        })
        machine.add_process(900, "ollama", ["ollama", "serve"])
        for pid, name in enumerate(sizes, 901):
            command = ["ollama", "runner", "--model", f"/blobs/sha256-{name}"]
            self.runners[name] = machine.add_process(pid, "ollama", command, parent=900)
            self.runners[name].hold(self.gpu, vram=self.loaded[name], gfx_ns=0)
        self.gpu.set_memory(vram=sum(self.loaded.values()))

    def unload(self, request):
        del self.loaded[request.body["model"]]
        self.runners[request.body["model"]].exit()
        self.gpu.set_memory(vram=sum(self.loaded.values()))
        return {"done_reason": "unload"}

    def run(self, need, status=0):
        return ctl("run", "--sysroot", self.machine.root, "--server", self.url, "--make-room", "--need", need,
                   "--timeout", 0, "--", "true", status=status).stderr


@pytest.mark.parametrize("need, left, status", [
    ("1G", "abcd", 0), ("4G", "acd", 0), ("8G", "abc", 0), ("10G", "ac", 0), ("15.5G", "abcd", 124),
], ids=["fits", "the smallest that is enough", "one and not two", "two", "none would do"])
def test_it_unloads_the_fewest_models(machine, need, left, status):
    with Models(machine, a=1, b=3, c=4, d=7) as models:
        if status:
            set_setting("guard-protected", "['a']")
        errors = models.run(need, status)
        assert "".join(models.loaded) == left
        assert errors.count("is unloaded") == 4 - len(left)


def test_it_unloads_nothing_while_the_protected_names_cannot_be_read(machine):
    write(Path(os.environ["XDG_CONFIG_HOME"], "glib-2.0/settings/keyfile"),
          f"[{APP_ID.replace('.', '/')}]\nguard-protected=[a]")
    with Models(machine, a=15) as models:
        assert "cannot be read" in models.run("8G", 125) and list(models.loaded) == ["a"]


def test_it_needs_a_size(machine):
    machine.add_radeon()
    refusal = ctl("run", "--sysroot", machine.root, "--make-room", "--", "true", status=125)
    assert "--need 8G" in refusal.stderr


@contextlib.contextmanager
def keep_working(server, path, **request):
    def work():
        while not is_over.is_set():
            server.ask(path, **request)

    is_over = threading.Event()
    threads = [threading.Thread(target=work) for _ in range(2)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        is_over.set()
        for thread in threads:
            thread.join()


def check_that_only_the_idle_one_goes(rig, node, server, idle, working):
    """The working model would be the first choice, as the smallest that is enough."""
    jobs = rig.adopt(idle, node).hold(12 * GIB), rig.adopt(working, node).hold(10 * GIB)
    with Job(rig.machine, "--make-room", "--need", "10G", prefix=rig.prefix) as job:
        wait_for(lambda: jobs[0].has_ended, "the idle model to go", extra_s=20)
        jobs[0].hold(0)
        job.wait_for_start()
        assert job.finish().count("is unloaded") == 1 and working in server.children()


@needs_root
def test_the_real_llama_cpp_keeps_the_model_that_works(rig):
    """The servers run on the CPU. They inherit the GPU's node, and their figures are the test's."""
    node = os.open(rig.node, os.O_PATH)
    with Llama(pass_fds=[node], models=["tiny", "other"]) as llama:
        os.close(node)
        pids = []
        for name in ("tiny", "other"):
            llama.load(name)
            wait_for(lambda: llama.state(name) == "loaded")
            pids += set(llama.children()) - set(pids)
        with keep_working(llama, "/completion", model="other", prompt="a", n_predict=200, ignore_eos=True):
            check_that_only_the_idle_one_goes(rig, node, llama, *pids)
        assert [llama.state("tiny"), llama.state("other")] == ["unloaded", "loaded"]


@needs_root
def test_the_real_ollama_keeps_the_model_that_works(rig):
    node = os.open(rig.node, os.O_PATH)
    with Ollama(pass_fds=[node]) as ollama:
        os.close(node)
        pids = []
        for name in ("tiny", "other"):
            ollama.load(name)
            pids += set(ollama.children()) - set(pids)
        with keep_working(ollama, "/api/generate", model="other", prompt="a", raw=True, stream=False,
                          options={"num_predict": 200}):
            check_that_only_the_idle_one_goes(rig, node, ollama, *pids)
        assert [model["name"] for model in ollama.ask("/api/ps")["models"]] == ["other:latest"]
