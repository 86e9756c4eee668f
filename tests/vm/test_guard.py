"""A client fills real GPU buffers without end, beside three innocent processes.

The buffers, the RAM, the signals and the OOM killer are real. qxl publishes no figures, so those of its
debugfs are fed into a sysroot, and into a file that is mounted over the client's fdinfo.
"""

import json
import os
import signal

import pytest

from support.machine import MIB

from .figures import MadeUpFigures
from .guest import QXL, VIRTIO
from .user import User

RUNS = int(os.environ.get("SPILLWAY_GUARD_RUNS", 1))


class Workstation:
    """It has 2 GiB of RAM, which is ample for the innocent alone. All but the feed is a plain user's."""

    def __init__(self, boot, machine, mode, browser_mib):
        self.guest = boot(QXL, VIRTIO, ram_mib=2048)
        self.guest.load(QXL, VIRTIO)
        figures = MadeUpFigures(self.guest, machine, vram=128 * MIB, used=0)
        alice = User(self.guest, "alice")

        self.hog = self.start(alice, "hog", figures.card_node)
        self.guest.shell("mount -t debugfs none /sys/kernel/debug; mkdir /tmp/fdinfo; touch /tmp/fdinfo/3; "
                         f"mount --bind /tmp/fdinfo /proc/{self.hog.pid}/fdinfo")
        self.start(User(self.guest, "root"), "feed", figures.used_file,
                   figures.used_file.replace("vram", "gtt"), "/tmp/fdinfo/3")

        self.editor = self.start(alice, "work", 400, 10000)
        self.browser = self.start(alice, "work", browser_mib, 100)
        self.heartbeat = self.start(alice, "beat")
        self.innocent = [self.editor, self.browser, self.heartbeat]
        self.editor.write(b"x")
        self.editor.read_line()

        self.serve = alice.start("env", "XDG_STATE_HOME=/tmp/alice", "spillwayctl", "serve", "--json",
                                 "--guard", mode, "--low", "100%", *figures.options)
        self.serve.read_line()
        self.hog.write(b"x")
        self.browser.write(b"x")

    def start(self, user, *arguments):
        process = user.start("vm-load", *arguments)
        process.read_line()
        return process

    def read_remedy(self):
        while (event := json.loads(self.serve.read_line()))["event"] != "remedy":
            pass
        print(event["reason"])
        return event["remedy"], event["pid"]

    def check_the_innocent(self):
        longest_ms = int(self.heartbeat.output.split()[-1])
        print(f"The heartbeat's longest pause: {longest_ms} ms")
        assert [process.status for process in self.innocent] == [None] * 3 and longest_ms < 2000
        assert self.guest.shell("grep oom_kill /proc/vmstat") == "oom_kill 0" and self.serve.errors == ""


def test_without_the_guard_an_innocent_is_killed(boot, machine):
    desk = Workstation(boot, machine, "off", browser_mib=1200)
    desk.guest.agent.wait_for(lambda: -signal.SIGKILL in [process.status for process in desk.innocent],
                              "the OOM killer")
    assert desk.hog.status is None


@pytest.mark.parametrize("run", range(RUNS))
def test_with_it_only_the_culprit_goes(boot, machine, run):
    desk = Workstation(boot, machine, "end", browser_mib=1200)
    assert [desk.read_remedy(), desk.read_remedy()] == [("pause", desk.hog.pid), ("end", desk.hog.pid)]
    assert desk.hog.wait() < 0 and desk.browser.read_line() == "done"
    desk.check_the_innocent()


@pytest.mark.skipif(RUNS == 1, reason="is part of the long run, with SPILLWAY_GUARD_RUNS above 1")
def test_where_pausing_is_enough_nobody_goes(boot, machine):
    desk = Workstation(boot, machine, "end", browser_mib=0)
    assert desk.read_remedy() == ("pause", desk.hog.pid)
    assert desk.guest.shell(f"sleep 3; cut -d ' ' -f 3 /proc/{desk.hog.pid}/stat") == "T"
    desk.check_the_innocent()
