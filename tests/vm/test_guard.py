"""The guard on a real kernel's memory. The tests share one workstation, and the last one spoils it."""

import os

import pytest

from support.machine import Machine

from .guest import QXL, VIRTIO
from .systemd import wait_in_guest
from .workstation import RAM_MIB, Workstation, add_programs, build_disk

# In MiB a second.
RATE = 85

BASH = "vm-load terminal bash --norc -i -c"

runs = pytest.mark.parametrize("run", range(int(os.environ.get("SPILLWAY_GUARD_RUNS", 1))))


@pytest.fixture(scope="module")
def workstation(power_on, tmp_path_factory):
    folder = tmp_path_factory.mktemp("workstation")
    disk = build_disk(folder)
    with power_on(QXL, VIRTIO, add_more=add_programs, ram_mib=RAM_MIB, disk=disk) as guest:
        yield Workstation(guest, Machine(folder / "machine"))
    disk.unlink()


@pytest.fixture
def desk(workstation):
    yield workstation
    workstation.clean_up()


def list_kinds(remedies):
    return [event["remedy"] for event in remedies]


class TestSteadyProgram:
    @pytest.fixture(scope="class")
    def steady(self, workstation):
        """It holds an eighth of the RAM, and has for over a minute."""
        program = workstation.alice.start("vm-load", "hog", workstation.card, RATE, 240)
        workstation.go()
        program.read_line()
        workstation.guest.shell("sleep 60")
        yield program
        workstation.guest.shell(f"kill {program.pid}")
        program.wait()

    @runs
    def test_it_is_not_signalled_for_the_burst_of_another(self, desk, steady, run):
        desk.guard("end")
        desk.take_ram(leave_mib=70)
        desk.guest.agent.wait_for(lambda: "no job on a GPU had grown much" in desk.serve.output, "its word")
        desk.give_back_ram()

        desk.check_the_innocent()
        assert desk.list_remedies() == desk.list_frozen() == []
        state = desk.guest.shell(f"cd /proc/{steady.pid}; cut -d ' ' -f 3 stat; cat oom_score_adj")
        assert state.split() == ["S", "0"]


@runs
@pytest.mark.parametrize("shape, n_clients", [("workers", 4), ("fork", 2)])
def test_a_job_of_several_processes_goes_whole(desk, shape, n_clients, run):
    desk.start_job(f"vm-load {shape} {desk.card} {RATE}", n_clients=n_clients)
    clients = desk.list_clients()
    desk.guard("end")
    desk.go()

    remedies = desk.wait_for_remedies(2)
    assert list_kinds(remedies) == ["pause", "end"] and remedies[0]["pid"] in clients
    wait_in_guest(lambda: desk.read_room_mib() > 500, "the job's memory to come back")
    for pid in clients:
        assert desk.guest.shell(f"cut -d ' ' -f 3 /proc/{pid}/stat || true") in ("", "Z")
    desk.check_the_innocent()
    assert len(desk.list_remedies()) == 2


@runs
def test_a_loop_in_bash_waits_for_the_frozen_command(desk, run):
    desk.start_job(f"{BASH} 'for i in 1 2 3; do vm-load hog {desk.card} {RATE}; done'")
    (first,) = desk.list_clients()
    desk.guard("end")
    desk.go()

    wait_in_guest(lambda: desk.list_frozen() == [first], "the first command to be frozen")
    while (clients := desk.list_clients()) and desk.list_frozen() == [first]:
        assert clients == [first]

    remedies = desk.wait_for_remedies(3)
    _, second = desk.list_clients()
    assert [(event["remedy"], event["pid"]) for event in remedies] == [
        ("pause", first), ("end", first), ("pause", second)]
    assert desk.guest.shell("sleep 2") == "" and desk.list_frozen() == desk.list_clients()[1:] == [second]
    desk.check_the_innocent()


@runs
def test_a_unit_that_restarts_is_left_frozen(desk, run):
    desk.start_job(f"vm-load hog {desk.card} {RATE}", "Restart=always")
    desk.guard("end")
    desk.go()

    remedies = desk.wait_for_remedies(3)
    first, second = desk.list_clients()
    assert [(event["remedy"], event["pid"]) for event in remedies] == [
        ("pause", first), ("end", first), ("pause", second)]
    assert "came back" in remedies[2]["reason"]
    wait_in_guest(lambda: desk.list_frozen() == [second], "the restart to be frozen")
    wait_in_guest(lambda: desk.list_paused() == [second], "the watcher to see that")
    desk.check_the_innocent()


def test_a_frozen_job_outlives_its_shell_and_is_resumed_into_its_own_group(desk):
    def read_groups():
        return desk.guest.shell(f"cat /proc/{pid}/cgroup; find /sys/fs/cgroup -name 'spillway-paused-*'")

    script = f"vm-load hog {desk.card} {RATE} & disown; until [ -e /tmp/exit ]; do sleep 1; done"
    desk.start_job(f"{BASH} '{script}'", "ExitType=cgroup")
    (pid,) = desk.list_clients()
    before, shell = read_groups(), desk.guest.shell(f"cut -d ' ' -f 4 /proc/{pid}/stat")
    desk.start_ctl("pause", "--job", pid).finish()
    desk.guest.shell(f"touch /tmp/exit; while [ -e /proc/{shell}/cwd ]; do sleep 0.1; done")
    assert desk.list_paused() == desk.list_frozen() == [pid]

    desk.start_ctl("resume").finish()
    assert desk.list_paused() == [] and read_groups() == before


@runs
def test_the_desktop_recovers_from_a_hog_that_leaves_it_thrashing(desk, run):
    desk.start_job(f"vm-load hog {desk.card} {RATE}")
    desk.guard("end")
    desk.go()

    wait_in_guest(desk.list_frozen, "the pause")
    paused_s = desk.guest.agent.read_clock()
    remedies = desk.wait_for_remedies(2)
    recovered_s = desk.wait_for_frames(paused_s + 1)
    rates = [rate for time_s, rate in desk.list_frame_rates(paused_s) if time_s <= recovered_s]
    print(f"Recovered after {recovered_s - paused_s:.1f} s, by way of {rates}. {remedies[1]['reason']}")

    assert list_kinds(remedies) == ["pause", "end"] and min(rates) < 40
    assert recovered_s - paused_s < 20
    desk.check_the_innocent()


def test_without_the_guard_an_innocent_is_killed(workstation):
    workstation.start_job(f"vm-load workers {workstation.card} {RATE}", n_clients=4)
    workstation.guard("off")
    workstation.go()

    # The guest may answer nothing any more, but its kernel still prints.
    line = f"Out of memory: Killed process {workstation.editor.pid} "
    wait_in_guest(lambda: line in workstation.guest.console.read_text(), "the OOM killer")
