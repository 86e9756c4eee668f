"""The names that people know processes by."""

import pytest

from support.machine import GIB, write
from support.programs import assert_has, by_pid, ctl, device

APPS = "/user.slice/user-1000.slice/user@1000.service/app.slice"
HEX = "0123456789abcdef" * 4
UUID = "01234567-89ab-cdef-0123-456789abcdef"

CASES = [
    ("llama-server -m /m/x.gguf --alias qwen3-14b", "/", "model", "qwen3-14b"),
    ("llama-server --model=/m/gemma-00001-of-00002.gguf", "/", "model", "gemma"),
    ("llama-cli -hf ggml-org/tiny:Q4", "/", "model", "tiny:Q4"),
    ("koboldcpp --model /m/x.GGUF", f"{APPS}/app-gnome-blender-7.scope", "model", "x"),
    ("ollama runner --model /blobs/sha256-68", "/system.slice/ollama.service", "service", "ollama"),
    ("helper", f"{APPS}/app-gnome-org.example.My\\x2dApp-7.scope", "app", "My App"),
    ("helper", f"{APPS}/app-org.example.My\\x2dApp@12.service", "app", "My App"),
    ("bin", f"{APPS}/app-flatpak-org.example.My\\x2dApp-9.scope", "app", "My App"),
    ("bin", f"{APPS}/app-flatpak-com.other.Unseen-9.scope", "app", "Unseen"),
    ("chrome", f"{APPS}/snap.chromium.chromium-{UUID}.scope", "app", "Chromium"),
    ("kgx", f"{APPS}/app-gnome-org.gnome.Console-5.scope", "app", "Console"),
    ("blender -b", f"{APPS}/app-gnome-org.gnome.Console-5.scope", "app", "Blender"),
    ("vkcube", f"{APPS}/app-gnome-org.gnome.Console-5.scope", "program", "vkcube"),
    ("python3 -u train.py --model resnet", f"{APPS}/app-gnome-org.gnome.Console-5.scope",
     "script", "train.py"),
    ("python3.12 /opt/ComfyUI/main.py", "/", "script", "ComfyUI/main.py"),
    ("python -m torch.distributed.run x.py", "/", "script", "torch.distributed.run"),
    ("python -c token='s3cret'", "/", "program", "python"),
    ("Z:\\games\\Game.exe -dx12", f"{APPS}/app-gnome-steam-3.scope", "program", "Game.exe"),
    ("steamwebhelper", f"{APPS}/app-gnome-steam-3.scope", "app", "Steam"),
    ("bench", "/system.slice/ssh.service", "program", "bench"),
    ("gnome-shell", "/user.slice/user@1000.service/session.slice/x@wayland.service",
     "program", "gnome-shell"),
    ("triton", f"/system.slice/docker-{HEX}.scope", "container", "triton (docker 0123456789ab)"),
    ("triton", f"/user.slice/user@1.service/libpod-{HEX}.scope/container",
     "container", "triton (podman 0123456789ab)"),
    ("triton", "/lxc.payload.box/init.scope", "container", "triton (lxc box)"),
]


@pytest.fixture(autouse=True)
def installed_apps(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_DIRS", str(tmp_path / "share"))
    for app_id, lines in {
        "org.example.My-App": "Name=My App\nExec=flatpak run x\nIcon=my-icon",
        "chromium_chromium": "Name=Chromium\nExec=env A=1 /snap/bin/chromium",
        "org.gnome.Console": "Name=Console\nExec=kgx\nCategories=System;TerminalEmulator;",
        "blender": "Name=Blender\nExec=/usr/bin/blender %f",
        "steam": "Name=Steam\nExec=steam %U",
        "game": "Name=A Game\nExec=steam steam://rungameid/1",
        "idle": "Name=Some Script\nExec=python",
    }.items():
        write(tmp_path / f"share/applications/{app_id}.desktop", f"[Desktop Entry]\n{lines}")


def test_each_kind_of_label(machine):
    gpu = machine.add_radeon()
    for pid, (command, cgroup, _, _) in enumerate(CASES, 100):
        machine.add_process(pid, command.split()[0], command.split(), cgroup=cgroup).hold(gpu)

    found = by_pid(device(machine))

    assert [(found[pid]["label_kind"], found[pid]["label"]) for pid in sorted(found)] == [
        case[2:] for case in CASES]
    assert_has(found[105], app_id="org.example.My-App", icon="my-icon", name="helper")


def test_the_processes_of_an_app_are_summed_in_sentences(machine):
    gpu = machine.add_radeon(used=15 * GIB)
    for pid in (7, 8, 9):
        machine.add_process(pid, "blender").hold(gpu, vram=3 * GIB)
    for pid in (10, 11):
        machine.add_process(pid, "python", ["python", "a.py"]).hold(gpu, vram=3 * GIB)

    assert "Blender holds 9.0 GiB." in ctl("--sysroot", machine.root).stdout
