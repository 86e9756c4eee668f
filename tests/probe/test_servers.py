"""Model servers that are scripted: the kinds that cannot be installed, and those that misbehave."""

import contextlib
import os
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from support.machine import GIB, write
from support.programs import Watcher, assert_has, by_pid, ctl, set_setting, snapshot
from support.servers import HANG, IMPOSTOR, ScriptedOllama, ScriptedServer, free_port


@pytest.fixture
def gpu(machine):
    return machine.add_radeon(used=12 * GIB)


def unload(machine, server, name, **options):
    return ctl("unload", name, "--sysroot", machine.root, "--server", server.url, **options)


def test_ollamas_own_figure_explains_what_the_kernel_does_not(machine, gpu):
    machine.add_process(7, "game").hold(gpu, vram=2 * GIB)
    with ScriptedOllama(machine, size=10 * GIB, vram=9 * GIB) as ollama:
        address = f"127.0.0.1:{ollama.port}"
        whole = snapshot(machine, "--server", address)
        assert_has(by_pid(whole["devices"][0])[901], label="qwen3:14b", vram=9 * GIB, vram_from_server=True)
        assert whole["devices"][0]["unattributed"] == GIB
        assert_has(whole["models"][0], pid=901, on_cpu_percent=10, server=ollama.url)

        text = ctl("--sysroot", machine.root, "--server", address).stdout
        assert "qwen3:14b  Loaded · holds 9.0 GiB · 10.0 GiB in all · 10 % on the CPU · PID 901" in text
        assert "as its server reports it" in text

        gpu.set_memory(vram=5 * GIB)
        assert by_pid(snapshot(machine, "--server", address)["devices"][0])[901]["vram"] == 3 * GIB

        ollama.runner.hold(gpu, vram=GIB)
        found = by_pid(snapshot(machine, "--server", address)["devices"][0])[901]
        assert_has(found, label="qwen3:14b", vram=GIB, vram_from_server=False)


def test_nothing_loaded_is_not_the_same_as_not_answering(machine, gpu):
    with ScriptedOllama(machine) as ollama, Watcher(machine, "--server", ollama.url) as watcher:
        ollama.models.clear()
        watcher.until(lambda whole: whole["servers"] and whole["servers"][0]["unit"] and not whole["models"])
        assert "Nothing loaded" in ctl("--sysroot", machine.root, "--server", ollama.url).stdout

        ollama.__exit__()
        machine.processes[900].exit()
        (problem,) = watcher.until(lambda whole: whole["problems"])["problems"]
        assert "not answering" in problem["message"] and "ollama.service" in problem["message"]


def test_llama_swap(machine, gpu):
    running = [{"model": "org/a b", "state": "ready", "proxy": "http://localhost:5801"},
               {"model": "..", "state": "starting"}, {"model": "old", "state": "stopped"}]
    routes = {"/running": {"running": running}, "/models": {"data": []},
              "/api/models/unload/org/a%20b": lambda _: running.pop(0) and b"OK"}
    with ScriptedServer(routes) as server:
        machine.add_process(50, "llama-swap")
        machine.add_process(51, "llama-server", ["llama-server", "--port", "5801"], parent=50).hold(gpu)
        with Watcher(machine, "--server", server.url) as watcher:
            whole = watcher.until(lambda whole: whole["models"] and whole["models"][0]["pid"])
        assert [(m["name"], m["state"], m["pid"], m["can_unload"]) for m in whole["models"]] == [
            ("org/a b", "loaded", 51, True), ("..", "loading", None, False)]
        assert whole["devices"][0]["processes"][0]["label"] == "org/a b"

        unload(machine, server, "..", status=3)
        unload(machine, server, "org/a b")
    assert {request.path for request in server.requests} == {"/running", "/api/models/unload/org/a%20b"}


def test_lm_studio(machine):
    instances = [{"id": "gemma"}, {"id": "gemma:2"}]
    listed = [{"key": "gemma", "size_bytes": GIB, "loaded_instances": instances},
              {"key": "idle", "loaded_instances": []}]
    routes = {"/api/v1/models": {"models": listed}, "*": {"error": "Unexpected endpoint"},
              "/api/v1/models/unload": lambda r: instances.remove({"id": r.body["instance_id"]}) or {}}
    with ScriptedServer(routes) as server:
        unload(machine, server, "gemma:2")
        whole = snapshot(machine, env={"SPILLWAY_SERVERS": f" {server.url}/v1/ ,"})
    assert [(model["name"], model["size"]) for model in whole["models"]] == [("gemma", GIB)]
    assert whole["servers"][0]["kind"] == "lm-studio"


OLD_LM_STUDIO = {
    "/api/v0/models": {"data": [{"id": "qwen/qwen3-8b", "state": "not-loaded"},
                                {"id": "google/gemma-3-4b", "state": "loaded"}]},
    "/v1/models": {"data": [{"id": "qwen/qwen3-8b", "owned_by": "organization_owner"}]},
    "*": {"error": "Unexpected endpoint or method."},
}


@pytest.mark.parametrize("has_process", [False, True])
def test_lm_studio_before_its_present_api(machine, has_process):
    with ScriptedServer(OLD_LM_STUDIO) as server:
        if has_process:
            machine.add_process(50, "lm-studio", ["lm-studio", "--port", str(server.port)])
        with Watcher(machine, "--server", server.url) as watcher:
            whole = watcher.until(lambda whole: whole["models"])
            watcher.until(lambda _: [asked.path for asked in server.requests][-4:] == ["/api/v0/models"] * 4)

    assert_has(whole["servers"][0], kind="lm-studio", answering=True)
    assert [(m["name"], m["can_unload"]) for m in whole["models"]] == [("google/gemma-3-4b", False)]


@pytest.mark.parametrize("answer, names", [
    ("koboldcpp/Cydonia-24B", ["Cydonia-24B"]), ("inactive", []), ("koboldcpp/protected-model", ["…"])])
def test_koboldcpp_does_not_pass_for_ollama(machine, answer, names):
    imitation = {"name": "koboldcpp", "model": answer, "size": 394998579, "size_vram": 394998579}
    routes = {"/api/ps": {"models": [imitation] * 2}, "/api/v1/model": {"result": answer},
              "/models": {"data": [{"id": answer, "owned_by": "koboldcpp"}]}}
    with ScriptedServer(routes) as server:
        whole = snapshot(machine, "--server", server.url)

    assert_has(whole["servers"][0], kind="koboldcpp", answering=True)
    assert [(m["name"], m["size"], m["vram"], m["can_unload"]) for m in whole["models"]] == [
        (name, None, None, False) for name in names]


@pytest.mark.parametrize("comm, command, kind, routes", [
    (".ollama-wrapped", "/nix/store/a/bin/ollama serve", "ollama", {"/api/ps": {"models": [{"name": "m"}]}}),
    (".llama-server-w", "/nix/store/a/bin/llama-server serve", "llama.cpp",
     {"/models": {"data": [{"id": "m"}]}}),
    (".llama-swap-wra", "llama-swap serve", "llama-swap", {"/running": {"running": [{"model": "m"}]}}),
    (".vllm-wrapped", "/a/.vllm-wrapped serve", "vllm", {"/v1/models": {"data": [{"id": "m"}]}}),
    ("llama", "llama serve -hf org/m", "llama.cpp", {"/models": {"data": [{"id": "m"}]}}),
    ("llama", "llama cli -hf org/m", None, {"/models": {"data": [{"id": "m"}]}}),
    ("koboldcpp-linux", "./koboldcpp-linux-x64 serve", "koboldcpp",
     {"/api/v1/model": {"result": "koboldcpp/m"}}),
    ("lm-studio", "lm-studio serve", "lm-studio", OLD_LM_STUDIO),
])
def test_a_server_is_found_under_each_of_its_names(machine, tmp_path, comm, command, kind, routes):
    machine.use_real_proc()
    write(tmp_path / command.split()[1], IMPOSTOR)
    with ScriptedServer(routes) as server, subprocess.Popen(
        command.split(), executable=sys.executable, cwd=tmp_path, pass_fds=[server.server.fileno()],
        env={"COMM": comm, "PYTHONHOME": sys.base_prefix}, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
    ) as process:
        process.stdout.readline()
        whole = snapshot(machine)

    found = [(entry["kind"], entry["answering"]) for entry in whole["servers"] if entry["pid"] == process.pid]
    assert found == ([(kind, True)] if kind else [])
    assert [model["server"] for model in whole["models"]].count(server.url) == len(found)


def test_vllms_workers_go_under_the_models_name(machine, gpu):
    with ScriptedServer({"/v1/models": {"data": [{"id": "Qwen/Qwen3-8B", "owned_by": "vllm"}]}}) as server:
        command = ["python3", "/venv/bin/vllm", "serve", "Qwen/Qwen3-8B", "--port", str(server.port)]
        machine.add_process(60, "vllm", command)
        machine.add_process(61, "VLLM::EngineCore", parent=60)
        machine.add_process(62, "VLLM::Worker_TP0", parent=61).hold(gpu, vram=GIB)
        set_setting("servers", f"['{server.url}']")
        whole = snapshot(machine)
    assert_has(whole["models"][0], name="Qwen/Qwen3-8B", pid=60, can_unload=False)
    assert whole["devices"][0]["processes"][0]["label"] == "Qwen3-8B"


def test_a_server_with_an_interpreters_name_is_found_by_its_gpu(machine, gpu):
    with ScriptedServer({"/v1/models": {"data": [{"id": "Qwen/Qwen3-8B", "owned_by": "vllm"}]}}) as server:
        command = ["python3", "-m", "vllm.entrypoints.openai.api_server", "--port", str(server.port)]
        machine.add_process(60, "python3", command).hold(gpu, vram=GIB)
        assert_has(snapshot(machine, "--server", server.url)["models"][0], name="Qwen/Qwen3-8B", pid=60)


def test_the_states_of_llama_cpp(machine):
    listed = [{"id": "a\x1b[2J", "status": {"value": "unloaded", "failed": True}},
              {"id": "b", "status": {"value": "downloading"}}, {"id": "c", "status": {"value": "unloaded"}}]
    with ScriptedServer({"/models": {"data": listed}}) as server:
        found = snapshot(machine, "--server", server.url)["models"]
        assert [(m["name"], m["state"]) for m in found] == [("a�[2J", "failed"), ("b", "downloading")]

        server.routes["*"] = server.routes["/models"] = (503, {"error": {"message": "Loading model"}})
        assert snapshot(machine, "--server", server.url)["models"][0]["state"] == "loading"


@pytest.mark.parametrize("state, listed", [("incomplete", []), ("downloading", [("b", None)])])
def test_a_download_gets_no_process(machine, gpu, state, listed):
    with ScriptedServer({"/models": {"data": [{"id": "b", "status": {"value": state}}]}}) as server:
        machine.add_process(50, "llama-server", ["llama-server", "--port", str(server.port)])
        machine.add_process(51, "worker", parent=50).hold(gpu, vram=11 * GIB)
        whole = snapshot(machine, "--server", server.url)

    assert [(model["name"], model["pid"]) for model in whole["models"]] == listed
    assert whole["servers"][0]["pid"] == 50 and whole["devices"][0]["processes"][0]["label"] == "worker"


def test_a_key_goes_only_to_its_own_server(machine):
    def serve():
        return ScriptedServer({"/running": {"running": []}})

    with serve() as first, serve() as second, serve() as third, serve() as proxy:
        write(Path(os.environ["XDG_CONFIG_HOME"], f"spillway/keys/127.0.0.1:{third.port}"), "filed")
        set_setting("servers", f"['{third.url}']")
        env = {"SPILLWAY_API_KEY": "s3cret", "http_proxy": proxy.url, "no_proxy": ""}
        whole = snapshot(machine, "--server", first.url, "--server", second.url, env=env)
        snapshot(machine, env=env)

    keys = [{request.key for request in server.requests} for server in (first, second, third, proxy)]
    assert keys == [{"Bearer s3cret"}, {None}, {"Bearer filed"}, set()]
    assert "s3cret" not in str(whole)


@pytest.mark.parametrize("answer, cause", [
    (HANG, "does not answer in time"),
    ((401, {"error": {"message": "Invalid API Key"}}), "wants an API key"),
    ((302, b"", ("Location", "/elsewhere")), "redirects"),
    (b"<html>Welcome</html>", "not JSON"),
    (b"[" * 100000, "not JSON"),
    (b" " * (4 * 2**20 + 1), "larger than 4 MiB"),
    ((500, {"error": "out of\nluck"}), "HTTP 500 (out of luck)"),
    (b"[" + b"{}," * 2**20 + b"0]", "too many values"),
], ids=range(8))
def test_a_bad_server_is_one_problem_and_sampling_goes_on(machine, gpu, answer, cause):
    with ScriptedServer({"*": answer}) as server, Watcher(machine, "--server", server.url) as watcher:
        n_samples = 0
        while not watcher.next()["problems"]:
            n_samples += 1

    (problem,) = watcher.last["problems"]
    assert cause in problem["message"] and not watcher.last["servers"][0]["answering"]
    assert "/elsewhere" not in [request.path for request in server.requests]
    assert answer is not HANG or n_samples > 5


def test_retries_back_off_until_it_answers(machine):
    with ScriptedServer({"*": (302, b"")}) as server, Watcher(machine, "--server", server.url) as watcher:
        watcher.until(lambda _: len(server.requests) == 2)
        server.routes["*"] = {"running": []}
        watcher.until(lambda whole: whole["servers"][0]["answering"])

    first, second, third = (request.time_s for request in server.requests[:3])
    assert second - first >= 2 and third - second >= 4


def test_unloading_waits_for_the_server_to_confirm(machine):
    with ScriptedOllama(machine, "tiny:latest") as ollama:
        def list_models(_):
            asked = [request for request in ollama.requests if request.path == "/api/generate"]
            return {"models": [] if asked and time.monotonic() > asked[0].time_s + 1 else ollama.models}

        ollama.routes.update({"/api/ps": list_models, "/api/generate": (404, {"error": "no such model"})})
        assert "tiny:latest" in unload(machine, ollama, "big", status=3).stderr
        assert "no such model" in unload(machine, ollama, "tiny", status=3).stderr

        ollama.requests.clear()
        ollama.routes["/api/generate"] = {}
        unload(machine, ollama, "tiny")
        assert list_models(None) == {"models": []}
    assert {"model": "tiny:latest", "keep_alive": 0} in [request.body for request in ollama.requests]


def test_a_port_where_nothing_listens(machine):
    (server,) = snapshot(machine, "--server", f"localhost:{free_port()}")["servers"]
    assert "Nothing listens" in server["problem"]


@pytest.mark.parametrize("address", ["", "ftp://host", "host:99999", "a b", "http://ada:s3cret@host", ":80"])
def test_a_bad_address_is_refused(address):
    assert "s3cret" not in ctl("--demo", "--server", address, status=2).stderr


def test_unloading_by_a_part_of_the_name_or_all(machine):
    def forget(body):
        ollama.models[:] = [model for model in ollama.models if model["name"] != body["model"]]
        return {}

    def list_names():
        return [model["name"] for model in ollama.models]

    with ScriptedOllama(machine) as ollama:
        ollama.models += [{**ollama.models[0], "name": name} for name in ("qwen3:4b", "Gemma3:12b", "phi")]
        ollama.routes["/api/generate"] = lambda _: forget(
            [request for request in ollama.requests if request.path == "/api/generate"][-1].body)

        complaint = unload(machine, ollama, "qwen", status=2).stderr
        assert "qwen3:14b" in complaint and "qwen3:4b" in complaint and len(list_names()) == 4
        unload(machine, ollama, "", status=3)
        unload(machine, ollama, "gEMMA")
        assert list_names() == ["qwen3:14b", "qwen3:4b", "phi"]
        assert unload(machine, ollama, "--all").stdout.count("is unloaded") == 3 and list_names() == []
        assert "No model is loaded" in unload(machine, ollama, "--all").stdout


def test_one_deadline_covers_a_servers_whole_turn(machine):
    with ScriptedOllama(machine) as ollama:
        ollama.models += [{**ollama.models[0], "name": f"m{i}", "digest": str(i)} for i in range(3)]
        answer = ollama.routes["/api/show"]
        ollama.routes["/api/show"] = lambda _: ollama.closing.wait(2) or answer
        assert len(snapshot(machine, "--server", ollama.url)["models"]) == 4
        assert sum(request.path == "/api/show" for request in ollama.requests) <= 2


def test_endless_interim_replies_end(machine):
    def serve():
        with contextlib.suppress(OSError), listener.accept()[0] as connection:
            while True:
                connection.sendall(b"HTTP/1.1 100 Continue\r\n\r\n" * 4096)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        whole = snapshot(machine, "--server", f"http://127.0.0.1:{listener.getsockname()[1]}")
    assert "does not answer in time" in whole["servers"][0]["problem"]
