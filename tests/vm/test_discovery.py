"""Which devices of the real sysfs are listed, by what names, and what is said of the others."""

import re

import pytest

from support.programs import assert_has

from .guest import BOCHS, QXL, VIRTIO
from .user import UIDS, User, list_messages


def test_only_the_card_with_a_render_node_is_listed(user):
    for snapshot in [user.snapshot(), user.watch().next()]:
        (device,) = snapshot["devices"]
        assert_has(device, id=VIRTIO.address, driver="virtio-pci", pci_id="1af4:1050", state="active",
                   vram_total=None, vram_used=None, free=None, level="unknown", processes=[])
        assert snapshot["host"]["uid"] == user.uid


def test_the_host_is_as_the_kernel_tells(guest, root):
    total_kib = int(re.search(r"MemTotal: *(\d+)", guest.shell("cat /proc/meminfo"))[1])
    before = guest.agent.read_clock()
    snapshot = root.snapshot()

    assert before < snapshot["boottime_s"] < guest.agent.read_clock()
    assert 0 < snapshot["host"]["memory_available"] < snapshot["host"]["memory_total"] == total_kib * 1024


def test_the_screen_shows_the_gpu_and_its_clients(user, node):
    client = user.client(node)
    screen = user.ctl("status").output

    assert re.search(rf"^GPU 0: .*Virtio.* {VIRTIO.address}$", screen, re.MULTILINE), screen
    assert "Free memory unknown" in screen and "GPU 1" not in screen
    assert re.search(rf"^ *{client.pid} +vm-client +{user.name} +— ", screen, re.MULTILINE), screen


def test_a_virtual_gpu_has_its_name_and_says_why_memory_is_unknown(user):
    snapshot = user.snapshot()
    assert re.fullmatch(r"Red Hat Virtio .*GPU", snapshot["devices"][0]["name"])
    (message,) = list_messages(snapshot, VIRTIO.address)
    assert "virtual" in message and "virtual" in user.ctl("status").output


def test_a_capture_plays_back(guest, user, node):
    client = user.client(node)
    folder = f"/tmp/capture-{user.name}"
    user.ctl("capture", f"{folder}.tar.gz")
    guest.shell(f"mkdir {folder}; tar -xzf {folder}.tar.gz -C {folder}")

    (real,), (played,) = user.snapshot()["devices"], user.snapshot("--sysroot", folder)["devices"]
    assert_has(played, **{key: real[key] for key in ["id", "name", "driver", "pci_id", "free"]})
    assert [process["pid"] for process in played["processes"]] == [client.pid]


def explain_why_none(guest):
    """The reason, which is the same for both users and on the screen."""
    users = [User(guest, name) for name in UIDS]
    snapshots = [user.snapshot() for user in users]
    assert [snapshot["devices"] for snapshot in snapshots] == [[], []]

    (message,) = {message for snapshot in snapshots for message in list_messages(snapshot)}
    screen = " ".join(users[-1].ctl("status").output.split())
    assert "No GPU found" in screen and message in screen
    return message


@pytest.mark.parametrize("card, driver", [(QXL, "qxl"), (BOCHS, "bochs-drm")], ids=["qxl", "bochs"])
def test_a_card_that_only_shows_pictures_is_explained(boot, card, driver):
    guest = boot(card)
    message = explain_why_none(guest)
    assert card.address in message and driver not in message

    guest.load(card)
    message = explain_why_none(guest)
    assert card.address in message and driver in message
    assert "virtual" in message


def test_a_render_node_without_hardware_is_no_graphics_card(boot):
    guest = boot()
    without = explain_why_none(guest)
    assert "lists no GPU" in without

    guest.shell("modprobe vgem; test -c /dev/dri/renderD128")
    assert explain_why_none(guest) == without
