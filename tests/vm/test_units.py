"""The units as they are installed, under a real systemd."""

import contextlib
import json
import os
import shlex

import pytest

from support.machine import GIB, KIB, MIB
from support.programs import assert_has

from .figures import SYSROOT, MadeUpFigures
from .guest import QXL, VIRTIO
from .systemd import Unit, add_systemd, start_managers, wait_in_guest
from .user import Client

SERVICE = "spillway.service"
METRICS = "spillway-metrics.service"

# To systemd a death by SIGTERM is a success too, so the code matters.
CLEAN_EXIT = {"ActiveState": "inactive", "Result": "success", "NRestarts": "0",
              "ExecMainCode": str(os.CLD_EXITED), "ExecMainStatus": "0"}


@pytest.fixture(scope="module")
def systemd_guest(power_on):
    with power_on(QXL, VIRTIO, add_more=add_systemd) as guest:
        guest.load(QXL, VIRTIO)
        start_managers(guest)
        yield guest


@pytest.fixture
def guest(systemd_guest):
    """Takes the place of the shared guest, also for the fixtures `user`, `root` and `alice`."""
    yield systemd_guest
    systemd_guest.end_processes()


@pytest.fixture
def node(guest):
    return guest.find_node(VIRTIO)


@pytest.fixture
def unit(guest):
    """Takes a user and a name. The unit is stopped after the test, and loses its drop-in."""
    def make(user, name=SERVICE):
        made = Unit(user, name)
        stack.callback(made.reset)
        return made

    with contextlib.ExitStack() as stack:
        yield make
        # pytest shows it for a test that fails.
        print(guest.shell("journalctl --lines 20"))


def write_fdinfo(guest, client, driver, address, **sizes):
    """Returns a folder with made-up figures, and the client's fdinfo, which it is to be mounted over."""
    lines = [f"drm-driver: {driver}", "drm-client-id: 1", f"drm-pdev: {address}",
             *(f"drm-resident-{region}: {size}" for region, size in sizes.items())]
    folder = f"/run/fdinfo-{client.pid}"
    guest.shell(f"mkdir {folder}; cat >{folder}/{client.fd}", "\n".join([*lines, ""]).encode())
    return folder, f"/proc/{client.pid}/fdinfo"


@pytest.fixture
def fdinfo(guest, alice, node):
    """Of a client of alice's, which seems to hold 64 MiB of the virtual GPU."""
    folder, place = write_fdinfo(guest, alice.client(node), "virtio_gpu", VIRTIO.address, vram=64 * MIB)
    guest.shell(f"mount --bind {folder} {place}")
    return folder, place


def test_the_service_stores_a_client_and_stops_cleanly_with_made_up_figures(guest, user, unit, fdinfo):
    service = unit(user)
    if user.uid == 0:
        # The system's unit gets a /proc of its own.
        service.add_drop_in(f"BindReadOnlyPaths={':'.join(fdinfo)}")
    # systemd forgets how a unit has ended unless it is enabled.
    service.systemctl("enable", "--now", SERVICE)

    # It says this with its first sample.
    journal = guest.agent.start("journalctl", "--follow", "--quiet", f"_PID={service.show()['MainPID']}")
    assert "virtual machine" in journal.read_line()
    service.systemctl("stop", SERVICE)
    assert_has(service.show(), **CLEAN_EXIT)

    history = user.start("env", "-u", "HOME", "spillwayctl", "history", "--json").finish().output
    (device,) = json.loads(history)["devices"]
    assert (device["id"], device["peaks"]) == (VIRTIO.address, [{"label": "vm-client", "size": 64 * MIB}])


def test_the_timer_writes_the_metrics_with_made_up_figures(guest, root, alice, unit, fdinfo):
    folder = "/var/lib/prometheus/node-exporter"
    guest.shell(f"mkdir -p {folder}; chown alice {folder}")
    service = unit(root, METRICS)
    unit(root, "spillway-metrics.timer").systemctl("start", "spillway-metrics.timer")

    wait_in_guest(lambda: service.show()["ExecMainCode"] != "0", "the service's end")
    assert_has(service.show(), **CLEAN_EXIT)
    # node_exporter does not run as root.
    metrics = alice.start("cat", f"{folder}/spillway.prom").finish().output
    assert f'holder_bytes{{gpu="{VIRTIO.address}",holder="vm-client",user="alice"}} {64 * MIB}\n' in metrics


def run_confined(service, script):
    """Runs it in the place of the unit's command. The guest has no vendor's library to do these things."""
    service.add_drop_in("Type=oneshot", "Restart=no", "ExecStart=",
                        f"ExecStart=/bin/sh -ec {shlex.quote(script.replace('$', '$$'))}")
    service.systemctl("start", service.name)


@pytest.mark.parametrize("name", [SERVICE, METRICS])
def test_it_may_open_a_node_that_is_another_users_as_ascends_are(guest, root, unit, name):
    guest.shell("rm -f /dev/owned; mknod -m 660 /dev/owned c 1 3; chown alice:alice /dev/owned")
    run_confined(unit(root, name), "exec 3<>/dev/owned")


@pytest.mark.parametrize("name", [SERVICE, METRICS])
def test_it_may_make_a_node_as_nvidias_library_does(guest, root, unit, name):
    guest.shell("rm -f /dev/made")
    run_confined(unit(root, name), "mknod /dev/made c 1 3; chmod 660 /dev/made; chown root:video /dev/made")
    assert guest.shell("stat -c '%A %U:%G' /dev/made") == "crw-rw---- root:video"


def test_it_may_write_temporary_files_but_not_the_machines(guest, root, unit):
    run_confined(unit(root), "mktemp -t private.XXXXXX; "
                             "for folder in /etc /root /tmp /var/lib; do touch $folder/private || true; done")
    assert guest.shell("find /etc /root /tmp /var -maxdepth 2 -name 'private*'") == ""


@pytest.mark.parametrize("folder", ["/run/user/1000", "/tmp"])
def test_the_service_asks_a_server_on_another_users_socket(guest, root, alice, unit, node, folder):
    path = f"{folder}/llama.sock"
    guest.shell("ln -sf /usr/bin/vm-client /run/llama-server")
    server = Client(alice.start("/run/llama-server", "--host", path), node)
    fd = server.do(f"serve {path}")
    guest.shell(f"chmod 700 {path}")

    pid = unit(root).start()
    assert server.do(f"accept {fd}") == pid


def test_the_guard_pauses_and_marks_another_users_job_with_made_up_figures(guest, root, alice, unit, machine):
    figures = MadeUpFigures(guest, machine, used=16 * GIB)
    job = alice.client(figures.card_node)
    fdinfo = write_fdinfo(guest, job, "amdgpu", figures.address, vram=16 * GIB, gtt=8 * GIB)
    guest.shell(f"echo {8 * GIB} >{figures.used_file.replace('vram', 'gtt')}; cat >/run/meminfo",
                f"MemTotal: {32 * GIB // KIB} kB\nMemAvailable: {GIB // KIB} kB\n".encode())

    def read_job():
        state, score = guest.shell(f"cd /proc/{job.pid}; cut -d ' ' -f 3 stat; cat oom_score_adj").split()
        return state, int(score)

    service = unit(root)
    service.add_drop_in(f"BindReadOnlyPaths={SYSROOT} {':'.join(fdinfo)} /run/meminfo:/proc/meminfo",
                        "ExecStart=", f"ExecStart=spillwayctl serve --guard pause --sysroot {SYSROOT}")
    service.start()
    wait_in_guest(lambda: read_job() == ("T", 1000), "the pause and the mark")
    assert guest.shell("awk '/VmLck/ { print $2 }' /proc/$(pidof spillway-sentinel)/status") != "0"

    service.systemctl("stop", SERVICE)
    wait_in_guest(lambda: read_job() == ("S", 0), "the job's release")


def test_the_metrics_name_nobody_where_proc_hides_processes(guest, root, unit, fdinfo):
    folder = "/var/lib/prometheus/node-exporter"
    guest.shell(f"mkdir -p {folder}; mount -o remount,hidepid=2 /proc")
    try:
        unit(root, METRICS).systemctl("start", METRICS)
    finally:
        guest.shell("mount -o remount,hidepid=0 /proc")
    assert f'holder="unknown",user="unknown"}} {64 * MIB}\n' in guest.shell(f"cat {folder}/spillway.prom")
