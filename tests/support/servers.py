"""Model servers on loopback: the real llama.cpp and Ollama, and a scripted one for the rest."""

import contextlib
import http.server
import json
import os
import random
import shutil
import signal
import socket
import socketserver
import struct
import subprocess
import tempfile
import threading
import time
import urllib.error
import urllib.request
from collections import namedtuple
from pathlib import Path

import pytest

from .programs import PATIENCE_S, wait_for

Request = namedtuple("Request", "time_s method path body key")
NOBODY = 65534
HANG = object()


# Takes the name that it is given, and holds the listening socket that it has inherited.
IMPOSTOR = """
import os, sys
with open("/proc/self/comm", "w") as comm:
    comm.write(os.environ["COMM"])
print(flush=True)
sys.stdin.read()
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def find_program(name):
    folders = os.environ.get("SPILLWAY_SERVERS_PATH")
    path = shutil.which(name, path=folders)
    assert path or not folders, f"{name} is not in {folders}"
    return path or pytest.skip(f"{name} is not in PATH, and SPILLWAY_SERVERS_PATH is not set")


def write_gguf(path, seed=0):
    """The smallest model that both servers load. It talks nonsense."""
    def text(value):
        return struct.pack("<Q", len(value)) + value.encode()

    tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    counts = {"context_length": 256, "embedding_length": 32, "feed_forward_length": 32,
              "block_count": 1, "attention.head_count": 1}
    keys = [text(name) + struct.pack("<I", 8) + text("llama")
            for name in ("general.architecture", "tokenizer.ggml.model")]
    keys += [text(f"llama.{name}") + struct.pack("<II", 4, value) for name, value in counts.items()]
    keys.append(text("llama.attention.layer_norm_rms_epsilon") + struct.pack("<If", 6, 1e-5))
    keys.append(text("tokenizer.ggml.tokens") + struct.pack("<IIQ", 9, 8, len(tokens))
                + b"".join(map(text, tokens)))

    shapes = {"token_embd": (32, 259), "output_norm": (32,), "blk.0.attn_norm": (32,),
              "blk.0.ffn_norm": (32,)}
    for name in "attn_q attn_k attn_v attn_output ffn_gate ffn_up ffn_down".split():
        shapes[f"blk.0.{name}"] = (32, 32)

    chance = random.Random(seed)
    head = b"GGUF" + struct.pack("<IQQ", 3, len(shapes), len(keys)) + b"".join(keys)
    data = b""
    for name, shape in shapes.items():
        head += text(f"{name}.weight") + struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape, 0, len(data))
        values = [1.0] * 32 if len(shape) == 1 else [chance.gauss(0, 0.02) for _ in range(32 * shape[1])]
        data += struct.pack(f"<{len(values)}f", *values)
    path.write_bytes(head + bytes(-len(head) % 32) + data)
    return path


class RealServer:
    def __init__(self):
        self.dir = Path(tempfile.mkdtemp(prefix="spillway-"))
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.key = None

    def start(self, command, env, ready_path, pass_fds=()):
        self.process = subprocess.Popen([*map(str, command)], env=env, start_new_session=True,
                                        stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                                        pass_fds=pass_fds)
        wait_for(lambda: self.ask(ready_path), "the server")

    def ask(self, path, **body):
        """None if it does not answer."""
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {self.key}"}
        request = urllib.request.Request(self.url + path, json.dumps(body).encode() if body else None,
                                         headers)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with contextlib.suppress(OSError), opener.open(request, timeout=PATIENCE_S) as reply:
            return json.load(reply)

    def children(self):
        tasks = Path(f"/proc/{self.process.pid}/task").iterdir()
        return [int(pid) for task in tasks for pid in (task / "children").read_text().split()]

    def kill(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.returncode is None:
            self.kill()
        shutil.rmtree(self.dir, ignore_errors=True)


class Llama(RealServer):
    """A router over the models "tiny", "junk" and any `models`, or with `single` a server of "tiny"."""

    def __init__(self, *options, single=False, key=None, pass_fds=(), models=()):
        program = find_program("llama-server")
        super().__init__()
        self.key = key
        (self.dir / "cache").mkdir()
        (self.dir / "junk.gguf").write_text("junk")
        model = write_gguf(self.dir / "tiny.gguf")
        for seed, name in enumerate(models):
            write_gguf(self.dir / f"{name}.gguf", seed)
        self.start([program, "--host", "127.0.0.1", "--port", self.port, "--offline", "--threads", 1,
                    *(["-m", model] if single else ["--models-dir", self.dir]),
                    *(["--api-key", key] if key else []), *options],
                   {"LLAMA_CACHE": str(self.dir / "cache"), "HOME": str(self.dir)}, "/health", pass_fds)

    def state(self, name):
        return next(m["status"]["value"] for m in self.ask("/models")["data"] if m["id"] == name)

    def load(self, name):
        self.ask("/models/load", model=name)


class Ollama(RealServer):
    """Run by a second user, with the models "tiny" and "other" installed."""

    def __init__(self, pass_fds=()):
        program = find_program("ollama")
        super().__init__()
        os.chown(self.dir, NOBODY, NOBODY)
        env = {"HOME": str(self.dir), "OLLAMA_MODELS": str(self.dir / "store"), "OLLAMA_NO_CLOUD": "1",
               "OLLAMA_HOST": f"127.0.0.1:{self.port}"}

        # The capability lets it find its program below root's home.
        self.start([shutil.which("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups",
                    "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search", program, "serve"],
                   env, "/api/version", pass_fds)
        for seed, name in enumerate(["tiny", "other"]):
            write_gguf(self.dir / f"{name}.gguf", seed)
            (self.dir / "Modelfile").write_text(f"FROM ./{name}.gguf\n")
            subprocess.run([program, "create", name, "-f", "Modelfile"], env=env, cwd=self.dir,
                           check=True, capture_output=True)

    def load(self, name):
        assert self.ask("/api/generate", model=name)["done_reason"] == "load"


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        script = self.server.script
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(time.monotonic(), self.command, self.path, body and json.loads(body),
                          self.headers.get("Authorization"))
        script.requests.append(request)
        answer = script.routes.get(self.path, script.routes.get("*", (404, b"404 page not found")))
        answer = answer(request) if callable(answer) else answer
        if answer is HANG:
            script.closing.wait()
            return

        status, content, *headers = answer if isinstance(answer, tuple) else (200, answer)
        with contextlib.suppress(OSError):
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(content if isinstance(content, bytes) else json.dumps(content).encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


class ScriptedServer:
    """`routes` maps a path, or "*", to JSON, (status, content, *headers), HANG, or a function for one."""

    def __init__(self, routes, socket_path=None, port=0, listens=True):
        self.routes = routes
        self.requests = []
        self.closing = threading.Event()
        if socket_path:
            self.server = socketserver.ThreadingUnixStreamServer(str(socket_path), Handler)
        else:
            self.server = http.server.ThreadingHTTPServer(("127.0.0.1", port), Handler, False)
            self.server.server_bind()
            self.port = self.server.server_port
            self.url = f"http://127.0.0.1:{self.port}"
        self.server.script = self
        self.thread = threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True)
        if listens:
            self.listen()

    def listen(self):
        self.server.server_activate()
        self.thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.closing.set()
        if self.thread.is_alive():
            self.server.shutdown()
        self.server.server_close()


class ScriptedOllama(ScriptedServer):
    """Has one model loaded, with a server and a runner among the processes of `machine`."""

    def __init__(self, machine, name="qwen3:14b", size=0, vram=0):
        self.models = [{"name": name, "size": size, "size_vram": vram, "digest": "f2"}]
        super().__init__({
            "/api/ps": lambda _: {"models": self.models},
            "/api/show": {"modelfile": "# FROM x\nFROM /store/blobs/sha256-68\nTEMPLATE x"},
            "/api/generate": lambda _: self.models.clear() or {"done_reason": "unload"},
        })
        service = {"uid": 999, "cgroup": "/system.slice/ollama.service"}
        machine.add_process(900, "ollama", ["/usr/bin/ollama", "serve"], **service)
        self.runner = machine.add_process(
            901, "ollama", ["ollama", "runner", "--model", "/store/blobs/sha256-68"], parent=900, **service)
