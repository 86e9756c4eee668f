#!/usr/bin/env python3
"""Packs the GNOME Shell extension: pack-extension.py ZIP FILE...

Each LANGUAGE.po among the files is compiled. The same files always give the same zip.
"""

import subprocess
import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo


def prepare(path: Path) -> tuple[str, bytes]:
    if path.suffix != ".po":
        return path.name, path.read_bytes()
    return f"locale/{path.stem}/LC_MESSAGES/spillway.mo", subprocess.check_output(["msgfmt", "-o-", path])


def main(output: str, *files: str) -> None:
    with ZipFile(output, "w") as archive:
        for name, content in map(prepare, map(Path, files)):
            entry = ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, ZIP_DEFLATED)


if __name__ == "__main__":
    main(*sys.argv[1:])
