"""spillwayctl's options, output and exit statuses."""

import json
import os
import re
import shutil
import subprocess

import pytest

from support.machine import GIB, MIB
from support.programs import PATIENCE_S, SPILLWAY, SPILLWAYCTL, ctl, snapshot, within_memory

BAD_USAGE = [
    (["--nonsense"], "--nonsense"),
    (["nonsense"], "“nonsense”"),
    (["--low", "8"], "no unit"),
    (["--low", "1,500M"], "thousands"),
    (["--low", "1G", "--critical", "2G"], "--critical is above --low"),
    (["--interval", "0.01"], "0.1 to 60"),
    (["--interval", "nan"], "0.1 to 60"),
    (["--gpu"], "--gpu"),
    (["--remote-command", "x"], "needs a host"),
    (["--demo", "--sysroot", "/"], "only one"),
    (["--sysroot", "/no/such/folder"], "/no/such/folder"),
    (["--replay", "/"], "Is a directory"),
]


@pytest.mark.parametrize("arguments, words", BAD_USAGE + [
    (["watch", "--count", "0"], "--count"),
    (["status", "--count", "1"], "--count"),
    (["status", "watch"], "“watch”"),
    *(([typed], f"Did you mean “{meant}”?") for typed, meant in [
        ("stauts", "status"), ("checkup", "doctor"), ("Watch", "watch"), ("histroy", "history"),
        ("topo", "topology"), ("fitt", "fit")]),
    (["frobnicate"], "“frobnicate”\n"),
    (["--demo", "--gpu", "7"], "choose from 0 (0000:03:00.0)"),
])
def test_bad_usage(arguments, words):
    result = ctl(*arguments, status=2)
    assert words in result.stderr and result.stdout == ""


@pytest.mark.skipif(not SPILLWAY.exists(), reason="built with -Dgui=false")
@pytest.mark.parametrize("arguments, words, status", [
    *((arguments, words, 2) for arguments, words in BAD_USAGE),
    (["--background", "--replay", "/dev/null"], "only in the window", 2),
    ([], "use spillwayctl", 3),
])
def test_the_app_answers_without_a_display(arguments, words, status):
    result = subprocess.run([SPILLWAY, *arguments], env={"LANG": "C.UTF-8"}, capture_output=True,
                            encoding="utf-8", timeout=PATIENCE_S)
    assert (result.returncode, words in result.stderr) == (status, True), result.stderr


def test_help_and_version():
    assert "watch" in ctl("--help").stdout
    assert "--count" in ctl("watch", "--help").stdout
    assert ctl("help").stdout == ctl("--help").stdout
    assert ctl("help", "run").stdout == ctl("run", "--help").stdout
    assert re.fullmatch(r"spillwayctl [0-9.]+\n", ctl("--version").stdout)


def list_options(*command):
    return re.findall(r"^  (--[a-z-]+)", ctl(*command, "--help").stdout, re.MULTILINE)


def test_help_groups_the_commands_and_lists_only_what_each_uses():
    groups = [re.findall(r"^  ([a-z]+)  ", part, re.MULTILINE) for part in ctl("--help").stdout.split("\n\n")]
    groups = [group for group in groups if group]
    options = {command: list_options(command) for group in groups for command in group}

    assert ["fit", "run"] in groups and groups[-1][-3:] == ["clocks", "topology", "capture"]
    assert options["history"] == ["--since", "--until", "--csv", "--json", "--ascii", "--gpu", "--connect",
                                  "--remote-command"]
    assert not {"--demo", "--connect"} & set(options["run"])
    hidden = {"--stdin", "--start-ticks", "--sysroot", "--once", "--all-logits"}
    assert not hidden & set(sum(options.values(), list_options()))


def test_an_option_that_is_not_listed_is_still_accepted():
    unlisted = "--interval", "1", "--low", "1G", "--server", "127.0.0.1:1"
    assert ctl("history", *unlisted).stdout == ctl("history").stdout


def test_the_default_command_has_other_spellings():
    assert ctl("--demo").stdout == ctl("--once", "--demo").stdout == ctl("--demo", "status").stdout
    assert ctl("--json", "--demo").stdout == ctl("status", "--demo", "--json").stdout


def test_every_flag_may_stand_before_its_command():
    for command in re.findall(r"^  ([a-z]+)  ", ctl("--help").stdout, re.MULTILINE):
        expected = ctl(command, "--help").stdout
        for flag in re.findall(r"^  (--[a-z-]+)  ", expected, re.MULTILINE):
            assert ctl(flag, command, "--help").stdout == expected
    assert "no GPU “watch”" in ctl("--demo", "--gpu", "watch", status=2).stderr


def test_the_status_screen(machine):
    gpu = machine.add_radeon(used=15 * GIB)
    for number in range(20):
        name = "模型" if number == 19 else f"program-{number}"
        machine.add_process(100 + number, name).hold(gpu, vram=(number + 1) * 10 * MIB)

    text = ctl("--sysroot", machine.root).stdout

    for part in ("1.0 GiB free   Critical", "15.0 of 16.0 GiB", "0.2 of 32.0 GiB",
                 "44 %, memory 9 %", "88 W of 165 W", "67 °C, fan 1200 rpm", "5 more processes"):
        assert part in text
    rows = [line for line in text.split("\n") if "2 h 13 min" in line]
    assert [row.split()[0] for row in rows] == [str(pid) for pid in range(119, 104, -1)]
    assert "300 MiB" in rows[0] and "\033" not in text
    assert len({len(row.replace("模型", "wide")) for row in rows}) == 1


def test_memory_temperature_stands_in_for_a_fan(machine):
    gpu = machine.add_radeon()
    (gpu.hwmon / "fan1_input").unlink()
    (gpu.hwmon / "pwm1").unlink()
    assert "67 °C, memory 72 °C" in ctl("--sysroot", machine.root).stdout


def test_eight_gpus_fit_one_screen(machine):
    for _ in range(8):
        machine.add_radeon()
    lines = ctl("--sysroot", machine.root).stdout.split("\n")
    assert len(lines) < 24 and sum("15.0 GiB" in line for line in lines) == 8


@pytest.mark.parametrize("options, env", [(["--ascii"], {}), ([], {"LANG": "C"})])
def test_ascii(machine, options, env):
    machine.add_process(7, "naïve").hold(machine.add_radeon(), vram=MIB)
    text = ctl("--sysroot", machine.root, *options, env=env).stdout
    assert text.isascii() and "naive" in text and "?" not in text


@pytest.mark.parametrize("name", ["1", "0000:04:00.0", "04:00.0", "00000000:04:00.0"])
def test_choosing_a_gpu(machine, name):
    machine.add_radeon()
    machine.add_radeon()
    assert [found["id"] for found in snapshot(machine, "--gpu", name)["devices"]] == ["0000:04:00.0"]


def test_watch_counts_samples(machine):
    machine.add_radeon()
    options = ["watch", "--count", "3", "--interval", "0,1", "--sysroot", machine.root]

    times = [json.loads(line)["boottime_s"] for line in ctl(*options, "--json").stdout.splitlines()]

    assert len(times) == 3 and times == sorted(set(times))
    assert ctl(*options).stdout.count("GiB free") == 3


def test_a_closed_pipe_is_the_end_and_a_full_disk_a_failure():
    command = [SPILLWAYCTL, "watch", "--json", "--demo"]
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run(command, stdout=writer, timeout=PATIENCE_S).returncode == 0
    os.close(writer)

    with open("/dev/full", "w") as full:
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, timeout=PATIENCE_S)
    assert result.returncode == 3 and b"No space left" in result.stderr


@pytest.mark.parametrize("command", ["free", "status", "topology", "metrics", "watch", "doctor --json"])
def test_a_write_error_is_told_once(machine, command):
    machine.add_radeon()
    prefix = ["sh", "-c", '"$@" >/dev/full', "sh"]
    result = ctl(*command.split(), "--sysroot", machine.root, prefix=prefix, status=3)
    assert result.stderr.count("No space left") == 1


def test_a_small_address_space_is_enough(machine):
    for _ in range(8):
        machine.add_radeon()
    assert len(snapshot(machine, prefix=within_memory(200))["devices"]) == 8


def test_a_bare_copy_works_without_the_schema(machine, tmp_path):
    machine.add_radeon()
    copy = shutil.copy(SPILLWAYCTL, tmp_path)
    assert "15.0 GiB free" in subprocess.check_output([copy, "--sysroot", machine.root], text=True)
