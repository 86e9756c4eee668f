"""A made-up machine for each check."""

import json
import os
import re
import sqlite3
import subprocess

import pytest

from support import history
from support.doctor import NO_DESKTOP, doctor, find, severities, troubles
from support.machine import GIB, MIB, PAGE, link, write
from support.programs import APP_ID, BLIND, SOURCE, SPILLWAYCTL, assert_has, capture, ctl, needs_root
from support.programs import set_setting
from support.servers import ScriptedOllama, ScriptedServer
from support.stand_ins import Nvml, StandIn, add_intel, intel_fdinfo
from support.touches import Touches

UNIFIED = "GGML_CUDA_ENABLE_UNIFIED_MEMORY"


@pytest.fixture
def gpu(machine):
    return machine.add_radeon().set(mem_info_vis_vram_total=16 * GIB)


def list_files(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if not path.is_symlink()}


def test_a_healthy_machine_gets_no_warning_and_stays_as_it_is(machine, gpu, tmp_path):
    machine.add_apu()
    machine.add_process(7, "game").hold(gpu, vram=GIB)
    history.install_sample()
    set_setting("guard", "'pause'")
    before = list_files(tmp_path)

    checks = doctor(machine)

    assert troubles(checks) == {} and list_files(tmp_path) == before
    assert_has(severities(checks), **{code: "ok" for code in ["gpu", "gtt-limit", "small-bar", "store"]})
    assert {check["device"] for check in doctor(machine, "--gpu", "0")} == {gpu.address, None}


def test_a_sleeping_gpu_is_not_touched(machine):
    gpu = machine.add_radeon().set(resource0_resize="7f00").set_power("suspended")
    nvml = Nvml(machine)
    nvml.add().set_power("suspended")
    with Touches(gpu.dir) as touches:
        checks = doctor(machine, env=nvml.env)

    assert [check["severity"] for check in checks if check["code"] == "gpu"] == ["note", "note"]
    assert not any(re.search("_resize|link_|busy", touch.path) for touch in touches.all)
    assert nvml.calls() == []


def test_a_container_that_was_given_one_gpu_of_several_is_healthy(machine):
    nvml = Nvml(machine)
    nvml.add()
    machine.enter_container()
    other = machine.new_gpu("nvidia", (0x10de, 0x2330), "0000:51:00.0").plug()

    assert troubles(doctor(machine, env=nvml.env)) == {}
    assert troubles(doctor(machine, "--gpu", other.address, env=nvml.env)) == {"no-access": "warning"}


def test_a_servers_console_needs_no_driver(machine, gpu):
    machine.new_gpu(None, ids=(0x1a03, 0x2000), nodes=[]).plug()
    assert troubles(doctor(machine)) == {}


def test_a_laptops_link_and_a_containers_ram_are_only_notes(machine, gpu):
    gpu.set(gpu_busy_percent=90, current_link_width=8, max_link_width=16, mem_info_gtt_total=64 * GIB)
    write(machine.root / "sys/class/dmi/id/chassis_type", 10)
    machine.enter_container()
    assert_has(severities(doctor(machine)), **{"narrow-link": "note", "gtt-limit": "note"})


def test_the_lower_of_an_apus_two_limits_counts_unless_there_is_a_card(machine):
    machine.set_ram(100 * GIB, 128 * GIB)
    machine.add_apu(512 * MIB, 100 * GIB)
    write(machine.root / "sys/module/ttm/parameters/pages_limit", 64 * GIB // PAGE)
    assert "at most 64" in find(doctor(machine), "small-gtt")["message"]

    machine.add_radeon()
    assert find(doctor(machine), "small-gtt") is None


def test_the_text_wraps_and_loses_nothing(machine):
    machine.add_radeon(name="显卡" * 40).set(mem_info_gtt_total=64 * GIB)
    text = ctl("doctor", "--sysroot", machine.root, prefix=NO_DESKTOP).stdout
    for check in doctor(machine):
        for sentence in [check["message"], check["remedy"] or ""]:
            assert "".join(sentence.split()) in "".join(text.split())


def test_gpus_go_by_name(machine, gpu):
    machine.add_radeon()
    text = ctl("doctor", "--sysroot", machine.root, prefix=NO_DESKTOP).stdout
    assert "Radeon RX 7600 XT (GPU 1): " in text and gpu.address not in text
    assert_has(doctor(machine)[0], device=gpu.address, device_name="Radeon RX 7600 XT (GPU 0)", fix=None)


def test_no_driver(machine):
    card = machine.new_gpu(None, nodes=[]).plug()
    check = find(doctor(machine, status=1), "no-gpu")
    assert card.address in check["message"] and check["remedy"].startswith("Install its driver")

    machine.add_apu()
    assert_has(find(doctor(machine), "no-driver"), severity="warning", device=card.address)


@pytest.mark.parametrize("failure, remedy", [(None, "Install NVIDIA"), (18, "Reboot"), (9, "Install it")])
def test_a_library_that_is_missing_or_does_not_match(machine, failure, remedy):
    nvml = Nvml(machine).set("nvml", {"init": failure})
    nvml.add()
    check = find(doctor(machine, env=nvml.env if failure else {}, status=1), "library")
    assert check["severity"] == "error" and check["remedy"].startswith(remedy)


@needs_root
@pytest.mark.parametrize("path", ["dev/dri/renderD128", "dev/kfd"])
def test_a_node_that_may_not_be_opened(machine, gpu, path):
    write(machine.root / path, "")
    assert find(doctor(machine, prefix=BLIND), "node-access") is None

    os.chown(machine.root / path, 1, 44)
    (machine.root / path).chmod(0o660)
    check = find(doctor(machine, prefix=BLIND), "node-access")
    assert f"/{path}," in check["message"] and "usermod -aG video root" in check["remedy"]


@pytest.mark.parametrize("options, severity", [
    ("rw,hidepid=invisible", "warning"), ("rw,hidepid=2,gid=5", "warning"), ("rw,hidepid=off", None),
    ("rw", None)])
def test_hidepid(machine, gpu, options, severity):
    write(machine.root / "proc/mounts", f"proc /proc proc {options} 0 0\nproc /srv/proc proc hidepid=2 0 0")
    assert severities(doctor(machine)).get("hidepid") == severity


def test_a_container_and_wsl(machine, gpu):
    machine.enter_container()
    assert "--pid=host" in find(doctor(machine), "container")["remedy"]

    write(machine.root / "proc/sys/kernel/osrelease", "6.6.87.2-microsoft-standard-WSL2")
    found = severities(doctor(machine))
    assert found["wsl"] == "note" and "container" not in found


@pytest.mark.parametrize("release, has_size, severity", [
    ("6.1.0-37-amd64", False, "warning"), ("5.14.0-570.el9", True, "ok"), ("6.12.9", False, "note")])
def test_a_kernel_too_old_for_each_processs_memory(machine, release, has_size, severity):
    gpu = add_intel(machine, "i915", integrated=True)
    write(machine.root / "proc/sys/kernel/osrelease", release)
    machine.add_process(7, "game").open(
        gpu, intel_fdinfo(gpu, 1, "system0", GIB) if has_size else "drm-client-id:\t1")
    check = find(doctor(machine), "process-memory")
    assert check["severity"] == severity and (severity != "warning" or "6.8" in check["remedy"])


@needs_root
def test_other_users_processes(machine, gpu):
    other = machine.add_process(7, "model", uid=1).hold(gpu, vram=GIB)
    os.chown(other.dir / "fd", 1, 1)
    (other.dir / "fd").chmod(0o700)
    assert "sudo" in find(doctor(machine, prefix=BLIND), "hidden-processes")["remedy"]


@pytest.mark.parametrize("gtt_gib, ttm_gib, severity", [
    (32, 32, "ok"), (48, None, "ok"), (60, 32, "warning"), (32, 128, "warning")])
def test_a_limit_near_or_above_ram(machine, gpu, gtt_gib, ttm_gib, severity):
    gpu.set(mem_info_gtt_total=gtt_gib * GIB)
    if ttm_gib:
        write(machine.root / "sys/module/ttm/parameters/pages_limit", ttm_gib * GIB // PAGE)
    check = find(doctor(machine), "gtt-limit")
    assert check["severity"] == severity
    assert severity == "ok" or f" ttm.pages_limit={48 * GIB // PAGE}," in check["remedy"]


def test_the_remedy_names_the_parameters_that_the_machine_has(machine, gpu):
    write(machine.root / "sys/module/amdttm/parameters/pages_limit", 64 * GIB // PAGE)
    write(machine.root / "sys/module/amdgpu/parameters/gttsize", 65536)
    remedy = find(doctor(machine), "gtt-limit")["remedy"]
    assert "amdttm.pages_limit=" in remedy and "amdgpu.gttsize" in remedy


def test_a_gpu_without_a_limit_of_its_own_is_not_blamed_for_the_size_of_ram(machine):
    add_intel(machine, "i915", integrated=True)
    assert find(doctor(machine), "gtt-limit") is None


@pytest.mark.parametrize("ram, carve_out, gtt, expected", [
    (15, 1, 7.5, {}), (12, 4, 6, {}), (127, 1, 96, {}), (127, 1, 63.5, {"small-gtt": "note"}),
    (64, 0.5, 3, {"small-gtt": "warning"}), (32, 96, 16, {"carve-out": "warning"})])
def test_an_apu_that_wastes_ram(machine, ram, carve_out, gtt, expected):
    machine.set_ram(available=ram * GIB // 2, total=ram * GIB)
    machine.add_apu(carve_out=int(carve_out * GIB), gtt=int(gtt * GIB))
    found = severities(doctor(machine))
    assert {code: found[code] for code in ["small-gtt", "carve-out"] if code in found} == expected


@pytest.mark.parametrize("sizes, severity", [("0000000000007f00", "warning"), ("0000000000000100", None),
                                             (None, "note")])
def test_a_small_bar(machine, sizes, severity):
    gpu = machine.add_radeon()
    if sizes:
        gpu.set(resource0_resize=sizes, resource2_resize="00000000000001fe")
    assert severities(doctor(machine)).get("small-bar") == severity


@pytest.mark.parametrize("size, severity", [(256 * MIB, "warning"), (16 * GIB, "ok")])
def test_the_bar_of_a_card_whose_driver_does_not_tell_it(machine, size, severity):
    nvml = Nvml(machine)
    regions = [(0xFB000000, 16 * MIB), (0x7800000000, size), (0, 1)]
    nvml.add().set(resource1_resize="7fc0", resource="\n".join(
        f"{start:#018x} {start + length - 1:#018x} 0x000000000014220c" for start, length in regions))
    assert severities(doctor(machine, env=nvml.env))["small-bar"] == severity


@pytest.mark.parametrize("busy, lanes, severity", [(90, 4, "warning"), (90, 16, "ok"), (2, 1, None)])
def test_a_link_is_judged_under_load_only(machine, gpu, busy, lanes, severity):
    gpu.set(gpu_busy_percent=busy, current_link_width=lanes, max_link_width=16)
    assert severities(doctor(machine)).get("narrow-link") == severity


@pytest.mark.parametrize("variable", [UNIFIED, "GGML_VK_ALLOW_SYSMEM_FALLBACK"])
def test_a_variable_that_lets_a_server_overflow(machine, gpu, variable):
    service = {"cgroup": "/system.slice/ollama.service"}
    for process in [machine.add_process(900, "ollama", **service), machine.add_process(9, "bash"),
                    machine.add_process(901, "runner", parent=900, **service).hold(gpu, vram=GIB)]:
        write(process.dir / "environ", f"HF_TOKEN=s3cret\0{variable}=0\0".encode())

    checks = doctor(machine)
    check = find(checks, "overflow-variable")
    assert f"ollama (PID 900) runs with {variable}" in check["message"]
    assert "ollama.service" in check["remedy"]
    assert check["severity"] == "warning" and "s3cret" not in json.dumps(checks)
    assert "is set here" in find(doctor(machine, env={variable: "1"}), "overflow-variable")["message"]


@pytest.mark.parametrize("vram, busy, used, severity", [
    (0, 0, 1, "warning"), (8, 0, 9, None), (0, 80, 1, None), (0, 0, 12, None)])
def test_ollama_on_the_cpu_beside_an_idle_gpu(machine, gpu, vram, busy, used, severity):
    gpu.set(gpu_busy_percent=busy).set_memory(vram=used * GIB)
    with ScriptedOllama(machine, size=8 * GIB, vram=vram * GIB) as ollama:
        assert severities(doctor(machine, "--server", ollama.url)).get("model-on-cpu") == severity


@pytest.mark.parametrize("held, used, severity", [(None, 1, "warning"), (5, 6, None), (None, 6, None)])
def test_llama_cpp_on_the_cpu_unless_it_may_be_out_of_sight(machine, gpu, held, used, severity):
    gpu.set(gpu_busy_percent=0).set_memory(vram=used * GIB)
    with ScriptedServer({"/models": {"data": [{"id": "m", "meta": {"size": 4 * GIB}}]}}) as server:
        process = machine.add_process(60, "llama-server", ["llama-server", "--port", str(server.port)])
        if held:
            process.hold(gpu, vram=held * GIB)
        assert severities(doctor(machine, "--server", server.url)).get("model-on-cpu") == severity


def test_a_process_that_cannot_be_read_holds_nothing_else_up(machine, gpu):
    os.mkfifo(machine.add_process(900, "ollama").dir / "environ")
    found = severities(doctor(machine))
    assert found["unfinished"] == "warning" and found["store"] == "ok"


def test_who_watches_and_whether_the_guard_is_on(machine, gpu):
    assert_has(severities(doctor(machine)), watching="note", guard="note", notifications="note")

    machine.add_process(5, "spillwayctl", ["spillwayctl", "serve", "--replay", "x", "--guard", "end"])
    assert_has(severities(doctor(machine)), watching="note", guard="note")

    machine.add_process(6, "spillwayctl", ["spillwayctl", "serve", "--guard=pause"])
    set_setting("alert-command", "'logger'")
    assert_has(severities(doctor(machine)), watching="ok", guard="ok", notifications="ok")

    machine.processes[6].exit()
    set_setting("guard", "'unload'")
    assert_has(severities(doctor(machine)), watching="note", guard="ok")


@pytest.mark.parametrize("path", [
    f"config/autostart/{APP_ID}.desktop", "config/systemd/user/default.target.wants/spillway.service",
    "machine/etc/systemd/system/multi-user.target.wants/spillway.service"])
def test_starting_at_login(machine, gpu, tmp_path, path):
    assert severities(doctor(machine))["at-login"] == "note"
    write(tmp_path / "entry", "[Desktop Entry]\nType=Application")
    link(tmp_path / path, tmp_path / "entry")
    assert severities(doctor(machine))["at-login"] == "ok"


def test_the_store(machine, gpu, tmp_path):
    path = history.get_path()
    write(tmp_path / "state", "a file")
    assert "writable" in find(doctor(machine), "store")["remedy"]

    (tmp_path / "state").unlink()
    write(path, "notes")
    assert "aside" in find(doctor(machine), "store")["remedy"]

    path.unlink()
    sqlite3.connect(path).execute("PRAGMA user_version = 99").connection.close()
    assert "newer" in find(doctor(machine), "store")["message"]

    set_setting("keep-history", "false")
    assert find(doctor(machine), "store")["severity"] == "note"


def test_a_desktop_without_a_notification_daemon_or_a_tray(machine, gpu, tmp_path):
    write(tmp_path / "bus.conf", '<busconfig><listen>unix:tmpdir=/tmp</listen><policy context="default">'
          '<allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>')
    with subprocess.Popen(["dbus-daemon", "--config-file", tmp_path / "bus.conf", "--print-address"],
                          stdout=subprocess.PIPE, text=True) as bus:
        env = {"DBUS_SESSION_BUS_ADDRESS": bus.stdout.readline().strip(), "WAYLAND_DISPLAY": "wayland-0",
               "XDG_CURRENT_DESKTOP": "ubuntu:GNOME"}
        try:
            checks = doctor(machine, desktop=True, env=env)
        finally:
            bus.kill()
    assert troubles(checks) == {"notifications": "warning"} and "indicator" in find(checks, "tray")["remedy"]


def test_a_capture_gets_the_checks_of_its_machine(machine, tmp_path):
    gpu = add_intel(machine, "i915")
    kernel = StandIn(machine, "kernel").set(gpu.node, regions=[1, 16 * GIB, 9 * GIB])
    machine.add_radeon().set(resource0_resize="7f00")
    write(machine.root / "proc/sys/kernel/osrelease", "6.1.0")
    write(machine.root / "proc/mounts", "proc /proc proc hidepid=2 0 0\n/dev/sda /home/s3cret ext4 rw 0 0")
    write(machine.root / "sys/module/ttm/parameters/pages_limit", 64 * GIB // PAGE)

    unpacked = capture(machine.root, tmp_path, env=kernel.env)

    assert doctor(unpacked) == doctor(machine, env=kernel.env) and len(troubles(doctor(unpacked))) == 4
    assert "s3cret" not in (unpacked / "proc/mounts").read_text()


def test_another_machine(machine, tmp_path, monkeypatch):
    write(tmp_path / "bin/ssh", '#!/bin/sh\necho Welcome; exec sh -c "$4"')
    (tmp_path / "bin/ssh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    remote = ["doctor", "--connect", "farm", "--remote-command"]

    text = ctl(*remote, f"{SPILLWAYCTL} --sysroot {machine.root}", status=1).stdout
    assert "lists no GPU" in text and "Errors: 1." in text
    assert "0; reboot" in ctl(*remote, f"{SPILLWAYCTL} --sysroot {machine.root}", "--gpu", "0; reboot",
                              status=2).stderr
    assert "recording" in ctl("doctor", "--demo", status=2).stderr


def test_the_manual_lists_every_code():
    codes = re.findall(r'\w\] = { "([a-z-]+)"', (SOURCE / "src/doctor/spw-check.c").read_text())
    page = (SOURCE / "docs/dev/doctor.md").read_text()
    assert len(codes) > 20 and [code for code in codes if f"`{code}`" not in page] == []
