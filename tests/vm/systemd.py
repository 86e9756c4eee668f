"""This machine's systemd as the guest's PID 1, with Spillway's units as they are installed."""

import re
import shutil
from pathlib import Path

from support.programs import BUILD, SOURCE, wait_for

from .agent import GUEST_PATIENCE_S
from .initramfs import add_libraries, copy
from .user import UIDS

PROGRAMS = ["/lib/systemd/systemd", "/lib/systemd/systemd-journald", "/bin/systemctl", "/bin/journalctl",
            # Newer versions start every process through it.
            *map(str, Path("/lib/systemd").glob("systemd-executor"))]

# Without their .wants folders, the targets start nothing.
STOCK_UNITS = {
    "lib/systemd/system": ["*.target", "systemd-journald.service", "systemd-journald.socket"],
    "usr/lib/systemd/user": ["*.target", "*.slice"],
}

OUR_UNITS = {
    "lib/systemd/system/spillway.service": BUILD / "data/spillway.service",
    "lib/systemd/system/spillway-metrics.service": BUILD / "data/spillway-metrics.service",
    "lib/systemd/system/spillway-metrics.timer": SOURCE / "data/prometheus/spillway-metrics.timer",
    "usr/lib/systemd/user/spillway.service": BUILD / "data/systemd/spillway.service",
}

TEXTS = {
    "etc/machine-id": "5b1117a75b1117a75b1117a75b1117a7\n",
    "etc/os-release": "ID=spillway-test\n",
    "etc/locale.conf": "LANG=C.UTF-8\n",
    # The stock unit needs PAM, logind and a system bus, only to get a runtime folder.
    "lib/systemd/system/user@.service": """\
[Service]
Type=notify
User=%i
ExecStart=/lib/systemd/systemd --user
Delegate=yes
RuntimeDirectory=user/%i
RuntimeDirectoryMode=0700
Environment=XDG_RUNTIME_DIR=/run/user/%i
""",
}


def add_systemd(root):
    for program in PROGRAMS:
        copy(program, root / program.lstrip("/"))
    add_libraries(root, PROGRAMS)

    for folder, patterns in STOCK_UNITS.items():
        (root / folder).mkdir(parents=True)
        for pattern in patterns:
            for unit in Path("/", folder).glob(pattern):
                shutil.copy(unit, root / folder, follow_symlinks=False)
    for name, source in OUR_UNITS.items():
        copy(source, root / name)
    for name, text in TEXTS.items():
        (root / name).write_text(text)
    for name in ["run", "var/tmp"]:
        (root / name).mkdir(parents=True)

    # The units name the program by the build's prefix.
    installed = root / re.search("^ExecStart=/(\\S+)", (BUILD / "data/spillway.service").read_text(), re.M)[1]
    if not installed.exists():
        installed.parent.mkdir(parents=True, exist_ok=True)
        installed.symlink_to("/usr/bin/spillwayctl")


def wait_in_guest(condition, what):
    return wait_for(condition, what, extra_s=GUEST_PATIENCE_S)


def start_managers(guest):
    """Returns once the system's manager, the journal and alice's manager run."""
    wait_in_guest(lambda: guest.shell("test ! -S /run/systemd/private || echo yes"), "systemd")
    guest.shell(f"systemctl start systemd-journald; systemctl start user@{UIDS['alice']}")


class Unit:
    """A unit of the system's manager for root, and else of the user's own."""

    def __init__(self, user, name):
        self.user = user
        self.name = name
        self.scope = "user" if user.uid else "system"
        self.drop_in = None

    def systemctl(self, *arguments):
        return self.user.start("env", f"XDG_RUNTIME_DIR=/run/user/{self.user.uid}",
                               "systemctl", f"--{self.scope}", *arguments).finish().output

    def show(self):
        names = "ActiveState,Result,MainPID,ExecMainCode,ExecMainStatus,NRestarts"
        lines = self.systemctl("show", "--property", names, self.name).splitlines()
        return dict(line.split("=") for line in lines)

    def add_drop_in(self, *lines):
        self.drop_in = Path(f"/run/systemd/{self.scope}/{self.name}.d/test.conf")
        self.user.guest.shell(f"mkdir -p {self.drop_in.parent}; cat >{self.drop_in}",
                              "\n".join(["[Service]", *lines, ""]).encode())
        self.systemctl("daemon-reload")

    def start(self):
        """Returns the PID of its main process."""
        self.systemctl("start", self.name)
        return int(self.show()["MainPID"])

    def reset(self):
        self.systemctl("stop", self.name)
        if self.drop_in:
            self.user.guest.shell(f"rm {self.drop_in}")
            self.systemctl("daemon-reload")
        # Or the tests together would exceed its limit on starts.
        self.systemctl("reset-failed")
