"""spillwayctl clocks"""

import os
import shlex
import subprocess

import pytest

from support.programs import SPILLWAYCTL, ctl, device
from support.stand_ins import Nvml, add_intel

LOCK_CORE, LOCK_MEMORY = "nvmlDeviceSetGpuLockedClocks", "nvmlDeviceSetMemoryLockedClocks"
APPLICATIONS = "nvmlDeviceSetApplicationsClocks"


def clocks(machine, *arguments, **options):
    return ctl("clocks", *arguments, "--sysroot", machine.root, **options)


def changes(nvml):
    return [f"{call.function.removeprefix('nvmlDevice')} {call.arguments}".strip()
            for call in nvml.calls() if call.function.startswith(("nvmlDeviceSet", "nvmlDeviceReset"))]


def test_amd_sets_the_performance_level_of_the_chosen_gpu(machine):
    levels = [machine.add_radeon().dir / "power_dpm_force_performance_level" for _ in range(2)]

    assert "clocks default --gpu 0000:04:00.0" in clocks(machine, "max", "--gpu", "1").stdout
    assert [level.read_text() for level in levels] == ["auto\n", "high\n"]
    assert device(machine, "--gpu", "1")["clocks"] == "pinned"

    clocks(machine, "default")
    assert [level.read_text() for level in levels] == ["auto\n", "auto\n"]


def test_no_permission_gives_a_command_that_works(machine):
    level = machine.add_radeon().dir / "power_dpm_force_performance_level"
    level.chmod(0o444)
    drop = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

    result = subprocess.run([*drop, SPILLWAYCTL, "clocks", "max", "--sysroot", machine.root],
                            capture_output=True, text=True)

    sudo, *command = shlex.split(result.stderr.splitlines()[-1])
    assert (result.returncode, sudo, level.read_text()) == (3, "sudo", "auto\n")
    level.chmod(0o644)
    subprocess.run(command, check=True)
    assert level.read_text() == "high\n"


def test_nvidia_locks_and_lets_go(machine):
    nvml = Nvml(machine)
    nvml.add()
    assert device(machine, env=nvml.env)["clocks"] == "default"

    clocks(machine, "max", env=nvml.env)
    assert changes(nvml) == ["SetGpuLockedClocks 3105 3105", "SetMemoryLockedClocks 11201 11201"]
    assert device(machine, env=nvml.env)["clocks"] == "pinned"

    clocks(machine, "default", env=nvml.env)
    assert changes(nvml)[2:] == [
        "ResetGpuLockedClocks", "ResetMemoryLockedClocks", "ResetApplicationsClocks"
    ]
    assert device(machine, env=nvml.env)["clocks"] == "default"


@pytest.mark.parametrize("failures, status, words, last_change", [
    ({LOCK_CORE: 3}, 0, "", "SetApplicationsClocks 11201 3105"),
    ({LOCK_MEMORY: 3}, 0, "", "SetMemoryLockedClocks 11201 11201"),
    ({LOCK_MEMORY: 999}, 3, "error 999", "ResetGpuLockedClocks"),
    ({LOCK_CORE: 3, APPLICATIONS: 26}, 0, "not supported", "SetApplicationsClocks 11201 3105"),
    ({LOCK_CORE: 4, APPLICATIONS: 3}, 3, "sudo ", "SetApplicationsClocks 11201 3105"),
])
def test_nvidia_falls_back_or_undoes(machine, failures, status, words, last_change):
    nvml = Nvml(machine)
    nvml.add(failures=failures)

    assert words in clocks(machine, "max", env=nvml.env, status=status).stderr
    assert changes(nvml)[-1] == last_change
    assert device(machine, env=nvml.env)["clocks"] == ("default" if words else "pinned")


def test_a_driver_without_the_setting_is_a_warning(machine):
    add_intel(machine, "i915")
    assert "not supported" in clocks(machine, "max").stderr


@pytest.mark.parametrize("arguments", [[], ["fast"], ["max", "max"], ["max", "--demo"]])
def test_bad_usage(arguments):
    assert "clocks" in ctl("clocks", *arguments, status=2).stderr
