"""What the JSON and the metrics keep to themselves."""

import json
import re

import pytest

from support.machine import GIB, write
from support.programs import assert_has, by_pid, ctl, device
from support.servers import ScriptedOllama, ScriptedServer

KEY = "Zk3vQ9xT7mWb2LrY8pNc4HsD"


def add_process(machine, gpu, command, pid=7, **facts):
    process = machine.add_process(pid, command[0].split("/")[-1].split()[0], command, uid=1000, **facts)
    (process.dir / "cwd").symlink_to("/home/ada/private-folder")
    return process.hold(gpu, vram=GIB)


def get_metrics(machine, *options, **settings):
    return ctl("metrics", "--sysroot", machine.root, *options, **settings).stdout


@pytest.mark.parametrize("words, brief", [
    ("python3|-u|/srv/train.py|--data|/srv/birds|--lr|1e-4|--epochs=3|--name=x|7",
     "python3 -u /srv/train.py --data *** --lr 1e-4 --epochs=3 --name=*** 7"),
    ("python3|-m|vllm.entrypoints.openai.api_server|--api-key|1234|5678|--port|8000",
     "python3 -m vllm.entrypoints.openai.api_server --api-key *** *** --port 8000"),
    ("llama-server|-m|a.gguf|-ngl|99|-ctk|q8_0|-c|4096|--seed|-1|--prompt|1 or --two",
     "llama-server -m *** -ngl 99 -ctk *** -c 4096 --seed -1 --prompt ***"),
    ("mysql|-phunter2|-p|1234|--pin=1234|--otp|123456", "mysql -p*** -p *** --pin=*** --otp ***"),
    ("steam|-login|ada|1234", "steam -l*** *** ***"),
    ("xfreerdp|/u:ada|/p:hunter2", "xfreerdp *** ***"),
    ("java|-Dpass=hunter2|-jar|app.jar", "java -D*** -j*** app.jar"),
    ("game|+password|1234", "game *** ***"),
    ("python3|-c|print('hunter2')", "python3 -c ***"),
    (f"tool|--{KEY}|--a b", "tool *** ***"),
    ("/opt/my env/python3|train.py|--2fa|123456", "/opt/my env/python3 train.py --2fa ***"),
    ("bash|-s|--|hunter2", "bash -s -- ***"),
    ("chrome --type=gpu-process hunter2", "chrome --type=*** ***"),
    ("C:\\Program Files\\Game.exe|-dx12", "C:\\Program Files\\Game.exe -d***"),
])
def test_a_command_keeps_only_what_is_harmless(machine, gpu, words, brief):
    add_process(machine, gpu, words.split("|"))
    assert_has(by_pid(device(machine))[7], command=brief, folder=None)


@pytest.mark.parametrize("command", [["status"], ["topology"], ["watch", "--count", 1]])
def test_full_commands_are_given_only_when_asked_for(machine, gpu, tmp_path, command):
    def ask(*options):
        return ctl(*command, "--json", *options).stdout

    def get_process(line):
        return by_pid(json.loads(line)["devices"][0])[7]

    add_process(machine, gpu, ["render", "--scene", "attic.blend", "--token", "hunter2"])
    full = ask("--sysroot", machine.root, "--full-commands")
    assert_has(get_process(full), command="render --scene attic.blend --token ***",
               folder="/home/ada/private-folder")

    write(tmp_path / "recording", full)
    for source in (["--sysroot", machine.root], ["--replay", tmp_path / "recording"]):
        assert_has(get_process(ask(*source)), command="render --scene *** --token ***", folder=None)


def test_the_metrics_tell_no_folder_notebook_or_containers_name(machine, gpu):
    container = "0123456789abcdef" * 4
    add_process(machine, gpu, ["python3", "main.py"], 7)
    kernel = add_process(machine, gpu, ["python3", "-m", "ipykernel_launcher", "-f", "kernel-1.json"], 8)
    write(kernel.dir / "environ", b"JPY_SESSION_NAME=private-notebook.ipynb\0")
    add_process(machine, gpu, ["llama-server", "-m", "model.gguf"], 9)
    add_process(machine, gpu, ["triton"], 10, cgroup=f"/system.slice/docker-{container}.scope")
    write(machine.root / f"var/lib/docker/containers/{container}/config.v2.json", '{"Name": "/private-box"}')
    add_process(machine, gpu, ["python3", "/opt/ComfyUI/main.py"], 11)

    assert ["private" in process["label"] for _, process in sorted(by_pid(device(machine)).items())] == [
        True, True, True, True, False]
    metrics = get_metrics(machine)
    assert "private" not in metrics
    for holder in ("main.py", "ipykernel_launcher", "llama-server", "triton (docker 0123456789ab)",
                   "ComfyUI/main.py"):
        assert re.search(rf'holder="{re.escape(holder)}",user="\w+"}} {GIB}$', metrics, re.MULTILINE)


def test_a_loading_model_is_not_named_after_its_folder_in_the_metrics(machine, gpu):
    with ScriptedServer({"*": (503, {"error": {"message": "Loading model"}})}) as server:
        add_process(machine, gpu, ["llama-server", "-m", "model.gguf", "--port", str(server.port)])
        assert "private-folder  Loading" in ctl("--sysroot", machine.root, "--server", server.url).stdout
        metrics = get_metrics(machine, "--server", server.url)
    assert 'state="loading"' in metrics and "private" not in metrics


def test_under_hidepid_neither_metrics_nor_claims_name_a_program(machine, gpu, start_job):
    write(machine.root / "proc/mounts", "proc /proc proc rw,relatime,hidepid=invisible 0 0")
    add_process(machine, gpu, ["blender"], 7)
    add_process(machine, gpu, ["python3", "train.py"], 8)
    assert f'holder="unknown",user="unknown"}} {2 * GIB}\n' in get_metrics(machine)

    start_job("--need", "1G").wait_for_start()
    (claim,) = machine.root.glob("tmp/spillway-claims-*/claim-*")
    assert "\tsh\t" not in claim.read_text()


@pytest.mark.parametrize("env, is_told", [({}, True), ({"SPILLWAY_API_KEY": "s3cret"}, False)])
def test_the_metrics_name_no_model_that_takes_a_key_to_learn_of(machine, gpu, env, is_told):
    with ScriptedOllama(machine, "private-tune") as ollama:
        ollama.runner.hold(gpu, vram=GIB)
        metrics = get_metrics(machine, "--server", ollama.url, env=env)
    assert metrics.count("private-tune") == 3 * is_told and "model_info{" in metrics


@pytest.mark.parametrize("key",
                         [KEY, "k8Xp2LmQ9vTz", "9f86d081884c7d659a2feaa0c55ad015",
                          "123e4567-e89b-42d3-a456-426614174000"])
def test_a_key_in_a_servers_address_is_never_shown(machine, gpu, key):
    running = [{"model": "m", "state": "ready"}]
    routes = {f"/{key}/llm/running": {"running": running},
              f"/{key}/llm/api/models/unload/m": lambda _: running.clear() or b"OK"}
    with ScriptedServer(routes) as server:
        options = ["--sysroot", machine.root, "--server", f"{server.url}/{key[:-1]}1/llm",
                   "--server", f"{server.url}/{key}/llm"]
        for command in (["status"], ["status", "--json"], ["metrics"], ["doctor", "--json"], ["unload", "m"]):
            result = ctl(*command, *options)
            assert key[:-1] not in result.stdout + result.stderr
            assert command[0] == "unload" or f"{server.port}/***/llm" in result.stdout
    assert running == []
