"""The stored history, read and written as docs/dev/store.md describes it."""

import contextlib
import os
import sqlite3
from pathlib import Path

from .machine import GIB, write
from .programs import SAMPLES


def get_machine():
    path = Path("/etc/machine-id")
    return (path.read_text().strip() if path.exists() else "") or "no-machine-id"


def get_path(machine=None):
    return Path(os.environ["XDG_STATE_HOME"], "spillway", machine or get_machine(), "history.db")


def query(sql, *parameters):
    with contextlib.closing(sqlite3.connect(get_path())) as db, db:
        return db.execute(sql, parameters).fetchall()


def install_sample(now_ms=None):
    """The store that version 1 wrote, moved in time so that it ends before `now_ms`."""
    get_path().parent.mkdir(parents=True)
    with contextlib.closing(sqlite3.connect(get_path())) as db:
        db.executescript((SAMPLES / "history-1.sql").read_text())
    if now_ms:
        shift = (now_ms - query("SELECT max(time_ms) FROM samples")[0][0]) // 60000 * 60000
        for table in ("samples", "minutes"):
            query(f"UPDATE {table} SET time_ms = time_ms + ?", shift)
        query("UPDATE episodes SET begin_ms = begin_ms + ?1, end_ms = end_ms + ?1", shift)
        query("UPDATE labels SET used_on_day = ?", now_ms // 86400000)


def add_minutes(gpu, from_ms, to_ms, used):
    """`used` gives the peak of the minute that begins at a time."""
    with contextlib.closing(sqlite3.connect(get_path())) as db, db:
        db.executemany(
            f"INSERT OR IGNORE INTO minutes VALUES ({gpu}, ?1, 60000, 60, 0, {16 * GIB}, {2 * GIB}, {GIB},"
            f" {16 * GIB} - ?2, 0, ?2 / 2, ?2 * 3 / 4, ?2, {GIB}, {GIB}, {GIB}, 0, 40, 90,"
            " 1, ?2 / 2, 2, ?2 / 4, 3, ?2 / 8, 4, ?2 / 16, 5, ?2 / 32)",
            [(time_ms, used(time_ms)) for time_ms in range(from_ms // 60000 * 60000, to_ms, 60000)])


def as_this_machine(machine):
    """A prefix under which a program takes the machine's sysfs and device nodes for the real ones."""
    dev = machine.root / "as-dev"
    script = 'mount --bind "$0/sys" /sys && mount --rbind /dev "$0/as-dev/real" && ' \
             'mount --rbind "$0/as-dev" /dev && exec "$@"'
    if not dev.exists():
        (dev / "real").mkdir(parents=True)
        for name in set(os.listdir("/dev")) - {"dri"}:
            (dev / name).symlink_to(f"real/{name}")
        for minor in range(128, 136):
            write(dev / f"dri/renderD{minor}", "")
    return ["unshare", "--mount", "sh", "-c", script, machine.root]


def with_its_processes(machine):
    """The same for sysfs and /proc, since a sysroot has no store and a real /proc no figures."""
    (machine.root / "real-proc").mkdir()
    (machine.root / "proc/self").mkdir()

    # The sanitizers read these, and a program finds its siblings by one.
    for name in ("cmdline", "environ", "exe", "fd", "maps"):
        (machine.root / "proc/self" / name).symlink_to(machine.root / "real-proc/self" / name)
    script = 'mount --bind /proc "$0/real-proc"; mount --bind "$0/sys" /sys; mount --bind "$0/proc" /proc; ' \
             'ASAN_OPTIONS=detect_leaks=0 exec "$@"'
    return ["unshare", "--mount", "sh", "-ec", script, machine.root]


def add_jobs(jobs):
    """Each is the time at which it ended, how long it ran, and its label."""
    with contextlib.closing(sqlite3.connect(get_path())) as db, db:
        db.executemany(
            "INSERT INTO jobs (job, pid, begin_ms, end_ms, state, gpus, user, label, peak, held, free,"
            " gpu_ms, busy_ms) VALUES (?1, ?1, ?2 - ?3, ?2, 'ended', '0000:03:00.0', 'user' || (?1 % 20), ?4,"
            f" {GIB}, {GIB}, {GIB}, ?3, ?3 / 2)", ((number, *job) for number, job in enumerate(jobs)))
