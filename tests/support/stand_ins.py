"""Scripts the stand-ins for vendor libraries and the kernel. tests/stand-ins gives their keys."""

import shutil
from collections import namedtuple

from .machine import GIB, MIB, write
from .programs import BUILD

Call = namedtuple("Call", "time_s group function arguments")


class StandIn:
    """Pass `env` to the program."""

    def __init__(self, machine, name):
        self.machine = machine
        self.groups = {}
        self.script = machine.root.with_name(f"{name}.script")

        # A build folder may be writable by others, and then the library would be refused.
        self.library = machine.root.with_name(f"{name}.so")
        shutil.copyfile(BUILD / "tests" / f"stand-in-{name}.so", self.library)
        self.library.chmod(0o755)

        variable = {"nvml": "SPILLWAY_NVML_LIBRARY", "dcmi": "SPILLWAY_DCMI_LIBRARY",
                    "cuda": "SPILLWAY_CUDA_LIBRARY", "kernel": "LD_PRELOAD"}[name.split("-")[0]]
        self.env = {variable: str(self.library), "STAND_IN_SCRIPT": str(self.script),
                    "ASAN_OPTIONS": "verify_asan_link_order=0"}
        self.set("nothing")

    def set(self, group, failures=None, **keys):
        """None removes a key. `failures` gives functions a return code."""
        keys.update({f"fail.{name}": code for name, code in (failures or {}).items()})
        self.groups.setdefault(group, {}).update(keys)

        lines = []
        for name, values in self.groups.items():
            lines.append(f"[{name}]")
            for key, value in values.items():
                if value is not None:
                    items = value if isinstance(value, (list, tuple)) else [value]
                    lines.append(f"{key}={' '.join(map(str, items))}")
        draft = self.script.with_suffix(".draft")
        draft.write_text("\n".join(lines) + "\n")
        draft.rename(self.script)
        return self

    def calls(self):
        log = self.script.with_name(self.script.name + ".log")
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        return [Call(int(time) / 1e6, *rest) for time, *rest in (line.split(" ", 3) for line in lines)]


class Nvml(StandIn):
    def __init__(self, machine, generation=4):
        super().__init__(machine, f"nvml-{generation}")
        self.count = 0
        self.set("nvml", count=0)

    def add(self, in_sysfs=True, nodes=None, **keys):
        """Returns the GPU in sysfs, if it is there. Its group is "gpu" and its number."""
        bus = 0x41 + self.count
        self.set(f"gpu{self.count}", **{
            "name": "NVIDIA GeForce RTX 4080", "pci": [0, bus], "load": [0, 0],
            "memory": [16 * GIB, 103 * MIB, 0], "max_mhz": [3105, 0, 11201], **keys,
        })
        self.count += 1
        self.set("nvml", count=self.count)
        if in_sysfs:
            address = f"0000:{bus:02x}:00.0"
            return self.machine.new_gpu("nvidia", (0x10DE, 0x2704), address, nodes).plug()
        return None

    def add_mig(self, used_mib, capacity_mib=33280):
        """An H200 with an instance for each of the figures, which answers only through those."""
        group = f"gpu{self.count}"
        gpu = self.add(name="NVIDIA H200", uuid=f"GPU-{group}", mig_slots=7, load=None,
                       failures={"nvmlDeviceGetMemoryInfo_v2": 4, "nvmlDeviceGetMemoryInfo": 4})
        for place, used in enumerate(used_mib):
            self.set(f"{group}.{place}", name="NVIDIA H200 MIG 1g.35gb", uuid=f"MIG-{group}-{place}",
                     gpu_instance=place, memory=[capacity_mib * MIB, 0, used * MIB])
        return gpu

    def set_runtime_d3(self, gpu, status):
        write(self.machine.root / "proc/driver/nvidia/gpus" / gpu.address / "power",
              f"Runtime D3 status:          {status}\nVideo Memory:               Active")

    def count_calls(self, function):
        return sum(call.function == function for call in self.calls())

    def is_started(self):
        functions = [call.function for call in self.calls()]
        return functions.count("init") > functions.count("shutdown")


def add_intel(machine, driver, integrated=False):
    address = "0000:00:02.0" if integrated else None
    return machine.new_gpu(driver, (0x8086, 0x56A0), address).create_node().plug()


def intel_fdinfo(gpu, client_id, region, size):
    return (f"drm-driver:\t{gpu.driver}\ndrm-client-id:\t{client_id}\ndrm-pdev:\t{gpu.address}\n"
            f"drm-total-{region}:\t{2 * size}\ndrm-resident-{region}:\t{size}\n")


def add_cuda(nvml):
    """The stand-in for CUDA goes by the script of the one for NVML, and into its `env`."""
    nvml.env["SPILLWAY_CUDA_LIBRARY"] = str(StandIn(nvml.machine, "cuda").library)


def write_smi(path, nvml, off_mib=0):
    """An nvidia-smi for the first GPU of `nvml`, in the shell's language alone."""
    total, reserved, used = (size // MIB for size in nvml.groups["gpu0"]["memory"])
    write(path, f"""#!/bin/sh
read -r pid held 2>/dev/null <"$STAND_IN_SCRIPT.held"
kill -0 "$pid" 2>/dev/null || held=0
held=$((held / 1048576))
case $1 in
  --query-compute-apps=pid,used_memory) [ $held = 0 ] || echo "$pid, $held" ;;
  --query-gpu=pci.bus_id) echo 00000000:41:00.0 ;;
  --query-gpu=name) echo NVIDIA GeForce RTX 4080 ;;
  --query-gpu=driver_version) echo 580.1 ;;
  --query-gpu=memory.total) echo {total} ;;
  --query-gpu=memory.reserved) echo {reserved} ;;
  --query-gpu=memory.used) echo $(({used} + held)) ;;
  --query-gpu=memory.free) echo $(({total - reserved - used + off_mib} - held)) ;;
  --query-gpu=utilization.*) echo 0 ;;
  --query-gpu=clocks.max.graphics) echo 3105 ;;
  --query-gpu=clocks.max.memory) echo 11201 ;;
  --query-gpu=*) echo '[N/A]' ;;
  *) exit 2 ;;
esac""")
    path.chmod(0o755)
