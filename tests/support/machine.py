"""Builds a sysroot that a test can change while a program reads it."""

import contextlib
import os
import shutil
from pathlib import Path

KIB = 1024
MIB = 1024 * KIB
GIB = 1024 * MIB
TICKS = os.sysconf("SC_CLK_TCK")
PAGE = os.sysconf("SC_PAGESIZE")


def write(path, content):
    """Rewrites a file in place, as the kernel seems to.

    A shorter text is padded with newlines, so that no reader sees half of a change.
    """
    data = content if isinstance(content, bytes) else f"{content}\n".encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    fd = os.open(path, os.O_WRONLY | os.O_CREAT, 0o644)
    os.write(fd, data.ljust(os.fstat(fd).st_size, b"\n"))
    os.close(fd)


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(os.path.relpath(target, path.parent))


@contextlib.contextmanager
def hanging(path):
    """Whoever opens the file blocks, until the block is left."""
    content, pipe = path.read_bytes(), path.with_name("pipe")
    os.mkfifo(pipe)
    os.link(pipe, path.with_name("draft"))
    path.with_name("draft").rename(path)
    yield
    path.with_name("draft").write_bytes(content)
    path.with_name("draft").rename(path)
    os.close(os.open(pipe, os.O_RDWR))
    pipe.unlink()


class Gpu:
    def __init__(self, machine, address, driver, ids, nodes):
        self.machine = machine
        self.address = address
        self.driver = driver
        self.dir = machine.root / "sys/devices" / ("pci0000:00" if ids else "platform") / address
        self.hwmon = self.dir / "hwmon/hwmon0"
        self.nodes = nodes
        self.node = nodes[-1] if nodes else None
        self.links = []

        uevent = [f"DRIVER={driver}"] if driver else []
        if ids:
            uevent.append(f"PCI_SLOT_NAME={address}")
            self.set(vendor=f"{ids[0]:#06x}", device=f"{ids[1]:#06x}", revision="0xc0")
            self.set(**{"class": "0x030000"})
            self.links.append((machine.root / "sys/bus/pci/devices" / address, self.dir))
        self.set(uevent="\n".join(uevent))
        if driver:
            self.bind()
        for node in nodes:
            kind, major = ("accel", 261) if node.startswith("accel") else ("drm", 226)
            write(self.dir / kind / node / "dev", f"{major}:{node.lstrip('acelnrdD')}")
            link(self.dir / kind / node / "device", self.dir)
            self.links.append((machine.root / "sys/class" / kind / node, self.dir / kind / node))

    def set(self, **files):
        for name, value in files.items():
            write(self.dir / name, value)
        return self

    def bind(self):
        folder = self.machine.root / "sys/bus/drivers" / self.driver
        folder.mkdir(parents=True, exist_ok=True)
        link(self.dir / "driver", folder)

    def begin_unbind(self):
        """The kernel removes the link, and only then asks the driver to let go."""
        (self.dir / "driver").unlink()

    def finish_unbind(self):
        self.set(uevent=f"PCI_SLOT_NAME={self.address}")

    def set_hwmon(self, **files):
        for name, value in files.items():
            write(self.hwmon / name, value)
        return self

    def set_memory(self, vram=None, gtt=None):
        if vram is not None:
            self.set(mem_info_vram_used=int(vram))
        if gtt is not None:
            self.set(mem_info_gtt_used=int(gtt))
        return self

    def set_power(self, status="active", control="auto", delay_ms=100):
        write(self.dir / "power/control", control)
        write(self.dir / "power/autosuspend_delay_ms", delay_ms)
        write(self.dir / "power/runtime_status", status)
        return self

    def create_node(self):
        """A plain file; the stand-in for the kernel answers its ioctls."""
        write(self.machine.root / "dev/dri" / self.node, "")
        return self

    def connect_display(self, enabled="enabled"):
        card = self.nodes[0]
        write(self.dir / "drm" / card / f"{card}-DP-1/enabled", enabled)
        write(self.dir / "drm" / card / f"{card}-DP-1/status", "connected")

    def plug(self):
        for path, target in self.links:
            link(path, target)
        return self

    def unplug(self):
        for path, _ in self.links:
            path.unlink()


def amdgpu_fdinfo(gpu, client_id, vram=0, gtt=0, spilled=0, gfx_ns=None, shared=0):
    """As Linux 6.14 prints it: totals follow the region asked for."""
    vram, gtt, spilled = (int(size) // KIB for size in (vram, gtt, spilled))
    lines = [
        "pos:\t0",
        "drm-driver:\tamdgpu",
        f"drm-client-id:\t{client_id}",
        f"drm-pdev:\t{gpu.address}",
        f"drm-total-gtt:\t{gtt} KiB",
        f"drm-resident-gtt:\t{gtt + spilled} KiB",
        f"drm-total-vram:\t{vram + spilled} KiB",
        f"drm-shared-vram:\t{int(shared) // KIB} KiB",
        f"drm-resident-vram:\t{vram} KiB",
        f"drm-memory-vram:\t{vram} KiB",
        "amd-evicted-vram:\t0 KiB",
    ]
    if gfx_ns is not None:
        lines.append(f"drm-engine-gfx:\t{int(gfx_ns)} ns")
    return "\n".join(lines)


class Process:
    def __init__(self, machine, pid, name, command, uid, start_s, rss, parent, cgroup):
        self.pid = pid
        self.name = name
        self.parent = parent
        self.state = "S"
        self.group = 1
        self.flags = 0x400000
        self.start_ticks = int(start_s * TICKS)
        self.dir = machine.root / "proc" / str(pid)

        write(self.dir / "comm", name[:15])
        write(self.dir / "cmdline", b"".join(os.fsencode(word) + b"\0" for word in command))
        write(self.dir / "status", f"Name:\tx\nUid:\t{uid}\t{uid}\t{uid}\t{uid}")
        write(self.dir / "cgroup", f"0::{cgroup}")
        self.set_usage(0, rss)
        (self.dir / "fd").mkdir()

    def set_usage(self, cpu_s, rss):
        pages = int(rss) // PAGE
        write(self.dir / "statm", f"{2 * pages} {pages} 0 0 0 0 0")
        write(
            self.dir / "stat",
            f"{self.pid} ({self.name[:15]}) {self.state} {self.parent} {self.group} 1 0 -1 {self.flags} "
            f"0 0 0 0 {int(cpu_s * TICKS)} 0 0 0 20 0 1 0 {self.start_ticks} 0 {pages} 0",
        )

    def open(self, gpu, fdinfo, fd=5):
        write(self.dir / "fdinfo" / str(fd), fdinfo)
        if not (self.dir / "fd" / str(fd)).is_symlink():
            folder = "accel" if gpu.node.startswith("accel") else "dri"
            (self.dir / "fd" / str(fd)).symlink_to(f"/dev/{folder}/{gpu.node}")
        return self

    def open_file(self, path, fd=3):
        (self.dir / "fd" / str(fd)).symlink_to(path)
        return self

    def open_cuda(self, minor=0):
        for fd, node in enumerate(["nvidiactl", f"nvidia{minor}", "nvidia-uvm"], 20):
            self.open_file(f"/dev/{node}", fd)
        return self

    def set_group(self, group, is_forked=False):
        """One that `is_forked` has run no other program since."""
        self.flags |= 0x40 * is_forked
        self.group = group
        self.set_usage(0, 300 * MIB)
        return self

    def hold(self, gpu, fd=5, client_id=None, **figures):
        return self.open(gpu, amdgpu_fdinfo(gpu, client_id or self.pid, **figures), fd)

    def exit(self):
        gone = self.dir.with_name(f"gone-{self.pid}")
        self.dir.rename(gone)
        shutil.rmtree(gone)


class Machine:
    """A host with 64 GiB of RAM that has been up for ten hours."""

    def __init__(self, root):
        self.root = Path(root)
        self.gpus = []
        self.processes = {}
        self.kfd = self.root / "sys/class/kfd/kfd"
        self.n_kfd_nodes = 0

        (self.root / "sys/class/drm").mkdir(parents=True)
        write(self.root / "proc/loadavg", "0.40 0.30 0.20 1/100 1000")
        write(self.root / "proc/sys/kernel/hostname", "desk")
        self.set_ram(available=48 * GIB)
        self.set_clock(36000)

    def set_ram(self, available, total=64 * GIB):
        write(
            self.root / "proc/meminfo",
            f"MemTotal: {total // KIB} kB\nMemFree: 4 kB\nMemAvailable: {int(available) // KIB} kB",
        )

    def set_ram_use(self, hidden=0, total=64 * GIB, **headings):
        """A whole meminfo, in which `hidden` bytes are in use under no heading."""
        used = {"Cached": 4 * GIB, "AnonPages": 6 * GIB, "Slab": GIB, **headings}
        free = total - hidden - sum(used.values())
        lines = {"MemTotal": total, "MemFree": free, "MemAvailable": free + 3 * GIB, **used}
        write(self.root / "proc/meminfo",
              "\n".join(f"{key}: {int(size) // KIB} kB" for key, size in lines.items()))

    def set_clock(self, uptime_s, busy_s=0):
        idle = int((uptime_s - busy_s) * TICKS)
        write(self.root / "proc/uptime", f"{uptime_s:.2f} 0.00")
        write(self.root / "proc/stat", f"cpu  {int(busy_s * TICKS)} 0 0 {idle} 0 0 0 0 0 0")

    def enter_container(self):
        (self.root / "proc/self/ns").mkdir(parents=True)
        (self.root / "proc/self/ns/pid").symlink_to("pid:[4026532711]")

    def use_real_proc(self):
        shutil.rmtree(self.root / "proc")
        (self.root / "proc").symlink_to("/proc")

    def new_gpu(self, driver, ids=(0x1002, 0x7480), address=None, nodes=None):
        """A GPU that is not plugged in yet. Without PCI ids it is a platform device."""
        number = len(self.gpus)
        nodes = [f"card{number}", f"renderD{128 + number}"] if nodes is None else nodes
        gpu = Gpu(self, address or f"0000:{3 + number:02x}:00.0", driver, ids, nodes)
        self.gpus.append(gpu)
        return gpu

    def add_radeon(self, name="Radeon RX 7600 XT", vram=16 * GIB, used=GIB, address=None):
        gpu = self.new_gpu("amdgpu", address=address)
        gpu.set(
            product_name=name,
            mem_info_vram_total=vram,
            mem_info_vis_vram_total=256 * MIB,
            mem_info_vis_vram_used=16 * MIB,
            mem_info_gtt_total=32 * GIB,
            gpu_busy_percent=44,
            mem_busy_percent=9,
            power_dpm_force_performance_level="auto",
        )
        gpu.set_hwmon(
            name="amdgpu",
            temp1_label="edge",
            temp1_input=67000,
            temp2_label="junction",
            temp2_input=78000,
            temp2_crit=110000,
            temp3_label="mem",
            temp3_input=72000,
            power1_average=88000000,
            power1_cap=165000000,
            fan1_input=1200,
            pwm1=89,
            freq1_input=2400000000,
            freq2_input=1124000000,
        )
        return gpu.set_memory(vram=used, gtt=200 * MIB).plug()

    def add_apu(self, carve_out=2 * GIB, gtt=32 * GIB):
        gpu = self.new_gpu("amdgpu", ids=(0x1002, 0x15BF))
        gpu.set(product_name="Radeon 780M", gpu_busy_percent=3)
        gpu.set(mem_info_vram_total=carve_out, mem_info_gtt_total=gtt)
        gpu.set_hwmon(name="amdgpu", in1_label="vddnb", temp1_label="edge", temp1_input=41000)
        return gpu.set_memory(vram=400 * MIB, gtt=100 * MIB).plug()

    def add_process(self, pid, name, command=None, uid=0, start_s=28000, rss=300 * MIB,
                    parent=1, cgroup="/user.slice"):
        command = [name] if command is None else command
        self.processes[pid] = Process(self, pid, name, command, uid, start_s, rss, parent, cgroup)
        return self.processes[pid]

    def add_kfd_node(self, gpu, gpu_id, partition=0):
        """Returns the node's folder. A later partition's render node is not on the PCI bus."""
        self.n_kfd_nodes += 1
        node = self.kfd / "topology/nodes" / str(self.n_kfd_nodes)
        minor = 900 + self.n_kfd_nodes if partition else gpu.node.removeprefix("renderD")
        location = int(gpu.address[5:7], 16) << 8 | partition
        write(node / "gpu_id", gpu_id)
        write(
            node / "properties",
            f"simd_count 64\nlocation_id {location}\ndomain 0\ndrm_render_minor {minor}",
        )
        return node

    def set_rocm_memory(self, pid, gpu_id, size):
        write(self.kfd / "proc" / str(pid) / f"vram_{gpu_id}", int(size))
