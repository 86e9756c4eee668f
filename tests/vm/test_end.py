"""`end` on real clients."""

import signal

from support.programs import by_pid

from .user import list_pids


def test_it_ends_the_client_that_is_named(user, node):
    client, bystander = user.client(node), user.client(node)
    start_ticks = by_pid(user.snapshot()["devices"][0])[client.pid]["start_ticks"]
    refusal = user.ctl("end", client.pid, "--start-ticks", start_ticks + 1, status=3)
    assert "another process" in refusal.errors and client.do("pid") == client.pid

    assert user.ctl("end", client.pid, "--start-ticks", start_ticks).output == "vm-client has ended.\n"
    assert client.process.wait() == -signal.SIGTERM
    assert list_pids(user.snapshot()) == [bystander.pid]


def test_a_stubborn_client_needs_force(user, node):
    client = user.client(node)
    client.do(f"ignore {signal.SIGTERM:d}")
    assert "--force" in user.ctl("end", client.pid, status=1).errors
    assert client.do("pid") == client.pid

    user.ctl("end", client.pid, "--force")
    assert client.process.wait() == -signal.SIGKILL


def test_a_process_that_has_closed_the_node_is_left_alone(user, node):
    client = user.client(node)
    client.do(f"close {client.fd}")
    assert "not using a GPU" in user.ctl("end", client.pid, "--force", status=3).errors
    assert client.do("pid") == client.pid


def test_only_root_ends_other_users(root, alice, node):
    roots, alices = root.client(node), alice.client(node)
    assert "another user" in alice.ctl("end", roots.pid, "--force", status=3).errors
    assert roots.do("pid") == roots.pid

    root.ctl("end", alices.pid)
    assert alices.process.wait() == -signal.SIGTERM
