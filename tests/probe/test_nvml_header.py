"""Our declarations of NVML, held against NVIDIA's own header and stub library."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.programs import SOURCE, snapshot

PREFIX = os.environ.get("SPILLWAY_NVML_PREFIX")
pytestmark = pytest.mark.skipif(not PREFIX, reason="SPILLWAY_NVML_PREFIX does not name cuda-nvml-dev")

DRIVERS = SOURCE / "src/probe/drivers/nvidia"
STRUCTS = {
    "SpwNvmlMemory": "nvmlMemory_t",
    "SpwNvmlMemoryV2": "nvmlMemory_v2_t",
    "SpwNvmlProcess": "nvmlProcessInfo_v1_t",
    "SpwNvmlProcessLoad": "nvmlProcessUtilizationSample_t",
    "SpwNvmlLoad": "nvmlUtilization_t",
    "SpwNvmlPci": "nvmlPciInfo_t",
    "SpwNvmlTemperature": "nvmlTemperature_t",
    "SpwNvmlEvent": "nvmlEventData_t",
}

# Drivers have these; the header that conda-forge packages does not yet.
NEWER_REASONS = ("BoardLimit", "Reliability")


def find(name):
    return next(Path(PREFIX).glob(f"targets/*/**/{name}"))


def list_equalities(ours, theirs):
    structs = re.findall(r"typedef struct\s*{(.*?)}\s*(\w+);", re.sub(r"/\*.*?\*/", "", ours), re.S)
    assert {name for _, name in structs} == set(STRUCTS)
    for body, name in structs:
        yield f"sizeof ({name})", f"sizeof ({STRUCTS[name]})"
        for member in re.findall(r"(\w+)(?:\[\d+\])?;", body):
            yield f"offsetof ({name}, {member})", f"offsetof ({STRUCTS[name]}, {member})"
            yield f"sizeof (({name} *) 0)->{member}", f"sizeof (({STRUCTS[name]} *) 0)->{member}"

    for name in re.findall(r"SPW_(NVML_\w+) =", ours):
        reason = name.removeprefix("NVML_REASON_")
        if reason == name:
            yield f"SPW_{name}", name
        elif reason not in NEWER_REASONS or f"Reason{reason}" in theirs:
            yield f"SPW_{name}", re.search(rf"#define (nvmlClocks\w+Reason{reason})\b", theirs)[1]

    yield "SPW_NVML_EVENT_XID", "nvmlEventTypeXidCriticalError"
    yield "SPW_NVML_PROCESS_V2_SIZE", "sizeof (nvmlProcessInfo_t)"
    yield "SPW_NVML_STRUCT_VERSION (SpwNvmlMemoryV2, 2)", "nvmlMemory_v2"
    yield "SPW_NVML_STRUCT_VERSION (SpwNvmlTemperature, 1)", "nvmlTemperature_v1"


def test_sizes_offsets_and_constants():
    ours, theirs = DRIVERS / "spw-nvml-api.h", find("nvml.h")
    source = f'#include "{ours}"\n#include "{theirs}"\n' + "".join(
        f'_Static_assert ((long long) ({a}) == (long long) ({b}), "{a}");\n'
        for a, b in list_equalities(ours.read_text(), theirs.read_text())
    )
    assert source.count("\n") > 80
    subprocess.run(["cc", "-fsyntax-only", "-w", "-x", "c", "-"], input=source, text=True, check=True)


def test_symbol_names_and_argument_counts():
    exported = subprocess.check_output(["nm", "-D", find("libnvidia-ml.so")], text=True).split()
    ours = (DRIVERS / "spw-nvml.h").read_text()
    declarations = dict(re.findall(r"\(\*([a-z]\w+)[^)]*\) \(([^)]*)\)", ours))
    header = find("nvml.h").read_text()
    symbols = re.findall(r"SYMBOL \((\w+)[^,]*,([^)]*)\)", (DRIVERS / "spw-nvml.c").read_text())

    assert {member for member, _ in symbols} == set(declarations)
    for member, names in symbols:
        for name in re.findall(r'"(\w+)"', names):
            assert name in exported
            if not member.startswith("since_"):
                arguments = re.search(rf"DECLDIR {name} ?\(([^)]*)\)", header)[1]
                assert arguments.count(",") == declarations[member].count(","), name


def test_the_stub_fails_cleanly_and_its_banner_stays_out_of_the_json(machine, tmp_path):
    machine.new_gpu("nvidia", (0x10DE, 0x2704)).plug()
    shutil.copyfile(find("libnvidia-ml.so"), tmp_path / "stub.so")
    (tmp_path / "stub.so").chmod(0o755)

    whole = snapshot(machine, env={"SPILLWAY_NVML_LIBRARY": str(tmp_path / "stub.so")})

    assert "kernel driver is not loaded" in whole["problems"][0]["message"]
