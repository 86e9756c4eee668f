"""Real machines' sysfs, read by the real program."""

import json
import subprocess

import pytest

from support.doctor import doctor, severities, troubles
from support.programs import CORPUS, by_pid, capture, ctl, device, readings, snapshot

ARCHIVE = CORPUS / "machines.tar.gz"
pytestmark = pytest.mark.skipif(not ARCHIVE.exists(), reason="-Dcorpus names no folder of real captures")


def list_machines():
    if not ARCHIVE.exists():
        return []
    paths = subprocess.check_output(["tar", "tf", ARCHIVE], text=True).split("\n")
    return sorted(path.split("/")[1] for path in paths if path.endswith("/expected.json"))


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    subprocess.run(["tar", "xf", ARCHIVE, "-C", folder], check=True)
    return folder / "machines"


@pytest.mark.parametrize("name", list_machines())
def test_machine(machines, name):
    expected = json.loads((machines / name / "expected.json").read_text())["devices"]
    devices = snapshot(machines / name)["devices"]

    assert [found["id"] for found in devices] == sorted(gpu["pci"] for gpu in expected)
    for found, gpu in zip(devices, sorted(expected, key=lambda gpu: gpu.pop("pci"))):
        if "throttle" in gpu:
            # The capture's hotspot bit is set on a cool chip.
            reasons = [reason for reason in gpu.pop("throttle") if reason != "TEMP_HOTSPOT"]
            assert found["throttle_reasons"] == reasons
        assert {key: found[key] for key in gpu} == gpu
        if "vram_total" not in gpu:
            assert found["vram_total"] is None


@pytest.mark.parametrize("name", sorted(path.name for path in CORPUS.glob("fdinfo/*.txt")))
def test_fdinfo_reaches_the_process_list(machine, name):
    path = CORPUS / "fdinfo" / name
    expected = json.loads(path.with_suffix(".json").read_text())
    ids = (0x1234, 0x5678) if "pci" in expected else None
    gpu = machine.new_gpu(expected["driver"], ids, expected.get("pci", "fb000000.gpu")).plug()
    machine.add_process(7, "client").open(gpu, path.read_text())

    process = by_pid(device(machine))[7]

    assert process["vram"] == expected.get("vram_resident")
    assert (None if process["gtt_is_estimate"] else process["gtt"]) == expected.get("system_resident")


@pytest.mark.parametrize("name", list_machines())
def test_a_capture_reads_the_same(machines, name, tmp_path):
    assert readings(snapshot(capture(machines / name, tmp_path))) == readings(snapshot(machines / name))


@pytest.mark.parametrize("name", list_machines())
def test_the_doctor_blames_only_what_a_capture_lacks(machines, name):
    whole = snapshot(machines / name)
    lacks = {problem["code"]: problem["severity"] for problem in whole["problems"]
             if problem["severity"] != "note"}
    checks = doctor(machines / name, status=int("error" in lacks.values()))

    assert troubles(checks) == lacks
    assert (severities(checks).get("small-bar") == "note") == (name in ("r7-240", "rx580"))


@pytest.mark.parametrize("name", list_machines())
def test_watch_and_run_agree_with_status(machines, name):
    root = machines / name
    devices = snapshot(root)["devices"]
    watched = json.loads(ctl("watch", "--json", "--count", 1, "--sysroot", root).stdout)["devices"]
    assert [(gpu["id"], gpu["free"]) for gpu in watched] == [(gpu["id"], gpu["free"]) for gpu in devices]

    for gpu in devices:
        def run(need, status):
            return ctl("run", "--sysroot", root, "--gpu", gpu["id"], "--need", f"{need}B", "--timeout", 0,
                       "sh", "-c", "echo $SPILLWAY_GPU", status=status).stdout

        if gpu["free"] is None:
            run(1, 125)
        else:
            assert run(gpu["free"], 0) == f"{gpu['id']}\n"
            run(gpu["free"] + 1, 124)
