"""The history of this machine: the real app writes it, with a scripted sysfs in place of the real one."""

import csv
import io
import os
import random
import subprocess
import time

import pytest

from support import history
from support.a11y import Screen
from support.machine import GIB
from support.programs import ctl, needs_root, set_setting, wait_for
from support.serve import stored

pytestmark = needs_root


def now_ms():
    return int(time.time() * 1000)


def launch(desktop, machine, *options, **settings):
    return desktop.launch("--interval", "0.1", *options, prefix=history.as_this_machine(machine), **settings)


def test_calm_samples_are_written_seldom_and_at_exit(desktop, machine, gpu):
    with launch(desktop, machine, "--background"):
        wait_for(lambda: stored()["samples"])
        desktop.wait_for_samples(gpu, 3)
        gpu.set_memory(vram=9 * GIB)
        desktop.wait_for_samples(gpu, 3)
        gpu.set_memory(vram=2 * GIB)
        desktop.wait_for_samples(gpu, 3)
        assert len(stored()["samples"]) == 1
        assert {path.stat().st_mode & 0o777 for path in history.get_path().parent.iterdir()} == {0o600}

    assert {sample["used_max"] for sample in stored()["samples"]} == {GIB, 9 * GIB, 2 * GIB}
    assert history.query("SELECT min(used_min), max(used_max) FROM minutes") == [(GIB, 9 * GIB)]
    assert history.query("PRAGMA journal_mode") == [("wal",)]


def test_fifty_kills_in_an_episode_lose_at_most_two_seconds(desktop, machine, gpu):
    chance = random.Random(1)
    gpu.set_memory(vram=15 * GIB)
    for _ in range(50):
        started = now_ms()
        app = launch(desktop, machine, "--background", env={"GTK_A11Y": "none"})
        wait_for(lambda: history.get_path().exists() and history.query("PRAGMA user_version") == [(3,)]
                 and history.query("SELECT 1 FROM samples WHERE time_ms > ?", started))
        time.sleep(chance.random() ** 8 * 2.5)
        killed = now_ms()
        app.kill()

        assert history.query("PRAGMA integrity_check") == [("ok",)]
        assert killed - history.query("SELECT max(time_ms) FROM samples")[0][0] < 2000

    assert sum(episode["cut_short"] for episode in stored()["episodes"]) == 50


def test_the_next_start_after_a_freeze_opens_its_last_minutes(desktop, machine, gpu):
    gpu.set_memory(vram=15 * GIB)
    with launch(desktop, machine, "--background"):
        wait_for(lambda: stored()["episodes"])

    app = launch(desktop, machine, "--background")
    wait_for(lambda: len(stored()["episodes"]) == 2)
    app.kill()
    assert [(episode["open"], episode["cut_short"]) for episode in stored()["episodes"]] == [
        (False, True), (False, False)]

    # The machine stays off for a day.
    for table, columns in [("samples", ["time_ms"]), ("minutes", ["time_ms"]),
                           ("episodes", ["begin_ms", "end_ms"])]:
        history.query(f"UPDATE {table} SET " + ", ".join(f"{name} = {name} - 86400000" for name in columns))
    gpu.set_memory(vram=GIB)
    with launch(desktop, machine, "--background") as app:
        wait_for(lambda: [told for told in desktop.notifications if "broke off" in told.body])
        desktop.activate("show")
        screen = Screen(app)
        screen.expect_part("The computer may have frozen")
        screen.expect_part("15.0 of 16.0 GiB used")
    assert stored("--since", "2d")["samples"][0]["samples"] == 1


def test_old_data_is_forgotten(desktop, machine, gpu):
    history.install_sample(now_ms() - 2 * 3600000)
    history.add_minutes(1, now_ms() - 31 * 86400000, now_ms() - 29 * 86400000, lambda _: GIB)
    with launch(desktop, machine, "--background"):
        wait_for(lambda: stored()["samples"])

    assert history.query("SELECT min(time_ms) FROM samples")[0][0] > now_ms() - 3600000
    assert 29.9 < (now_ms() - history.query("SELECT min(time_ms) FROM minutes")[0][0]) / 86400000 < 30.01
    assert stored("--since", "3h")["peaks"][0]["label"] == "qwen3-14b"


@pytest.mark.parametrize("flaw, words", [("newer", "newer version"), ("junk", "not a database"),
                                         ("holed", "cannot be used")])
def test_a_file_that_cannot_be_used_is_set_aside(desktop, machine, gpu, flaw, words):
    history.install_sample()
    history.query(f"PRAGMA user_version = {99 if flaw == 'newer' else 1}")
    content = history.get_path().read_bytes()
    content = {"newer": content, "junk": b"junk" * 999,
               "holed": content[:8192].ljust(len(content), b"x")}[flaw]
    history.get_path().write_bytes(content)
    assert "Cannot read the history" in ctl("history", "--since", "2020-01-01", status=3).stderr

    with launch(desktop, machine) as app:
        assert "history.db.aside-1" in Screen(app).expect_part(words)
    assert history.get_path().with_name("history.db.aside-1").read_bytes() == content
    assert stored()["samples"]


def test_in_the_background_a_store_set_aside_is_told_and_clearing_leaves_nothing(desktop, machine, gpu):
    history.install_sample()
    history.query("PRAGMA user_version = 99")
    set_setting("background-explained", "true")
    with launch(desktop, machine, "--background"):
        (told,) = wait_for(lambda: desktop.notifications)
        assert "history.db.aside-1" in told.body

        desktop.activate("clear-history")
        wait_for(lambda: not list(history.get_path().parent.glob("*aside*")))
    assert len(desktop.notifications) == 1
    assert all(b"qwen3" not in path.read_bytes() for path in history.get_path().parent.iterdir())


def test_a_full_disk_is_a_problem_and_loses_nothing(desktop, machine, gpu):
    folder = history.get_path().parent
    folder.mkdir(parents=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "none", folder], check=True)
    try:
        with launch(desktop, machine) as app:
            screen = Screen(app)
            wait_for(lambda: stored()["samples"])
            subprocess.run(["cp", "/dev/zero", folder / "filler"], capture_output=True)
            gpu.set_memory(vram=15.25 * GIB)
            screen.expect_part("No space left on device. Monitoring goes on.")
            gpu.set_memory(vram=15 * GIB)
            screen.expect("1.0 GiB free")

            os.unlink(folder / "filler")
            wait_for(lambda: 15.25 * GIB in [sample["used_max"] for sample in stored()["samples"]])
            wait_for(lambda: not [text for text in screen.texts() if "No space" in text])
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def test_it_can_be_off_and_cleared_and_takes_nothing_from_other_sources(desktop, machine, gpu):
    with desktop.launch("--sysroot", machine.root, "--interval", "0.1"):
        desktop.wait_for_samples(gpu, 2)
    set_setting("keep-history", "false")
    with launch(desktop, machine) as app:
        Screen(app).click("History")
        Screen(app).expect("History Is Off")
    assert not history.get_path().exists()

    history.install_sample(now_ms())
    with launch(desktop, machine) as app:
        desktop.activate("preferences")
        for label in ("General", "Clear…", "Clear"):
            Screen(app).click(label)
        wait_for(lambda: not stored()["samples"])
    assert all(b"qwen3" not in path.read_bytes() for path in history.get_path().parent.iterdir())


def test_export(desktop, machine, gpu, tmp_path):
    history.install_sample(now_ms())
    history.query("UPDATE labels SET label = '=1+1,\"x\"' WHERE label = 'qwen3-14b'")
    with launch(desktop, machine) as app:
        screen = Screen(app)
        screen.click("History")
        screen.expect("Peaks")
        screen.click("Export as CSV")
        screen.type_into_chooser(tmp_path / "out.csv")
        wait_for((tmp_path / "out.csv").exists)

    for text in (tmp_path / "out.csv").read_text("utf-8-sig"), ctl("history", "--csv").stdout:
        rows = list(csv.DictReader(io.StringIO(text)))
        assert "'=1+1,\"x\"" in [row["holder_1"] for row in rows]
        assert max(int(row["used_max"]) for row in rows) > 15 * GIB
