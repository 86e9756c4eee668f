"""Scripted recordings, and what the guard would have done on them."""

import json

from .machine import GIB
from .programs import ctl

VRAM = 24 * GIB


class Story:
    """A 24 GiB card on a machine with 32 GiB of RAM, a sample a second. With `integrated`, it has no VRAM."""

    def __init__(self, path, integrated=False, ram=32 * GIB):
        self.vram = 0 if integrated else VRAM
        self.ram = ram
        self.stall_us = None
        self.stall_share = 0
        self.claims = []
        self.gpu = {"integrated": True, "gtt_total": ram} if integrated else {}
        self.path = path
        self.lines = []
        self.processes = {}
        self.last_pid = 99
        self.models = []
        self.servers = []
        self.room = 26 * GIB
        self.unseen = 0
        self.other_gpus = []

    def add(self, label, kind, /, vram=0, **keys):
        pid = self.last_pid = self.last_pid + 1
        self.processes[label] = {"pid": pid, "name": label, "label": label, "label_kind": kind, "uid": 1000,
                                 "vram": int(vram), "gtt": 0, "spilled": 0, **keys}
        if kind == "model":
            self.models.append({"server": "http://127.0.0.1:8080", "name": label, "pid": pid,
                                "state": "loaded" if vram else "loading", "can_unload": True})

    def add_up(self, key):
        return sum(process[key] for process in self.processes.values())

    def wait(self, seconds):
        for _ in range(seconds):
            gtt = self.add_up("gtt") + self.unseen
            if self.stall_share or self.stall_us:
                self.stall_us = (self.stall_us or 1) + int(self.stall_share * 1e6)
            self.lines.append(json.dumps({
                "format": 1, "boottime_s": 1000 + len(self.lines), "interval_s": 1, "models": self.models,
                "time": f"2026-01-01T10:{len(self.lines) // 60:02}:{len(self.lines) % 60:02}Z",
                "host": {"uid": 1000, "memory_total": self.ram, "memory_available": max(self.room - gtt, 0),
                         "memory_stall_us": self.stall_us},
                "claims": self.claims, "servers": self.servers,
                "devices": [{"id": "gpu", "vram_total": self.vram, "vram_used": self.add_up("vram"),
                             "gtt_used": gtt, "spilled": self.add_up("spilled"),
                             "processes": list(self.processes.values()), **self.gpu}, *self.other_gpus]}))

    def grow(self, labels, rate, seconds):
        """`labels` are separated by spaces, and each grows at that rate."""
        for _ in range(seconds):
            for process in map(self.processes.get, labels.split()):
                fitting = min(rate, self.vram - self.add_up("vram"))
                process["vram"] += fitting
                process["gtt"] += rate - fitting
                process["spilled"] += rate - fitting if self.vram else 0
            self.wait(1)

    def play(self, mode, *options):
        """The second, the remedy and the label of each of the guard's events."""
        self.path.write_text("\n".join(self.lines) + "\n")
        lines = ctl("serve", "--replay", self.path, "--json", "--guard", mode, *options).stdout.splitlines()
        self.events = [event for event in map(json.loads, lines) if event["event"] in ("remedy", "guard")]
        for event in self.events:
            event["reason"] = event["reason"].replace("\u202f", " ")
        assert all(event["dry_run"] for event in self.events)
        return [(int(event["time"][14:16]) * 60 + int(event["time"][17:19]), event["remedy"], event["label"])
                for event in self.events]
