"""Scripted recordings, and what the guard would have done on them."""

import json

from .machine import GIB
from .programs import ctl

VRAM = 24 * GIB


class Story:
    """A 24 GiB card on a machine with 32 GiB of RAM, a sample a second."""

    def __init__(self, path):
        self.path = path
        self.lines = []
        self.processes = {}
        self.models = []
        self.room = 26 * GIB
        self.unseen = 0
        self.other_gpus = []

    def add(self, label, kind, vram=0, **keys):
        pid = 100 + len(self.processes)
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
            self.lines.append(json.dumps({
                "format": 1, "boottime_s": 1000 + len(self.lines), "interval_s": 1, "models": self.models,
                "time": f"2026-01-01T10:{len(self.lines) // 60:02}:{len(self.lines) % 60:02}Z",
                "host": {"uid": 1000, "memory_total": 32 * GIB, "memory_available": max(self.room - gtt, 0)},
                "devices": [{"id": "gpu", "vram_total": VRAM, "vram_used": self.add_up("vram"),
                             "gtt_used": gtt, "spilled": self.add_up("spilled"),
                             "processes": list(self.processes.values())}, *self.other_gpus]}))

    def grow(self, label, rate, seconds):
        process = self.processes[label]
        for _ in range(seconds):
            fitting = min(rate, VRAM - self.add_up("vram"))
            process["vram"] += fitting
            process["gtt"] = process["spilled"] = process["spilled"] + rate - fitting
            self.wait(1)

    def play(self, mode, *options):
        """The second, the remedy and the label of each of the guard's events."""
        self.path.write_text("\n".join(self.lines) + "\n")
        lines = ctl("serve", "--replay", self.path, "--json", "--guard", mode, *options).stdout.splitlines()
        self.events = [event for event in map(json.loads, lines) if event["event"] in ("remedy", "guard")]
        assert all(event["dry_run"] for event in self.events)
        return [(int(event["time"][14:16]) * 60 + int(event["time"][17:19]), event["remedy"], event["label"])
                for event in self.events]
