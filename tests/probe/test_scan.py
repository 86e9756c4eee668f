"""The fast scanner against a full sweep, over real processes in a PID namespace of their own."""

import contextlib
import os
import random
import socket
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support.clients import create_node, start_client
from support.programs import BUILD, Watcher, needs_root

pytestmark = needs_root

NOBODY = 65534
SWEEP = 10
DORMANT = 5

# Does as it is told on descriptor 0, and answers with its PID. Its source is its first argument.
ACTOR = """
import os, socket, sys, threading
control = socket.socket(fileno=0)
node = sys.argv[2]

def hold():
    os.set_inheritable(os.open(node, os.O_PATH), True)

while True:
    control.send(str(os.getpid()).encode())
    order, fds, _, _ = socket.recv_fds(control, 100, 1)
    verb, *victim = order.decode().split() or ["exit"]
    for fd in victim:
        os.close(int(fd))
    if verb == "open":
        hold()
    elif verb == "thread":
        thread = threading.Thread(target=hold)
        thread.start()
        thread.join()
    elif verb == "plain":
        os.open("/dev/null", os.O_RDONLY)
    elif verb == "fork":
        if os.fork() == 0:
            os.dup2(fds[0], 0)
        os.close(fds[0])
    elif verb == "exec":
        os.execv(sys.executable, [sys.executable, "-ISc", *sys.argv[1:2], *sys.argv[1:]])
    elif verb == "exit":
        os._exit(0)
"""


def list_fds(pid):
    return {int(path.name): os.readlink(path) for path in Path(f"/proc/{pid}/fd").iterdir()}


def wait_until_idle(pid):
    """The kernel moves a process's clock only at a tick, or when it leaves the CPU."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        while Path(f"/proc/{pid}/syscall").read_text().startswith("running"):
            os.sched_yield()


class Stage:
    def __init__(self, root, seed, handicap):
        self.chance = random.Random(seed)
        self.handicap = handicap
        self.node = str(root / "dev/dri/renderD128")
        self.bell = root / "dev/dri/card0"
        self.actors = {}

    def start(self):
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        user = {"user": NOBODY, "group": NOBODY} if self.handicap == "as-nobody" else {}
        with theirs:
            subprocess.Popen([sys.executable, "-ISc", ACTOR, ACTOR, self.node], stdin=theirs, **user)
        self.actors[int(ours.recv(100))] = ours

    def tell(self, pid, order, *fds):
        socket.send_fds(self.actors[pid], [order.encode()], fds)
        self.actors[pid].recv(100)
        wait_until_idle(pid)

    def fork(self, pid):
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self.tell(pid, "fork", theirs.fileno())
        self.actors[int(ours.recv(100))] = ours

    def step(self):
        """Lets one actor do something. Returns in how many rounds the scanner must have seen it."""
        pid = self.chance.choice(sorted(self.actors))
        spare = sorted(fd for fd in list_fds(pid) if fd > 2)
        verb = self.chance.choice("open thread pass plain close fork exec exit start".split())
        victim = self.chance.choice(spare) if spare and self.chance.random() < 0.5 else ""
        is_counted = not victim and self.handicap != "old-kernel"

        if verb == "start" or (verb == "exit" and len(self.actors) < 4):
            self.start()
        elif verb == "fork":
            self.fork(pid)
        elif verb == "exit":
            self.tell(pid, "exit")
            self.actors.pop(pid).close()
            with contextlib.suppress(ChildProcessError):
                os.waitpid(pid, 0)
        elif verb == "pass":
            fd = os.open(self.node, os.O_PATH)
            self.tell(pid, f"pass {victim}", fd)
            os.close(fd)
            if is_counted:
                return DORMANT if self.handicap == "still" else 1
            return SWEEP
        else:
            self.tell(pid, f"{verb} {victim}")
            if verb in ("open", "thread"):
                # No driver is behind the node, so another one rings as its real open() would.
                self.bell.open().close()
                return 1 if is_counted or self.handicap != "no-inotify" else SWEEP
        return 1

    def sweep(self):
        return {f"{pid}:{fd}" for pid in self.actors for fd, target in list_fds(pid).items()
                if target == self.node}


def play(folder, seed, handicap):
    root = Path(folder)
    (root / "dev/dri").mkdir(parents=True)
    (root / "proc").symlink_to("/proc")
    stage = Stage(root, seed, handicap)
    os.mknod(stage.node, stat.S_IFCHR | 0o666, os.makedev(226, 128))
    os.mknod(stage.bell, stat.S_IFCHR | 0o666, os.makedev(1, 3))
    if handicap == "as-nobody":
        subprocess.run(["mount", "-o", "remount,hidepid=2", "/proc"], check=True)

    stage.start()
    deadlines, n_late = {}, 0
    with subprocess.Popen([BUILD / "tests/finder", root, handicap], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, bufsize=0) as finder:
        for now in range(400):
            if now == 200:
                Path("/proc/sys/kernel/ns_last_pid").write_text("1")
            bound = stage.step() if now % 40 < 28 else 1
            finder.stdin.write(b"\n")
            found = set(finder.stdout.readline().decode().split())
            truth = stage.sweep()

            deadlines = {fd: deadlines.get(fd, now + bound - 1) for fd in truth}
            assert found - {"?"} <= truth, f"round {now}"
            assert {fd for fd in truth - found if deadlines[fd] <= now} == set(), f"round {now}"
            assert handicap != "as-nobody" or "?" in found
            n_late += bool(truth - found)

    assert deadlines and n_late, "the script must reach the cases that the shortcuts miss"


@pytest.mark.parametrize("seed, handicap", [
    (1, ""), (2, "still"), (3, "old-kernel"), (4, "no-inotify"), (5, "as-nobody")])
def test_the_fast_scan_keeps_its_bounds(seed, handicap):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        subprocess.run(["unshare", "--pid", "--fork", "--mount-proc", sys.executable, "-c",
                        f"from probe import test_scan; test_scan.play({folder!r}, {seed}, {handicap!r})"],
                       check=True, cwd=Path(__file__).parents[1],
                       env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"})


def test_few_descriptors_are_held_however_many_clients_there_are(machine):
    node = create_node(machine.add_radeon())
    with contextlib.ExitStack() as stack:
        fds = [os.open(node, os.O_PATH) for _ in range(500)]
        for _ in range(3):
            stack.enter_context(start_client(node, pass_fds=fds))
        for fd in fds:
            os.close(fd)

        with Watcher(machine) as watcher:
            watcher.until_device(lambda found: len(found["processes"]) == 3)
            watcher.fresh()
            assert len(os.listdir(f"/proc/{watcher.process.pid}/fd")) < 512
