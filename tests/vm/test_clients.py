"""Real clients are seen within the number of refreshes that docs/dev/performance.md gives."""

import pytest

from support.programs import assert_has, by_pid

from .guest import BOCHS, QXL, VIRTIO
from .user import Client, list_pids

SWEEP = 10


@pytest.fixture
def when_counted(guest):
    """The bound for a change that shows only in the number of descriptors."""
    return 1 if guest.counts_descriptors() else SWEEP


def watch_old_clients(user):
    """Each holds /dev/null and has been scanned. They are two, so that no one sweep finds all by luck."""
    clients = [user.client("/dev/null") for _ in range(2)]
    watcher = user.watch()
    assert list_pids(watcher.after(2)) == []
    return watcher, clients


@pytest.fixture
def own_node(guest, node):
    """As a container's runtime makes one, where inotify does not look."""
    own = "/tmp/container/dri/renderD200"
    guest.shell(f"mkdir -p $(dirname {own}); rm -f {own}; cp -a {node} {own}")
    return own


@pytest.mark.parametrize("kind", ["renderD", "card"])
def test_a_new_process_comes_and_goes(guest, user, kind):
    watcher = user.watch()
    client = user.client(guest.find_node(VIRTIO, kind))
    if kind == "card":
        client.do(f"allocate {client.fd} 4")
    assert list_pids(watcher.after(1)) == [client.pid]

    start_ticks = int(guest.shell(f"cut -d ' ' -f 22 /proc/{client.pid}/stat"))
    assert_has(by_pid(user.snapshot()["devices"][0])[client.pid], name="vm-client", command="vm-client",
               uid=user.uid, user=user.name, start_ticks=start_ticks)

    client.exit()
    assert list_pids(watcher.after(1)) == []


def test_an_old_process_opens_and_closes(user, node):
    watcher, clients = watch_old_clients(user)
    for client in clients:
        # The number of its descriptors stays the same, both times.
        fd = client.do(f"close {client.fd}", f"open {node}")
        assert list_pids(watcher.after(1)) == [client.pid]

        client.do(f"close {fd}", "open /dev/null")
        assert list_pids(watcher.after(1)) == []


def test_without_inotify(guest, user, node):
    limit = "/proc/sys/fs/inotify/max_user_instances"
    before = guest.shell(f"cat {limit}; echo 0 >{limit}")
    try:
        watcher, clients = watch_old_clients(user)
    finally:
        guest.shell(f"echo {before} >{limit}")
    assert "inotify" not in guest.shell(f"ls -l /proc/{watcher.process.pid}/fd")

    for client in clients:
        client.do(f"close {client.fd}", f"open {node}")
    assert list_pids(watcher.after(SWEEP)) == [client.pid for client in clients]


def test_a_child_inherits_the_descriptor(guest, user, node):
    watcher = user.watch()
    parent = user.client(node)
    child = parent.do("fork")

    # Only an id tells that two descriptors are one client.
    has_id = "drm-client-id" in guest.shell(f"cat /proc/{parent.pid}/fdinfo/{parent.fd}")
    assert list_pids(watcher.after(1)) == ([parent.pid] if has_id else [parent.pid, child])

    parent.exit()
    assert list_pids(watcher.after(1)) == [child]


@pytest.mark.parametrize("closes_another", [False, True], ids=["only", "closing-another"])
def test_the_descriptor_is_passed_over_a_socket(user, node, when_counted, closes_another):
    watcher, receivers = watch_old_clients(user)
    sender = user.client(node)
    for receiver in receivers:
        receiver.do("listen")
        sender.do(f"send {sender.fd} {receiver.pid}")
    sender.do(f"close {sender.fd}")
    assert list_pids(watcher.after(1)) == []

    for receiver in receivers:
        receiver.do(*([f"close {receiver.fd}"] if closes_another else []), "receive")
    seen = watcher.after(SWEEP if closes_another else when_counted)
    assert list_pids(seen) == [receiver.pid for receiver in receivers]


def test_a_containers_own_node(user, own_node, when_counted):
    watcher, clients = watch_old_clients(user)
    for client in clients:
        client.do(f"open {own_node}")
    assert list_pids(watcher.after(when_counted)) == [client.pid for client in clients]


def test_a_process_that_was_roots_when_first_seen(alice, own_node, when_counted):
    """As one is that a service manager or a container's runtime starts for a user."""
    held_back = [alice.inside(setup="echo; read go").start("vm-client") for _ in range(3)]
    assert [process.read_line() for process in held_back] == [""] * 3
    watcher = alice.watch()
    assert list_pids(watcher.after(2)) == []

    for process in held_back:
        process.write(b"\n")
    clients = [Client(process, own_node) for process in held_back]
    assert list_pids(watcher.after(when_counted)) == [client.pid for client in clients]


def test_clients_of_the_other_cards_are_not_this_gpus(guest, user, node):
    for card in [QXL, BOCHS]:
        other = user.client(guest.find_node(card, "card"))
        other.do(f"allocate {other.fd} 2")
    client = user.client(node)
    client.do(f"open {guest.find_node(VIRTIO, 'card')}")

    assert list_pids(user.snapshot()) == [client.pid]


def test_only_root_sees_other_users(root, alice, node):
    roots, alices = root.client(node), alice.client(node)
    assert list_pids(root.snapshot()) == [roots.pid, alices.pid]
    assert list_pids(alice.snapshot()) == [alices.pid]
