"""Runs the fuzzers of a build that was set up with -Dfuzz=true, two at a time.

    fuzz.py BUILD [SECONDS [TARGET...]]

Without SECONDS each makes a few thousand tries from a fixed seed. A finding is saved in BUILD.
"""

import json
import os
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import gguf, safetensors
from support.machine import GIB, Machine, amdgpu_fdinfo, write
from support.programs import SAMPLES

HEX = "0123456789abcdef" * 4


def pack_header(model):
    """Without what would leave the fuzzer few bytes that matter."""
    model.keys["tokenizer.ggml.tokens"] = ["a", "b"]
    model.tensors = {name: (gguf.Q8_0, (32, 2)) for name in list(model.tensors)[::7]}
    return model.pack()[0]


def pack_checkpoint(name):
    """With a few tensors of a byte or two."""
    model = safetensors.recorded(name).set(unet=["a", "b"])
    header, length = safetensors.pack(dict.fromkeys([*model.tensors][::97], ("BF16", [1, 1])))
    index = {"metadata": {}, "weight_map": {"a": "a.safetensors"}}
    return f"{json.dumps(model.config)}\f{json.dumps(index)}\f".encode() + header.ljust(length, b"\0")


def list_seeds(machine):
    gpu = machine.add_radeon()
    node = machine.add_kfd_node(gpu, 1)
    for name in ("mem_banks/0/properties", "io_links/0/properties"):
        write(node / name, "")
    stat = (machine.add_process(7, "llama-server").dir / "stat").read_text()
    small = {"format": 1, "boottime_s": 1, "models": [{"server": "s", "name": "m", "pid": 1}], "devices": [
        {"id": "a", "vram_total": GIB, "vram_used": GIB, "spilled": GIB,
         "processes": [{"pid": 1, "vram": 9}]}]}
    return {
        "fdinfo": [amdgpu_fdinfo(gpu, 1, GIB, GIB, GIB, 5),
                   "drm-driver: xe\ndrm-cycles-rcs: 1\ndrm-total-cycles-rcs: 9\ndrm-engine-capacity-rcs: 2\n"
                   "drm-maxfreq-rcs: 8 MHz\ndrm-resident-local0: 4 MiB\ndrm-shared-local0: 1 MiB\n"
                   "pasid: 1\nvram mem: 1 kB\ngfx0: 1.5%"],
        "gpu-metrics": [struct.pack("<HBB", 1600, major, minor).ljust(1600, b"\1")
                        for major, last in [(1, 9), (2, 4), (3, 0)] for minor in range(last + 1)],
        "proc": [f"{stat}0::/a.slice/app-flatpak-a.b\\x2dc-1.scope\0llama-server\0-m\0a.gguf\0--alias\0x",
                 f"1 (python) S 1\n0::/docker-{HEX}.scope/a.service\0python\0-m\0vllm.x\0--model\0a/main.py",
                 f"1 (a) S 1\n1:name=systemd:/lxc.payload.x/snap.a.b-{HEX[:36]}.scope\0a\\b.exe\0--token\0x",
                 f"1 (.llama-server-w) S 1\n0::/\0.llama-wrapped\0-m\0/models--a--b/{HEX}/model.gguf",
                 f" 0: {'0' * 24}01000000:1F90 00000000:0000 0A 0:0 0:0 0 1000 0 4242 1"],
        "kfd": [(node / "properties").read_text() + "size_in_bytes 4096\ntype 11\nnode_to 1\nweight 15\n"],
        "ids": ["7480,\tC0,\tRadeon\n", "1002  AMD\n\t7480  Navi 33 [Radeon RX 7600]\n\t\t1 2  x\n"],
        "sizes": ["2,5 GiB", "15%", "0.5s", "90m", "yesterday", "2026-12-25 10:00+02",
                  "https://[::1]:80/a/v1"],
        "snapshots": [(SAMPLES / "snapshot-1.json").read_text(), f"{json.dumps(small)}\n" * 2],
        "replies": [json.dumps(reply) for reply in [
            {"data": [{"id": "a", "status": {"value": "loaded", "args": ["--port", "1"]},
                       "meta": {"size": 1}}]},
            {"models": [{"name": "a", "size_vram": 1, "expires_at": "2026-12-25T05:21:49.1Z",
                         "loaded_instances": [{"id": "a"}]}], "modelfile": "FROM x"},
            {"data": [{"id": "a", "state": "loaded"}], "result": "koboldcpp/a"},
            {"system": {}, "devices": [{"torch_vram_total": 2 ** 32}], "exec_info": {"queue_remaining": 1}},
            {"running": [{"model": "a/b", "state": "ready", "proxy": "http://localhost:1"}]}]],
        "protocol": [json.dumps(message) for message in [
            {"action": "end", "pid": 1, "start_ticks": 2, "servers": ["a:1"], "keys": {"a": "b"},
             "role": "app", "low": {"percent": 9}, "environment": ["a=b"],
             "remedy": {"remedy": "pause", "pid": 1}},
            {"gpu": "a", "from_ms": 0, "to_ms": 9000, "step_ms": 1000, "peaks": ["a", 1], "has_more": True,
             "episodes": [{"begin_ms": 1, "culprit": ["a", 1]}],
             "buckets": [{"time_ms": 1, "span_ms": 1, "n_samples": 1, "holders": ["a", 1]}]},
            {**small, "verdict": [{"level": 2, "severity": 3, "spill": 2, "culprit": {"pid": 1, "grew": 1},
                                   "offer": {"kind": "unload", "model": 0}, "trends": [[1, 0, 0, 5]]}]}]],
        "gguf": [pack_header(family()) for family in (gguf.sliding, gguf.mixture, gguf.latent, gguf.hybrid,
                                                      gguf.encoder, gguf.projector)],
        "presets": ["version = 1\n[*]\nc = 32k ; x\nLLAMA_ARG_FIT=off\n[a]\nngl = all\nctk = q8_0\not = a",
                    "-c 1 -np 256 --fit-target=1,2 -fa -cmoe -ub 9 --api-key x --lora y -m z",
                    "-ts 3,1 -dev CUDA1,CUDA0 -sm none -mg 1 -md a -devd CUDA0 -ngld 1 --spec-type draft-mtp",
                    "vllm serve a -tp 2 -pp 2 --max-model-len 1.5k --gpu-memory-utilization 0.2 -q fp8",
                    "vllm #\nmax-model-len: '8k' # a\n\"tensor_parallel_size\": 2,\nb:\n  dtype: null\n",
                    "sglang --tp 2 --mem-fraction-static 0.5 --max-total-tokens 9 --base-gpu-id 1"],
        "safetensors": [pack_checkpoint(name) for name in ("gemma-4", "nemotron-h", "qwen3.5", "llama-4")],
        "manifests": [
            json.dumps({"layers": [{"mediaType": f"a.image.{kind}", "digest": f"sha256:{HEX}"}
                                   for kind in ("model", "projector", "params", "adapter", "tensor")]}),
            json.dumps({"query": {"model": "a", "arguments": ["-c"], "pid": 1}}),
            (SAMPLES / "catalog-1.json").read_text()],
    }


def main(build, seconds=None, *targets):
    def fuzz(target):
        corpus = Path(folder, target)
        for index, seed in enumerate(seeds[target]):
            write(corpus / str(index), seed if isinstance(seed, bytes) else seed.encode())
        limit = [f"-max_total_time={seconds}"] if seconds else ["-runs=5000", "-seed=1"]
        result = subprocess.run(
            [f"{build}/tests/fuzz", corpus, *limit, "-timeout=20", f"-artifact_prefix={build}/{target}-"],
            capture_output=True, text=True, errors="replace",
            env={**os.environ, "SPILLWAY_FUZZ": target, "SPILLWAY_FUZZ_ROOT": str(machine.root),
                 "G_SLICE": "always-malloc", "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1"})
        last_words = result.stderr.splitlines()[-60 if result.returncode else -1:]
        print(f"{target}:", "\n".join(last_words), flush=True)
        return result.returncode

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        machine = Machine(Path(folder, "machine"))
        seeds = list_seeds(machine)
        return any(list(pool.map(fuzz, targets or seeds)))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
