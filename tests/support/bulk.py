"""Inputs of any size, for the tests of the limits and for measuring how the time grows."""

import contextlib
import fcntl
import json
import os
import resource

from . import gguf
from .machine import GIB, MIB


def processes(count, first_pid=1):
    return [{"pid": pid, "start_ticks": 1, "name": f"job{pid}", "vram": MIB}
            for pid in range(first_pid, first_pid + count)]


def device(number=0, **keys):
    return {"id": f"gpu{number}", "vram_total": 64 * GIB, "vram_used": 32 * GIB, **keys}


def claim(number, **keys):
    return {"id": f"claim-{number}", "state": "running", "gpu": "gpu0", "uid": 0, "since_us": number,
            "size": MIB, "taken": 0, **keys}


def snapshot(second=1, **keys):
    return {"format": 1, "boottime_s": second, "devices": [device()], **keys}


def record(path, *snapshots):
    path.write_text("".join(json.dumps(whole) + "\n" for whole in snapshots))
    return path


def write_models(folder, count):
    """The smallest that get an estimate."""
    header, length = gguf.Gguf({"general.architecture": "llama", "llama.block_count": 1},
                               {"blk.0.attn_q.weight": (gguf.F32, (8,))}).pack()
    folder.mkdir(parents=True)
    for number in range(count):
        (folder / f"m{number:05}.gguf").write_bytes(header.ljust(length, b"\0"))
    return folder


def fill(folder, count):
    """With hidden and empty files. Most are hard links, which are quicker to make."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        if number % 1000 == 0:
            (folder / f".{number}").touch()
        else:
            os.link(f"{folder}/.{number - number % 1000}", f"{folder}/.{number}")


def format_claim(name, gpus):
    """A running job's, with 1 MiB of each of `gpus`, in the format of docs/dev/queue.md."""
    return f"{name}\n" + "".join(f"running\t1\t1\t{len(gpus)}\t{MIB}\t0\t{gpu}\t\tjob\n" for gpu in gpus)


@contextlib.contextmanager
def hold_claim(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "wb", buffering=0) as file:
        file.write(text.encode())
        fcntl.lockf(file, fcntl.LOCK_EX, 1)
        yield


@contextlib.contextmanager
def hold_claims(machine, gpus, count):
    """Gives their folder."""
    folder = machine.root / "run/spillway-claims"
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.ExitStack() as stack:
        resource.setrlimit(resource.RLIMIT_NOFILE, (limits[1], limits[1]))
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        for name in (f"claim-{number}" for number in range(count)):
            stack.enter_context(hold_claim(folder / name, format_claim(name, gpus)))
        yield folder
