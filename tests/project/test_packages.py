"""What users install. It changes the system, so only CI runs it: as root, on committed work."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.a11y import Screen
from support.desktop import Desktop, run
from support.programs import APP_ID, BUILD, SOURCE, wait_for

NOBODY = 65534

# Runs a script as nobody, with an empty folder in place of the checkout.
AS_STRANGER = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', SOURCE, "setpriv",
               f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", "bash", "-ec"]

BUILD_AND_PLAY = """
meson setup source source/_build --prefix="$HOME/prefix" --buildtype=plain -Dtests=false
meson install -C source/_build --quiet
rm -rf source
prefix/bin/spillwayctl --demo | grep 'GiB free'
xvfb-run -a dbus-run-session bash -ec '
  prefix/bin/spillway --demo &
  timeout 60 xdotool search --sync --onlyvisible --pid $!
  kill $!
  wait $!'
"""


def unpack_tarball(folder):
    run("meson", "dist", "-C", BUILD, "--no-tests", "--allow-dirty", "--formats=gztar")
    (tarball,) = (BUILD / "meson-dist").glob("*.tar.gz")
    folder.mkdir()
    run("tar", "xf", tarball, "-C", folder, "--strip-components=1")


def clone(folder):
    run("git", "clone", "--quiet", SOURCE.as_uri(), folder)


@pytest.fixture
def home():
    with tempfile.TemporaryDirectory(prefix="spillway-") as folder:
        yield Path(folder)


@pytest.mark.parametrize("fetch", [unpack_tarball, clone])
def test_a_stranger_builds_installs_and_plays_the_demo(home, fetch):
    fetch(home / "source")
    run("chown", "-R", NOBODY, home)
    subprocess.run([*AS_STRANGER, BUILD_AND_PLAY], check=True, cwd=home, env={
        "PATH": "/usr/bin:/bin:/usr/sbin", "HOME": str(home), "LANG": "C.UTF-8", "GTK_A11Y": "none",
        "GSETTINGS_BACKEND": "memory", "GDK_DEBUG": "no-portals", "ADW_DISABLE_PORTAL": "1"})


@pytest.fixture
def installed():
    assert not shutil.which("spillwayctl"), "this would replace the Spillway that is installed"
    run("dpkg", "--install", subprocess.check_output([SOURCE / "build-aux/make-deb"], text=True).strip())
    yield
    run("dpkg", "--purge", "spillway")


def test_the_deb_installs_and_the_bus_starts_it(installed):
    assert "GiB free" in run("spillwayctl", "--demo")

    desktop = Desktop(services=[APP_ID])
    try:
        desktop.activate("demo")
        Screen(None, "spillway").expect("This is a demo: the figures are made up", "Radeon RX 7600 XT")
        desktop.activate("quit")
        wait_for(lambda: not desktop.has_name(APP_ID))
    finally:
        desktop.close()
