"""spillwayctl history, on the store that version 1 wrote."""

import datetime
import json
import time

import pytest

from support import history
from support.machine import GIB
from support.programs import SAMPLES, ctl, within_memory


def test_a_store_of_version_1_opens_whole():
    history.install_sample()
    (found,) = json.loads(ctl("history", "--json", "--since", "2020-01-01").stdout)["devices"]
    (expected,) = json.loads((SAMPLES / "history-1.json").read_text())["devices"]

    assert len(found["samples"]) == history.query("SELECT count(*) FROM samples")[0][0]
    for key in ("samples", "episodes", "peaks"):
        assert all(old.items() <= new.items() for old, new in zip(expected[key], found[key], strict=True))


def test_the_text():
    assert "no history" in ctl("history").stdout and not history.get_path().exists()
    history.install_sample(int(time.time() * 1000))
    text = ctl("history", "--gpu", "0").stdout
    assert "Radeon RX 7600 XT" in text and "Spill at" in text and "qwen3-14b: 10.1 GiB" in text
    ctl("history", "--gpu", "1", status=2)
    ctl("history", "--demo", status=2)


def test_since():
    def count(since):
        return len(json.loads(ctl("history", "--json", "--since", since, env={"TZ": "UTC"}).stdout)
                   ["devices"][0]["samples"])

    now = datetime.datetime.now(datetime.timezone.utc)
    history.install_sample()
    history.query("DELETE FROM samples")
    now_ms = int(now.timestamp() * 1000)
    history.add_minutes(1, now_ms - 3 * 86400000, now_ms, lambda _: GIB)

    for since, minutes in [("90m", 90), (" 2 H ", 120), ("1,5h", 90), ("1d", 1440),
                           (f"{now - datetime.timedelta(days=1):%F}", 1440 + now.hour * 60 + now.minute),
                           (f"{now - datetime.timedelta(hours=1):%F %R}", 60),
                           (f"{now:%FT%T}+02:00", 120)]:
        assert abs(count(since) - minutes) <= 1, since
    assert count("Yesterday") == count(f"{datetime.datetime.utcnow() - datetime.timedelta(days=1):%F}")


@pytest.mark.parametrize("since", ["", "90", "soon", "2026-13-01", "12/25/2026", "2999-01-01"])
def test_a_bad_time_is_refused(since):
    assert "--since" in ctl("history", "--since", since, status=2).stderr


def test_times_of_day_and_until():
    def measure(*options, status=0):
        result = ctl("history", "--json", *options, env={"TZ": zone}, status=status)
        return result.stderr if status else len(json.loads(result.stdout)["devices"][0]["samples"])

    # A zone in which it is now between noon and one.
    now = datetime.datetime.now(datetime.timezone.utc)
    zone = f"ZZZ{now.hour - 12:+}"
    history.install_sample()
    history.query("DELETE FROM samples")
    now_ms = int(now.timestamp() * 1000)
    history.add_minutes(1, now_ms - 3 * 86400000, now_ms, lambda _: GIB)

    for options, minutes in [(["--since", "1h30m"], 90), (["--since", "9:30"], 150 + now.minute),
                             (["--since", "22:00"], 14 * 60 + now.minute),
                             (["--since", "Yesterday 10pm", "--until", "6:00"], 480),
                             (["--since", "yesterday 9:00", "--until", "10:15"], 75),
                             (["--since", "3h", "--until", "1h"], 120), (["--until", "8:00"], 60)]:
        assert abs(measure(*options) - minutes) <= 1, options
    assert "after the beginning" in measure("--since", "1h", "--until", "2h", status=2)
    assert "--until: “25:00” is not a time" in measure("--until", "25:00", status=2)


@pytest.mark.parametrize("form", ["--json", "--csv"])
def test_a_long_export_is_whole_and_never_all_in_memory(form):
    now_ms = int(time.time()) // 60 * 60000
    history.install_sample()
    history.query("DELETE FROM samples")
    history.query("DELETE FROM minutes")
    for gpu in range(2, 10):
        history.query("INSERT INTO gpus (key, id) VALUES (?, ?)", gpu, f"gpu-{gpu}")
        history.add_minutes(gpu, now_ms - 5000 * 60000, now_ms, lambda _: GIB)
    history.query("UPDATE labels SET label = key || ?", "x" * 400)

    text = ctl("history", form, "--since", "5d", prefix=within_memory(110)).stdout

    if form == "--json":
        assert [len(gpu["samples"]) for gpu in json.loads(text)["devices"]] == [5000] * 8
    else:
        assert len({row.count(",") for row in text.splitlines()}) == 1 and text.count("\n") == 40001
