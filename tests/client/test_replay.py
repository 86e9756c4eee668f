"""Recordings and the demo."""

import gzip
import itertools
import json
import zlib

import pytest

from support.machine import GIB
from support.programs import SAMPLES, SOURCE, ctl, within_memory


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
    (b"\nhello\n" + FIRST[:40], "line 2: This is not valid JSON"),
    (FIRST + b"\n" + b"y\n" * 20000 + LAST, "line 2: This is not valid JSON"),
    (b"[1]\n", "line 1: This is not a Spillway snapshot"),
    (line(1, more={str(key): 0 for key in range(5000)}), "too many values"),
    (FIRST + b"\n" + line(2, format=2), "line 2: The snapshot is in format 2"),
    (b"[" * 100000, "nested too deeply"),
    (b"/*\"*/" + b"[" * 100000, "not valid JSON"),
    (FIRST + b"\n" + b"x" * (17 << 20), "line 2: The line is longer than 16 MiB"),
    (FIRST.decode().encode("utf-16"), "UTF-16"),
    (line(1, devices=[{"id": "a"}, {"id": "a"}]), "“id”"),
    (line(None), "“boottime_s”"),
    (LAST[:-1] + b",}\n", "line 1: This is not valid JSON"),
    (json.dumps(json.loads(FIRST), indent=2).encode(), "on one line"),
], ids=range(15))
def test_refusals_name_the_cause(tmp_path, content, words):
    result = replay(tmp_path, content, status=3)
    assert words in result.stderr and result.stdout == "" and result.stderr.count("\n") == 1


@pytest.mark.parametrize("content, warning", [
    (b"nohup: ignoring input\n" + FIRST + b"\n" + LAST, "line 1 is skipped"),
    (b"$ " + FIRST + b"\n" + LAST, "line 1 is skipped"),
    (FIRST + b"\n\n{oops\n[1]\n" + LAST, "line 3 and what follows"),
    (FIRST + b"\n" + FIRST[:45] + LAST + b"\n", "line 2 is skipped: The JSON is cut short"),
    (FIRST + b"\n" + FIRST[:20] + FIRST[:30] + LAST + b"\n", "line 2 and what follows"),
    (FIRST + b"\n" + FIRST[:45] + b"\0" * 100000 + LAST, "line 2 is skipped"),
    (FIRST + b"\n" + LAST + b"\n" + FIRST[:45], "line 3 is skipped"),
    (FIRST + LAST + b"\n", ""),
], ids=range(8))
def test_a_bad_line_costs_no_snapshot(tmp_path, content, warning):
    (tmp_path / "recording").write_bytes(content)
    result = ctl("watch", "--json", "--interval", "0.1", "--replay", tmp_path / "recording")

    assert [json.loads(text)["boottime_s"] for text in result.stdout.splitlines()] == [1, 2]
    assert warning in result.stderr and result.stderr.count("\n") == bool(warning)


def pack(first, count):
    return gzip.compress(b"".join(line(second, used=second * 7919 % GIB) + b"\n"
                                  for second in range(first, first + count)))


def list_seconds(packed):
    """Of the whole lines that can be had from one member."""
    return [json.loads(text)["boottime_s"]
            for text in zlib.decompressobj(31).decompress(packed).split(b"\n")[:-1]]


@pytest.mark.parametrize("count, kept", [(30, 0.7), (200, 0.95), (200, 1), (20000, 0.9)])
@pytest.mark.parametrize("zeros", [0, 3, 100000])
@pytest.mark.parametrize("is_appended_to", [False, True])
def test_a_torn_gzip_file_gives_all_that_it_has(tmp_path, count, kept, zeros, is_appended_to):
    packed = pack(1, count)
    members = [packed[:int(len(packed) * kept)].rstrip(b"\0"), *([pack(50000, 20)] * is_appended_to)]
    result = replay(tmp_path, (b"\0" * zeros).join([*members, b""]))
    assert json.loads(result.stdout)["boottime_s"] == list_seconds(members[-1])[-1]
    assert result.stderr.count("\n") <= (kept < 1)


WHOLE = pack(1, 3000)


@pytest.mark.parametrize("content, last, is_damaged", [
    (WHOLE + b"nohup: ignoring input\n", 3000, False),
    (WHOLE + line(4000), 4000, False),
    (bytes(4096) + WHOLE, 3000, False),
    (FIRST + b"\n" + WHOLE, 3000, False),
    (WHOLE[:8192] + bytes(4096) + WHOLE[12288:] + pack(4000, 1), 4000, True),
    (WHOLE[:-8] + b"xxxx" + WHOLE[-4:] + pack(4000, 1), 4000, True),
], ids=["text", "plain-snapshot", "zeros-first", "plain-first", "hole", "checksum"])
def test_gzip_among_other_things(tmp_path, content, last, is_damaged):
    result = replay(tmp_path, content)
    assert (json.loads(result.stdout)["boottime_s"], "is damaged" in result.stderr) == (last, is_damaged)


def test_nothing_is_lost_or_made_up_around_a_tear(tmp_path):
    members = [pack(1, 12)[:-30], pack(20, 5), pack(30, 12)[:-30], pack(50, 5)]
    (tmp_path / "recording").write_bytes(members[0] + members[1] + members[2] + bytes(5000) + members[3])
    result = ctl("watch", "--json", "--interval", "0.1", "--replay", tmp_path / "recording")

    played = [json.loads(text)["boottime_s"] for text in result.stdout.splitlines()]
    assert played == [second for member in members for second in list_seconds(member)] and len(played) > 20
    assert result.stderr.count("is skipped") == 2


def test_warnings_come_to_an_end(tmp_path):
    warnings = replay(tmp_path, b"\noops\n".join(map(line, range(100)))).stderr.splitlines()
    assert len(warnings) == 11 and "More lines" in warnings[-1]


@pytest.mark.parametrize("source", [
    "cat /dev/zero", "cat /dev/urandom", "yes", "yes ''", "yes ' '", "yes {}",
    "(echo | gzip; cat /dev/zero)"])
def test_endless_junk_is_refused(source):
    prefix = ["sh", "-c", f'{source} 2>/dev/null | "$@"', "sh"]
    assert ctl("--replay", "/dev/stdin", prefix=prefix, status=3).stderr.count("\n") == 1


@pytest.mark.parametrize("value", [b"{},", b"[],", b"0,", b'"",', b'{"a":[0]},'])
def test_a_flood_of_values_is_refused_in_little_memory(tmp_path, value):
    flood = gzip.compress(b"[" + value * (15 * 2**20 // len(value)) + b"0]", 1)
    assert "too many values" in replay(tmp_path, flood, status=3, prefix=within_memory(200)).stderr


def test_a_crowded_machine_is_no_flood(machine, tmp_path):
    machine.add_process(7, "worker").hold(machine.add_radeon(), vram=GIB, gfx_ns=1)
    whole = json.loads(ctl("--json", "--sysroot", machine.root).stdout)
    (gpu,) = whole["devices"]
    processes = [{**gpu["processes"][0], "pid": pid} for pid in range(1, 1001)]
    whole["devices"] = [{**gpu, "id": str(number), "processes": processes} for number in range(8)]

    found = json.loads(replay(tmp_path, json.dumps(whole).encode()).stdout)

    assert [len(gpu["processes"]) for gpu in found["devices"]] == [1000] * 8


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
    played = ctl("--json", "--full-commands", "--replay", path).stdout
    assert is_kept(json.loads(path.read_text()), json.loads(played))


def test_a_long_recording_is_judged_by_its_end_but_a_flaw_before_is_found(tmp_path):
    lines = [line(second, used=second * 2**20) for second in range(1000)]
    assert json.loads(replay(tmp_path, b"\n".join(lines)).stdout)["boottime_s"] == 999

    lines[300] = b"oops"
    lines[400] = lines[400][:50] + lines[400]
    result = replay(tmp_path, b"\n".join(lines))
    assert json.loads(result.stdout)["boottime_s"] == 999
    assert "line 301 is skipped" in result.stderr and "line 401 is skipped" in result.stderr
