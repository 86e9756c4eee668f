"""Jobs under `spillwayctl run`, on a made-up machine."""

import contextlib
import os
import select
import signal
import subprocess

from .programs import PATIENCE_S, SPILLWAYCTL, STRICT, snapshot, wait_for

# Says its PID and its GPUs, and ends with its input.
SCRIPT = "echo $$ $SPILLWAY_GPU; read line; exit 0"


class Job(subprocess.Popen):
    """Has a process group of its own, which is killed at the end."""

    def __init__(self, machine, *options, command=("sh", "-c", SCRIPT), env=None, prefix=(), **streams):
        arguments = [*prefix, SPILLWAYCTL, "run", "--sysroot", machine.root, *options, "--", *command]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        super().__init__(list(map(str, arguments)), bufsize=0, start_new_session=True,
                         env={**os.environ, **STRICT, **(env or {})}, **{**pipes, **streams})

    def read_line(self, stream=None):
        stream = stream or self.stdout
        assert select.select([stream], [], [], PATIENCE_S)[0], "timed out waiting for a line"
        return stream.readline().decode().strip()

    def read_warning(self, part):
        while part not in (line := self.read_line(self.stderr)):
            assert line, f"it never said {part!r}"
        return line

    def has_started(self):
        return bool(select.select([self.stdout], [], [], 0)[0])

    def wait_for_start(self):
        """Returns its GPUs."""
        pid, gpus = self.read_line().split()
        self.command_pid = int(pid)
        return gpus

    def finish(self, status=0):
        """Returns the rest of its standard error."""
        errors = self.communicate(timeout=PATIENCE_S)[1].decode()
        assert self.returncode == status, errors
        return errors

    def kill(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self.wait()

    def __exit__(self, *details):
        self.kill()
        super().__exit__(*details)


def list_claims(machine, state):
    return [claim for claim in snapshot(machine)["claims"] if claim["state"] == state]


def wait_for_waiters(machine, count):
    wait_for(lambda: len({claim["id"] for claim in list_claims(machine, "waiting")}) == count, "the waiters")
