"""The files around the code."""

import json
import re
import subprocess

from support.programs import APP_ID, SOURCE, SPILLWAYCTL, ctl

BASE = {"util", "snapshot", "wording"}
FIT = {"gguf", "catalog", "fit"}
MAY_USE = {
    "sentinel": set(),
    "util": set(),
    "gguf": {"util"},
    "snapshot": {"util"},
    "rules": {"sentinel", "util", "snapshot"},
    "history": {"util", "snapshot"},
    "wording": {"util", "snapshot", "history"},
    "probe": BASE | {"sentinel"},
    "servers": BASE,
    "actions": BASE | {"probe", "servers"},
    "sources": BASE | {"probe", "servers", "actions"},
    "catalog": BASE | {"gguf", "history", "probe", "servers", "sources"},
    "fit": BASE | {"gguf", "catalog"},
    "config": BASE | {"rules", "servers", "sources"},
    "doctor": BASE | {"history", "probe", "servers", "sources", "config"},
    "monitor": BASE | {"rules", "servers", "sources", "config"},
    "service": BASE | FIT | {"sentinel", "rules", "history", "actions", "sources", "config", "monitor"},
    "cli": BASE | FIT | {"rules", "history", "probe", "actions", "sources", "config", "doctor",
                         "monitor", "service"},
    "desktop": BASE | {"actions", "sources", "config", "monitor", "service"},
    "ui": BASE | FIT | {"rules", "history", "servers", "actions", "sources", "config", "doctor",
                        "monitor", "service", "desktop"},
    "app": BASE | {"history", "sources", "config", "monitor", "service", "desktop", "ui"},
}


def sources(*suffixes):
    return [path for path in (SOURCE / "src").rglob("*") if path.suffix in suffixes]


def test_dependencies_run_one_way():
    for path in sources(".c", ".h"):
        layer = path.relative_to(SOURCE / "src").parts[0]
        used = set(re.findall(r'#include "(\w+)/', path.read_text()))
        assert used <= MAY_USE[layer] | {layer}, path


def test_only_the_store_speaks_sql_and_only_the_app_uses_gtk():
    for path in sources(".c", ".h"):
        folder, text = str(path.parent.relative_to(SOURCE / "src")), path.read_text()
        assert folder == "history/store" or not re.search(r"spw_sql_|sqlite3_\w+ \(", text), path
        assert folder.startswith(("ui", "app")) or not re.search(r"#include <(gtk|adwaita)", text), path


def test_the_docs_list_every_public_name():
    def read(*paths):
        return "".join((SOURCE / path).read_text() for path in paths)

    whole = json.loads(ctl("--json", "--demo").stdout)
    keys = [*whole, *whole["host"], *whole["devices"][0], *whole["devices"][0]["processes"][0]]
    names = (re.findall(r'<key name="(.*?)"', read("data/spillway.gschema.xml.in"))
             + re.findall(r'"(SPILLWAY_\w+)"', read("src/service/spw-event.c"))
             + re.findall(r'{ "([a-z-]+)", \w+_cb', read("src/app/spw-application.c"))
             + re.findall(r'<(?:property|method) name="(.*?)"', read(f"data/{APP_ID}.Monitor1.xml")))
    codes = re.findall(r'\] = { "([a-z-]+)"', read("src/snapshot/spw-problem.c"))
    pages = read("docs/settings.md", "docs/dbus.md")

    assert [key for key in [*keys, *codes] if f"`{key}`" not in read("docs/json.md")] == []
    assert len(names) > 30 and [name for name in names if f"`{name}`" not in pages] == []


def test_the_command_line_tool_needs_no_gtk():
    needed = subprocess.check_output(["readelf", "-d", SPILLWAYCTL], text=True)
    assert "libgio" in needed and not re.search("gtk|adwaita", needed)


def test_every_file_with_text_is_offered_to_translators():
    marked = re.compile(r"\b(?:[NC]?_|ngettext) ?\(|translatable=")
    expected = {str(path.relative_to(SOURCE)) for path in sources(".c", ".h", ".ui")
                if marked.search(path.read_text())}
    listed = set((SOURCE / "po/POTFILES").read_text().split())

    assert {name for name in listed if name.startswith("src/")} == expected
    assert all((SOURCE / name).exists() for name in listed)
