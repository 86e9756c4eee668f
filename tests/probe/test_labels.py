"""The names that people know processes by."""

import re

import pytest

from support.machine import GIB, write
from support.programs import assert_has, by_pid, capture, ctl, device, snapshot
from support.servers import ScriptedServer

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
    ("ffmpeg", "/system.slice/jellyfin.service", "service", "jellyfin"),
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
        "rofi": "Name=Rofi\nExec=rofi -show",
        "walker": "Name=Walker\nExec=env GDK_BACKEND=x11 /usr/bin/walker --gapplication-service",
        "menu": "Name=Menu\nExec=sh -c 'fuzzel --log-level none'",
        "firefox": "Name=Firefox\nExec=/usr/lib/firefox/firefox %u",
        "google-chrome": "Name=Google Chrome\nExec=/usr/bin/google-chrome-stable %U",
        "libreoffice-writer": "Name=Writer\nExec=libreoffice --writer %U",
        "io.github.Faugus.faugus-launcher": "Name=Faugus Launcher\nCategories=Game;\n"
        "Exec=/usr/bin/flatpak run --command=faugus-launcher io.github.Faugus.faugus-launcher",
        "minigalaxy": "Name=Minigalaxy\nExec=minigalaxy\nCategories=Game;",
        "gog-deep": "Name=The Deep\nExec=/home/ada/Games/deep/start.sh\nCategories=Game;",
        "com.play0ad.zeroad": "Name=0 A.D.\nExec=flatpak run --command=0ad x\nCategories=Game;",
        "hydra": "Name=Hydra\nExec=/home/ada/Games/hydra.AppImage\nCategories=Game;",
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


def scope(name):
    return f"{APPS}/app-{name}-5d1c0e7a.scope"


def find_label(machine, family, cgroup="/", comm=None):
    """The label of the last of `family`, which are command lines, each the child of the one before."""
    for pid, command in enumerate(family, 100):
        name = comm if comm and command is family[-1] else re.split(r"[/\\]", command.split()[0])[-1]
        process = machine.add_process(pid, name, command.split(), parent=pid - 1, cgroup=cgroup)
    process.hold(machine.add_radeon())
    return by_pid(device(machine))[pid]["label"]


FAUGUS = scope("flatpak-io.github.Faugus.faugus\\x2dlauncher")


@pytest.mark.parametrize("cgroup, family, label", [
    (scope("rofi"), ["/usr/bin/blender"], "Blender"),
    (scope("rofi"), ["vkcube"], "vkcube"),
    (scope("rofi"), ["rofi -show"], "Rofi"),
    (scope("walker"), ["walker", "blender"], "Blender"),
    (scope("walker"), ["python3 train.py"], "train.py"),
    (scope("walker"), ["walker", "/usr/lib/firefox/firefox", "/usr/libexec/anything"], "Firefox"),
    (scope("hydra"), ["/tmp/.mount_1/hydra", "/home/ada/Games/Tidewater/tidewater"], "tidewater"),
    (FAUGUS, ["faugus-launcher", "/home/ada/.var/jre/bin/java net.example.Game"], "net.example.Game"),
    (scope("menu"), ["vkcube"], "vkcube"),
    (scope("firefox"), ["/usr/lib/firefox/firefox", "/usr/libexec/anything"], "Firefox"),
    (scope("gnome-google\\x2dchrome"), ["/opt/google/chrome/chrome", "/proc/self/exe"], "Google Chrome"),
    (scope("gnome-libreoffice\\x2dwriter"), ["/usr/lib/libreoffice/program/soffice.bin"], "Writer"),
    (f"{APPS}/app-gnome-walker-100.scope", ["renamed", "helper"], "Walker"),
    (FAUGUS, ["Z:\\home\\ada\\Games\\Tidewater\\Tidewater.exe"], "Tidewater.exe"),
    (FAUGUS, ["/home/ada/Games/tidewater/tidewater"], "tidewater"),
    (FAUGUS, ["python3 /app/bin/faugus-launcher"], "Faugus Launcher"),
    (scope("minigalaxy"), ["minigalaxy", "C:\\Tidewater.exe"], "Tidewater.exe"),
    (scope("minigalaxy"), ["minigalaxy", "./tidewater"], "tidewater"),
    (scope("minigalaxy"), ["minigalaxy", "/usr/libexec/WebKitWebProcess"], "Minigalaxy"),
    (scope("gog\\x2ddeep"), ["/home/ada/Games/deep/game/run.x86_64"], "The Deep"),
    (scope("flatpak-com.play0ad.zeroad"), ["/app/bin/pyrogenesis"], "0 A.D."),
    (scope("game"), ["steam steam://rungameid/1", "Z:\\games\\Shipping.exe"], "A Game"),
])
def test_only_an_apps_own_processes_bear_its_name(machine, cgroup, family, label):
    assert find_label(machine, family, cgroup) == label


def test_a_game_with_a_dash_in_its_name(machine):
    command = ["Z:\\Games\\Tidewater - Remastered.exe"]
    machine.add_process(7, "GameThread", command, cgroup=FAUGUS).hold(machine.add_radeon())
    assert by_pid(device(machine))[7]["label"] == "Tidewater - Remastered.exe"


def test_a_helper_that_has_renamed_itself(machine):
    family = ["/usr/lib/firefox/firefox -contentproc"]
    assert find_label(machine, family, scope("firefox"), comm="RDD Process") == "Firefox"


@pytest.mark.parametrize("unit", ["gamescope-session-plus@steam", "kiosk"])
@pytest.mark.parametrize("is_child", [True, False])
def test_a_unit_with_a_compositor_names_nobody(machine, unit, is_child):
    gpu, cgroup = machine.add_radeon(), f"{APPS}/{unit}.service"
    compositor = machine.add_process(7, "gamescope-wl", ["/usr/bin/gamescope"], cgroup=cgroup)
    if not is_child:
        compositor.hold(gpu)
    machine.add_process(8, "factorio", parent=7 if is_child else 1, cgroup=cgroup).hold(gpu)

    assert_has(by_pid(device(machine))[8], label="factorio", label_kind="program")


@pytest.mark.parametrize("comm, command, label", [
    (".Hyprland-wrapp", "/nix/store/a-hyprland/bin/Hyprland", "Hyprland"),
    (".kwin_wayland-w", "kwin_wayland", "kwin_wayland"),
    ("..gnome-shell-w", "/nix/store/a/bin/.gnome-shell-wrapped", "gnome-shell"),
    (".sway-wrapped", "", "sway"),
    (".cosmic-comp-wr", "retitled", "cosmic-comp"),
    (".a-rather-long-", "/nix/store/a/bin/a-rather-long-name", "a-rather-long-name"),
    (".blender-wrappe", "blender", "Blender"),
    (".train-wrapped", "python3 /nix/store/a/bin/.train-wrapped", "train"),
    (".hidden", "./.hidden", ".hidden"),
])
def test_a_program_that_nix_has_wrapped(machine, comm, command, label):
    assert find_label(machine, [command], comm=comm) == label


HUB = f"/data/hub/models--mistralai--Mistral-7B-v0.2/snapshots/{HEX[:40]}"


@pytest.mark.parametrize("command, label", [
    (f"python3 -m vllm.entrypoints.openai.api_server --model {HUB}", "Mistral-7B-v0.2"),
    (f"vllm serve {HUB}/", "Mistral-7B-v0.2"),
    (f"llama-server -m {HUB}/model.gguf", "Mistral-7B-v0.2"),
    (f"llama-server -m {HUB}/mistral-Q4_K_M.gguf", "mistral-Q4_K_M"),
    (f"llama-server -m /c/models--org--tiny-GGUF/blobs/{HEX}", "tiny-GGUF"),
    ("llama-server -m /srv/models/gemma-3-12b/model.gguf", "gemma-3-12b"),
    ("llama-server -m /m/phi-4/Q8_0/ggml-model-q8_0-00001-of-00002.gguf", "phi-4"),
    (f"llama-server -m {HUB}/UD-Q4_K_XL/model.gguf", "Mistral-7B-v0.2"),
    ("llama-server -m /m/gemma-3-12b/model.file", "gemma-3-12b"),
    ("runner --model /m/whisper/1/model.onnx", "whisper"),
    ("runner --model /m/whisper/onnx/model.onnx", "whisper"),
    ("llama-server -m /models/model.gguf", "llama-server"),
    ("llama-server -m /home/ada/model.gguf", "llama-server"),
    ("llama serve -hf ggml-org/gemma-3-4b-it-GGUF", "gemma-3-4b-it-GGUF"),
])
def test_a_model_goes_by_the_part_of_its_path_that_tells(machine, command, label):
    assert find_label(machine, [command]) == label


def test_a_model_in_a_store_of_hashes_goes_by_its_container(machine):
    command = f"/app/bin/com.docker.llama-server --model /models/bundles/sha256/{HEX}/model/model.gguf"
    label = find_label(machine, [command], f"/system.slice/docker-{HEX[::-1]}.scope")
    assert label == "com.docker.llama-server (docker fedcba987654)"


@pytest.mark.parametrize("told", ["model.gguf", f"/models/bundles/sha256/{HEX}/model/model.gguf"])
def test_a_servers_name_for_a_model_must_tell_too(machine, told):
    with ScriptedServer({"/models": {"data": [{"id": told, "owned_by": "llamacpp"}]}}) as server:
        command = ["llama-server", "-m", "/models/model.gguf", "--port", str(server.port)]
        machine.add_process(60, "llama-server", command).hold(machine.add_radeon(), vram=GIB)
        whole = snapshot(machine, "--server", server.url)

    assert whole["models"][0]["pid"] == 60 and whole["devices"][0]["processes"][0]["label"] == "llama-server"


def test_notebooks_are_told_apart_and_their_environment_stays_secret(machine, tmp_path):
    gpu = machine.add_radeon()
    kernel = ["/opt/conda/bin/python", "-m", "ipykernel_launcher", "-f", f"/run/kernel-{UUID}.json"]
    for pid, command, folder, session in [
        (7, kernel, "vision", "/home/ada/vision/finetune.ipynb"),
        (8, kernel, "speech", UUID),
        (9, ["xpython", "-f", f"/run/kernel-{UUID}.json"], "maps", "tiles.ipynb"),
        (10, ["python", "train.py"], "vision", "/home/ada/vision/finetune.ipynb"),
    ]:
        process = machine.add_process(pid, command[0].split("/")[-1], command).hold(gpu)
        (process.dir / "cwd").symlink_to(f"/home/ada/{folder}")
        write(process.dir / "environ", f"TOKEN=s3cret\0JPY_SESSION_NAME={session}\0B=s3cret\0".encode())

    found = device(machine)

    assert [row["label"] for row in found["processes"]] == [
        "vision/finetune.ipynb", "speech/ipykernel_launcher", "maps/tiles.ipynb", "train.py"]
    assert "s3cret" not in str(found) and not list(capture(machine.root, tmp_path).glob("proc/*/environ"))


def test_a_label_is_no_value_of_an_option_nor_a_url_nor_a_key(machine):
    cases = {
        "node -k s3cret app.js": "app.js",
        "node --unheard-of s3cret -z s3cret serve.mjs": "serve.mjs",
        "node -k s3cret s3cret": "node",
        "node --unheard-of s3cret.js other.js": "node",
        "node --max-old-space-size=4096 worker": "worker",
        "python3 https://bob:s3cret@h": "python3",
        "python3 https://h/s3cret.py": "python3",
        "python3 -Q s3cret -m trainer": "trainer",
        "python3 -uc s3cret x.py": "python3",
        "python3 -I -W ignore -um trainer": "trainer",
        "python3 hf_s3cretMadeUpForThis": "python3",
        "java -Xmx4g -jar game.jar": "game.jar",
        "julia -t8 -q train.jl": "train.jl",
        "perl -Mstrict a.pl": "a.pl",
        "bash -f run.sh": "run.sh",
        "vllm serve sk-s3cretMadeUpForThis": "vllm",
        "llama-server -m /m/x.gguf --alias https://bob:s3cret@h": "x",
    }
    gpu = machine.add_radeon()
    for pid, command in enumerate(cases, 100):
        machine.add_process(pid, command.split()[0], command.split()).hold(gpu)

    found = by_pid(device(machine))

    assert [found[pid]["label"] for pid in sorted(found)] == list(cases.values())
