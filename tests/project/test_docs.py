"""The manual, the man pages and the completions say what is so."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from support import gguf, history
from support.machine import write
from support.programs import APP_ID, BUILD, PATIENCE_S, SAMPLES, SOURCE, SPILLWAY, SPILLWAYCTL, ctl
from support.programs import needs_root, wait_for

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]

# Those for building and installing are left to test_packages.py, test_flatpak.py and CI itself.
ELSEWHERE = ("build-aux/", "meson ", "sudo meson ", "CC=", "flatpak ", "/usr/bin/python3 tests/")


def list_commands(for_desktop):
    return [command for page in PAGES
            for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)
            for command in block.replace("\\\n", "").replace("_build/src/", "").splitlines()
            if not command.startswith(ELSEWHERE)
            and command.startswith(("spillway ", "gdbus ")) == for_desktop]


@pytest.fixture
def shell(machine, tmp_path, monkeypatch):
    """Returns a prefix for a machine with a GPU, where "farm" is the same machine and a watch is short."""
    machine.add_radeon()
    history.install_sample()
    gguf.large(8).write(tmp_path / "qwen3-14b.gguf")
    for name, script in {
        "bin/spillwayctl": '[ "$1 $3" != "watch " ] && [ "$1 $2" != "watch --connect" ] || '
                           'set -- "$@" --count 1\n'
                           f'exec {SPILLWAYCTL} "$@"',
        "bin/ssh": 'exec sh -c "$4"',
        "bin/logger": "",
        "bin/llama-server": "",
        "bench": "",
    }.items():
        write(tmp_path / name, f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("GSETTINGS_SCHEMA_DIR", str(BUILD / "data"))
    return history.as_this_machine(machine)


@needs_root
def test_the_commands_for_a_terminal(shell):
    commands = list_commands(for_desktop=False)
    assert len(commands) > 10
    for command in commands:
        subprocess.run([*shell, "bash", "-ec", command], check=True, timeout=PATIENCE_S)


@needs_root
@pytest.mark.desktop
def test_the_commands_for_the_desktop(desktop, shell):
    Path("overflow.jsonl").write_bytes((SAMPLES / "snapshot-1.json").read_bytes())
    for command in list_commands(for_desktop=True):
        program, *arguments = shlex.split(command, comments=True)
        with desktop.launch(*(arguments if program == "spillway" else ["--background"]), prefix=shell) as app:
            if program != "spillway":
                wait_for(lambda: desktop.has_name(f"{APP_ID}.Monitor"))
                subprocess.run([program, *arguments], check=True)
            assert f"{APP_ID}.Monitor" in arguments or wait_for(app.windows)


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?(.*?)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text().lower().replace("`", ""), re.MULTILINE)
                assert anchor in [title.replace(" ", "-") for title in titles], (page, anchor)


@pytest.mark.parametrize("path", ["docs/command-line.md", "data/man/spillwayctl.1"])
def test_every_command_and_option_is_listed(path):
    commands = re.findall(r"^  ([a-z]+) {2,}\w", ctl("--help").stdout, re.MULTILINE)
    helps = "".join(ctl(command, "--help").stdout for command in commands)
    options = set(re.findall(r"^  (?:-., )?--([a-z-]+)", helps, re.MULTILINE))
    text = (SOURCE / path).read_text().replace("\\-", "-")

    assert len(commands) > 10 and len(options) > 20
    assert [word for word in [*commands, *options] if not re.search(rf"\b{word}\b", text)] == []


@pytest.mark.parametrize("name", ["spillway.1", "spillwayctl.1"])
def test_the_man_pages_render(name):
    result = subprocess.run(["groff", "-man", "-ww", "-Tutf8", SOURCE / "data/man" / name],
                            capture_output=True)
    assert result.stderr == b"" and b"spillway" in result.stdout


@pytest.mark.parametrize("typed, offered", [("to", "topology"), ("run --fl", "--floor"), ("clocks m", "max")])
def test_the_shells_complete(typed, offered, monkeypatch):
    folder = SOURCE / "data/completions"
    monkeypatch.setenv("PATH", f"{SPILLWAYCTL.parent}:{os.environ['PATH']}")
    words = ["spillwayctl", *typed.split()]
    scripts = {
        "bash": f". {folder}/spillwayctl.bash; COMP_WORDS=(spillwayctl {typed}); "
                f"COMP_CWORD={len(words) - 1}; _spillway spillwayctl {words[-1]} {words[-2]}; "
                "echo $COMPREPLY",
        "fish": f"source {folder}/spillwayctl.fish; complete -C 'spillwayctl {typed}'",
        # zsh completes only at a terminal.
        "zsh": "zmodload zsh/zpty; zpty z zsh -f; "
               f"zpty -w z 'fpath=({folder} $fpath); autoload compinit; compinit -uD; bindkey -e; "
               "last() { print GOT $@[-1] E${:-}ND }; print SE${:-}T'; zpty -r z out '*SET*'; "
               f"zpty -w z $'spillwayctl {typed}\\t\\C-alast '; zpty -r z out '*END*'; "
               "print ${out##*GOT}",
    }
    for name, script in scripts.items():
        assert subprocess.check_output([name, "-c", script], text=True, timeout=PATIENCE_S,
                                       env={**os.environ, "TERM": "vt100"}).split()[0] == offered, name


@pytest.mark.skipif(not SPILLWAY.exists(), reason="built with -Dgui=false")
def test_the_desktop_file_metainfo_and_schema_are_valid():
    data = BUILD / "data"
    assert subprocess.check_output(["desktop-file-validate", data / f"{APP_ID}.desktop"]) == b""
    subprocess.run(["appstreamcli", "validate", "--no-net", data / f"{APP_ID}.metainfo.xml"], check=True)
    subprocess.run(["glib-compile-schemas", "--strict", "--dry-run", data], check=True)
    pictures = re.findall(r"(\w+\.png)</image>", (data / f"{APP_ID}.metainfo.xml").read_text())
    assert pictures and all((SOURCE / "docs" / name).exists() for name in pictures)
