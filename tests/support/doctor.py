"""Runs `spillwayctl doctor`."""

import json
from pathlib import Path

from .programs import ctl

NO_DESKTOP = ["env", "-u", "DISPLAY", "-u", "WAYLAND_DISPLAY", "-u", "DBUS_SESSION_BUS_ADDRESS",
              "XDG_RUNTIME_DIR=/nonexistent"]


def doctor(machine, *arguments, prefix=(), desktop=False, **options):
    root = machine if isinstance(machine, Path) else machine.root
    whole = json.loads(ctl("doctor", "--json", "--sysroot", root, *arguments,
                           prefix=[*([] if desktop else NO_DESKTOP), *prefix], **options).stdout)
    assert whole["format"] == 1
    assert all(check["remedy"] for check in whole["checks"] if check["severity"] in ("warning", "error"))
    return whole["checks"]


def find(checks, code):
    """The only check with that code, or None."""
    found = [check for check in checks if check["code"] == code]
    assert len(found) <= 1, found
    return found[0] if found else None


def severities(checks):
    return {check["code"]: check["severity"] for check in checks}


def troubles(checks):
    return {code: severity for code, severity in severities(checks).items() if severity not in ("ok", "note")}
