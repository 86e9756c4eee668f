"""No GPU of QEMU's tells its memory. This sysroot has a Radeon of plain files, whose nodes are real."""

from support.machine import GIB

from .guest import QXL, VIRTIO

SYSROOT = "/tmp/sysroot"


class MadeUpFigures:
    """Its card node is qxl's, and its render node is virtio-gpu's."""

    def __init__(self, guest, machine, vram=16 * GIB, used=6 * GIB):
        self.guest = guest
        self.options = ["--sysroot", SYSROOT]
        self.card_node = guest.find_node(QXL, "card")

        gpu = machine.add_radeon(vram=vram, used=used, address="0000:09:00.0")
        for name, real in zip(gpu.nodes, [self.card_node, guest.find_node(VIRTIO)]):
            assert real == f"/dev/dri/{name}"
        self.address = gpu.address
        self.used_file = f"{SYSROOT}/{gpu.dir.relative_to(machine.root)}/mem_info_vram_used"

        guest.upload(machine.root, SYSROOT)
        guest.shell(f"cd {SYSROOT}; rm -rf proc dev; ln -s /proc /dev .; mkdir -pm1777 tmp")

    def set_used(self, size):
        self.guest.shell(f"echo {size} >{SYSROOT}/next; mv {SYSROOT}/next {self.used_file}")
