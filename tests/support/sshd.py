"""A real sshd on loopback, and an `ssh` that knows it as "farm" and knows no other host."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

from .machine import write
from .programs import wait_for
from .servers import find_program, free_port

# sshd wants an account and a folder of its own, which it gets in a private mount namespace.
PRIVATELY = 'mount --bind "$0" /etc/passwd && mount -t tmpfs none /run && mkdir /run/sshd && exec "$@"'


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
        pid = self.process.pid
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(child), signal.SIGKILL)
        self.process.kill()
        self.process.wait()
