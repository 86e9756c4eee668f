"""The manual's limits on what this machine and its drivers give: at each, and past it."""

import contextlib
import json
import subprocess
import sys

import pytest

from support.limits import CAPS, capped, limit, list_cuts
from support.machine import GIB, MIB, amdgpu_fdinfo, hanging, write
from support.programs import Watcher, by_pid
from support.servers import IMPOSTOR, ScriptedServer
from support.stand_ins import Nvml, StandIn


def read(machine, **options):
    return json.loads(capped("--json", "--sysroot", machine.root, **options).stdout)


def read_listed(machine, library):
    """A stand-in can take longer over a long list than `status` waits."""
    with Watcher(machine, env=library.env, prefix=CAPS) as watcher:
        return watcher.until(lambda whole: whole["devices"] and all(gpu["free"] for gpu in whole["devices"]))


def test_a_sensor(machine):
    most = limit("A sensor's figure")
    machine.add_radeon().set_hwmon(temp1_input=most * 1000, temp2_input=(most + 1) * 1000)
    (gpu,) = json.loads(capped("--json", "--sysroot", machine.root).stdout)["devices"]

    assert gpu["temperatures_c"] == {"edge": most, "mem": 72}


@pytest.mark.parametrize("line, n_given", [("drm-engine-e{}:\t0 ns", 0), ("drm-resident-vram{}:\t1 MiB", 2)],
                         ids=["engines", "regions"])
def test_the_items_of_a_client(machine, line, n_given):
    """An engine's load is known from the second sample."""
    def watch(count):
        more = "".join("\n" + line.format(number) for number in range(count - n_given))
        process.open(gpu, amdgpu_fdinfo(gpu, 7) + more)
        lines = capped("watch", "--json", "--interval", "0.1", "--count", 3, "--sysroot", machine.root).stdout
        return json.loads(lines.splitlines()[-1])

    most, gpu, process = limit("Engines, or memory"), machine.add_radeon(), machine.add_process(7, "job")
    whole, cut = watch(most), watch(most + 1)

    for found in (by_pid(snapshot["devices"][0])[7] for snapshot in (whole, cut)):
        assert len(found["engines_percent"] or ()) + found["vram"] // MIB == most - n_given
    assert list_cuts(whole) == [] and "engines or memory regions" in list_cuts(cut)[0]


def test_clients_that_hang(machine):
    def list_stale(whole):
        return [row["pid"] for row in whole["devices"][0]["processes"] if row["stale"]]

    most, gpu = limit("Clients whose figures"), machine.add_radeon()
    crowd = [machine.add_process(pid, "stuck").hold(gpu, vram=MIB) for pid in range(10, 12 + most)]
    with Watcher(machine, prefix=CAPS) as watcher, contextlib.ExitStack() as hangs:
        watcher.until_device(lambda found: len(found["processes"]) == len(crowd))
        for process in crowd[:most]:
            hangs.enter_context(hanging(process.dir / "fdinfo/5"))
        watcher.until(lambda whole: len(list_stale(whole)) == most)

        hangs.enter_context(hanging(crowd[most].dir / "fdinfo/5"))
        watcher.until(lambda whole: len(list_stale(whole)) == len(crowd))


def test_the_gpus_of_nvidias_library(machine):
    """Handles that do not open cost the stand-in little, and still are listed."""
    def list_gpus(count):
        nvml.set("nvml", count=count)
        with Watcher(machine, env=nvml.env, prefix=CAPS, interval=1) as watcher:
            return watcher.until(lambda whole: whole["devices"])

    most, nvml = limit("GPUs that NVIDIA's"), Nvml(machine)
    whole, cut = list_gpus(most), list_gpus(most + 1)

    assert len(whole["devices"]) == len(cut["devices"]) == most
    assert list_cuts(whole) == [] and f"more than {most} devices" in list_cuts(cut)[0]


def test_mig_instances(machine):
    most, nvml = limit("MIG instances"), Nvml(machine)
    nvml.add(mig_slots=most)
    for slot in (most - 1, most):
        nvml.set(f"gpu0.{slot}", name="MIG", gpu_instance=slot, memory=[GIB, 0, 0])
    whole = read_listed(machine, nvml)
    cut = read_listed(machine, nvml.set("gpu0", mig_slots=most + 1))

    assert whole["devices"][0]["partitions"] == cut["devices"][0]["partitions"] == 1
    assert list_cuts(whole) == [] and f"more than {most} devices" in list_cuts(cut)[0]


def test_the_processes_of_an_nvidia_gpu(machine):
    most, nvml = limit("Processes of an NVIDIA"), Nvml(machine)
    nvml.add(crowd=most)
    whole = read_listed(machine, nvml)
    cut = read_listed(machine, nvml.set("gpu0", crowd=most + 1))

    assert len(whole["devices"][0]["processes"]) == most and list_cuts(whole) == []
    assert cut["devices"][0]["processes"] == [] and f"More than {most} processes" in list_cuts(cut)[0]


@pytest.mark.parametrize("what, name_chip", [("Ascend cards", "{}.0"), ("Chips of an Ascend", "0.{}")])
def test_ascend_devices(machine, what, name_chip):
    def list_chips(count):
        chips = [name_chip.format(number) for number in range(count)]
        dcmi.set("dcmi", family=1, cards=sorted({int(chip.split(".")[0]) for chip in chips}))
        for chip in chips:
            dcmi.set(chip, name="910B3")
        with Watcher(machine, env=dcmi.env, prefix=CAPS, interval=1) as watcher:
            return watcher.until(lambda whole: whole["devices"])

    most, dcmi = limit(what), StandIn(machine, "dcmi")
    whole, cut = list_chips(most), list_chips(most + 1)

    assert len(whole["devices"]) == len(cut["devices"]) == most
    assert list_cuts(whole) == [] and f"more than {most} devices" in list_cuts(cut)[0]


def test_the_processes_of_an_ascend_chip(machine):
    most, dcmi = limit("Processes of an Ascend"), StandIn(machine, "dcmi").set("dcmi", family=1, cards=[0])
    dcmi.set("0.0", name="910B3", hbm=[65536, 1024], processes=[7, GIB], unwritten_processes=most - 1)
    whole = read_listed(machine, dcmi)
    cut = read_listed(machine, dcmi.set("0.0", unwritten_processes=most))

    assert list(by_pid(whole["devices"][0])) == [7] and list_cuts(whole) == []
    assert cut["devices"][0]["processes"] == [] and f"More than {most} processes" in list_cuts(cut)[0]


def test_ancestors(machine, tmp_path):
    """A helper belongs to the app of its scope if it descends from that app's program."""
    most, gpu = limit("Ancestors that"), machine.add_radeon()
    scope = "/user.slice/user-0.slice/user@0.service/app.slice/app-editor-5d1c0e7a.scope"
    write(tmp_path / "data/applications/editor.desktop", "[Desktop Entry]\nName=Editor\nExec=editor")
    machine.add_process(100, "editor", cgroup=scope)
    for pid in range(101, 102 + most):
        process = machine.add_process(pid, "helper", parent=pid - 1, cgroup=scope)
        if pid >= 100 + most:
            process.hold(gpu)

    found = by_pid(read(machine)["devices"][0])
    assert (found[100 + most]["label"], found[101 + most]["label"]) == ("Editor", "helper")


@pytest.mark.parametrize("name", ["cmdline", "environ"])
def test_the_command_line_of_a_server(machine, name):
    def list_warnings(size):
        write(process.dir / name, b"llama-server\0--alias\0".ljust(size - 1, b"x") + b"\0")
        return capped("fit", "--sysroot", machine.root).stderr

    machine.add_radeon()
    most, process = limit("A running server's"), machine.add_process(7, "llama-server")
    assert "too long" not in list_warnings(most) and "too long" in list_warnings(most + 1)


def test_servers_that_have_ended(machine, tmp_path):
    def list_states(whole):
        return [server["answering"] for server in whole["servers"] if server["url"] in urls]

    most = limit("Servers that were found")
    machine.use_real_proc()
    machine.add_radeon()
    write(tmp_path / "serve", IMPOSTOR)
    with contextlib.ExitStack() as stack, contextlib.ExitStack() as running:
        urls = []
        for _ in range(most + 1):
            server = running.enter_context(ScriptedServer({"/running": {"running": []}}))
            running.enter_context(subprocess.Popen(
                ["llama-swap", "serve"], executable=sys.executable, cwd=tmp_path,
                pass_fds=[server.server.fileno()], env={"COMM": "llama-swap", "PYTHONHOME": sys.base_prefix},
                stdin=subprocess.PIPE, stdout=subprocess.PIPE)).stdout.readline()
            urls.append(server.url)

        watcher = stack.enter_context(Watcher(machine, prefix=CAPS))
        watcher.until(lambda whole: list_states(whole) == [True] * (most + 1))
        running.close()
        watcher.until(lambda whole: list_states(whole) == [False] * most)
