"""Makes the guest's only file system, from this machine's programs and the kernel's modules."""

import lzma
import re
import shutil
import subprocess
from pathlib import Path

from support.programs import BUILD, SPILLWAYCTL

MODULES = ["virtio_pci", "virtio_console", "virtio_gpu", "qxl", "bochs", "vgem",
           "virtio_blk", "ext4", "crc32c_generic"]

# BusyBox has the rest. Its own setpriv cannot change the user.
PROGRAMS = [SPILLWAYCTL, BUILD / "src/spillway-sentinel", "/usr/bin/setpriv",
            *(BUILD / f"tests/vm-{name}" for name in ("agent", "client", "load"))]

FILES = {
    "init": Path(__file__).with_name("init"),
    "bin/busybox": "/bin/busybox",
    "usr/share/misc/pci.ids": "/usr/share/misc/pci.ids",
    "usr/share/glib-2.0/schemas/gschemas.compiled": BUILD / "data/gschemas.compiled",
}

TEXTS = {
    "etc/passwd": "root:x:0:0::/root:/bin/sh\nalice:x:1000:1000::/tmp:/bin/sh\n",
    "etc/group": "root:x:0:\nvideo:x:44:alice\nalice:x:1000:\n",
}


def copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def add_libraries(root, programs):
    needed = subprocess.check_output(["ldd", *programs], text=True)
    for library in set(re.findall(r"/(\S+) \(0x", needed)):
        copy(f"/{library}", root / library)


def add_programs(root):
    for program in PROGRAMS:
        copy(program, root / "usr/bin" / Path(program).name)
    add_libraries(root, PROGRAMS)
    shutil.copytree("/usr/lib/locale/C.utf8", root / "usr/lib/locale/C.utf8")


def add_modules(root, kernel):
    """They are unpacked here, where that is far quicker than under emulation."""
    (source,) = (kernel / "lib/modules").iterdir()
    target = root / "lib/modules" / source.name
    for index in ["modules.order", "modules.builtin", "modules.builtin.modinfo"]:
        copy(source / index, target / index)

    steps = subprocess.check_output(
        ["/sbin/modprobe", "--config=/dev/null", "--dirname", kernel, "--set-version", source.name,
         "--show-depends", "--all", *MODULES], text=True)
    for module in map(Path, set(re.findall(r"^insmod (.*\.ko\S*)", steps, re.MULTILINE))):
        read = lzma.decompress if module.suffix == ".xz" else bytes
        (target / module.name.removesuffix(".xz")).write_bytes(read(module.read_bytes()))
    subprocess.run(["/sbin/depmod", "--basedir", root, source.name], check=True)


def build(kernel, folder, add_more=None):
    """Returns the archive, which is made in `folder`. `add_more` is called with its root."""
    root, archive = folder / "root", folder / "initramfs.cpio"
    for name in ["dev", "etc", "proc", "root", "sys", "tmp"]:
        (root / name).mkdir(parents=True)
    for name, source in FILES.items():
        copy(source, root / name)
    for name, text in TEXTS.items():
        (root / name).write_text(text)
    add_programs(root)
    add_modules(root, kernel)
    if add_more:
        add_more(root)

    # The plain user must be able to read it, whatever the umask is here.
    subprocess.run(["chmod", "-R", "a+rX", root], check=True)
    names = "\n".join([".", *sorted(str(path.relative_to(root)) for path in root.rglob("*"))])
    subprocess.run(["cpio", "--create", "--quiet", "--format=newc", "--owner=0:0", "-O", archive],
                   input=names, text=True, cwd=root, check=True)
    shutil.rmtree(root)
    return archive
