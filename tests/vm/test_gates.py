"""`free` and `run`, with real clients."""

import signal

from support.machine import GIB

from .guest import VIRTIO
from .user import Client, list_pids


def test_unknown_free_memory_is_a_failure(user):
    assert user.ctl("free", status=3).output == ""
    for option in ["--need", "--floor"]:
        assert user.ctl("run", option, "1M", "--", "echo", "ran", status=125).output == ""


def test_the_failure_names_its_cause(user):
    assert "virtual" in user.ctl("free", status=3).errors
    assert "virtual" in user.ctl("run", "--need", "1M", "--", "true", status=125).errors


def test_run_without_a_gate_needs_no_figures(user, node):
    run = user.start("spillwayctl", "run", "--", "sh", "-c", "echo $SPILLWAY_GPU; vm-client; exit 7")
    assert run.read_line() == VIRTIO.address
    client = Client(run, node)
    assert list_pids(user.snapshot()) == [client.inner_pid]

    run.close_input()
    run.finish(7)


def test_run_waits_for_room_with_made_up_figures(user, node, figures):
    script = "echo $SPILLWAY_GPU; exec vm-client"
    run = user.start("spillwayctl", "run", *figures.options, "--need", "12G", "--", "sh", "-c", script)
    run.expect_error("Waiting for 12.0 GiB")
    assert run.output == ""

    figures.set_used(GIB)
    assert run.read_line() == figures.address
    client = Client(run, node)
    assert list_pids(user.snapshot()) == [client.inner_pid]

    user.ctl("end", client.inner_pid)
    assert "Peak VRAM: 1.0 GiB" in run.finish(128 + signal.SIGTERM).errors


def test_the_floor_stops_the_tree_with_made_up_figures(user, figures):
    bystander = user.client(figures.card_node)
    run = user.start("spillwayctl", "run", *figures.options, "--floor", "1.5G", "--", "vm-client")
    client = Client(run, figures.card_node)
    client.do(f"allocate {client.fd} 4", f"ignore {signal.SIGTERM:d}", "fork")
    assert {bystander.pid, client.inner_pid} <= set(list_pids(user.snapshot(*figures.options)))

    figures.set_used(15 * GIB)
    assert "under the floor of 1.5 GiB" in run.finish(124).errors
    assert list_pids(user.snapshot(*figures.options)) == [bystander.pid]
