"""The store under a wrong clock and on a bad disk, and from another machine. `serve` writes it."""

import contextlib
import json
import shutil
import signal
import subprocess
import time

import pytest

from support import history
from support.machine import GIB, Machine, write
from support.programs import SPILLWAYCTL, ctl, needs_root, wait_for, within_memory
from support.serve import Serve, pass_samples, stored
from support.sshd import Sshd

pytestmark = needs_root
DAY_MS = 86400000


def now_ms():
    return int(time.time() * 1000)


def count_rows():
    return history.query("SELECT (SELECT count(*) FROM minutes WHERE time_ms < ?1),"
                         " (SELECT count(*) FROM labels), (SELECT count(*) FROM episodes)",
                         now_ms() - DAY_MS)


def run_briefly(machine):
    started = now_ms()
    with Serve(machine):
        wait_for(lambda: history.query("SELECT 1 FROM samples WHERE time_ms >= ?", started))


@pytest.mark.parametrize("jump_days", [20, 45, 365, 3650])
def test_a_clock_that_has_jumped_ahead_costs_nothing(machine, gpu, jump_days):
    end_ms = now_ms() - jump_days * DAY_MS
    history.install_sample(end_ms)
    history.add_minutes(1, end_ms - 29 * DAY_MS, end_ms, lambda _: GIB)
    before = count_rows()
    for _ in range(2):
        run_briefly(machine)
        assert count_rows() == before


@pytest.mark.parametrize("days_since", [8, 365])
def test_a_stray_minute_does_not_prove_a_jump(machine, gpu, days_since):
    stray_ms = now_ms() - days_since * DAY_MS
    history.install_sample(stray_ms - 365 * DAY_MS)
    history.add_minutes(1, stray_ms - 366 * DAY_MS, stray_ms - 365 * DAY_MS, lambda _: GIB)
    history.add_minutes(1, stray_ms, stray_ms + 1, lambda _: GIB)
    history.add_minutes(1, now_ms() - 2 * 3600000, now_ms(), lambda _: GIB)
    before = count_rows()
    run_briefly(machine)
    assert count_rows() == before


def test_a_jump_that_has_lasted_is_believed(machine, gpu):
    history.install_sample(now_ms() - 365 * DAY_MS)
    history.add_minutes(1, now_ms() - 8 * DAY_MS, now_ms(), lambda _: GIB)
    run_briefly(machine)
    assert history.query("SELECT min(time_ms) FROM minutes")[0][0] > now_ms() - 9 * DAY_MS


def test_a_range_ends_now(machine, gpu):
    history.install_sample(now_ms() + 365 * DAY_MS)
    assert "no history" in ctl("history", "--since", "5m").stdout
    with Serve(machine):
        samples = wait_for(lambda: stored("--since", "5m")["samples"])
    assert {sample["used_max"] for sample in samples} == {GIB} and stored()["episodes"] == []


@contextlib.contextmanager
def small_disk():
    folder = history.get_path().parent
    folder.mkdir(parents=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "none", folder], check=True)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=["closed", "killed"])
@pytest.mark.parametrize("fault", ["full", "read-only"])
def test_a_disk_that_takes_nothing_is_told_once_and_can_be_read(machine, gpu, fault, how):
    gpu.set_memory(vram=15 * GIB)
    with small_disk() as folder:
        with Serve(machine) as serve:
            wait_for(lambda: len(stored()["samples"]) > 2)
            serve.stop(how)
        (folder / "history.db-shm").unlink(missing_ok=True)
        subprocess.run(["cp", "/dev/zero", folder / "filler"] if fault == "full" else
                       ["mount", "-o", "remount,ro", folder], capture_output=True)
        assert len(stored()["samples"]) > 2 and stored()["episodes"][0]["severity"] == "critical"

        with Serve(machine, "--json") as serve:
            serve.wait_for_error("The history cannot be saved")
            pass_samples(gpu, 10)
            assert len(serve.errors) == 1 and serve.wait_for_events(1)
        assert len(stored()["samples"]) > 2


def test_a_clean_end_on_a_full_disk_is_no_freeze(machine, gpu):
    gpu.set_memory(vram=15 * GIB)
    with small_disk() as folder:
        with Serve(machine) as serve:
            wait_for(lambda: stored()["episodes"])
            subprocess.run(["cp", "/dev/zero", folder / "filler"], capture_output=True)
            serve.wait_for_error("No space left")
        assert not stored()["episodes"][0]["cut_short"]

        (folder / "filler").unlink()
        with Serve(machine) as serve:
            wait_for(lambda: len(stored()["episodes"]) == 2)
            assert serve.errors == [] and not stored()["episodes"][1]["cut_short"]


def test_a_deleted_folder_is_told_and_begun_again(machine, gpu):
    with Serve(machine) as serve:
        wait_for(lambda: stored()["samples"])
        shutil.rmtree(history.get_path().parent)
        gpu.set_memory(vram=15 * GIB)
        serve.wait_for_error("was deleted")
        assert wait_for(lambda: stored()["episodes"])[0]["open"] and len(serve.errors) == 1


def test_a_statement_that_fails_sets_nothing_aside(machine, gpu):
    history.install_sample()
    history.query("ALTER TABLE samples DROP COLUMN busy_max")
    with Serve(machine) as serve:
        serve.wait_for_error("The history cannot be saved")
    assert not list(history.get_path().parent.glob("*aside*"))


def test_root_shares_the_system_units_store(machine, gpu, tmp_path, monkeypatch):
    monkeypatch.delenv("XDG_STATE_HOME")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "lib/spillway").mkdir(parents=True)
    prefix = [*history.as_this_machine(machine), "sh", "-c", 'mount --bind "$0" /var/lib && exec "$@"',
              tmp_path / "lib"]
    with Serve(machine, prefix=prefix):
        wait_for(lambda: gpu.address in ctl("history", prefix=prefix).stdout)
    assert (tmp_path / "lib/spillway" / history.get_machine() / "history.db").exists()
    assert not (tmp_path / "home").exists()


def test_machines_that_share_a_home_each_have_their_own(machine, tmp_path):
    other = Machine(tmp_path / "other")
    prefixes = {}
    for name, each, machine_id in (("Near", machine, "a" * 32), ("Far", other, "b" * 32)):
        each.add_radeon(name=name)
        write(each.root / "id", machine_id)
        prefixes[name] = [*history.as_this_machine(each), "sh", "-c",
                          'mount --bind "$0" /etc/machine-id && exec "$@"', each.root / "id",
                          "env", f"XDG_RUNTIME_DIR={each.root}"]

    def list_gpus(name):
        return [gpu["name"]
                for gpu in json.loads(ctl("history", "--json", prefix=prefixes[name]).stdout)["devices"]]

    history.install_sample(now_ms() - 3 * 3600000)
    history.get_path().rename(history.get_path().parents[1] / "history.db")
    history.get_path().parent.rmdir()
    with Serve(machine, prefix=prefixes["Near"]):
        wait_for(history.get_path("a" * 32).exists)
        with Serve(other, prefix=prefixes["Far"]):
            wait_for(lambda: list_gpus("Near") == ["Near"] and list_gpus("Far") == ["Far"])

    old = {name: "qwen3" in ctl("history", "--since", "1d", prefix=prefixes[name]).stdout
           for name in prefixes}
    assert old == {"Near": True, "Far": False}


def test_the_history_of_another_machine(machine, gpu, tmp_path, monkeypatch):
    def remote(*arguments, host="farm", **options):
        return ctl("history", *arguments, "--connect", host, "--remote-command", command,
                   env=sshd.env, **options)

    gpu.set_memory(vram=15 * GIB)
    with Serve(machine):
        wait_for(lambda: stored()["episodes"])
    expected = {form: ctl("history", form, "--since", "2h").stdout for form in ("--json", "--csv")}
    command = f"printf 'Gr\\374\\033[2J\\n'; XDG_STATE_HOME={tmp_path}/state {SPILLWAYCTL}"
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "elsewhere"))

    sshd = Sshd(tmp_path / "ssh")
    sshd.start()
    try:
        assert {form: remote(form, "--since", "2h").stdout for form in expected} == expected
        assert json.loads(expected["--json"])["devices"][0]["episodes"]
        text = remote("--since", "yesterday", "--gpu", "03:00.0").stdout
        assert "Critical at" in text and "\033" not in text
        assert "no GPU" in remote("--gpu", "0; touch x", status=2).stderr and not (sshd.dir / "x").exists()
        assert "was refused" in remote(host="nobody@farm", status=3).stderr
    finally:
        sshd.stop()


def test_a_long_history_of_another_machine_is_never_all_in_memory(tmp_path):
    prefix = within_memory(110)
    history.install_sample()
    history.add_minutes(1, now_ms() - 29 * DAY_MS, now_ms(), lambda _: GIB)
    history.query("UPDATE labels SET label = key || ?", "ü" * 200)
    options = "history", "--csv", "--since", "31d"
    sshd = Sshd(tmp_path / "ssh")
    sshd.start()
    try:
        text = ctl(*options, "--connect", "farm", "--remote-command",
                   f"XDG_STATE_HOME={tmp_path}/state {SPILLWAYCTL}",
                   env=sshd.env, prefix=prefix).stdout
    finally:
        sshd.stop()
    assert len(text) > 20_000_000 and text == ctl(*options).stdout
