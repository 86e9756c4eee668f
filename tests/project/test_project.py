"""The files around the code."""

import json
import re
import subprocess

from support.programs import APP_ID, SOURCE, SPILLWAYCTL, ctl

# Each folder may use only those before it.
LAYERS = ["base", "snapshot", "rules", "history", "probe", "models", "actions", "settings", "client", "queue",
          "doctor", "watcher", "cli", "app"]


def sources(*suffixes):
    return [path for path in (SOURCE / "src").rglob("*") if path.suffix in suffixes]


def test_dependencies_run_one_way():
    for path in sources(".c", ".h"):
        layer = path.relative_to(SOURCE / "src").parts[0]
        used = set(re.findall(r'#include "(\w+)/', path.read_text()))
        assert used <= set(LAYERS[:LAYERS.index(layer) + 1]), path
        assert layer != "app" or "cli" not in used, path


def test_only_the_store_speaks_sql_and_only_the_app_uses_gtk():
    for path in sources(".c", ".h"):
        folder, text = str(path.parent.relative_to(SOURCE / "src")), path.read_text()
        assert folder == "history/store" or not re.search(r"spw_sql_|sqlite3_\w+ \(", text), path
        assert folder.startswith("app") or not re.search(r"#include <(gtk|adwaita)", text), path


def test_the_docs_list_every_public_name():
    def read(*paths):
        return "".join((SOURCE / path).read_text() for path in paths)

    whole = json.loads(ctl("--json", "--demo").stdout)
    keys = [*whole, *whole["host"], *whole["devices"][0], *whole["devices"][0]["processes"][0]]
    names = (re.findall(r'<key name="(.*?)"', read("data/spillway.gschema.xml.in"))
             + re.findall(r'"(SPILLWAY_\w+)"', read("src/watcher/spw-event.c"))
             + re.findall(r'{ "([a-z-]+)", \w+_cb', read("src/app/spw-application.c"))
             + re.findall(r'<(?:property|method) name="(.*?)"', read(f"data/{APP_ID}.Monitor1.xml")))
    codes = re.findall(r'\] = { "([a-z-]+)"', read("src/snapshot/spw-problem.c"))
    pages = read(*(SOURCE / "docs").rglob("*.md"))

    assert [key for key in [*keys, *codes] if f"`{key}`" not in read("docs/dev/json.md")] == []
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
