"""What root or a plain user does in the guest."""

import json

UIDS = {"root": 0, "alice": 1000}


class Client:
    """A running client.c. `inner_pid` is its PID in its own namespace."""

    def __init__(self, process, node=None):
        self.process = process
        self.pid = process.pid
        self.inner_pid = self.do("pid")
        self.fd = self.do(f"open {node}") if node else None

    def do(self, *commands):
        """Returns the last answer. The commands are sent together, so no refresh need come between."""
        self.process.write("".join(f"{command}\n" for command in commands).encode())
        return [int(self.process.read_line()) for _ in commands][-1]

    def exit(self):
        self.process.close_input()
        assert self.process.wait() == 0, self.process


class Watcher:
    """A running `spillwayctl watch --json`."""

    def __init__(self, process):
        self.process = process

    def next(self):
        return json.loads(self.process.read_line())

    def first_after(self, boottime_s):
        # A snapshot's time is rounded.
        while (snapshot := self.next())["boottime_s"] < boottime_s + 0.001:
            pass
        return snapshot

    def after(self, n_refreshes):
        """That many snapshots on, counting those that are begun after this call."""
        snapshot = self.first_after(self.process.agent.read_clock())
        for _ in range(n_refreshes - 1):
            snapshot = self.next()
        return snapshot


class User:
    def __init__(self, guest, name, prefix=()):
        self.guest = guest
        self.name = name
        self.uid = UIDS[name]
        self.prefix = prefix

    def inside(self, *unshare_options, setup="true"):
        """The same user, but each program gets namespaces of its own, where root first runs `setup`."""
        prefix = ["unshare", "--mount", *unshare_options, "sh", "-ec", f'{setup}; exec "$@"', "-"]
        return User(self.guest, self.name, prefix)

    def start(self, *command):
        become = ["/usr/bin/setpriv", "--reuid", self.name, "--regid", self.name, "--init-groups"]
        return self.guest.agent.start(*self.prefix, *(become if self.uid else []), *command)

    def ctl(self, *arguments, status=0):
        return self.start("spillwayctl", *arguments).finish(status)

    def snapshot(self, *arguments):
        return json.loads(self.ctl("status", "--json", *arguments).output)

    def watch(self, *arguments):
        """Returns once its first, full scan is over."""
        watcher = Watcher(self.start("spillwayctl", "watch", "--json", "--interval", 0.1, *arguments))
        watcher.next()
        return watcher

    def client(self, node=None):
        """Returns once it runs, and holds any `node` as the descriptor `fd`."""
        return Client(self.start("vm-client"), node)


def list_pids(snapshot):
    """The clients of the only GPU."""
    (device,) = snapshot["devices"]
    return sorted(process["pid"] for process in device["processes"])


def list_messages(snapshot, device=None):
    """Of the problems of that device, or of those that belong to none."""
    return [problem["message"] for problem in snapshot["problems"] if problem["device"] == device]
