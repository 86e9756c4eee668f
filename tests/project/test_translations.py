"""The template, the catalogues, and numbers in another locale."""

import json
import re
import subprocess

import pytest

from support import history
from support.a11y import Screen
from support.machine import GIB
from support.programs import SOURCE, ctl, messages, snapshot, wait_for
from support.serve import Serve

LANGUAGES = (SOURCE / "po/LINGUAS").read_text().split()


def output(*command):
    return subprocess.check_output(command, cwd=SOURCE, text=True)


def list_entries(template):
    return output("msgcat", "--no-wrap", "--no-location", template).split("\n\n")[1:]


@pytest.fixture(scope="module")
def locales(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locales")
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", folder / "de_DE.UTF-8"], check=True)
    return {"de": {"LOCPATH": str(folder), "LANG": "de_DE.UTF-8"},
            "zh_CN": {"LOCPATH": str(folder), "LANG": "de_DE.UTF-8", "LC_NUMERIC": "C", "LANGUAGE": "zh_CN"}}


def test_the_template_has_every_message_of_the_code(tmp_path):
    """If not, run `meson compile -C _build spillway-pot spillway-update-po`."""
    files = [name for name in (SOURCE / "po/POTFILES").read_text().split() if not name.endswith(".in")]
    output("xgettext", "--from-code=UTF-8", "-k_", "-kN_", "-kC_:1c,2", "-o", tmp_path / "now.pot", *files)
    assert output("msgcmp", "--use-untranslated", "po/spillway.pot", tmp_path / "now.pot") == ""


def test_a_message_with_several_blanks_explains_them():
    for entry in list_entries("po/spillway.pot"):
        message = re.search(r'^msgid (".*?")\nmsg', entry, re.MULTILINE | re.DOTALL)[1]
        assert "#. Translators" in entry or len(re.findall("%[sdug]", message)) < 2, message


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_catalogue_is_whole_and_sound(language):
    assert output("msgfmt", "--check", "-o", "/dev/null", f"po/{language}.po") == ""
    assert output("msgcmp", f"po/{language}.po", "po/spillway.pot") == ""


def test_only_what_people_read_follows_the_locale(machine, locales):
    def german(*arguments):
        return ctl(*arguments, env=locales["de"]).stdout

    machine.add_radeon().set_hwmon(power1_average=41045000)
    history.install_sample()

    assert "15,0 GiB frei" in german("--sysroot", machine.root)
    bars = re.findall(r"^(  (?:VRAM|Im RAM|Leistung) +)[█░]", german("--sysroot", machine.root), re.MULTILINE)
    assert len(bars) == 3 and len(set(map(len, bars))) == 1
    assert '"power_w":41.045,' in german("--json", "--sysroot", machine.root)
    assert json.loads(german("--json", "--sysroot", machine.root))["devices"][0]["level"] == "ok"
    assert '"} 41.045\n' in german("metrics", "--sysroot", machine.root)
    for form in ("--csv", "--json"):
        arguments = "history", "--since", "1970-01-02", form
        assert german(*arguments) == ctl(*arguments).stdout and "qwen3-14b" in german(*arguments)


@pytest.mark.desktop
@pytest.mark.parametrize("language, headline, pages", [
    ("de", "1,0 GiB frei", {"Modelle": "Passt es?", "Verlauf": "Spitzen", "Details": "Treiber"}),
    ("zh_CN", "剩余 1.0 GiB", {"历史(H)": "峰值", "详情(E)": "驱动"}),
])
def test_the_window_fits_360_pixels(desktop, machine, locales, language, headline, pages):
    machine.add_process(7, "game").hold(machine.add_radeon(used=15 * GIB), vram=9 * GIB)
    with desktop.launch("--sysroot", machine.root, env=locales[language]) as app:
        screen = Screen(app)
        screen.expect(headline)
        for page, text in pages.items():
            screen.click(page)
            screen.expect(text)
        app.resize(360, 640)


def test_status_is_not_in_the_language_of_a_watcher(machine, locales):
    with Serve(machine, "--sysroot", machine.root, prefix=[], env=locales["de"]) as serve:
        german = wait_for(lambda: serve.errors)[0].removeprefix("spillwayctl: ")
        assert german not in messages(snapshot(machine))
        assert german in messages(snapshot(machine, env=locales["de"]))
