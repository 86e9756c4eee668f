"""Real processes that hold a real device node, for a machine that uses the real /proc."""

import os
import stat
import subprocess
import sys

from .programs import BLIND

CLIENT = """
import os, signal, sys
os.open(sys.argv[1], os.O_PATH)
with open("/proc/self/comm", "w") as comm:
    comm.write(sys.argv[2])
if sys.argv[2] == "stubborn":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
if sys.argv[2] == "foreign":
    os.setuid(65534)
print(flush=True)
sys.stdin.read()
"""

# Its children are named "worker". They share its descriptor, or with "own" open the node again.
FAMILY = """
import os, sys
os.open(sys.argv[1], os.O_PATH)
for _ in range(int(sys.argv[2])):
    if not os.fork():
        if sys.argv[3] == "own":
            os.dup2(os.open(sys.argv[1], os.O_PATH), 3)
            os.close(4)
        with open("/proc/self/comm", "w") as comm:
            comm.write("worker")
        os.write(1, b"%d\\n" % os.getpid())
        break
sys.stdin.read()
"""

# May neither read nor signal other users' processes.
POWERLESS = [BLIND[0], BLIND[1] + ",-kill"]


def create_node(gpu):
    """Gives the GPU a minor that no other test's processes hold, and returns the path of its node."""
    minor = 1000 + os.getpid() % 100000
    gpu.set(**{f"drm/{gpu.node}/dev": f"226:{minor}"})
    gpu.machine.use_real_proc()
    node = gpu.machine.root / "dev/dri" / gpu.node
    node.parent.mkdir(parents=True)
    os.mknod(node, stat.S_IFCHR | 0o666, os.makedev(226, minor))
    return node


def start_client(node, name="client", *arguments, script=None, **options):
    """It ends when its standard input is closed. One named "stubborn" ignores SIGTERM, and one named
    "foreign" is another user's. With a path for `script`, it runs from that file."""
    if script:
        script.write_text(CLIENT)
    program = [script] if script else ["-c", CLIENT]
    child = subprocess.Popen([sys.executable, *program, node, name, *arguments],
                             stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)
    child.stdout.readline()
    return child
