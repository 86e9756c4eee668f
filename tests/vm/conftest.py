"""`user` is root, then a plain user, in a guest that all tests share. `boot` gives a guest to spoil."""

import contextlib
import functools
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from . import initramfs
from .figures import MadeUpFigures
from .guest import BOCHS, QXL, VIRTIO, Guest
from .kernel import prepare_image
from .user import UIDS, User


@pytest.fixture(scope="session")
def power_on(tmp_path_factory):
    if "SPILLWAY_KERNEL" not in os.environ:
        pytest.skip("needs a kernel, which build-aux/test-vm fetches")
    kernel = Path(os.environ["SPILLWAY_KERNEL"])
    folder = tmp_path_factory.mktemp("boot")
    image = prepare_image(kernel, folder)

    @functools.cache
    def build_archive(add_more):
        return initramfs.build(kernel, Path(tempfile.mkdtemp(dir=folder)), add_more)

    @contextlib.contextmanager
    def power_on(*cards, add_more=None, **options):
        archive = build_archive(add_more)
        console = tmp_path_factory.mktemp("guest") / "console"
        console.touch()
        with contextlib.closing(Guest(image, archive, console, cards, **options)) as guest:
            try:
                guest.agent.wait_until_ready()
                yield guest
            finally:
                # pytest shows it for a test that fails.
                print(console.read_text(errors="replace"))

    yield power_on
    shutil.rmtree(folder)


@pytest.fixture
def boot(power_on):
    """Takes the cards, and Guest's options. The guest lasts for this test, and has loaded no driver."""
    with contextlib.ExitStack() as stack:
        yield lambda *cards, **options: stack.enter_context(power_on(*cards, **options))


@pytest.fixture(scope="session")
def shared_guest(power_on):
    with power_on(QXL, VIRTIO, BOCHS) as guest:
        guest.load(QXL, VIRTIO, BOCHS)
        yield guest


@pytest.fixture
def guest(shared_guest):
    yield shared_guest
    print(shared_guest.console.read_text(errors="replace"))
    shared_guest.end_processes()


@pytest.fixture(params=UIDS)
def user(guest, request):
    return User(guest, request.param)


@pytest.fixture
def root(guest):
    return User(guest, "root")


@pytest.fixture
def alice(guest):
    return User(guest, "alice")


@pytest.fixture(scope="session")
def node(shared_guest):
    """The render node of the only GPU that is listed."""
    return shared_guest.find_node(VIRTIO)


@pytest.fixture
def figures(guest, machine):
    return MadeUpFigures(guest, machine)
