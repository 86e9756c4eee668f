"""What released commits wrote on scripted machines: settings, a recording, a store whose writer was
killed in an episode, and that store as they printed it."""

import gzip
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from support import history
from support.machine import GIB, write
from support.programs import SAMPLES, assert_has, by_pid, ctl, device, get_setting, needs_root, wait_for
from support.serve import Serve, stored

EVER = "--since", "2020-01-01"


@pytest.fixture(params=["4c7aee7", "5078fbf"])
def release(request):
    folder = SAMPLES / request.param
    write(Path(os.environ["XDG_CONFIG_HOME"], "glib-2.0/settings/keyfile"), (folder / "keyfile").read_bytes())
    return folder


@pytest.fixture
def store(release):
    """Returns its folder, which no machine has adopted yet."""
    folder = history.get_path().parents[1]
    for name in ("history.db", "history.db-wal"):
        write(folder / name, gzip.decompress((release / f"{name}.gz").read_bytes()))
    return folder


def is_within(old, new):
    """Whether `new` has all of `old`, and at most more keys."""
    if isinstance(old, dict):
        return all(key in new and is_within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


def test_every_setting_keeps_its_value(release):
    for line in (release / "keyfile").read_text().splitlines()[1:]:
        key, value = line.split("=", 1)
        assert get_setting(key) == value


def test_the_recording_plays_whole(release):
    path = release / "recording.jsonl.gz"
    played = ctl("watch", "--json", "--replay", path, "--interval", 0.1,
                 "--full-commands").stdout.splitlines()
    for old, new in zip(gzip.decompress(path.read_bytes()).splitlines(), played, strict=True):
        assert is_within(json.loads(old), json.loads(new))


@pytest.mark.parametrize("release", ["4c7aee7"], indirect=True)
def test_the_recording_is_judged_by_the_stored_thresholds(release):
    path = release / "recording.jsonl.gz"
    assert json.loads(ctl("--json", "--replay", path).stdout)["problems"][0]["code"] == "server"
    events = map(json.loads, ctl("serve", "--json", "--replay", path).stdout.splitlines())
    assert [(event["event"], event["level"]) for event in events] == [
        ("begin", "low"), ("worsen", "critical"), ("worsen", "critical")]


def test_the_store_is_adopted_and_reads_as_it_did(release, store):
    assert ctl("history", "--csv", *EVER).stdout == (release / "history.csv").read_text()
    assert list(store.iterdir()) == [history.get_path().parent]


@pytest.mark.parametrize("release", ["5078fbf"], indirect=True)
def test_episodes_remedies_and_loads_are_all_there(release, store):
    old = json.loads(gzip.decompress((release / "history.json.gz").read_bytes()))
    assert old["devices"][0]["remedies"] and is_within(old,
                                                       json.loads(ctl("history", "--json", *EVER).stdout))
    assert history.query("SELECT asked FROM loads") == [(6 * GIB,)]


def test_a_store_behind_a_link_is_adopted_and_a_backup_is_left(release, store):
    for name in ("history.db", "history.db-wal"):
        (store / name).rename(store.parent / name)
    (store / "history.db").symlink_to("../history.db")
    write(store / "history.db.bak", "mine")
    assert ctl("history", "--csv", *EVER).stdout == (release / "history.csv").read_text()
    assert history.get_path().is_symlink() and (store / "history.db.bak").exists()


@needs_root
def test_a_container_without_a_machine_id_takes_no_store_away(release, store):
    no_id = ["unshare", "--mount", "sh", "-c", 'mount --bind /dev/null /etc/machine-id && exec "$@"', "-"]
    assert ctl("history", "--csv", *EVER, prefix=no_id).stdout == (release / "history.csv").read_text()
    assert (store / "history.db").exists()


def test_a_move_that_was_cut_short_is_finished(release, store):
    staging = history.get_path().parent.with_suffix(".new")
    staging.mkdir()
    (store / "history.db").rename(staging / "history.db")
    assert ctl("history", "--csv", *EVER).stdout == (release / "history.csv").read_text()


@needs_root
def test_a_store_that_cannot_be_moved_is_read_where_it_is(release, store):
    read_only = ["unshare", "--mount", "sh", "-c", 'mount --bind -o ro "$0" "$0" && exec "$@"', store]
    assert ctl("history", "--csv", *EVER, prefix=read_only).stdout == (release / "history.csv").read_text()


@needs_root
def test_the_store_and_the_settings_go_on_being_used(store, machine, tmp_path):
    machine.add_radeon(used=13 * GIB)
    before = stored(*EVER)["episodes"]
    with Serve(machine, cwd=tmp_path) as serve:
        serve.wait_for_error("may have frozen")
        wait_for((tmp_path / "alerts").exists)
        serve.stop(signal.SIGTERM)
        assert len(serve.errors) == 1

    wait_for(lambda: (tmp_path / "alerts").read_text() == "begin low\nend low\n")
    assert before and stored(*EVER)["episodes"][1:] == before
    assert history.query("PRAGMA user_version") == [(3,)]


def test_a_capture_with_answers_plays(tmp_path):
    subprocess.run(["tar", "xf", SAMPLES / "5078fbf/capture.tar.gz", "-C", tmp_path], check=True)
    gpu = device(tmp_path)
    assert_has(gpu, name="NVIDIA GeForce RTX 4080", vram_total=16 * GIB)
    assert by_pid(gpu)[7]["vram"] == 4 * GIB
