"""A real sshd on loopback, and an `ssh` that knows it as "farm" and knows no other host."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

from .machine import Machine, write
from .programs import SPILLWAYCTL, wait_for
from .servers import find_program, free_port

# sshd wants an account and a folder of its own, which it gets in a private mount namespace.
PRIVATELY = 'mount --bind "$0" /etc/passwd && mount -t tmpfs none /run && mkdir /run/sshd && exec "$@"'


def list_children(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


class Sshd:
    def __init__(self, folder):
        self.program = find_program("sshd")
        self.dir = folder
        self.port = free_port()
        folder.mkdir()
        for key in ("host", "user"):
            subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / key], check=True)

        write(folder / "passwd", f"root:*:0:0::{folder}:/bin/sh\nsshd:*:65534:65534::/:/bin/false")
        write(folder / "sshd_config", "\n".join([
            f"ListenAddress 127.0.0.1:{self.port}", f"HostKey {folder}/host", "StrictModes no",
            f"AuthorizedKeysFile {folder}/user.pub", "PidFile none", "PasswordAuthentication no",
            "KbdInteractiveAuthentication no"]))
        write(folder / "known_hosts", f"[127.0.0.1]:{self.port} {(folder / 'host.pub').read_text()}")
        write(folder / "config", "\n".join([
            "HostName 127.0.0.1", f"Port {self.port}", "IdentitiesOnly yes", "IdentityAgent none",
            f"IdentityFile {folder}/user", f"UserKnownHostsFile {folder}/known_hosts"]))
        write(folder / "bin/ssh", f'#!/bin/sh\necho "$@" >>{folder}/log\n'
                                  f'exec {shutil.which("ssh")} -F {folder}/config "$@"')
        (folder / "bin/ssh").chmod(0o755)
        self.env = {"PATH": f"{folder}/bin:{os.environ['PATH']}"}

    def listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def start(self):
        self.process = subprocess.Popen(["unshare", "--mount", "sh", "-c", PRIVATELY, self.dir / "passwd",
                                         self.program, "-Df", self.dir / "sshd_config"])
        wait_for(self.listens, "sshd")

    def stop(self):
        """Also ends its sessions, as a reboot would."""
        for child in list_children(self.process.pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(child, signal.SIGKILL)
        self.process.kill()
        self.process.wait()


class Host:
    """A machine with an sshd of its own, which listens on the loopback of its own network namespace."""

    def __init__(self, farm, name):
        self.farm = farm
        self.machine = Machine(farm.dir / name)
        self.set_command(f"{SPILLWAYCTL} --sysroot {self.machine.root}")

    def set_command(self, command):
        """What runs there in place of spillwayctl."""
        write(self.machine.root / "bin/spillwayctl", f'#!/bin/sh\nexec {command} "$@"')
        (self.machine.root / "bin/spillwayctl").chmod(0o755)

    def start(self):
        root = self.machine.root
        self.process = subprocess.Popen([
            "unshare", "--net", "--mount", "sh", "-c", f"ip link set lo up && {PRIVATELY}",
            self.farm.dir / "passwd", self.farm.program, "-Df", self.farm.dir / "sshd_config",
            "-o", f"SetEnv=PATH={root}/bin:/usr/bin:/bin"])
        wait_for(self.listens, "sshd")
        write(root / "pid", str(self.process.pid))

    def listens(self):
        own = Path(f"/proc/{self.process.pid}")
        return ((own / "comm").read_text() == "sshd\n"
                and f":{self.farm.port:04X} " in (own / "net/tcp").read_text())

    def send(self, how):
        """Signals its sshd and all that descends from that."""
        def visit(pid):
            with contextlib.suppress(ProcessLookupError, FileNotFoundError):
                children = list_children(pid)
                os.kill(pid, how)
                for child in children:
                    visit(child)

        visit(self.process.pid)

    def stop(self):
        if self.process.returncode is None:
            (self.machine.root / "pid").unlink()
            self.send(signal.SIGKILL)
            self.process.wait()


class Farm(Sshd):
    """Several hosts, and an `ssh` that enters the namespace of the one that it is asked for."""

    def __init__(self, folder):
        super().__init__(folder)
        self.hosts = {}
        write(folder / "bin/ssh", f'#!/bin/sh\npid=$(cat "{folder}/$3/pid" || echo $$)\n'
                                  f'exec nsenter -n -t $pid {shutil.which("ssh")} -F {folder}/config "$@"')

    def add(self, name, *used):
        """Starts a host that has a GPU of 16 GiB for each figure."""
        host = self.hosts[name] = Host(self, name)
        for size in used:
            host.machine.add_radeon(used=size)
        host.start()
        return host

    @property
    def options(self):
        return [f"--connect={name}" for name in self.hosts]

    def stop(self):
        for host in self.hosts.values():
            host.stop()
