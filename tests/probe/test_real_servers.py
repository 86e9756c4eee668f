"""The real llama.cpp and Ollama, found among this machine's real processes."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from support.machine import GIB, write
from support.programs import BLIND, Watcher, assert_has, ctl, needs_root, snapshot, wait_for
from support.serve import pass_samples
from support.servers import Llama, Ollama, ScriptedServer


@pytest.fixture
def host(machine):
    machine.use_real_proc()
    return machine


def models(whole, server):
    """The machine may run other servers too."""
    return {model["name"]: model for model in whole["models"] if model["server"] == server.url}


def entry(whole, server):
    return next((found for found in whole["servers"] if found["url"] == server.url), None)


def has_state(server, name, state):
    return lambda whole: models(whole, server).get(name, {}).get("state") == state


def test_a_router_is_found_listed_and_unloads(host):
    with Llama() as llama, Watcher(host) as watcher:
        whole = watcher.until(lambda whole: entry(whole, llama))
        assert_has(entry(whole, llama), kind="llama.cpp", answering=True, pid=llama.process.pid)
        assert models(whole, llama) == {}

        llama.load("tiny")
        whole = watcher.until(has_state(llama, "tiny", "loaded"))
        (child,) = llama.children()
        assert_has(models(whole, llama)["tiny"], pid=child, size=62208, context=256, can_unload=True)
        assert child not in [server["pid"] for server in whole["servers"]]

        assert ctl("unload", "tiny", "--server", llama.url).stdout == "tiny is unloaded.\n"
        assert llama.state("tiny") == "unloaded"
        watcher.until(lambda whole: not models(whole, llama))

        llama.kill()
        whole = watcher.until(lambda whole: not entry(whole, llama)["pid"])
        assert not entry(whole, llama)["answering"] and "has ended" in entry(whole, llama)["problem"]


@needs_root
def test_the_guard_unloads_the_idle_model_and_leaves_the_one_that_is_loading(rig):
    """The servers run on the CPU. They inherit the GPU's node, and their figures are the test's."""
    node = os.open(rig.node, os.O_PATH)
    with Llama(pass_fds=[node]) as llama:
        os.close(node)
        llama.load("tiny")
        wait_for(lambda: llama.state("tiny") == "loaded")
        (idle,) = llama.children()

        # Reading a pipe that nobody writes is loading without end.
        (llama.dir / "junk.gguf").unlink()
        os.mkfifo(llama.dir / "junk.gguf")
        llama.load("junk")
        (loading,) = wait_for(lambda: set(llama.children()) - {idle})
        jobs = rig.adopt(idle, node).hold(8 * GIB), rig.adopt(loading, node).hold(10 * GIB)

        with rig.serve("--guard", "unload") as serve:
            pass_samples(rig.gpu, 5)
            jobs[1].hold(15.5 * GIB)
            assert_has(serve.wait_for_event("remedy"), remedy="unload", model="tiny", pid=idle)
            wait_for(lambda: llama.state("tiny") == "unloaded")
        assert llama.state("junk") == "loading" and llama.children() == [loading]


def test_a_client_that_loads_it_again_is_reported():
    with Llama() as llama:
        llama.load("tiny")
        wait_for(lambda: llama.state("tiny") == "loaded")
        client = threading.Thread(
            target=lambda: wait_for(lambda: llama.state("tiny") == "unloaded") and llama.load("tiny"))
        client.start()
        result = ctl("unload", "tiny", "--server", llama.url, status=1)
        client.join()
    assert "loaded tiny again" in result.stderr


@pytest.mark.parametrize("single", [False, True])
def test_a_sleeping_model_stays_asleep(host, single):
    name = "tiny.gguf" if single else "tiny"
    with Llama("--sleep-idle-seconds", 1, single=single) as llama, Watcher(host) as watcher:
        llama.load("tiny")
        watcher.until(has_state(llama, name, "sleeping"))

        # Polls go by samples, and these are as many as a minute has by default.
        assert all(has_state(llama, name, "sleeping")(watcher.next()) for _ in range(60))
        assert llama.ask("/props")["is_sleeping"] if single else llama.state("tiny") == "sleeping"


def test_a_single_model_with_a_key(host):
    with Llama(single=True, key="s3cret") as llama:
        write(Path(os.environ["XDG_CONFIG_HOME"], f"spillway/keys/localhost:{llama.port}"), "s3cret")
        found = models(snapshot(host), llama)["tiny.gguf"]
        assert_has(found, state="loaded", pid=llama.process.pid, can_unload=False)
        assert "end its process" in ctl("unload", "tiny.gguf", "--server", llama.url, status=3).stderr


@needs_root
def test_another_users_ollama_is_found_listed_and_unloads(host):
    with Ollama() as ollama, Watcher(host, prefix=BLIND) as watcher:
        whole = watcher.until(lambda whole: entry(whole, ollama))
        assert_has(entry(whole, ollama), kind="ollama", answering=True, pid=ollama.process.pid)

        ollama.load("tiny")
        ollama.load("other")
        whole = watcher.until(lambda w: sum(bool(m["pid"]) for m in models(w, ollama).values()) == 2)
        tiny = models(whole, ollama)["tiny:latest"]
        assert {model["pid"] for model in models(whole, ollama).values()} <= set(ollama.children())
        assert tiny["on_cpu_percent"] == 100 and 200 < tiny["expires_in_s"] <= 300

        assert ctl("unload", "tiny:latest", prefix=BLIND).stdout == "tiny:latest is unloaded.\n"
        assert [model["name"] for model in ollama.ask("/api/ps")["models"]] == ["other:latest"]
        wait_for(lambda: tiny["pid"] not in ollama.children(), "the matched runner to be the one that goes")


def test_a_server_that_is_exiting_leads_to_no_other_socket(host):
    rename = "open('/proc/self/comm', 'w').write('llama-server')"
    with ScriptedServer({}) as bystander, subprocess.Popen([sys.executable, "-c", rename]) as zombie:
        os.waitid(os.P_PID, zombie.pid, os.WEXITED | os.WNOWAIT)
        snapshot(host)
    assert bystander.requests == []
