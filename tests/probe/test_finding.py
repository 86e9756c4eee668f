"""Which ports of real processes are asked, and which of them get a stored key."""

import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support.machine import write
from support.programs import Watcher, ctl, needs_root, snapshot
from support.servers import IMPOSTOR, NOBODY, ScriptedServer

# Root gets a network of its own, where the servers' usual ports are free.
pytestmark = needs_root

LM_STUDIO = {"/api/v1/models": {"models": []}}
LLAMA = {"/models": {"data": [{"id": "m"}]}}

# The child keeps the descriptors that $CHILD lists, and the parent the others.
FORKING = """
import os
theirs = list(map(int, os.environ["CHILD"].split()))
ready, readied = os.pipe()
if os.fork() == 0:
    with open("/proc/self/comm", "w") as comm:
        comm.write(os.environ["CHILD_COMM"])
    os.setuid(int(os.environ["CHILD_UID"]))
    os.write(readied, b"x")
    os.read(0, 1)
    os._exit(0)
os.read(ready, 1)
for fd in theirs:
    os.close(fd)
""" + IMPOSTOR


@pytest.fixture
def start(machine):
    """Starts a process with a server's name that holds the sockets of `servers`."""
    def start(name, *servers, options=(), child=None, child_uid=0, **settings):
        fds = [server.server.fileno() for server in servers]
        write(Path(folder, "serve"), FORKING if child else IMPOSTOR)
        process = stack.enter_context(subprocess.Popen(
            [name, "serve", *map(str, options)], executable=sys.executable, cwd=folder, pass_fds=fds,
            env={"COMM": name, "CHILD_COMM": child or "", "CHILD": " ".join(map(str, fds)),
                 "CHILD_UID": str(child_uid), "PYTHONHOME": sys.base_prefix},
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, **settings))
        process.stdout.readline()
        return process

    machine.use_real_proc()
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        os.chmod(folder, 0o755)
        yield start


def list_servers(whole):
    return [(server["url"], server["answering"]) for server in whole["servers"]]


@pytest.mark.parametrize("user, is_sent", [(0, True), (NOBODY, False)])
def test_a_stored_key_goes_to_another_users_server_only_once_that_is_named(machine, start, user, is_sent):
    with ScriptedServer({"/models": lambda request: LLAMA["/models"]
                         if request.key else (401, {})}) as server:
        write(Path(os.environ["XDG_CONFIG_HOME"], f"spillway/keys/localhost:{server.port}"), "s3cret")
        start("llama-server", server, options=["--port", server.port], user=user)
        (found,) = snapshot(machine)["servers"]
        ctl("unload", "m", "--sysroot", machine.root, status=3)
        assert {request.key for request in server.requests} == {"Bearer s3cret" if is_sent else None}
        assert is_sent or "another user’s" in found["problem"]
        assert list_servers(snapshot(machine, "--server", server.url)) == [(server.url, True)]


def test_a_server_that_root_has_started_as_another_user_gets_no_key(machine, start):
    with ScriptedServer({"/v1/models": {"data": []}}) as server:
        write(Path(os.environ["XDG_CONFIG_HOME"], f"spillway/keys/localhost:{server.port}"), "s3cret")
        start("vllm", server, options=["--port", server.port], child="vllm", child_uid=NOBODY)
        assert list_servers(snapshot(machine)) == [(server.url, True)]
    assert {request.key for request in server.requests} == {None}


def test_a_server_behind_a_wrapper_is_found_on_any_port(machine, tmp_path):
    machine.use_real_proc()
    write(tmp_path / "vllm", f"#!{sys.executable}\n{IMPOSTOR}")
    (tmp_path / "vllm").chmod(0o755)
    with ScriptedServer({"/v1/models": {"data": []}}) as server:
        wrapper = ("import os, subprocess, sys; fd = int(os.environ['FD']);"
                   "child = subprocess.Popen(sys.argv[1:], pass_fds=[fd]); os.close(fd); child.wait()")
        fd = server.server.fileno()
        write(tmp_path / "wrap", wrapper)
        with subprocess.Popen([sys.executable, "wrap", "./vllm", "serve"], cwd=tmp_path, pass_fds=[fd],
                              env={"COMM": "vllm", "FD": str(fd)},
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            with Watcher(machine) as watcher:
                watcher.until(lambda whole: list_servers(whole) == [(server.url, True)])


@pytest.mark.parametrize("name, routes, first_port, later_port", [
    ("lm-studio", LM_STUDIO, 41343, 1234), ("llama-server", LLAMA, 8080, 9931)])
def test_the_port_that_answers_wins_over_one_that_never_has(machine, start, name, routes, first_port,
                                                            later_port):
    with ScriptedServer({}, port=first_port) as first, \
            ScriptedServer(routes, port=later_port, listens=False) as later:
        start(name, first, later)
        with Watcher(machine) as watcher:
            watcher.until(lambda _: first.requests)
            assert name != "lm-studio" or [watcher.fresh()["servers"] for _ in range(3)] == [[]] * 3
            later.listen()
            watcher.until(lambda whole: list_servers(whole) == [(later.url, True)])


def test_a_servers_only_port_is_asked_until_it_answers(machine, start):
    with ScriptedServer({"*": (500, {})}) as server:
        start("ollama", server)
        with Watcher(machine) as watcher:
            watcher.until(lambda _: server.requests)
            server.routes["/api/ps"] = {"models": []}
            watcher.until(lambda whole: list_servers(whole) == [(server.url, True)])


@pytest.mark.parametrize("port", [8080, 9931])
def test_either_default_port_of_llama_cpp_is_asked_before_any_other(machine, start, port):
    with ScriptedServer({}) as before, ScriptedServer(LLAMA,
                                                      port=port) as server, ScriptedServer({}) as after:
        start("llama-server", before, server, after)
        assert list_servers(snapshot(machine)) == [(server.url, True)]
    assert before.requests == after.requests == []


@pytest.mark.parametrize("name, options, is_asked", [
    ("vllm", [], False), ("vllm", ["--port", 8001], False), ("lm-studio", [], True)])
def test_a_childs_ports_are_asked_only_where_the_server_listens_from_a_child(
        machine, start, name, options, is_asked):
    with ScriptedServer(LM_STUDIO) as server:
        start(name, server, options=options, child=f"{name}-worker"[:15])
        with Watcher(machine) as watcher:
            for _ in range(5):
                watcher.fresh()
    assert bool(server.requests) == is_asked
