"""A virtual machine with real DRM drivers and no network device."""

import socket
import subprocess
from typing import NamedTuple

from .agent import Agent

# A fault in the kernel ends QEMU, and so fails the test at once. The last three save time.
KERNEL_OPTIONS = "console=ttyS0 quiet oops=panic panic=-1 mitigations=off no_timer_check cryptomgr.notests"

DISK_IOPS = 400


class Card(NamedTuple):
    device: str  # QEMU's name, with any properties
    module: str
    address: str

    @property
    def dir(self):
        return f"/sys/bus/pci/devices/{self.address}"


QXL = Card("qxl-vga", "qxl", "0000:00:02.0")
VIRTIO = Card("virtio-gpu-pci", "virtio_gpu", "0000:00:03.0")
BOCHS = Card("bochs-display", "bochs", "0000:00:04.0")


class Guest:
    """It boots with no driver for the cards. Its console goes to the file `console`.

    While it works, its clock goes by the instructions that it has run, so a busy host cannot make a
    program in it miss a deadline. With its one CPU, a process that has answered has left the CPU by the
    time that another looks at it.
    """

    def __init__(self, image, initramfs, console, cards, ram_mib=512, disk=None):
        self.console = console
        self.channel, theirs = socket.socketpair()
        with theirs:
            self.qemu = subprocess.Popen([
                "qemu-system-x86_64", "-nodefaults", "-no-user-config", "-no-reboot",
                "-nic", "none", "-display", "none", "-serial", f"file:{console}",
                "-accel", "tcg", "-icount", "shift=2", "-smp", "1", "-m", str(ram_mib),
                "-kernel", image, "-initrd", initramfs,
                "-append", KERNEL_OPTIONS,
                "-chardev", f"socket,id=agent,fd={theirs.fileno()}",
                "-device", "virtio-serial-pci,addr=10,max_ports=2",
                "-device", "virtserialport,chardev=agent,name=agent",
                *(["-drive", f"file={disk},format=raw,if=none,id=disk,readonly=on,"
                   f"throttling.iops-total={DISK_IOPS}",
                   "-device", "virtio-blk-pci,drive=disk,addr=11"] if disk else []),
                *(word for card in cards for word in ("-device", f"{card.device},addr={card.address[-4:]}")),
            ], stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()])
        self.agent = Agent(self.channel)

    def close(self):
        self.qemu.kill()
        self.qemu.wait()
        self.channel.close()

    def shell(self, script, data=b""):
        """Runs it as root, with `data` as its input, and returns its output."""
        process = self.agent.start("sh", "-ec", script)
        process.write(data)
        process.close_input()
        return process.finish().output.strip()

    def load(self, *cards):
        for card in cards:
            self.shell(f"modprobe {card.module}")
        self.share_nodes()

    def share_nodes(self):
        """What udev would do."""
        self.shell("chgrp video /dev/dri/*; chmod 660 /dev/dri/*")

    def find_node(self, card, kind="renderD"):
        return "/dev/dri/" + self.shell(f"cd {card.dir}/drm; ls -d {kind}*")

    def counts_descriptors(self):
        """Whether /proc tells how many a process has, as it does from Linux 6.2."""
        return self.shell("stat -c %s /proc/1/fd") != "0"

    def upload(self, folder, target):
        archive = subprocess.check_output(["tar", "-c", "--mode=a+rX", "-C", folder, "."])
        self.shell(f"rm -rf {target}; mkdir {target}; tar -xo -C {target}", archive)

    def end_processes(self):
        """Ends what the test has started, with its children."""
        if running := self.agent.list_running():
            self.shell(f"kill -KILL {' '.join(f'-{process.pid}' for process in running)} || true")
            self.agent.wait_for(lambda: not self.agent.list_running(), "the end of", running)
