"""Takes the manual's pictures of the window, in the real GNOME Shell, on a scripted machine.

    /usr/bin/python3 tests/take_pictures.py docs

It needs root, for namespaces of its own, and SPILLWAY_SHELL_ROOT. It takes three minutes.
"""

import contextlib
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from record_demo import APPS, ramp
from support import gguf, history
from support.a11y import Screen
from support.machine import GIB, MIB, Machine, amdgpu_fdinfo, write
from support.programs import enter_namespaces, set_setting, wait_for
from support.rig import Rig
from support.servers import ScriptedServer
from support.shell import UUID, Shell

INDICATOR = f"Main.panel.statusArea['{UUID}']"
STEP_S = 1 / 16
BLOB = "/store/blobs/sha256-68"
MODEL = {"name": "qwen3:14b", "size": 9 * GIB, "size_vram": 9 * GIB, "digest": "f"}
OLLAMA = {"/api/ps": {"models": [MODEL]}, "/api/show": {"modelfile": f"FROM {BLOB}"}}
SHELF = [("gemma-3-4b", 2.4), ("llama-3.1-8b", 4.4), ("mistral-small-24b", 11.2), ("llama-3.3-70b", 39.6)]


def start_app(rig, name):
    """A real process under the program's name, which holds the GPU's node and does nothing."""
    fd = os.open(rig.node, os.O_PATH)
    process = subprocess.Popen([shutil.copy("/usr/bin/yes", rig.dir / name)], pass_fds=[fd],
                               stdout=subprocess.PIPE, start_new_session=True)
    os.close(fd)
    return rig.adopt(process.pid, fd, process)


def start_ollama(rig, server):
    """Bash under Ollama's name. Its script `serve` holds the socket, and `runner` the node."""
    fd = os.open(rig.node, os.O_PATH)
    write(rig.dir / "serve", f"./ollama runner --model {BLOB} <&0 & exec {fd}<&-; echo $!; wait")
    write(rig.dir / "runner", "read -r")
    process = subprocess.Popen([shutil.copy("/bin/bash", rig.dir / "ollama"), "serve"], cwd=rig.dir,
                               pass_fds=[fd, server.server.fileno()], stdin=subprocess.PIPE,
                               stdout=subprocess.PIPE, start_new_session=True)
    os.close(fd)
    return rig.adopt(int(process.stdout.readline()), fd, process)


class Program:
    def __init__(self, job):
        self.job = job
        self.gfx_ns = 0

    def play(self, vram, gtt, busy, spilled=0):
        """Returns what it adds to the GPU's VRAM, GTT and load."""
        busy *= random.uniform(0.95, 1.05)
        self.gfx_ns += busy * 1e7 * STEP_S
        write(self.job.fdinfo / str(self.job.fd), amdgpu_fdinfo(
            self.job.rig.gpu, self.job.pid, vram=vram, gtt=gtt, spilled=spilled, gfx_ns=self.gfx_ns))
        return vram, gtt + spilled, busy


class Story:
    """A model sits idle, and a render grows until the model spills. Later the render is done."""

    def __init__(self, rig, ollama):
        self.rig = rig
        self.now = 0
        self.heat = 44
        rig.gpu.set(mem_info_vram_total=16 * GIB, mem_info_gtt_total=16 * GIB)
        self.programs = {name: Program(start_app(rig, name)) for name in APPS}
        self.model = Program(start_ollama(rig, ollama))
        self.show()

    def show(self):
        is_rendering = self.now < 140
        spilled = ramp(self.now, 116, 126, 1.4 * GIB) * is_rendering
        render = ramp(self.now, 45, 116, 4.6 * GIB) * is_rendering + spilled
        load = ramp(self.now, 44, 48, 74) * is_rendering
        vram, gtt, busy = map(sum, zip(
            self.programs["gnome-shell"].play(614 * MIB, 64 * MIB, 2),
            self.programs["firefox"].play(1.1 * GIB, 212 * MIB, 6),
            self.programs["code"].play(118 * MIB, 22 * MIB, 1),
            self.programs["blender"].play(180 * MIB + render, 96 * MIB, load),
            self.model.play(9.1 * GIB - spilled, 96 * MIB, 0, spilled)))
        self.heat += (42 + busy * 0.33 - self.heat) * STEP_S / 8
        self.rig.set_room(21 * GIB - gtt)
        self.rig.gpu.set_memory(vram + 130 * MIB, gtt).set(gpu_busy_percent=round(busy))
        self.rig.gpu.set_hwmon(temp1_input=round(self.heat * 1000),
                               power1_average=round(14 + busy * 1.45) * 10**6)

    def play_until(self, end):
        began = time.monotonic() - self.now
        while self.now < end:
            self.now += STEP_S
            self.show()
            time.sleep(max(began + self.now - time.monotonic(), 0))


def shoot_window(shell, path):
    shell.call("org.gnome.Shell", "/org/gnome/Shell/Screenshot",
               "org.gnome.Shell.Screenshot.ScreenshotWindow", "(bbbs)", True, False, False,
               str(shell.dir / "shot.png"))
    shutil.move(shell.dir / "shot.png", path)


def open_menu(shell):
    shell.eval("Main.messageTray.getSources().forEach(source => source.destroy());"
               "Main.panel.statusArea.quickSettings._unsafeMode.hide();"
               f"global.display.focus_window.move_frame(true, 24, 64); {INDICATOR}.menu.open()")


def choose(shell, screen, node, is_chosen):
    x, y = screen.centre(node)
    shell.eval(f"(box => test.pointer.notify_absolute_motion(0, box.x + {x}, box.y + {y}))"
               "(global.display.focus_window.get_frame_rect())")
    wait_for(lambda: shell.eval("test.click()") or is_chosen(), "the choice")
    screen.app.park_pointer()


def furnish(shell):
    for program, name in APPS.items():
        write(Path(os.environ["XDG_DATA_HOME"], f"applications/{program}.desktop"),
              f"[Desktop Entry]\nType=Application\nName={name}\nExec={program}")
    for name, gib in SHELF:
        gguf.large(gib, context=131072).write(shell.dir / f"models/{name}.gguf")
    for key in ("background-explained", "start-offered"):
        set_setting(key, "true")
    set_setting("guard", "pause")
    shell.set_enabled(UUID, True)


def take(folder, shell, screen, story):
    story.play_until(5)
    choose(shell, screen, screen.row_nodes()[3], lambda: screen.rows_with("SELECTED"))
    story.play_until(128)
    open_menu(shell)
    story.play_until(130)
    shell.screenshot(folder / "window.png")
    shell.eval(f"{INDICATOR}.menu.close()")

    screen.click("History")
    screen.click("2 min")
    story.play_until(156)
    shoot_window(shell, folder / "history.png")

    screen.click("Models")
    choose(shell, screen, screen.find("mistral-small-24b", "label"), lambda: "Copy Plan" in screen.texts())
    story.play_until(158)
    shoot_window(shell, folder / "models.png")


def main(folder, machine):
    random.seed(1)
    with contextlib.closing(Shell(size="1400x900")) as shell, contextlib.closing(Rig(machine)) as rig, \
            ScriptedServer(OLLAMA, port=11434) as ollama:
        furnish(shell)
        story = Story(rig, ollama)
        with shell.launch(prefix=[*rig.prefix, *history.as_this_machine(machine)]) as app:
            take(folder, shell, Screen(app), story)


if __name__ == "__main__":
    enter_namespaces()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(GSETTINGS_BACKEND="keyfile", LANG="C.UTF-8", XDG_CONFIG_HOME=home,
                          XDG_DATA_HOME=home, XDG_STATE_HOME=home, XDG_CACHE_HOME=home)
        main(Path(sys.argv[1]), Machine(Path(home, "machine")))
