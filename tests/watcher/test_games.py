"""Telling a game, and leaving it alone."""

import gzip
import re

import pytest

from support.machine import GIB, MIB, write
from support.programs import Watcher, by_pid, capture, ctl, device
from support.story import Story
from support.touches import Touches

APPS = "/user.slice/user-1000.slice/user@1000.service/app.slice"
STEAM = "SteamAppId=620"

# Command lines, each the child of the one before; the last one's variable; its scope's app.
GAMES = [
    (["./tide"], STEAM, None),
    (["./tide"], "SteamAppId=0\0SteamGameId=12580293", None),
    (["C:\\Games\\Tide.exe"], "LUTRIS_GAME_UUID=ab-12", None),
    (["C:\\Games\\Tide.exe"], "HEROIC_APP_NAME=Tide", None),
    (["./tide"], "GAMESCOPE_WAYLAND_DISPLAY=gamescope-0", None),
    (["./SteamWorld"], STEAM, "steam"),
    (["reaper SteamLaunch AppId=620 -- tide", "sh start.sh", "./tide"], "", None),
    (["lutris-wrapper: Tide", "./tide"], "", None),
    (["gamescope -f -- tide", "./tide"], "", None),
    (["Z:\\mnt\\steamapps\\common\\Tide\\Tide.exe"], "", None),
    (["/usr/games/supertuxkart"], "", None),
    (["prismlauncher", "/usr/lib/jvm/bin/java -jar minecraft.jar"], "", "org.prismlauncher.PrismLauncher"),
    (["atlauncher", "/usr/lib/jvm/bin/java -cp a.jar net.minecraft.Main"], "", "com.atlauncher.ATLauncher"),
    (["C:\\Games\\LauncherHeroes.exe"], STEAM, None),
    (["./uncategorized"], STEAM, None),
]
OTHERS = [
    (["./tide"], "SteamAppId=0", None),
    (["C:\\Office\\Word.exe"], "WINEPREFIX=/home/ada/.wine", None),
    (["steam"], "", "steam"),
    (["gamescope -e -- steam", "steam", "steamwebhelper"], STEAM, None),
    (["C:\\Battle.net\\Battle.net.exe"], "LUTRIS_GAME_UUID=ab-12", None),
    (["prismlauncher"], "", "org.prismlauncher.PrismLauncher"),
    (["goverlay"], "", None),
    (["gamescope -f -- tide"], STEAM, None),
    (["./tide", "firefox"], STEAM, "steam"),
    (["llama-server -m qwen.gguf"], STEAM, None),
    (["python3 train.py"], "", None),
    (["gamescope -e -- steam", "xterm", "bash", "python3 train.py"], STEAM, None),
    (["python3 -m ipykernel_launcher -f kernel-1.json"], STEAM, None),
    (["itch"], "", "io.itch.itch"),
    (["uncategorized"], "", None),
]


@pytest.fixture(autouse=True)
def installed_apps(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_DIRS", str(tmp_path / "share"))
    for app_id, lines in {
        "steam": "Name=Steam\nExec=steam %U\nCategories=Network;FileTransfer;Game;",
        "org.prismlauncher.PrismLauncher": "Name=Prism\nExec=prismlauncher\nCategories=Game;",
        "com.atlauncher.ATLauncher": "Name=ATLauncher\nExec=atlauncher\nCategories=Game;",
        "io.itch.itch": "Name=itch\nExec=itch\nCategories=Game;",
        "uncategorized": "Name=Uncategorized\nExec=uncategorized",
        "supertuxkart": "Name=SuperTuxKart\nExec=supertuxkart\nCategories=Game;ArcadeGame;",
        "goverlay": "Name=Goverlay\nExec=goverlay\nCategories=Game;Utility;",
        "firefox": "Name=Firefox\nExec=firefox %u\nCategories=Network;",
    }.items():
        write(tmp_path / f"share/applications/{app_id}.desktop", f"[Desktop Entry]\n{lines}")


def start(machine, family, variable=STEAM, app=None):
    parent = 1
    for command in family:
        name = re.split(r"[/\\]", command.split()[0])[-1]
        process = machine.add_process(100 + len(machine.processes), name, command.split(), parent=parent,
                                      cgroup=f"{APPS}/app-gnome-{app}-5.scope" if app else "/user.slice")
        parent = process.pid
    write(process.dir / "environ", f"TOKEN=s3cret\0{variable}\0".encode())
    return process


def test_what_is_a_game(machine, gpu):
    cases = {start(machine, *case).hold(gpu).pid: case for case in GAMES + OTHERS}
    found = by_pid(device(machine))
    assert [case for pid, case in cases.items() if found[pid]["game"]] == GAMES


def test_the_environment_is_read_once_and_nothing_of_it_is_told(machine, gpu, tmp_path):
    game = start(machine, ["./tide"]).hold(gpu, vram=GIB)
    with Watcher(machine) as watcher:
        assert "s3cret" not in str(watcher.next())
        with Touches(game.dir) as touches:
            write(game.dir / "cmdline", b"./tide\0--level\0002\0")
            whole = watcher.until(lambda whole: "--level" in whole["devices"][0]["processes"][0]["command"])

    assert whole["devices"][0]["processes"][0]["game"]
    assert not [touch for touch in touches.all if touch.path.endswith("environ")]
    capture(machine.root, tmp_path)
    assert b"s3cret" not in gzip.decompress((tmp_path / "capture.tar.gz").read_bytes())


def test_something_else_is_offered_in_its_place_in_a_replay_too(machine, gpu, tmp_path):
    gpu.set_memory(vram=16 * GIB)
    start(machine, ["./tide"]).hold(gpu, vram=14 * GIB, spilled=400 * MIB)
    start(machine, ["steamwebhelper"], "").hold(gpu, vram=GIB)
    assert not re.search("Ending|Pausing", ctl("--sysroot", machine.root).stdout)

    start(machine, ["firefox"], "").hold(gpu, vram=600 * MIB)
    write(tmp_path / "recording", ctl("--json", "--sysroot", machine.root).stdout.strip())
    assert "Ending Firefox would free 600 MiB." in ctl("--replay", tmp_path / "recording").stdout


def test_the_guard_stops_a_game_only_for_a_danger(tmp_path):
    story = Story(tmp_path / "recording")
    story.add("minecraft.jar", "script", 23 * GIB, game=True)
    story.wait(3)
    story.grow("minecraft.jar", GIB, 6)
    assert story.play("end") == []

    story.grow("minecraft.jar", 2 * GIB, 10)
    assert [event[1] for event in story.play("pause")] == ["pause"]
