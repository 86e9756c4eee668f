"""Ending real processes."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support.clients import POWERLESS, create_node, start_client
from support.machine import GIB
from support.programs import SPILLWAYCTL, by_pid, ctl, device, needs_root, wait_for
from support.stand_ins import Nvml
from support.terminal import Terminal

pytestmark = needs_root


@pytest.fixture
def node(machine):
    return create_node(machine.add_radeon())


def end(machine, pid, *options, **settings):
    return ctl("end", pid, "--sysroot", machine.root, *options, **settings)


def test_it_asks_first_and_kills_only_when_forced(machine, node):
    with start_client(node) as polite, start_client(node, "stubborn") as stubborn:
        assert end(machine, polite.pid).stdout == "client has ended.\n"
        assert polite.wait() == -signal.SIGTERM

        assert "--force" in end(machine, stubborn.pid, status=1).stderr
        assert stubborn.poll() is None
        end(machine, stubborn.pid, "--force")
        assert stubborn.wait() == -signal.SIGKILL


def test_what_it_refuses(machine, node):
    with start_client(node, "gnome-shell") as shell, start_client("/dev/null") as bystander:
        assert "log you out" in end(machine, shell.pid, status=1).stderr
        assert "not using a GPU" in end(machine, bystander.pid, status=3).stderr
        start_ticks = by_pid(device(machine))[shell.pid]["start_ticks"]
        result = end(machine, shell.pid, "--yes", "--start-ticks", start_ticks + 1, status=3)
        assert "another process" in result.stderr
        assert shell.poll() is None and bystander.poll() is None

        end(machine, shell.pid, "--yes", "--start-ticks", start_ticks)


def test_a_compositor_that_nix_has_wrapped_is_refused_too(machine, node):
    with start_client(node, ".Hyprland-wrapp") as compositor, start_client(node, ".blender-wrappe") as app:
        assert "log you out" in end(machine, compositor.pid, status=1).stderr
        end(machine, app.pid)
        assert app.wait() == -signal.SIGTERM and compositor.poll() is None


def test_a_bystander_with_a_pid_of_the_host_is_not_hit(machine):
    machine.use_real_proc()
    with start_client("/dev/null") as bystander:
        nvml = Nvml(machine)
        nvml.add(compute=[bystander.pid, GIB])
        assert "not using a GPU" in end(machine, bystander.pid, env=nvml.env, status=3).stderr
        assert bystander.poll() is None


def test_no_permission_names_the_remedy(machine):
    machine.use_real_proc()
    with start_client("/dev/null", user=65534) as theirs:
        nvml = Nvml(machine)
        nvml.add(compute=[theirs.pid, GIB])
        result = end(machine, theirs.pid, env=nvml.env, prefix=POWERLESS, status=3)
        assert f"belongs to nobody. Run “sudo {SPILLWAYCTL} end {theirs.pid}”" in result.stderr


def test_made_up_machines_and_recordings_cannot(machine):
    machine.add_process(os.getpid(), "us").hold(machine.add_radeon())
    assert "made-up" in end(machine, os.getpid(), status=2).stderr
    assert "recording" in ctl("end", 2114, "--demo", status=2).stderr
    assert "one PID" in ctl("end", "--", "-1", status=2).stderr


def test_on_a_terminal_it_confirms_and_offers_force(machine, node):
    with start_client(node, "stubborn") as child:
        with Terminal("end", child.pid, "--sysroot", machine.root) as terminal:
            terminal.expect("Unsaved work", f"End stubborn (PID {child.pid})? [y/N]")
            terminal.press("y", "Enter")
            terminal.expect("Force it to end?")
            assert child.poll() is None
            terminal.press("y", "Enter")
            terminal.expect("stubborn has ended.", "exit 0")


def reuse_a_pid_during_the_question(root, node):
    """Runs in a PID namespace of its own, where the next PID can be chosen."""
    master, slave = os.openpty()
    with start_client(node) as first:
        asking = subprocess.Popen([SPILLWAYCTL, "end", str(first.pid), "--sysroot", root],
                                  stdin=slave, stdout=slave, stderr=slave)
        shown = b""
        while b"[y/N]" not in shown:
            shown += os.read(master, 1000)

    Path("/proc/sys/kernel/ns_last_pid").write_text(str(first.pid - 1))
    with start_client(node) as second:
        assert second.pid == first.pid
        os.write(master, b"y\n")
        assert wait_for(asking.poll) == 3 and b"another process" in os.read(master, 1000)
        assert second.poll() is None


def test_a_pid_that_is_reused_in_between_is_not_hit(machine, node):
    code = "import sys; from actions import test_end; test_end.reuse_a_pid_during_the_question(*sys.argv[1:])"
    subprocess.run(["unshare", "--pid", "--fork", "--mount-proc", sys.executable, "-c", code,
                    machine.root, node], check=True, cwd=Path(__file__).parents[1])
