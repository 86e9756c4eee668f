"""Records the demo by running the real probe over a scripted machine, in real time.

    python3 tests/record_demo.py data/demo.jsonl.gz
"""

import gzip
import json
import os
import random
import sys
import tempfile
from pathlib import Path

from support.machine import GIB, MIB, Machine, write
from support.programs import Watcher
from support.servers import ScriptedServer

START_S = 18
END_S = 124
CAPACITY = 16 * GIB - 48 * MIB
KERNEL = 180 * MIB
UPTIME_S = 22000
MODEL_COMMAND = "llama-server --model qwen3-14b-Q4_K_M.gguf --alias qwen3-14b -ngl 99"
MODELS = {"data": [{"id": "qwen3-14b", "status": {"value": "loaded"}, "meta": {"size": int(8.4 * GIB)}}]}
APPS = {"blender": "Blender", "code": "Visual Studio Code", "firefox": "Firefox",
        "gnome-shell": "GNOME Shell"}


def ramp(now, start, end, size):
    return size * min(max((now - start) / (end - start), 0), 1)


class Actor:
    def __init__(self, machine, gpu, pid, name, command, age_s, rss, parent=1):
        self.gpu = gpu
        self.rss = rss
        self.gfx_ns = 0
        self.cpu_s = 0
        self.process = machine.add_process(
            pid, name, command.split(), uid=1000, start_s=UPTIME_S - age_s, rss=rss, parent=parent
        )

    def play(self, vram, gtt, busy, cpu, spilled=0):
        """Returns what it adds to the GPU's VRAM, GTT and load."""
        busy *= random.uniform(0.95, 1.05)
        self.gfx_ns += busy * 1e7
        self.cpu_s += cpu / 100
        self.process.set_usage(self.cpu_s, self.rss)
        self.process.hold(self.gpu, vram=vram, gtt=gtt, spilled=spilled, gfx_ns=self.gfx_ns)
        return vram, gtt + spilled, busy


class Story:
    """A render starts beside a model, VRAM runs out, the model spills, and all recovers. Then a script
    runs away, is paused where the guard would pause it, and is ended."""

    def __init__(self, root, router):
        self.machine = Machine(root)
        self.gpu = self.machine.add_radeon(vram=CAPACITY)
        self.gpu.set(mem_info_gtt_total=int(15.6 * GIB))
        self.busy_s = 0
        self.heat = 42
        self.shell = self.cast(2114, "gnome-shell", "/usr/bin/gnome-shell", 21780, 410 * MIB)
        self.browser = self.cast(3310, "firefox", "/usr/bin/firefox", 21720, 1240 * MIB)
        self.editor = self.cast(8127, "code", "/usr/share/code/code", 9400, 380 * MIB)
        self.model = self.cast(41872, "llama-server", MODEL_COMMAND, 1260, 620 * MIB, 4100)
        self.render = self.script = None
        self.machine.add_process(4100, "llama-server", ["llama-server", "--port", str(router.port)], uid=1000)
        for program, name in APPS.items():
            write(Path(root, f"share/applications/{program}.desktop"),
                  f"[Desktop Entry]\nName={name}\nExec={program}\nIcon={program}")

    def cast(self, *role):
        return Actor(self.machine, self.gpu, *role)

    def play_processes(self, now):
        if now == 24:
            command = "blender --background scene.blend --render-frame 1"
            self.render = self.cast(52210, "blender", command, -now, 2300 * MIB)
        if now == 72:
            self.render.process.exit()

        spilled = ramp(now, 54, 60, 1.4 * GIB) - ramp(now, 74, 78, 1.4 * GIB)
        yield self.shell.play(614 * MIB, 64 * MIB, 1.2, 3)
        yield self.browser.play(1.1 * GIB, 212 * MIB, 1.0, 6)
        yield self.editor.play(118 * MIB, 22 * MIB, 0, 1)
        busy = 88 if now < 28 or now > 78 else 52 - 34 * spilled / (1.4 * GIB)
        yield self.model.play(10.1 * GIB - spilled, 96 * MIB, busy, 35, spilled)
        if 24 <= now < 72:
            size = 200 * MIB + ramp(now, 24, 60, 4.9 * GIB)
            yield self.render.play(size, 96 * MIB, ramp(now, 26, 28, 41), 180)

    def play_script(self, now, free):
        if now == 90:
            self.script = self.cast(53377, "python3", "python3 finetune.py", -now, 1400 * MIB)
        if now == 112:
            self.script.process.exit()
        if not 90 <= now < 112:
            return 0, 0, 0

        size = ramp(now, 89, 96, 5.6 * GIB)
        self.script.process.state = "T" if now > 96 else "S"
        load = 0 if now > 96 else 8
        return self.script.play(min(size, free), 32 * MIB, load, 12 * load, max(size - free, 0))

    def play(self, now):
        parts = list(self.play_processes(now))
        parts.append(self.play_script(now, CAPACITY - KERNEL - 64 * MIB - sum(part[0] for part in parts)))
        vram, gtt, busy = map(sum, zip(*parts))
        busy = min(busy, 99)
        self.heat += (40 + busy * 0.33 - self.heat) / 8
        self.busy_s += 0.03 + busy / 700
        self.machine.set_clock(UPTIME_S + now, self.busy_s)
        self.machine.set_ram(available=21 * GIB - gtt, total=int(31.2 * GIB))
        self.gpu.set_memory(min(vram + KERNEL, CAPACITY), gtt + 14 * MIB)
        self.gpu.set(gpu_busy_percent=round(busy), mem_busy_percent=round(busy * 0.55))
        self.gpu.set_hwmon(
            temp1_input=round(self.heat) * 1000,
            temp2_input=round(self.heat * 1.18) * 1000,
            temp3_input=round(self.heat * 1.07) * 1000,
            power1_average=round(14 + busy * 1.45) * 1000000,
            fan1_input=round(self.heat * 22),
            freq1_input=round(300 + busy * 23) * 1000000,
        )


def label(snapshot):
    """The scripted user has no account and the router no fixed port, so both get plain ones."""
    snapshot["demo"] = True
    snapshot["host"]["uid"] = 1000
    for entry in snapshot["servers"] + snapshot["models"]:
        entry["url" if "url" in entry else "server"] = "http://127.0.0.1:8080"
    for process in snapshot["devices"][0]["processes"]:
        process["user"] = "demo"
    return json.dumps(snapshot, separators=(",", ":"), ensure_ascii=False) + "\n"


def main(path):
    random.seed(1)
    lines = []
    with tempfile.TemporaryDirectory() as root, ScriptedServer({"/models": MODELS}) as router:
        os.environ.update(XDG_DATA_DIRS=f"{root}/share", XDG_DATA_HOME=root, GSETTINGS_BACKEND="memory")
        story = Story(root, router)
        story.play(START_S)
        with Watcher(story.machine, "--server", router.url, interval=1) as watcher:
            for now in range(START_S + 1, END_S + 1):
                lines.append(label(watcher.next()))
                story.play(now)

    # The first sample has no rates.
    with open(path, "wb") as file:
        file.write(gzip.compress("".join(lines[1:]).encode(), mtime=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
