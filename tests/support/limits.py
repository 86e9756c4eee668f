"""The manual's limits, and a way to run spillwayctl under a cap on memory and time."""

import re
import subprocess

from .machine import GIB, KIB, MIB
from .programs import PATIENCE_S, SOURCE, SPILLWAYCTL, ctl

UNITS = {None: 1, "KiB": KIB, "MiB": MIB, "TiB": 1024 * GIB}
TABLES = "".join((SOURCE / page).read_text() for page in ("docs/limits.md", "docs/dev/limits.md"))
ROWS = re.findall(r"^\| ([^|]+) \| [a-z ]*(\d.*?) \|", TABLES, re.MULTILINE)

# A sanitizer reserves terabytes of addresses. So would glibc, 64 MiB for each thread, if it were let.
IS_SANITIZED = b"san.so" in subprocess.check_output(["ldd", SPILLWAYCTL]) or \
    re.search(rb"__[at]san_init", SPILLWAYCTL.read_bytes()) is not None
CAPS = ["env", "MALLOC_ARENA_MAX=2", "prlimit", f"--cpu={PATIENCE_S}",
        *([] if IS_SANITIZED else [f"--as={GIB}"])]


def limit(what):
    """That of the row with this name, or else the one row that begins so. Of a range it is the upper end."""
    (cell,) = [cell for name, cell in ROWS if name == what] or \
        [cell for name, cell in ROWS if name.startswith(what)]
    number, unit = re.match(r"(?:[\d.]+ to )?([\d,.]*\d)(?: ([KMT]iB))?", cell).groups()
    return float(number) if "." in number else int(number.replace(",", "")) * UNITS[unit]


def list_cuts(whole):
    return [problem["message"] for problem in whole["problems"] if problem["code"] == "cut-short"]


def capped(*arguments, **options):
    return ctl(*arguments, prefix=CAPS, **options)
