"""The manual, the man pages and the completions say what is so."""

import contextlib
import os
import re
import shlex
import subprocess
import textwrap
import urllib.request
from pathlib import Path

import pytest

from support import gguf, history, safetensors
from support.fit import download_checkpoint
from support.hub import Hub
from support.machine import GIB, write
from support.programs import APP_ID, BUILD, PATIENCE_S, SAMPLES, SOURCE, SPILLWAY, SPILLWAYCTL, ctl
from support.programs import needs_root, wait_for

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").rglob("*.md"))]

# Those for building and installing are left to test_packages.py, test_flatpak.py and CI itself.
ELSEWHERE = ("build-aux/", "meson ", "sudo meson ", "CC=", "flatpak ", "/usr/bin/python3 tests/",
             "sudo systemctl ", "sudo systemd-tmpfiles ", "gnome-extensions ")


def list_blocks(language):
    """Those in a list are indented."""
    return [textwrap.dedent(block) for page in PAGES
            for block in re.findall(rf"```{language}\n(.*?) *```", page.read_text(), re.DOTALL)]


def list_commands(for_desktop):
    return [command for block in list_blocks("sh")
            for command in block.replace("\\\n", "").replace("_build/src/", "").splitlines()
            if not command.startswith(ELSEWHERE)
            and command.startswith(("spillway ", "gdbus ")) == for_desktop]


def squeeze(text):
    """Leaves out white space, since the manual wraps long lines, and when the demo was recorded."""
    return "".join(re.sub(r"\d{4}-\d\d-\d\d[ T][\d:.]+", "TIME", text).split())


@pytest.fixture
def shell(machine, tmp_path, monkeypatch, request):
    """Returns a prefix for a machine with a GPU, where "farm" is the same machine and a watch is short.

    The doctor reads the machine as a sysroot, so that the real one's RAM plays no part.
    """
    machine.add_radeon().set(mem_info_gtt_total=64 * GIB)
    history.install_sample()
    gguf.large(8).write(tmp_path / "qwen3-14b.gguf")
    gguf.large(12, context=131072).write(tmp_path / "example.gguf")
    download_checkpoint("Qwen/Qwen3-0.6B", safetensors.recorded("qwen3-0.6b"))
    hub = Hub(tmp_path / "hub")
    request.addfinalizer(hub.close)
    gguf.large(8).write(hub.root / "unsloth/Qwen3-14B-GGUF/Qwen3-14B-Q4_K_M.gguf")
    for name, value in hub.env.items():
        monkeypatch.setenv(name, value)
    for name, script in {
        "bin/spillwayctl": '[ "$1 $3" != "watch " ] && [ "$1 $2" != "watch --connect" ] || '
                           'set -- "$@" --count 1\n'
                           f'[ "$*" != doctor ] || set -- doctor --sysroot {machine.root}\n'
                           f'exec {SPILLWAYCTL} "$@"',
        "bin/ssh": 'exec sh -c "$4"',
        "bin/logger": "",
        "bin/llama-server": "",
        "bench": "",
    }.items():
        write(tmp_path / name, f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TZ", "UTC")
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
def test_the_output_that_is_shown_is_what_is_printed(shell):
    examples = [example.split("\n", 1) for block in list_blocks("console")
                for example in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]]
    assert len(examples) > 10
    for command, shown in examples:
        printed = subprocess.check_output([*shell, "bash", "-ec", command], stderr=subprocess.STDOUT,
                                          text=True, timeout=PATIENCE_S)
        pattern = ".*".join(map(re.escape, squeeze(shown).split("…")))
        assert re.fullmatch(pattern, squeeze(printed)), f"{command}\n{printed}"


@needs_root
def test_the_commands_for_a_service(shell):
    def scrape(port):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with contextlib.suppress(OSError), direct.open(f"http://127.0.0.1:{port}/metrics") as reply:
            return b"spillway_gpu_free_bytes" in reply.read()

    commands = re.findall(r"^ExecStart=/usr/bin/(.+)", "".join(list_blocks("ini")), re.MULTILINE)
    assert len(commands) > 1
    for words in map(shlex.split, commands):
        with subprocess.Popen([*shell, *words, "--dry-run"]) as service:
            try:
                wait_for(lambda: scrape(words[words.index("--listen") + 1]))
            finally:
                service.terminate()
        assert service.returncode == 0


@needs_root
@pytest.mark.desktop
def test_the_commands_for_the_desktop(desktop, shell):
    Path("overflow.jsonl").write_bytes((SAMPLES / "snapshot-1.json").read_bytes())
    for command in list_commands(for_desktop=True):
        program, *arguments = shlex.split(command, comments=True)
        with desktop.launch(*(arguments if program == "spillway" else ["--background"]), prefix=shell) as app:
            if program != "spillway" or "--background" in arguments:
                wait_for(lambda: desktop.has_name(f"{APP_ID}.Monitor"))
            if program != "spillway":
                subprocess.run([program, *arguments], check=True)
            assert {f"{APP_ID}.Monitor", "--background"} & set(arguments) or wait_for(app.windows)


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?(.*?)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text().lower().replace("`", ""), re.MULTILINE)
                assert anchor in [title.replace(" ", "-") for title in titles], (page, anchor)


@pytest.mark.parametrize("index, folder", [("README.md", "docs"), ("docs/dev/README.md", "docs/dev")])
def test_an_index_leads_to_every_page(index, folder):
    index = SOURCE / index
    linked = {index.parent / path for path in re.findall(r"\]\(([^)#]+)\)", index.read_text())}
    assert set((SOURCE / folder).glob("*.md")) - linked - {index} == set()


def test_the_pages_that_the_code_names_exist():
    files = [path for folder in ("src", "tests", "data", "build-aux") for path in (SOURCE / folder).rglob("*")
             if path.suffix in (".c", ".h", ".py", ".sh", ".yml")]
    named = {(path, page) for path in files for page in re.findall(r"\bdocs/[a-z/-]+\.md", path.read_text())}
    assert named and [(path.name, page) for path, page in named if not (SOURCE / page).exists()] == []


def test_the_man_page_lists_every_command_and_option():
    commands = re.findall(r"^  ([a-z]+) {2,}\w", ctl("--help").stdout, re.MULTILINE)
    helps = "".join(ctl(command, "--help").stdout for command in commands)
    options = set(re.findall(r"^  (?:-., )?--([a-z-]+)", helps, re.MULTILINE))
    text = (SOURCE / "data/man/spillwayctl.1").read_text().replace("\\-", "-")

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
    for name in (f"{APP_ID}.metainfo.xml", "gnome-shell/metadata.json", "../src/spillway"):
        assert b"example.org" not in (data / name).read_bytes()
