"""What commit 4c7aee7 wrote, on a scripted machine: settings, a recording, a store whose app was killed
in its second episode, and that store as CSV."""

import gzip
import json
import os
import signal
from pathlib import Path

import pytest

from support import history
from support.machine import GIB, write
from support.programs import SAMPLES, ctl, get_setting, needs_root, wait_for
from support.serve import Serve, stored

RELEASE = SAMPLES / "4c7aee7"


@pytest.fixture(autouse=True)
def settings():
    write(Path(os.environ["XDG_CONFIG_HOME"], "glib-2.0/settings/keyfile"),
          (RELEASE / "keyfile").read_bytes())


@pytest.fixture
def store():
    for name in ("history.db", "history.db-wal"):
        write(history.get_path().with_name(name), gzip.decompress((RELEASE / f"{name}.gz").read_bytes()))


def is_within(old, new):
    """Whether `new` has all of `old`, and at most more keys."""
    if isinstance(old, dict):
        return all(key in new and is_within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


def test_the_recording_plays_whole_under_the_stored_thresholds():
    path = RELEASE / "recording.jsonl.gz"
    played = ctl("watch", "--json", "--replay", path, "--interval", 0.1).stdout.splitlines()
    for old, new in zip(gzip.decompress(path.read_bytes()).splitlines(), played, strict=True):
        assert is_within(json.loads(old), json.loads(new))

    assert json.loads(played[-1])["problems"][0]["code"] == "server"
    events = map(json.loads, ctl("serve", "--json", "--replay", path).stdout.splitlines())
    assert [(event["event"], event["level"]) for event in events] == [
        ("begin", "low"), ("worsen", "critical"), ("worsen", "critical")]


def test_the_store_reads_as_it_did(store):
    assert ctl("history", "--csv", "--since", "2020-01-01").stdout == (RELEASE / "history.csv").read_text()


@needs_root
def test_the_store_and_the_settings_go_on_being_used(store, machine, tmp_path):
    before = stored("--since", "2020-01-01")["episodes"]
    machine.add_radeon(used=13 * GIB)
    with Serve(machine, cwd=tmp_path) as serve:
        serve.wait_for_error("may have frozen")
        wait_for((tmp_path / "alerts").exists)
        serve.stop(signal.SIGTERM)
        assert len(serve.errors) == 1

    wait_for(lambda: (tmp_path / "alerts").read_text() == "begin low\nend low\n")
    assert len(before) == 2 and stored("--since", "2020-01-01")["episodes"][1:] == before
    assert (get_setting("hosts"), history.query("PRAGMA user_version")) == ("['farm']", [(2,)])
