"""Real processes whose GPU figures, and whose machine's RAM, are the test's to set."""

import contextlib
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

from .clients import FAMILY, create_node, start_client
from .machine import GIB, amdgpu_fdinfo, write
from .programs import wait_for
from .serve import Serve

RAM = 32 * GIB
VRAM = 24 * GIB


def read_state(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


def kill_group(pid):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)


class Job:
    def __init__(self, rig, pid, fd, process=None):
        self.rig = rig
        self.process = process
        self.pid = pid
        self.fd = fd
        self.fdinfo = rig.dir / str(self.pid)
        self.vram = self.spilled = 0

    def hold(self, vram, spilled=0):
        self.vram, self.spilled = vram, spilled
        write(self.fdinfo / str(self.fd), amdgpu_fdinfo(self.rig.gpu, self.pid, vram=vram, spilled=spilled))
        self.rig.gpu.set_memory(vram=sum(job.vram for job in self.rig.jobs),
                                gtt=sum(job.spilled for job in self.rig.jobs))
        return self

    @property
    def is_stopped(self):
        return read_state(self.pid) == "T"

    @property
    def oom_score(self):
        return int(Path(f"/proc/{self.pid}/oom_score_adj").read_text())

    def is_untouched(self):
        return not self.has_ended and not self.is_stopped and self.oom_score != 1000

    @property
    def has_ended(self):
        return read_state(self.pid) in (None, "Z")


class Rig:
    """A 24 GiB Radeon, and 32 GiB of RAM. A program that is run under `prefix` has plain files mounted
    over /proc/meminfo and over the fdinfo of the jobs. In a `serve`, that goes for later jobs too."""

    def __init__(self, machine):
        self.machine = machine
        self.gpu = machine.add_radeon(vram=VRAM, used=0)
        self.node = create_node(self.gpu)
        self.dir = machine.root / "mounted"
        self.options = ["--sysroot", machine.root]
        self.jobs = []
        self.serves = []
        self.others = contextlib.ExitStack()
        self.set_room(24 * GIB)

    def set_room(self, size):
        write(self.dir / "meminfo", f"MemTotal: {RAM // 1024} kB\nMemAvailable: {int(size) // 1024} kB")

    def start(self, name, vram=0, spilled=0, **options):
        """A name that ends in .py makes it a script. It has just started, so it has grown by that much."""
        script = self.dir / name if name.endswith(".py") else None
        process = start_client(self.node, "python3" if script else name, script=script, **options)
        return self.adopt(process.pid, 3, process).hold(vram, spilled)

    def adopt(self, pid, fd, process=None):
        """Takes a process that has the node open as `fd` for a job."""
        job = Job(self, pid, fd, process)
        self.jobs.append(job)
        job.fdinfo.mkdir(exist_ok=True)
        for serve in self.serves:
            if serve.process.poll() is None:
                subprocess.run(["nsenter", "--mount", "--target", str(serve.process.pid),
                                "mount", "--bind", job.fdinfo, f"/proc/{pid}/fdinfo"], check=True)
        return job

    def start_family(self, name, n_children, shares):
        """A script and the children that it has forked, which hold nothing yet."""
        script = self.dir / name
        script.write_text(FAMILY)
        process = self.others.enter_context(subprocess.Popen(
            [sys.executable, script, self.node, str(n_children), "same" if shares else "own"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True))
        self.others.callback(kill_group, process.pid)
        pids = [int(process.stdout.readline()) for _ in range(n_children)]
        parent, *children = [self.adopt(pid, 3).hold(0) for pid in [process.pid, *sorted(pids)]]
        for child in children if shares else []:
            child.fdinfo = parent.fdinfo
        return parent, *children

    @property
    def prefix(self):
        mounts = [(self.dir / "meminfo", "/proc/meminfo"), (self.dir / "pressure", "/proc/pressure/memory"),
                  *((job.fdinfo, f"/proc/{job.pid}/fdinfo") for job in self.jobs)]
        script = "".join(f"mount --bind {shlex.quote(str(path))} {place}; " for path, place in mounts
                         if path.exists() and Path(place).exists())
        return ["unshare", "--mount", "sh", "-ec", script + 'exec "$@"', "-"]

    def serve(self, *options, prefix=(), **settings):
        serve = Serve(self.machine, *self.options, "--json", *options, prefix=[*self.prefix, *prefix],
                      **settings)
        self.serves.append(serve)
        return serve

    def load(self, job, size, seconds):
        """Grows at an even pace and spills what does not fit. Returns when that first happened."""
        start, spilled_at = time.time(), None
        room = VRAM - sum(other.vram for other in self.jobs if other is not job)
        while (share := (time.time() - start) / seconds) < 1:
            job.hold(min(share * size, room), max(share * size - room, 0))
            spilled_at = spilled_at or (job.spilled and time.time())
            time.sleep(0.01)
        return spilled_at

    def close(self):
        self.others.close()
        for job in self.jobs:
            if job.process:
                with job.process:
                    job.process.kill()


def find_sentinel(process):
    """The PID of the sentinel that a program has started, once there is one."""
    def find():
        for task in Path(f"/proc/{process.pid}/task").iterdir():
            with contextlib.suppress(OSError):
                for pid in map(int, (task / "children").read_text().split()):
                    if b"spillway-sentinel" in Path(f"/proc/{pid}/cmdline").read_bytes():
                        return pid

    return wait_for(find, "the sentinel")


@contextlib.contextmanager
def frozen(process):
    os.kill(process.pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(process.pid, signal.SIGCONT)
