"""The real window, and `serve` with its guard, over a machine that never holds still.

A second passes in each sample.
"""

import contextlib
import os
import random
import re
import signal
from pathlib import Path

from . import gguf
from .jobs import Job
from .machine import GIB, MIB
from .programs import BUILD, set_setting, wait_for
from .rig import Rig, find_sentinel
from .serve import Serve
from .servers import ScriptedOllama, free_port


def measure(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return {"rss_mib": round(int(re.search(r"VmRSS:\s*(\d+)", status)[1]) / 1024, 1),
            "threads": int(re.search(r"Threads:\s*(\d+)", status)[1]),
            "fds": len(os.listdir(f"/proc/{pid}/fd"))}


class Churn:
    """Processes, claims, a GPU and a model server come and go, and memory runs out and recovers."""

    def __init__(self, machine):
        self.machine = machine
        self.chance = random.Random(1)
        self.gpus = [machine.add_radeon(), machine.add_radeon(name="Visitor")]
        self.ollama = ScriptedOllama(machine, size=GIB, vram=GIB)
        self.model = self.ollama.models[0]
        self.crowd = []
        self.claimant = None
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
        if step % 20 == 1:
            self.claimant = Job(self.machine, "--need", "1G")
        elif step % 20 == 19:
            self.claimant.__exit__(None, None, None)


def on_fast_clock(counter):
    """A prefix that runs fast-ctl in the place, and under the name, of spillwayctl."""
    counter.touch()
    return ["env", f"FAST_CTL_COUNTER={counter}", "bash", "-c", 'exec -a "$1" "$0" "${@:2}"',
            BUILD / "tests/fast-ctl"]


def measure_least(counter, pid):
    """What is held for a moment only, such as a connection, is not there every time."""
    readings = []
    for _ in range(8):
        now = counter.stat().st_size
        wait_for(lambda: counter.stat().st_size > now)
        readings.append(measure(pid))
    return {key: min(reading[key] for reading in readings) for key in readings[0]}


def soak(desktop, machine, n_samples, check=lambda app: None, env=None):
    """Returns the figures of the app and its watcher after the first fifth of the samples, and after all.
    Half of them pass on the Models page."""
    def run_until(count):
        first_step = churn.n_steps
        while (now := counter.stat().st_size) < count or churn.n_steps % 20 or churn.n_steps == first_step:
            churn.step()
            wait_for(lambda: counter.stat().st_size > now or app.process.poll() is not None, "samples")
            assert app.process.poll() is None

        return [measure_least(counter, each.process.pid) for each in (app, watcher)]

    churn = Churn(machine)
    counter = machine.root.with_name("counter")
    for size in (2, 8, 40):
        gguf.large(size).write(machine.root.with_name("models") / f"{size}.gguf")
    set_setting("model-folders", f"['{machine.root.with_name('models')}']")
    options = "--sysroot", machine.root, "--server", churn.ollama.url
    with contextlib.ExitStack() as stack:
        stack.enter_context(churn.ollama)

        # With metrics it reads everything from the start, however late the window is.
        watcher = stack.enter_context(
            Serve(machine, *options, "--interval", 1, "--listen", free_port(), prefix=on_fast_clock(counter)))
        wait_for(lambda: counter.stat().st_size, "the watcher")
        app = stack.enter_context(desktop.launch(*options, env=env))
        figures = []
        for share in (0.1, 0.2, 0.6, 1):
            app.press("alt+n" if len(figures) % 2 else "alt+m")
            figures.append(run_until(n_samples * share))
        assert any(Path(os.environ["XDG_CACHE_HOME"], "spillway").iterdir()), "the Models page read no model"
        check(app)
    return figures[1::2]


def soak_guard(machine, n_rounds):
    """In each round a real process runs away, is paused by the guard and is killed, while a job holds a
    claim. Returns the figures of `serve` and its sentinel after the first fifth of the rounds, and after all,
    and the number of samples."""
    def let_pass(n_samples):
        now = counter.stat().st_size
        wait_for(lambda: counter.stat().st_size >= now + n_samples, "samples")

    def run_away(job):
        for step in range(1, 20):
            job.hold(min(4 * step, 16) * GIB, max(step - 4, 0) * 2 * GIB)
            let_pass(1)
            if job.is_stopped:
                return
        raise AssertionError("the guard did not pause it")

    counter, figures = machine.root.with_name("counter"), []
    with contextlib.closing(Rig(machine)) as rig:
        rig.start("editor", 8 * GIB)
        jobs = [rig.start("load.py") for _ in range(n_rounds)]
        with rig.serve("--interval", 1, "--guard", "pause", prefix=on_fast_clock(counter)) as running:
            for number, job in enumerate(jobs, 1):
                with Job(machine, "--need", "1G") as claimant:
                    claimant.wait_for_start()
                    let_pass(100)
                    run_away(job)
                job.hold(0)
                job.process.send_signal(signal.SIGKILL)
                let_pass(100)
                if number in (max(n_rounds // 5, 1), n_rounds):
                    figures.append([measure_least(counter, pid)
                                    for pid in (running.process.pid, find_sentinel(running.process))])
            assert len(running.list_events("remedy")) >= n_rounds
    return *figures, counter.stat().st_size
