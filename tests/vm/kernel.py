"""The image that QEMU boots."""

import lzma
import struct

XZ_MAGIC = b"\xfd7zXZ\0"


def prepare_image(kernel, folder):
    """A kernel takes seconds to undo xz under emulation, so that is done here. Others are quick enough.

    The offsets are those of the x86 boot protocol. QEMU starts the ELF file by its PVH entry.
    """
    packed = (kernel / "vmlinuz").read_bytes()
    (n_setup_sectors,) = struct.unpack_from("B", packed, 0x1F1)
    (payload_offset,) = struct.unpack_from("<I", packed, 0x248)
    payload = packed[(n_setup_sectors + 1) * 512 + payload_offset:]

    image = folder / "image"
    image.write_bytes(lzma.LZMADecompressor().decompress(payload) if payload.startswith(XZ_MAGIC) else packed)
    return image
