"""hidepid, PID namespaces, and a /dev without the GPU's nodes."""

import json

import pytest

from .guest import VIRTIO
from .user import list_messages, list_pids

NO_NODES = "mount -t tmpfs tmpfs /dev/dri"


def with_hidepid(user, mode="invisible"):
    return user.inside(setup=f"mount -t proc -o hidepid={mode} proc /proc")


@pytest.mark.parametrize("mode", ["noaccess", "invisible"])
def test_hidepid_hides_only_other_users(root, alice, node, mode):
    watchers = [with_hidepid(user, mode).watch() for user in (root, alice)]
    roots, alices = root.client(node), alice.client(node)

    assert list_pids(watchers[0].after(1)) == [roots.pid, alices.pid]
    assert list_pids(watchers[1].after(1)) == [alices.pid]
    assert list_pids(with_hidepid(alice, mode).snapshot()) == [alices.pid]


def test_hidepid_is_told(root, alice, node):
    root.client(node)
    alice.client(node)
    assert "other users" in with_hidepid(alice).ctl("status").output
    assert "other users" not in with_hidepid(root).ctl("status").output


def test_hidepid_is_told_with_made_up_figures(root, alice, node, figures):
    root.client(node)
    (message,) = list_messages(with_hidepid(alice).snapshot(*figures.options), figures.address)
    assert "other users" in message
    assert list_messages(with_hidepid(root).snapshot(*figures.options), figures.address) == []


def test_a_client_in_a_pid_namespace_is_listed_by_its_outer_pid(guest, user, node):
    watcher = user.watch()
    client = user.inside("--pid", "--fork", "--mount-proc").client(node)
    outer = int(guest.shell(f"cat /proc/{client.pid}/task/{client.pid}/children"))
    assert client.inner_pid == 1 and list_pids(watcher.after(1)) == [outer]

    user.ctl("end", outer, "--force")
    assert list_pids(watcher.after(1)) == []


def test_in_a_pid_namespace_only_its_own_clients_are_listed(user, node):
    user.client(node)
    script = f"exec 3<>{node}; spillwayctl status --json 3>&-; exit"
    inside = user.inside("--pid", "--fork", "--mount-proc").start("sh", "-c", script)
    assert list_pids(json.loads(inside.finish().output)) == [1]


def test_with_the_proc_of_another_namespace_everybody_is_scanned(user, node):
    clients = [user.client("/dev/null") for _ in range(2)]
    inside = user.inside("--pid", "--fork")
    watcher = inside.watch()
    assert list_pids(watcher.after(3)) == []

    for client in clients:
        client.do(f"close {client.fd}", f"open {node}")
    assert list_pids(watcher.after(1)) == [client.pid for client in clients]

    # There these PIDs would mean other processes.
    inside.ctl("end", clients[0].pid, "--force", status=2)
    assert clients[0].do("pid") == clients[0].pid


def test_a_gpu_without_nodes_is_listed_as_out_of_reach(user):
    assert user.snapshot()["devices"][0]["inaccessible"] is False

    inside = user.inside(setup=NO_NODES)
    snapshot = inside.snapshot()
    assert [(device["id"], device["inaccessible"]) for device in snapshot["devices"]] == [
        (VIRTIO.address, True)]
    assert any("container" in message for message in list_messages(snapshot, VIRTIO.address))
    assert inside.ctl("run", "--", "echo", "ran", status=125).output == ""


def test_a_gpu_without_nodes_is_never_picked_with_made_up_figures(user, figures):
    container = ["--pid", "--fork", "--mount-proc"]
    assert user.inside(*container).ctl("free", *figures.options).output == "10.0 GiB\n"

    inside = user.inside(*container, setup=NO_NODES)
    assert inside.ctl("free", *figures.options, status=3).output == ""
    assert inside.ctl("run", *figures.options, "--need", "1M", "--", "echo", "ran", status=125).output == ""
