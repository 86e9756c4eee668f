"""Reports how the time grows when an input grows tenfold. Nothing here fails for being slow.

    scaling.py [WORD]...

With words, it measures only the inputs that have one of them in their names. Each figure is the
least processor time of a few runs, less that of a run with an input of one.
"""

import contextlib
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support import bulk, gguf, history
from support.machine import GIB, MIB, Machine
from support.programs import SPILLWAYCTL

RUNS = 3


def replay(folder, *snapshots):
    return ["status", "--replay", bulk.record(folder / "recording", *snapshots)]


def processes_in_a_snapshot(folder, count, _):
    devices = [bulk.device(processes=bulk.processes(count))]
    return replay(folder, *(bulk.snapshot(second, devices=devices) for second in range(3)))


def devices_in_a_snapshot(folder, count, _):
    devices = [bulk.device(number, processes=bulk.processes(4, 4 * number + 1)) for number in range(count)]
    return replay(folder, *(bulk.snapshot(second, devices=devices) for second in range(3)))


def lines_of_a_recording(folder, count, _):
    devices = [bulk.device(processes=bulk.processes(4))]
    snapshots = (bulk.snapshot(second, devices=devices) for second in range(count))
    return ["serve", "--json", "--replay", bulk.record(folder / "recording", *snapshots)]


def processes_under_a_sysroot(folder, count, _):
    machine = Machine(folder / "machine")
    gpu = machine.add_radeon(vram=64 * GIB, used=32 * GIB)
    for pid in range(100, 100 + count):
        machine.add_process(pid, f"job{pid}").hold(gpu, vram=MIB)
    return ["status", "--sysroot", machine.root]


def keys_of_a_model(folder, count, _):
    model = gguf.dense()
    model.keys.update({f"extra.{number}": number for number in range(count)})
    return ["fit", "--free", "8G", model.write(folder / "a.gguf")]


def tensors_of_a_model(folder, count, _):
    model = gguf.dense().add([0], **{f"extra{number}": (8,) for number in range(count)})
    return ["fit", "--free", "8G", model.write(folder / "a.gguf")]


def models_in_a_folder(folder, count, _):
    return ["fit", "--free", "8G", "--", "--models-dir", bulk.write_models(folder / "models", count)]


def claims_before_a_run(folder, count, stack):
    machine = Machine(folder / "machine")
    gpu = machine.add_radeon()
    stack.enter_context(bulk.hold_claims(machine, [gpu.address], count))
    return ["run", "--need", "1G", "--sysroot", machine.root, "--", "true"]


def claims_inside_others(folder, count, _):
    records = [bulk.claim(number, parent=f"claim-{number - 1}" if number % 2 else None)
               for number in range(count)]
    return ["free", "--json", "--replay", bulk.record(folder / "recording", bulk.snapshot(claims=records))]


def minutes_of_history(folder, count, _):
    now_ms = int(time.time() * 1000)
    history.install_sample()
    history.add_minutes(1, now_ms - count * 60000, now_ms, lambda time_ms: GIB + time_ms % 977 * MIB)
    return ["history", "--csv", "--since", "30d"]


# Each with its smaller size. The larger is within the limits of docs/dev/limits.md.
INPUTS = {
    processes_in_a_snapshot: 1000,
    devices_in_a_snapshot: 100,
    lines_of_a_recording: 500,
    processes_under_a_sysroot: 500,
    keys_of_a_model: 6000,
    tensors_of_a_model: 6000,
    models_in_a_folder: 200,
    claims_before_a_run: 800,
    claims_inside_others: 800,
    minutes_of_history: 4000,
}


@contextlib.contextmanager
def private_home():
    before = dict(os.environ)
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(GSETTINGS_BACKEND="keyfile", HOME=home, XDG_CONFIG_HOME=home, XDG_STATE_HOME=home,
                          XDG_DATA_HOME=home)
        try:
            yield Path(home)
        finally:
            os.environ.clear()
            os.environ.update(before)


def run_ms(arguments):
    """A new cache for each run makes it read every model."""
    with tempfile.TemporaryDirectory() as cache:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([SPILLWAYCTL, *arguments], stdin=subprocess.DEVNULL, capture_output=True, check=True,
                       timeout=120, env={**os.environ, "XDG_CACHE_HOME": cache})
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000


def measure_ms(prepare, count):
    with private_home() as folder, contextlib.ExitStack() as stack:
        arguments = prepare(folder, count, stack)
        return min(run_ms(arguments) for _ in range(RUNS))


def scaling(*words):
    for prepare, count in INPUTS.items():
        name = prepare.__name__.replace("_", " ").capitalize()
        if words and not any(word.lower() in name.lower() for word in words):
            continue

        base, small, large = (measure_ms(prepare, size) for size in (1, count, 10 * count))
        small, large = small - base, large - base
        ratio = f"{large / small:.1f} times as long" if small >= 1 else "too quick for a ratio"
        print(f"{name}: {small:.1f} ms for {count:,} and {large:.1f} ms for {10 * count:,}, {ratio}")


if __name__ == "__main__":
    scaling(*sys.argv[1:])
