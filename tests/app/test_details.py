"""The Details page of the real window."""

import pytest

from support.a11y import Screen
from support.machine import GIB, MIB, link
from support.programs import SPILLWAYCTL, wait_for
from support.stand_ins import Nvml


@pytest.fixture
def show_details(desktop, machine):
    def launch(**options):
        app = desktop.launch("--sysroot", machine.root, "--interval", "0.3", **options)
        screen = Screen(app)
        screen.expect("Processes")
        screen.click("Details")
        return app, screen

    return launch


def test_rows_follow_the_gpu(machine, show_details):
    gpus = [machine.add_radeon().set(xgmi_num_hops="02 02") for _ in range(2)]
    link(gpus[0].dir / "xgmi_hive_info/node2", gpus[1].dir)
    machine.add_process(7, "game").hold(gpus[0], gfx_ns=5)
    app, screen = show_details()
    with app:
        screen.expect("0000:03:00.0", "amdgpu", "Hotspot Temperature", "78 °C of 110 °C", "Graphics",
                      "88 W of 165 W", "Fan Speed", "desk", "16.0 of 64.0 GiB", "XGMI/2")
        assert screen.centre(screen.find("Fan Speed"))[0] > 400 > screen.centre(screen.find("Driver"))[0]
        assert not {"NUMA Node", "Health"} & set(screen.texts())
        assert "Discrete" in screen.texts() and not [text for text in screen.texts() if "sudo" in text]

        (gpus[0].hwmon / "fan1_input").write_text("")
        gpus[0].set(power_dpm_force_performance_level="high")
        screen.expect("Clocks are pinned. To let them go:",
                      f"sudo {SPILLWAYCTL} clocks default --gpu 0000:03:00.0")
        assert "Fan Speed" not in screen.texts()

        screen.click("Copy Command")
        screen.expect("Copied")
        app.resize(360, 700)
        wait_for(lambda: 250 < screen.centre(screen.find("Copy Command"))[0] < 340)


@pytest.mark.smoke
def test_the_limit_that_binds_an_apu(machine, show_details):
    gpu = machine.add_apu()
    app, screen = show_details()
    with app:
        screen.expect("Limited by Its Share of RAM")
        screen.expect_part("ttm.pages_limit")
        machine.set_ram(available=9 * GIB)
        screen.expect("Limited by Available RAM")
        gpu.set(mem_info_vram_total=48 * GIB)
        screen.expect("Limited by the Carve-Out")


def test_throttling_in_plain_words(machine, show_details):
    nvml = Nvml(machine)
    nvml.add(reasons=0x40)
    app, screen = show_details(env=nvml.env)
    with app:
        screen.expect("It is too hot. (HwThermalSlowdown)", "Reserved by the Driver", "103 MiB")


def test_mig_instances_and_a_fault_are_shown_with_their_card(desktop, machine):
    nvml = Nvml(machine)
    nvml.add_mig([33000, 32500])
    nvml.set("gpu0", ecc=[0, 2])
    nvml.set("gpu0.0", compute=[7, 33000 * MIB])
    nvml.set("gpu0.1", compute=[8, 32500 * MIB])
    machine.add_process(7, "python", ["python", "train.py"])
    machine.add_process(8, "blender")
    with desktop.launch("--sysroot", machine.root, "--interval", "0.3", env=nvml.env) as app:
        screen = Screen(app)
        screen.expect("Full", "MIG 1g.35gb: 0.3 of 32.5 GiB free · train.py\n"
                      "MIG 1g.35gb: 0.8 of 32.5 GiB free · blender")
        screen.expect("Temperature")
        screen.click("History")
        screen.expect("Faults")
        screen.click("Details")
        screen.expect("Major fault")
