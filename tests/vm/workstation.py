"""A plain user's machine under systemd, with 2 GiB of RAM, which GPU clients can drive out of memory.

Spillway runs from a throttled disk. An editor holds most of the RAM, and a desktop needs its page cache.
The buffers, the RAM, the control groups and the OOM killer are real. qxl publishes no figures, so those of
its debugfs are fed into a made-up sysfs, and into files that are mounted over the clients' fdinfo.
"""

import json
import shutil
import subprocess
from pathlib import Path

from support.machine import MIB
from support.programs import BUILD, SPILLWAYCTL

from .figures import SYSROOT, MadeUpFigures
from .guest import QXL, VIRTIO
from .initramfs import add_libraries, copy
from .systemd import Unit, add_systemd, start_managers, wait_in_guest
from .user import User

RAM_MIB = 2048
EDITOR_MIB = 1100
DESKTOP_MIB = 350
FULL_FRAME_RATE = 1000 / 15

# Without --sysroot, since the guard freezes only on a machine that it takes for the real one.
AS_REAL = f"mount --bind {SYSROOT}/sys /sys; mount -t cgroup2 none /sys/fs/cgroup"


def add_programs(root):
    add_systemd(root)
    copy("/bin/bash", root / "usr/bin/bash")
    add_libraries(root, ["/bin/bash"])


def build_disk(folder):
    root, image = folder / "disk", folder / "disk.img"
    for program in (SPILLWAYCTL, BUILD / "src/spillway-sentinel"):
        copy(program, root / Path(program).name)
    add_libraries(root, [SPILLWAYCTL])
    with open(root / "desktop", "wb") as file:
        for _ in range(DESKTOP_MIB):
            file.write(b"x" * MIB)

    subprocess.run(["chmod", "-R", "a+rX", root], check=True)
    subprocess.run(["/sbin/mke2fs", "-q", "-t", "ext4", "-b", "4096", "-d", root, image, "600M"], check=True)
    shutil.rmtree(root)
    return image


class Workstation:
    def __init__(self, guest, machine):
        self.guest = guest
        self.alice = User(guest, "alice")
        self.unit = Unit(self.alice, "job.service")
        self.has_job = False
        self.serve = None
        self.bursts = []

        guest.load(QXL, VIRTIO)
        start_managers(guest)
        figures = MadeUpFigures(guest, machine, vram=128 * MIB, used=0)
        self.card = figures.card_node
        guest.shell(f"modprobe -a virtio_blk crc32c_generic ext4; mkdir -p /disk {SYSROOT}/sys/fs/cgroup; "
                    "until [ -b /dev/vda ]; do sleep 0.1; done; mount -t ext4 -o ro /dev/vda /disk; "
                    "mount -t debugfs none /sys/kernel/debug; mkdir -m777 /tmp/gpu")
        feed = guest.agent.start("vm-load", "feed", figures.used_file,
                                 figures.used_file.replace("vram", "gtt"))
        feed.read_line()

        self.desktop = self.alice.start("vm-load", "desktop", "/disk/desktop")
        self.editor = self.alice.start("vm-load", "work", EDITOR_MIB, 10000)
        self.editor.read_line()

    def start_ctl(self, *arguments):
        return self.alice.inside("--propagation", "slave", setup=AS_REAL).start(
            "env", "XDG_RUNTIME_DIR=/run/user/1000", "XDG_STATE_HOME=/tmp/alice",
            "LD_LIBRARY_PATH=/disk/lib/x86_64-linux-gnu:/disk/usr/lib/x86_64-linux-gnu",
            "/disk/spillwayctl", *arguments)

    def list_paused(self):
        """As Spillway tells them."""
        (device,) = json.loads(self.start_ctl("status", "--json").finish().output)["devices"]
        return [process["pid"] for process in device["processes"] if process["paused"]]

    def guard(self, mode):
        """Returns once it has taken its first sample."""
        self.serve = self.start_ctl("serve", "--json", "--guard", mode, "--low", "100%")
        self.serve.read_line()

    def start_job(self, command, *lines, n_clients=1):
        """Starts it as a unit of the user's, and waits for a fluid desktop. Its hogs wait for `go`."""
        self.guest.shell("mkdir -p /run/systemd/user; cat >/run/systemd/user/job.service; "
                         "rm -f /tmp/gpu/go; : >/tmp/gpu/clients; chmod 666 /tmp/gpu/clients",
                         "\n".join(["[Service]", f"ExecStart=/usr/bin/{command}", "KillSignal=SIGKILL",
                                    *lines, ""]).encode())
        self.unit.systemctl("daemon-reload")
        self.unit.start()
        self.has_job = True
        self.guest.shell("cat /disk/desktop >/dev/null")
        self.wait_for_frames(self.guest.agent.read_clock())
        wait_in_guest(lambda: len(self.list_clients()) == n_clients, "the clients")

    def go(self):
        self.guest.shell("touch /tmp/gpu/go")

    def list_clients(self):
        return list(map(int, self.guest.shell("cat /tmp/gpu/clients").split()))

    def list_frozen(self):
        return sorted(map(int, self.guest.shell(
            "for group in $(find /sys/fs/cgroup -name 'spillway-paused-*'); do "
            "if grep -q 'frozen 1' $group/cgroup.events; then cat $group/cgroup.procs; fi; done").split()))

    def list_remedies(self):
        events = map(json.loads, self.serve.output.split("\n")[:-1])
        return [event for event in events if event["event"] == "remedy"]

    def wait_for_remedies(self, count):
        self.guest.agent.wait_for(lambda: len(self.list_remedies()) >= count or self.has_lost_innocents(),
                                  f"{count} remedies from", self.serve)
        self.check_the_innocent()
        return self.list_remedies()[:count]

    def read_room_mib(self):
        return int(self.guest.shell("grep MemAvailable /proc/meminfo").split()[1]) // 1024

    def take_ram(self, leave_mib):
        """In programs that use no GPU. One may not do, since reclaim can free more than was estimated."""
        while (room := self.read_room_mib()) > leave_mib + 10:
            print(f"{room} MiB of RAM are available.")
            self.bursts.append(self.alice.start("vm-load", "work", room - leave_mib, 300))
            self.bursts[-1].read_line()

    def give_back_ram(self):
        while self.bursts:
            self.bursts[-1].close_input()
            self.bursts.pop().finish()

    def count_oom_kills(self):
        return int(self.guest.shell("grep oom_kill /proc/vmstat").split()[1])

    def has_lost_innocents(self):
        return any(process.status is not None for process in (self.editor, self.desktop))

    def check_the_innocent(self):
        assert not self.has_lost_innocents() and self.count_oom_kills() == 0

    def list_frame_rates(self, since_s):
        lines = [tuple(map(float, line.split())) for line in self.desktop.output.split("\n")[:-1]]
        return [(time_s, rate) for time_s, rate in lines if time_s > since_s]

    def wait_for_frames(self, since_s):
        """Returns the guest's time at which the desktop next had 90 % of its frame rate."""
        def find():
            return [time_s for time_s, rate in self.list_frame_rates(since_s)
                    if rate >= 0.9 * FULL_FRAME_RATE]

        self.guest.agent.wait_for(find, "the desktop to recover")
        return find()[0]

    def clean_up(self):
        """Ends the job, and then the guard."""
        self.give_back_ram()
        if self.has_job:
            self.unit.reset()
        self.has_job = False
        if self.serve:
            print(self.serve.output, self.serve.errors)
            self.guest.shell(f"kill {self.serve.pid}")
            self.serve.finish()
        self.serve = None
