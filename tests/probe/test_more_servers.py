"""ComfyUI, KoboldCpp, vLLM and SGLang as their sources answer, Unix sockets, and containers' names."""

import json
import subprocess
import sys

import pytest

from support.machine import GIB, MIB, write
from support.programs import Watcher, assert_has, by_pid, ctl, device, snapshot
from support.servers import HANG, ScriptedServer, find_program, write_gguf

HEX = "0123456789abcdef" * 4


@pytest.fixture
def gpu(machine):
    return machine.add_radeon(used=12 * GIB)


def unload(machine, server, name, **options):
    return ctl("unload", name, "--sysroot", machine.root, "--server", server.url, **options)


def list_posts(server):
    return [(request.path, request.body) for request in server.requests if request.method == "POST"]


def find_model(machine, server):
    (model,) = snapshot(machine, "--server", server.url)["models"]
    return model


class ComfyUi(ScriptedServer):
    def __init__(self, reserved=9 * GIB, queue=0, kind="cuda"):
        self.device = {"name": "cuda:0 GPU : native", "type": kind, "index": 0, "vram_total": 16 * GIB,
                       "vram_free": 7 * GIB, "torch_vram_total": reserved, "torch_vram_free": 0}
        super().__init__({
            "/system_stats": {"system": {"os": "linux", "argv": ["main.py"]}, "devices": [self.device]},
            "/prompt": {"exec_info": {"queue_remaining": queue}},
            "/models": ["checkpoints", "loras"],
            "/free": lambda _: self.device.update(torch_vram_total=32 * MIB) or (200, b""),
        })


@pytest.mark.parametrize("queue", [0, 2])
def test_comfyui_is_one_model_and_keeps_its_label(machine, gpu, queue):
    with ComfyUi(queue=queue) as server:
        command = ["python3", "/opt/ComfyUI/main.py", "--port", str(server.port)]
        machine.add_process(60, "python3", command).hold(gpu, vram=9 * GIB)
        whole = snapshot(machine, "--server", server.url)
        text = ctl("--sysroot", machine.root, "--server", server.url).stdout

    assert_has(whole["models"][0], name="ComfyUI", pid=60, vram=9 * GIB, requests=queue, can_unload=True)
    assert whole["devices"][0]["processes"][0]["label"] == "ComfyUI/main.py"
    assert ("Working" in text) == (queue > 0) and list_posts(server) == []


def test_comfyui_frees_its_memory(machine, gpu):
    with ComfyUi() as server:
        assert "ComfyUI is unloaded" in unload(machine, server, "comfy").stdout
        assert snapshot(machine, "--server", server.url)["models"] == []
    assert list_posts(server) == [("/free", {"unload_models": True, "free_memory": True})]


@pytest.mark.parametrize("held, is_listed", [(11 * GIB, True), (600 * MIB, False)])
def test_comfyui_with_dynamic_vram_goes_by_what_it_holds(machine, gpu, held, is_listed):
    with ComfyUi(reserved=64 * MIB) as server:
        command = ["python3", "/opt/ComfyUI/main.py", "--port", str(server.port)]
        process = machine.add_process(60, "python3", command).hold(gpu, vram=held)
        assert len(snapshot(machine, "--server", server.url)["models"]) == is_listed

        server.routes["/free"] = lambda _: process.hold(gpu, vram=500 * MIB) and (200, b"")
        assert ("is unloaded" in unload(machine, server, "--all").stdout) == is_listed
        assert snapshot(machine, "--server", server.url)["models"] == []


def test_comfyui_is_not_unloaded_through_ram_that_has_no_room(machine, gpu):
    machine.set_ram(4 * GIB)
    with ComfyUi() as server:
        assert "no room" in unload(machine, server, "comfy", status=3).stderr
    assert list_posts(server) == []


def test_comfyui_on_the_cpu_holds_no_vram(machine):
    with ComfyUi(reserved=64 * GIB, kind="cpu") as server:
        whole = snapshot(machine, "--server", server.url)
    assert whole["servers"][0]["kind"] == "comfyui" and whole["models"] == []


@pytest.mark.parametrize("is_comfyui", [True, False])
def test_a_plain_main_py_is_told_by_its_reply(rig, tmp_path, is_comfyui):
    """Only the port that it would serve on is asked."""
    write(tmp_path / "app/main.py",
          f"import os\nos.open('{rig.node}', os.O_PATH)\nprint(flush=True); input()")
    server = ComfyUi() if is_comfyui else ScriptedServer({})
    with server, ScriptedServer({}) as nccl, subprocess.Popen(
        [sys.executable, "main.py", "--port", str(server.port)], cwd=tmp_path / "app",
        pass_fds=[server.server.fileno(), nccl.server.fileno()],
        stdin=subprocess.PIPE, stdout=subprocess.PIPE,
    ) as process:
        process.stdout.readline()
        with Watcher(rig.machine) as watcher:
            watcher.until(lambda _: server.requests)
            whole = [watcher.fresh() for _ in range(8)][-1]
        process.kill()

    assert [found["kind"] for found in whole["servers"]] == (["comfyui"] if is_comfyui else [])
    assert [problem for problem in whole["problems"] if problem["code"] == "server"] == []
    assert is_comfyui or [request.path for request in server.requests] == ["/system_stats"]
    assert nccl.requests == []


@pytest.mark.parametrize("perf, requests", [({"idle": 1, "queue": 0}, 0), ({"idle": 0, "queue": 2}, 3),
                                            ({"idle": 0}, 1), ({}, None)])
def test_koboldcpp_tells_its_work(machine, perf, requests):
    routes = {"/api/v1/model": {"result": "koboldcpp/m"}, "/api/extra/perf": perf,
              "/api/admin/list_options": []}
    with ScriptedServer(routes) as server:
        assert_has(find_model(machine, server), requests=requests, can_unload=False)


class Kobold(ScriptedServer):
    """In admin mode."""

    def __init__(self, name="m", **perf):
        model = {"result": f"koboldcpp/{name}"}
        super().__init__({
            "/api/v1/model": model, "/api/extra/perf": {"idle": 1, "queue": 0, **perf},
            "/api/admin/list_options": ["a.kcpps", "initial_model", "unload_model"],
            "/api/admin/reload_config": lambda _: model.update(result="inactive") or {"success": True},
        })


def test_koboldcpp_unloads_in_admin_mode_and_stays_so(machine):
    with Kobold() as server:
        assert "No request brings it back" in unload(machine, server, "m").stdout
    assert list_posts(server) == [("/api/admin/reload_config", {"filename": "unload_model"})]


@pytest.mark.parametrize("name", ["m", "--all"])
def test_koboldcpp_is_not_unloaded_at_work(machine, name):
    with Kobold(idle=0, queue=2) as server:
        assert "answering requests" in unload(machine, server, name, status=3).stderr
    assert list_posts(server) == []


def test_a_model_behind_koboldcpps_password_is_unknown(machine):
    with Kobold("protected-model") as server:
        assert_has(find_model(machine, server), state=None, can_unload=False)
        assert "Loaded" not in ctl("--sysroot", machine.root, "--server", server.url).stdout


class Vllm(ScriptedServer):
    def __init__(self, machine, gpu, *options, dev_mode=True, running=0):
        self.sleep = {"is_sleeping": False}
        gauges = ('# TYPE vllm:num_requests_running gauge\n'
                  f'vllm:num_requests_running{{engine="0",model_name="m"}} {running}.0\n'
                  'vllm:num_requests_waiting{engine="0",model_name="m"} 0.0\n'
                  'vllm:num_requests_waiting_by_reason{reason="capacity"} 7.0\n')
        routes = {"/v1/models": {"data": [{"id": "m", "owned_by": "vllm"}]},
                  "/metrics": (200, gauges.encode())}
        if dev_mode:
            routes.update({"/is_sleeping": self.sleep,
                           "/sleep?level=1": lambda _: self.sleep.update(is_sleeping=True) or (200, b"")})
        super().__init__(routes)
        machine.add_process(60, "vllm", ["vllm", "serve", "m", "--port", str(self.port), *options])
        machine.add_process(61, "VLLM::EngineCore", parent=60).hold(gpu, vram=8 * GIB)


def test_vllm_unloads_by_sleeping(machine, gpu):
    with Vllm(machine, gpu, "--enable-sleep-mode", running=0) as server:
        whole = snapshot(machine, "--server", server.url)
        assert_has(whole["models"][0], state="loaded", requests=0, can_unload=True, unloads_to_ram=True)
        assert by_pid(whole["devices"][0])[61]["worker_of"] == 60
        assert "holds 8.0 GiB" in ctl("--sysroot", machine.root, "--server", server.url).stdout

        assert "m is unloaded" in unload(machine, server, "m").stdout
        assert_has(find_model(machine, server), state="sleeping", requests=0, can_unload=False)
    assert [path for path, _ in list_posts(server)] == ["/sleep?level=1"]


@pytest.mark.parametrize("options, dev_mode", [([], True), (["--enable-sleep-mode"], False)])
def test_vllm_is_not_put_to_sleep_unless_it_can_be(machine, gpu, options, dev_mode):
    with Vllm(machine, gpu, *options, dev_mode=dev_mode) as server:
        assert_has(find_model(machine, server), requests=0, can_unload=False)
        assert "cannot unload" in unload(machine, server, "m", status=3).stderr
    assert list_posts(server) == []


@pytest.mark.parametrize("running, ram, reason", [(2, 40 * GIB, "answering"), (0, 4 * GIB, "no room")])
def test_vllm_is_not_put_to_sleep_at_work_or_into_full_ram(machine, gpu, running, ram, reason):
    machine.set_ram(ram)
    with Vllm(machine, gpu, "--enable-sleep-mode", running=running) as server:
        assert find_model(machine, server)["requests"] == running
        assert reason in unload(machine, server, "m", status=3).stderr
    assert list_posts(server) == []


def test_vllm_is_not_put_to_sleep_while_its_work_is_unknown(machine, gpu):
    with Vllm(machine, gpu, "--enable-sleep-mode", "--disable-log-stats") as server:
        server.routes["/metrics"] = (200, b"process_open_fds 20.0\n")
        assert "does not tell" in unload(machine, server, "m", status=3).stderr
    assert list_posts(server) == []


@pytest.mark.parametrize("line, folder, names", [
    ("0::/job/step", "job", ("memory.max", "memory.current", "inactive_file")),
    ("4:memory:/job/step", "memory/job",
     ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file")),
], ids=["v2", "v1"])
@pytest.mark.parametrize("cache, status", [(GIB, 3), (5 * GIB, 0)])
def test_vllm_is_not_put_to_sleep_past_its_own_memory_limit(machine, gpu, line, folder, names, cache, status):
    group = machine.root / "sys/fs/cgroup" / folder
    write(group / names[0], 16 * GIB)
    write(group / "step" / names[0], "max")
    write(group / names[1], 12 * GIB)
    write(group / "memory.stat", f"anon 5\n{names[2]} {cache}")
    with Vllm(machine, gpu, "--enable-sleep-mode") as server:
        write(machine.processes[60].dir / "cgroup", line)
        assert ("no room" in unload(machine, server, "m", status=status).stderr) == bool(status)


def test_a_path_that_a_server_lacks_is_asked_for_once(machine, gpu):
    with Vllm(machine, gpu, dev_mode=False) as server, Watcher(machine, "--server", server.url) as watcher:
        watcher.until(lambda _: sum(request.path == "/metrics" for request in server.requests) >= 3)
    assert sum(request.path == "/is_sleeping" for request in server.requests) == 1


@pytest.mark.parametrize("routes, requests", [
    ({"/v1/loads?include=core": {"loads": [{"num_running_reqs": 1, "num_waiting_reqs": 2}] * 2}}, 6),
    ({"/get_load": [{"dp_rank": 0, "num_reqs": 0}]}, 0), ({}, None)])
def test_sglang(machine, gpu, routes, requests):
    listed = {"data": [{"id": "Qwen/Qwen3-8B", "owned_by": "sglang", "max_model_len": 40960}]}
    with ScriptedServer({"/v1/models": listed, **routes}) as server:
        command = ["python3", "-m", "sglang.launch_server", "--model-path", "Qwen/Qwen3-8B",
                   "--port", str(server.port)]
        machine.add_process(60, "python3", command)
        machine.add_process(61, "sglang::scheduler", parent=60).hold(gpu, vram=8 * GIB)
        whole = snapshot(machine, "--server", server.url)

    assert whole["servers"][0]["kind"] == "sglang" and by_pid(whole["devices"][0])[61]["label"] == "Qwen3-8B"
    assert_has(whole["models"][0], pid=60, context=40960, requests=requests, can_unload=False)
    assert not any("health" in request.path for request in server.requests)


@pytest.mark.parametrize("create, name, ram, unloads", [
    (ComfyUi, "ComfyUI/main.py", 40 * GIB, True),
    (lambda: ComfyUi(queue=1), "ComfyUI/main.py", 40 * GIB, False),
    (ComfyUi, "ComfyUI/main.py", 6 * GIB, False),
    (Kobold, "koboldcpp.py", 40 * GIB, False),
    (None, "vllm", 40 * GIB, False),
], ids=["idle", "working", "short of RAM", "koboldcpp", "vllm"])
def test_the_guard_unloads_only_where_nothing_is_lost(machine, gpu, tmp_path, create, name, ram, unloads):
    """Twenty calm seconds are recorded, and then another process fills the GPU."""
    machine.add_process(7, "game").hold(gpu, vram=GIB)
    machine.set_ram(ram)
    with create() if create else Vllm(machine, gpu, "--enable-sleep-mode") as server:
        if create:
            command = ["python3", f"/opt/{name}", "--port", str(server.port)]
            machine.add_process(60, "python3", command).hold(gpu, vram=8 * GIB)
        calm = snapshot(machine, "--server", server.url)
        machine.processes[7].hold(gpu, vram=7.9 * GIB)
        gpu.set_memory(vram=15.9 * GIB)
        full = snapshot(machine, "--server", server.url)
    assert_has(full["models"][0], pid=60, can_unload=True)
    write(tmp_path / "recording", "\n".join(
        json.dumps({**(calm if second < 20 else full), "boottime_s": second, "interval_s": 1})
        for second in range(26)))

    events = ctl("serve", "--replay", tmp_path / "recording", "--guard", "unload", "--json").stdout
    assert ("unload" in [json.loads(line).get("remedy") for line in events.splitlines()]) == unloads


def test_the_real_llama_cpp_is_found_on_a_unix_socket(machine, tmp_path_factory):
    folder = tmp_path_factory.mktemp("socket")
    machine.use_real_proc()
    command = [find_program("llama-server"), "--host", "llama.sock", "--offline", "--threads", "1",
               "-m", write_gguf(folder / "tiny.gguf")]
    with subprocess.Popen(command, cwd=folder, env={"HOME": str(folder)}, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as server:
        try:
            with Watcher(machine) as watcher:
                whole = watcher.until(lambda found: [m["state"] for m in found["models"]] == ["loaded"])
            named = snapshot(machine, "--server", f"unix://{folder}//llama.sock")
        finally:
            server.kill()

    assert_has(whole["models"][0], server=f"unix:{folder}/llama.sock", name="tiny.gguf", pid=server.pid)
    assert named["servers"] == whole["servers"]


def test_bad_socket_paths(machine, tmp_path):
    for path in ["unix:relative.sock", "/" + "x" * 108]:
        assert "socket’s path" in ctl("--server", path, "--sysroot", machine.root, status=2).stderr
    (server,) = snapshot(machine, "--server", "/no/such.sock")["servers"]
    assert "Nothing listens there" in server["problem"]


def add_container(machine, gpu, scope="docker", pid=7, name=HEX):
    machine.add_process(pid, "triton", cgroup=f"/system.slice/{scope}-{name}.scope").hold(gpu, vram=GIB)


@pytest.mark.parametrize("scope, path, content, engine", [
    ("docker", f"docker/containers/{HEX}/config.v2.json", {"ID": HEX, "Name": "/inference"}, "docker"),
    ("libpod", "containers/storage/overlay-containers/containers.json",
     [{"id": HEX[::-1], "names": ["other"]}, {"id": HEX, "names": ["inference"]}], "podman"),
    ("libpod", "containers/storage/overlay-containers/volatile-containers.json",
     [{"id": HEX, "names": ["inference"]}], "podman")])
@pytest.mark.parametrize("is_rootless", [False, True])
def test_a_containers_name_comes_from_its_engines_files(machine, gpu, tmp_path, scope, path, content, engine,
                                                        is_rootless):
    add_container(machine, gpu, scope)
    folder = str(tmp_path / "data").lstrip("/") if is_rootless else "var/lib"
    write(machine.root / folder / path, json.dumps(content))

    assert_has(by_pid(device(machine))[7], container=f"{engine} 0123456789ab", container_name="inference",
               label=f"triton ({engine} inference)")


@pytest.fixture
def short_root(machine, tmp_path_factory):
    """The machine under a path that leaves room for a socket's."""
    (machine.root / "run").mkdir()
    root = tmp_path_factory.mktemp("s") / "r"
    root.symlink_to(machine.root)
    return root


def test_a_containers_name_comes_from_dockers_socket(machine, gpu, short_root):
    add_container(machine, gpu)
    with ScriptedServer({f"/containers/{HEX}/json": {"Name": "/a\x1b[2J"}},
                        short_root / "run/docker.sock") as engine:
        assert by_pid(device(short_root))[7]["container_name"] == "a�[2J"
    assert len(engine.requests) == 1


def test_an_engine_that_hangs_is_asked_once_and_leaves_the_ids(machine, gpu, short_root):
    add_container(machine, gpu)
    add_container(machine, gpu, pid=8, name=HEX[::-1])
    with ScriptedServer({"*": HANG}, short_root / "run/docker.sock") as engine:
        assert by_pid(device(short_root))[7]["label"] == "triton (docker 0123456789ab)"
    assert len(engine.requests) == 1
