"""A driver goes and comes back while both users watch."""

import pytest

from .guest import VIRTIO
from .user import UIDS, User, list_messages, list_pids

DRIVER = "/sys/bus/pci/drivers/virtio-pci"
UNBIND = f"echo {VIRTIO.address} >{DRIVER}/unbind"
BIND = f"echo {VIRTIO.address} >{DRIVER}/bind"


@pytest.fixture
def guest(boot):
    guest = boot(VIRTIO)
    guest.load(VIRTIO)
    return guest


def watch_as_each(guest):
    return [User(guest, name).watch() for name in UIDS]


def test_the_gpu_goes_and_comes_back(guest, alice):
    watchers = watch_as_each(guest)
    for go, come in [
        (UNBIND, BIND),
        ("rmmod virtio_gpu", "modprobe virtio_gpu"),
        (f"echo 1 >{VIRTIO.dir}/remove", "echo 1 >/sys/bus/pci/rescan"),
    ]:
        # By now they hold open whatever they read in each refresh.
        assert all(watcher.after(3)["devices"] for watcher in watchers)
        guest.shell(go)
        for snapshot in [watcher.after(1) for watcher in watchers]:
            assert snapshot["devices"] == [] and list_messages(snapshot), go

        guest.shell(come)
        assert [list_pids(watcher.after(1)) for watcher in watchers] == [[], []], come
        guest.share_nodes()
        client = alice.client(guest.find_node(VIRTIO))
        for snapshot in [watcher.after(1) for watcher in watchers]:
            assert list_pids(snapshot) == [client.pid] and list_messages(snapshot) == [], come
        client.exit()


def test_a_client_of_the_old_device_is_not_the_new_ones(guest, alice):
    old = alice.client(guest.find_node(VIRTIO))
    watchers = watch_as_each(guest)
    assert [list_pids(watcher.after(3)) for watcher in watchers] == [[old.pid]] * 2

    guest.shell(UNBIND)
    assert [watcher.after(1)["devices"] for watcher in watchers] == [[], []]

    guest.shell(BIND)
    assert [list_pids(watcher.after(1)) for watcher in watchers] == [[], []]
    guest.share_nodes()
    new = alice.client(guest.find_node(VIRTIO))
    assert [list_pids(watcher.after(1)) for watcher in watchers] == [[new.pid]] * 2


def test_an_open_is_seen_at_once_after_a_rebind(guest, root):
    """/dev/dri goes with its last node, and so does a watch on it."""
    clients = [root.client("/dev/null") for _ in range(3)]
    watcher = root.watch()
    guest.shell(f"{UNBIND}; test ! -e /dev/dri; {BIND}")
    node = guest.find_node(VIRTIO)
    assert list_pids(watcher.after(2)) == []

    for client in clients:
        client.do(f"close {client.fd}", f"open {node}")
    assert list_pids(watcher.after(1)) == [client.pid for client in clients]
