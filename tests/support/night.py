"""A job that fails after another user's has grown, with real processes and made-up figures."""

import os
import sys

from .machine import GIB
from .programs import wait_for

TRAIN = """
import os, sys
print(os.getpid(), "none", flush=True)
sys.stdin.readline()
os.open(sys.argv[1], os.O_PATH)
sys.exit(int(sys.stdin.readline()))
"""
SENTENCE = "with status 1. It held 11.0 GiB, and 4.0 GiB were free. " \
           "foreign (nobody) had taken 6.0 GiB since it began."


def get_command(rig):
    """It says its PID, opens the GPU on a line of input, and exits with the status on the next."""
    (rig.dir / "train.py").write_text(TRAIN)
    return [sys.executable, rig.dir / "train.py", rig.node, "--password", "hunter2"]


def begin(rig, process):
    train = rig.adopt(int(process.stdout.readline().split()[0]), 3).hold(11 * GIB)
    os.write(process.stdin.fileno(), b"\n")
    return train


def fail(rig, process, train):
    os.write(process.stdin.fileno(), b"1\n")
    wait_for(lambda: train.has_ended)
    rig.jobs.remove(train)
    rig.jobs[0].hold(rig.jobs[0].vram)
    assert process.wait() == 1
