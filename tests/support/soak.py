"""The real window over a machine that never holds still, with a second passing in each sample."""

import os
import random
import re
from pathlib import Path

from .machine import GIB, MIB
from .programs import BUILD, wait_for
from .servers import ScriptedOllama


def measure(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return {"rss_mib": round(int(re.search(r"VmRSS:\s*(\d+)", status)[1]) / 1024, 1),
            "threads": int(re.search(r"Threads:\s*(\d+)", status)[1]),
            "fds": len(os.listdir(f"/proc/{pid}/fd"))}


class Churn:
    """Processes, a GPU and a model server come and go, and memory runs out and recovers."""

    def __init__(self, machine):
        self.machine = machine
        self.chance = random.Random(1)
        self.gpus = [machine.add_radeon(), machine.add_radeon(name="Visitor")]
        self.ollama = ScriptedOllama(machine, size=GIB, vram=GIB)
        self.model = self.ollama.models[0]
        self.crowd = []
        self.n_steps = 0

    def step(self):
        self.n_steps += 1
        step, chance = self.n_steps, self.chance
        self.crowd.append(self.machine.add_process(1000 + step, f"job{step % 500}"))
        if len(self.crowd) > 16:
            self.crowd.pop(chance.randrange(16)).exit()
        for process in [self.crowd[-1], *chance.choices(self.crowd, k=3)]:
            process.hold(self.gpus[process.pid % 4 == 0], vram=chance.randrange(GIB),
                         spilled=chance.choice([0, 0, 0, 400 * MIB]))
        self.gpus[0].set_memory(vram=15 * GIB if step % 200 < 20 else chance.randrange(12 * GIB))

        if step % 2 == 0:
            (self.gpus[1].unplug if step % 4 else self.gpus[1].plug)()
        if step % 10 == 5:
            self.machine.processes[900].exit()
            self.ollama.models[:] = []
        elif step % 10 == 0:
            self.machine.add_process(900, "ollama", ["ollama", "serve"])
            self.ollama.models[:] = [{**self.model, "name": f"model{step}"}]
        self.ollama.requests.clear()


def soak(desktop, machine, n_samples, check=lambda app: None, env=None):
    """Returns the app's figures after the first fifth of the samples, and after all."""
    def run_until(count):
        while (now := counter.stat().st_size) < count or churn.n_steps % 20 != 0:
            churn.step()
            wait_for(lambda: counter.stat().st_size > now or app.process.poll() is not None, "samples")
            assert app.process.poll() is None

        # What is held for a moment only, such as a connection, is not there every time.
        readings = []
        for _ in range(8):
            now = counter.stat().st_size
            wait_for(lambda: counter.stat().st_size > now)
            readings.append(measure(app.process.pid))
        return {key: min(reading[key] for reading in readings) for key in readings[0]}

    churn = Churn(machine)
    counter = machine.root.with_name("counter")
    counter.touch()
    env = {"LD_PRELOAD": str(BUILD / "tests/stand-in-hurry.so"), "STAND_IN_SCRIPT": str(counter),
           "ASAN_OPTIONS": "verify_asan_link_order=0", **(env or {})}
    options = "--sysroot", machine.root, "--server", churn.ollama.url
    with churn.ollama, desktop.launch(*options, env=env) as app:
        figures = run_until(n_samples // 5), run_until(n_samples)
        check(app)
    return figures
