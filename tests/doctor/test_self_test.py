"""`doctor --test` and the folder that build-aux/hardware-check makes, against stand-ins."""

import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.doctor import doctor, find, severities, troubles
from support.machine import GIB, MIB, write
from support.programs import BUILD, PATIENCE_S, SOURCE, SPILLWAYCTL, device, needs_root, wait_for
from support.rig import read_state
from support.stand_ins import Nvml, StandIn, add_cuda, add_intel, intel_fdinfo, write_smi

STEPS = ["test-take", "test-free", "test-process", "test-release"]


@pytest.fixture
def nvml(machine, tmp_path):
    nvml = Nvml(machine)
    nvml.add()
    add_cuda(nvml)
    write_smi(tmp_path / "bin/nvidia-smi", nvml)
    nvml.env["PATH"] = f"{tmp_path}/bin:{os.environ['PATH']}"
    return nvml


def list_taken(nvml):
    return [int(call.arguments) for call in nvml.calls() if call.function == "cuMemAlloc_v2"]


def test_it_passes_through_cuda_beside_nvidia_smi(machine, nvml):
    checks = doctor(machine, "--test", env=nvml.env)

    assert severities(checks) == dict.fromkeys([*STEPS, "test-tool"], "ok")
    assert list_taken(nvml) == [512 * MIB]
    assert re.findall(r"\d+", find(checks, "test-tool")["message"]) == ["15469", "812"] * 2


@pytest.mark.parametrize("lie, failed", [
    ({"used": 0}, {"test-free", "test-tool"}), ({"used": 200}, {"test-free", "test-tool"}),
    ({"listed": 0}, {"test-process"}), ({"listed": 50}, {"test-process", "test-tool"}),
    ({"leak": 1}, {"test-release"})])
def test_it_fails_when_the_library_lies(machine, nvml, lie, failed):
    nvml.set("lies", **lie)
    assert troubles(doctor(machine, "--test", env=nvml.env, status=1)) == dict.fromkeys(failed, "error")


def test_it_fails_when_nvidia_smi_differs_and_says_when_there_is_none(machine, nvml, tmp_path):
    write_smi(tmp_path / "bin/nvidia-smi", nvml, off_mib=103)
    assert troubles(doctor(machine, "--test", env=nvml.env, status=1)) == {"test-tool": "error"}

    (tmp_path / "bin/nvidia-smi").write_text("#!/bin/sh\nexit 9")
    assert severities(doctor(machine, "--test", env=nvml.env))["test-tool"] == "note"


@pytest.mark.parametrize("free_mib, low, taken_mib", [
    (4000, "1G", 400), (4000, "3100M", 130), (3000, "2500M", 0)])
def test_it_takes_a_tenth_and_never_goes_into_low(machine, nvml, tmp_path, free_mib, low, taken_mib):
    nvml.set("gpu0", memory=[16 * GIB, 0, 16 * GIB - free_mib * MIB])
    write_smi(tmp_path / "bin/nvidia-smi", nvml)
    checks = doctor(machine, "--test", "--low", low, "--critical", "100M", env=nvml.env)

    assert sum(list_taken(nvml)) == taken_mib * MIB
    assert taken_mib or ("Too little" in checks[0]["message"] and nvml.count_calls("cuInit") == 0)


def test_it_says_why_nothing_could_be_taken(machine, nvml):
    def explain(**env):
        (check,) = doctor(machine, "--test", env={**nvml.env, **env})
        assert check["severity"] == "warning"
        return check["message"]

    assert "cuInit fails with error 100" in explain(CUDA_VISIBLE_DEVICES="")
    assert "SPILLWAY_CUDA_LIBRARY" in explain(SPILLWAY_CUDA_LIBRARY="")
    nvml.set("cuda", {"cuMemAlloc_v2": 2})
    assert "cuMemAlloc fails with error 2" in explain()


def test_wsl_is_not_blamed_for_listing_no_process(machine, nvml):
    write(machine.root / "dev/dxg", "")
    nvml.set("lies", listed=0)
    assert severities(doctor(machine, "--test", env=nvml.env))["test-process"] == "note"


def test_no_gpu_is_an_error(machine):
    assert troubles(doctor(machine, "--test", status=1)) == {"no-gpu": "error"}


def test_the_child_dies_with_its_parent_even_inside_the_driver(machine, nvml):
    nvml.set("cuda", **{"hang.cuMemAlloc_v2": 1})
    with subprocess.Popen([SPILLWAYCTL, "doctor", "--test", "--sysroot", machine.root],
                          env={**os.environ, **nvml.env}) as parent:
        wait_for(lambda: list_taken(nvml))
        child = int(Path(f"{nvml.script}.held").read_text().split()[0])
        assert read_state(child) in "RS"
        parent.kill()
    wait_for(lambda: read_state(child) in (None, "Z"))


def set_amdgpu(gpu, kernel, pool, size):
    gpu.set_memory(**{pool: GIB + size})


def set_intel(gpu, kernel, pool, size):
    third = 15 * GIB - size if gpu.driver == "i915" else GIB + size
    kernel.set(gpu.node, regions=[0, 32 * GIB, 0, 1, 16 * GIB, third] if pool == "vram"
               else [0, 32 * GIB, GIB + size])


@pytest.mark.parametrize("driver, pool, region", [
    ("amdgpu", "vram", "vram"), ("amdgpu", "gtt", "gtt"), ("i915", "vram", "local0"),
    ("i915", "gtt", "system0"), ("xe", "vram", "vram0"), ("xe", "gtt", "gtt")])
def test_it_passes_through_each_drivers_ioctl(machine, driver, pool, region):
    """The stand-in checks the request, and holds it until this test has done the kernel's accounting."""
    if driver == "amdgpu":
        gpu = (machine.add_radeon() if pool == "vram" else machine.add_apu()).create_node()
        set_use = set_amdgpu
    else:
        gpu, set_use = add_intel(machine, driver, integrated=pool == "gtt"), set_intel
    kernel = StandIn(machine, "kernel").set(gpu.node, **{"hang.create": 1})
    machine.add_process(1, "shell").open(gpu, intel_fdinfo(gpu, 1, region, GIB))
    set_use(gpu, kernel, pool, 0)

    with ThreadPoolExecutor() as executor:
        running = executor.submit(doctor, machine, "--test", env=kernel.env)
        (call,) = wait_for(lambda: [call for call in kernel.calls() if call.function == "create"])
        pid, size = map(int, call.arguments.split()[:2])
        child = machine.add_process(pid, "spillwayctl").open(gpu, intel_fdinfo(gpu, 2, region, size))
        set_use(gpu, kernel, pool, size)
        kernel.set(gpu.node, **{"hang.create": None})
        wait_for(lambda: read_state(pid) is None)
        child.exit()
        set_use(gpu, kernel, pool, 0)

    (machine.root / "dev/dri" / gpu.node).unlink()
    # An integrated i915 tells no total, so its free memory would only repeat the process's size.
    assert severities(running.result()) == {**dict.fromkeys(STEPS, "ok"),
                                            "test-free": "note" if region == "system0" else "ok"}
    assert call.arguments.split()[1:] == [str(512 * MIB), pool]


def test_xes_declarations_match_the_kernels_header(tmp_path):
    header = Path(os.environ.get("SPILLWAY_SHELL_ROOT", "/")) / "usr/include/drm/xe_drm.h"
    if not header.exists() and "SPILLWAY_SHELL_ROOT" not in os.environ:
        pytest.skip("there is no xe_drm.h")
    ours = SOURCE / "src/probe/drivers/intel/spw-xe-api.h"
    structs = {"SpwXeQuery": "device_query", "SpwXeRegion": "mem_region", "SpwXeRegions": "query_mem_regions",
               "SpwXeGemCreate": "gem_create"}
    pairs = [(name, name.replace("SPW", "DRM")) for name in re.findall(r"SPW_\w+", ours.read_text())]
    for body, name in re.findall(r"struct\s*{(.*?)}\s*(\w+);", ours.read_text(), re.S):
        theirs = f"struct drm_xe_{structs.pop(name)}"
        pairs.append((f"sizeof ({name})", f"sizeof ({theirs})"))
        pairs += [(f"offsetof ({name}, {member})", f"offsetof ({theirs}, {member})")
                  for member in re.findall(r"(\w+)(?:\[\d*\])?;", body)]

    source = f'#include <stddef.h>\n#include "{header}"\n#include "{ours}"\n' + "".join(
        f'_Static_assert (({a}) == ({b}), "{a}");\n' for a, b in pairs)
    subprocess.run(["cc", "-fsyntax-only", "-I", header.parent, "-xc", "-"],
                   input=source, text=True, check=True)
    assert not structs


@needs_root
@pytest.mark.skipif(not shutil.which("busybox"), reason="needs BusyBox, linked statically")
@pytest.mark.skipif(b"san.so" in subprocess.check_output(["ldd", SPILLWAYCTL]),
                    reason="built with a sanitizer")
@pytest.mark.parametrize("off_mib", [0, 900])
def test_the_hardware_check_runs_in_a_bare_root(nvml, tmp_path, off_mib):
    root = tmp_path / "root"
    subprocess.run([SOURCE / "build-aux/hardware-check", root / "kit", BUILD], check=True)
    assert sum(path.stat().st_size for path in (root / "kit").rglob("*")) < 30 * MIB

    write_smi(root / "bin/nvidia-smi", nvml, off_mib)
    shutil.copy(shutil.which("busybox"), root / "bin")
    for name in subprocess.check_output(["busybox", "--list"], text=True).split():
        if name != "busybox":
            (root / "bin" / name).symlink_to("busybox")
    (root / "usr/lib").mkdir(parents=True)
    shutil.copy(nvml.library, root / "usr/lib/libnvidia-ml.so.1")
    shutil.copy(nvml.env["SPILLWAY_CUDA_LIBRARY"], root / "usr/lib/libcuda.so.1")
    shutil.copy(nvml.script, root / "script")

    result = subprocess.run(
        ["bwrap", "--bind", root, "/", "--unshare-net", "--unshare-pid", "--proc", "/proc", "--dev", "/dev",
         "--dev-bind", "/dev/null", "/dev/nvidia0", "--tmpfs", "/tmp", "--die-with-parent", "--clearenv",
         "--setenv", "PATH", "/bin", "--setenv", "STAND_IN_SCRIPT", "/script",
         "--setenv", "NVIDIA_VISIBLE_DEVICES", "GPU-1111-2222", "--setenv", "HOME", "/tmp/alice",
         "/kit/check", "/out"],
        capture_output=True, text=True, timeout=6 * PATIENCE_S)

    report = (root / "out/report.txt").read_text()
    verdicts = dict(reversed(pair) for pair in re.findall(r"^(PASSED|FAILED|SKIPPED): (.*)", report, re.M))
    assert [step for step, verdict in verdicts.items() if verdict != "PASSED"] == (
        ["doctor --test", "nvidia-smi"] if off_mib else []) + ["leftovers"], report
    assert verdicts["leftovers"] == "SKIPPED" and "It has open: /dev/nvidia0" in report
    assert "GPU-1111" not in report and "alice" not in report
    assert len(verdicts) == 10 and result.returncode == bool(off_mib)
    assert re.search(rf"^free .* {'DIFFERS' if off_mib else 'same'}$", report, re.M)
    assert not re.search("Device(Set|Reset)", (root / "script.log").read_text())

    (tmp_path / "played").mkdir()
    subprocess.run(["tar", "xf", root / "out/capture.tar.gz", "-C", tmp_path / "played"], check=True)
    assert device(tmp_path / "played")["vram_total"] == 16 * GIB
