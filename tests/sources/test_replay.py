"""Recordings and the demo."""

import gzip
import itertools
import json

import pytest

from support.machine import GIB
from support.programs import SAMPLES, SOURCE, ctl


def line(second, used=GIB, **changes):
    gpu = {"id": "0000:03:00.0", "vram_total": 16 * GIB, "vram_used": used, "new_key": [1]}
    return json.dumps({"format": 1, "boottime_s": second, "devices": [gpu], **changes}).encode()


FIRST, LAST = line(1), line(2, used=3 * GIB)


def replay(tmp_path, content, **options):
    (tmp_path / "recording").write_bytes(content)
    return ctl("status", "--json", "--replay", tmp_path / "recording", **options)


def test_a_snapshot_survives_a_replay(machine, tmp_path):
    gpu = machine.add_radeon()
    machine.add_apu()
    machine.add_process(7, 'a "b\\ ü').hold(gpu, vram=GIB, gfx_ns=1)
    recorded = ctl("--json", "--sysroot", machine.root).stdout

    assert replay(tmp_path, recorded.encode()).stdout == recorded


@pytest.mark.parametrize("content", [
    FIRST + b"\n" + LAST,
    b"\xef\xbb\xbf" + FIRST + b"\r\n\r\n  \r\n" + LAST + b"\r\n",
    FIRST + b"\n" + LAST + b"\n" + FIRST[:40],
    FIRST + b"\n" + LAST + b"\n" + FIRST[:40] + b"\0" * 4096,
    gzip.compress(FIRST + b"\n") + gzip.compress(LAST + b"\n"),
    gzip.compress(FIRST + b"\n" + LAST + b"\n")[:-6],
], ids=["plain", "windows", "torn", "power-cut", "gzip-appended", "gzip-torn"])
def test_forms_of_a_recording(tmp_path, content):
    assert json.loads(replay(tmp_path, content).stdout)["devices"][0]["free"] == 13 * GIB


@pytest.mark.parametrize("content, words", [
    (b"", "holds no snapshot"),
    (b"hello\n", "line 1: This is not valid JSON"),
    (b"1" + FIRST + b"\n", "line 1: This is not valid JSON"),
    (FIRST + LAST + b"\n", "line 1: This is not valid JSON"),
    (b"[1]\n", "line 1: This is not a Spillway snapshot"),
    (FIRST + b"\n\n{oops\n" + LAST, "line 3"),
    (FIRST + b"\n" + line(2, format=2), "line 2: The snapshot is in format 2"),
    (b"[" * 100000, "nested too deeply"),
    (b"/*\"*/" + b"[" * 100000, "not valid JSON"),
    (FIRST + b"\n" + b"x" * (17 << 20), "line 2: The line is longer than 16 MiB"),
    (FIRST.decode().encode("utf-16"), "UTF-16"),
    (line(1, devices=[{"id": "a"}, {"id": "a"}]), "“id”"),
    (line(None), "“boottime_s”"),
    (FIRST + b"\n" + LAST[:-1] + b",}\n", "line 2: This is not valid JSON"),
    (json.dumps(json.loads(FIRST), indent=2).encode(), "on one line"),
], ids=range(15))
def test_refusals_name_the_cause(tmp_path, content, words):
    result = replay(tmp_path, content, status=3)
    assert words in result.stderr and result.stdout == ""


def test_the_order_of_keys_does_not_matter(tmp_path):
    gpu = {"id": "a", "temperatures_c": {"mem": 90, "edge": 50}}
    (tmp_path / "recording").write_bytes(line(1, devices=[gpu]))
    assert "50 °C, memory 90 °C" in ctl("--replay", tmp_path / "recording").stdout


def test_a_reader_judges_by_its_own_settings(tmp_path):
    (tmp_path / "recording").write_bytes(LAST)
    result = ctl("--json", "--replay", tmp_path / "recording", "--low", "14G")
    assert json.loads(result.stdout)["devices"][0]["level"] == "low"


def test_the_demo_is_labelled_even_in_a_recording_of_it(tmp_path):
    assert "Demo" in ctl("--demo").stdout
    (tmp_path / "copy").write_text(ctl("watch", "--demo", "--json", "--count", "1").stdout)
    assert "Demo" in ctl("--replay", tmp_path / "copy").stdout


def test_the_demo_tells_its_story():
    length = len(gzip.decompress((SOURCE / "data/demo.jsonl.gz").read_bytes()).splitlines())
    lines = ctl("watch", "--demo", "--json", "--interval", "0.1").stdout.splitlines()
    gpus = [json.loads(text)["devices"][0] for text in lines]

    def story(tell):
        return [chapter for chapter, _ in itertools.groupby(map(tell, gpus))]

    assert len(gpus) == length
    assert story(lambda gpu: "spill" if gpu["spilling"] else gpu["level"]) == [
        "ok", "low", "critical", "spill", "ok", "critical", "spill", "critical", "ok"
    ]
    assert story(lambda gpu: {"llama-server", "blender"} & {p["name"] for p in gpu["processes"]}) == [
        {"llama-server"}, {"llama-server", "blender"}, {"llama-server"}
    ]


def test_a_snapshot_of_version_1_opens_whole():
    def is_kept(old, new):
        if isinstance(old, dict):
            return all(is_kept(value, new[key]) for key, value in old.items())
        return all(map(is_kept, old, new)) and len(old) == len(new) if isinstance(old, list) else old == new

    path = SAMPLES / "snapshot-1.json"
    assert is_kept(json.loads(path.read_text()), json.loads(ctl("--json", "--replay", path).stdout))


def test_a_long_recording_is_judged_by_its_end_but_a_flaw_before_is_found(tmp_path):
    lines = [line(second, used=second * 2**20) for second in range(1000)]
    assert json.loads(replay(tmp_path, b"\n".join(lines)).stdout)["boottime_s"] == 999

    lines[300] = b"oops"
    assert "line 301" in replay(tmp_path, b"\n".join(lines), status=3).stderr
