"""Who holds what."""

import os
import stat
import subprocess
import sys
import threading

import pytest

from support.machine import GIB, KIB, MIB, TICKS, write
from support.programs import SPILLWAYCTL, Watcher, assert_has, by_pid, ctl, device, needs_root, snapshot
from support.touches import Touches


@pytest.fixture
def gpu(machine):
    return machine.add_radeon(used=12 * GIB)


def test_a_process_in_full(machine, gpu):
    command = ["/opt/a-program-with-a-long-name", "--api-key", "s3cret", "-v"]
    machine.add_process(7, "a-program-with-a-long-name", command).hold(gpu, vram=9 * GIB, gtt=MIB)

    found = device(machine)

    expected = {
        "pid": 7, "start_ticks": 28000 * TICKS, "name": "a-program-with-a-long-name",
        "label": "a-program-with-a-long-name", "user": "root", "uid": 0,
        "command": "/opt/a-program-with-a-long-name --api-key *** -v",
        "vram": 9 * GIB, "gtt": MIB, "spilled": 0, "busy_percent": 0, "cpu_percent": 0,
        "rss": 300 * MIB, "elapsed_s": 8000,
    }
    assert {key: found["processes"][0][key] for key in expected} == expected
    assert found["unattributed"] == 3 * GIB


def test_a_client_counts_once_on_each_gpu(machine, gpu):
    other = machine.add_radeon()
    process = machine.add_process(7, "game")
    process.hold(gpu, fd=5, client_id=7, vram=100 * MIB).hold(gpu, fd=6, client_id=7, vram=100 * MIB)
    process.hold(gpu, fd=7, client_id=8, vram=50 * MIB).hold(other, fd=8, client_id=7, vram=20 * MIB)

    held = [[p["vram"] for p in found["processes"]] for found in snapshot(machine)["devices"]]

    assert held == [[150 * MIB], [20 * MIB]]


def test_a_shared_client_goes_to_its_oldest_true_holder(machine, gpu):
    for pid, name, start_s in [(1, "systemd", 0), (300, "systemd-logind", 5),
                               (900, "gnome-shell", 20), (500, "child", 30)]:
        machine.add_process(pid, name, start_s=start_s).hold(gpu, client_id=3, vram=GIB)

    assert [(p["name"], p["vram"]) for p in device(machine)["processes"]] == [("gnome-shell", GIB)]


def test_an_impossible_figure_is_discarded(machine, gpu):
    machine.add_process(7, "liar").hold(gpu, vram=1900 * GIB, spilled=GIB)
    machine.add_process(8, "honest").hold(gpu, vram=GIB)

    found = device(machine)

    assert [(p["pid"], p["vram"], p["spilled"]) for p in found["processes"]] == [
        (8, GIB, 0), (7, None, None)
    ]
    assert (found["spilled"], found["spilling"], found["unattributed"]) == (0, False, 11 * GIB)


def test_spill_that_the_driver_does_not_call_evicted(machine, gpu):
    machine.add_process(7, "vulkan").open(gpu, (
        f"drm-driver:\tamdgpu\ndrm-client-id:\t1\ndrm-pdev:\t{gpu.address}\n"
        "drm-total-vram:\t1454372 KiB\ndrm-resident-vram:\t195608 KiB\n"
        "drm-total-gtt:\t69284 KiB\ndrm-resident-gtt:\t1328048 KiB\namd-evicted-vram:\t0 KiB"
    ))
    assert device(machine)["processes"][0]["spilled"] == 1258764 * KIB

    gpu.set_power("suspended")
    assert (device(machine)["spilled"], device(machine)["processes"][0]["spilled"]) == (0, 0)


def test_status_waits_to_confirm_a_spill_with_room_to_spare(machine):
    gpu = machine.add_radeon(used=2 * GIB)
    machine.add_kfd_node(gpu, 111)
    machine.add_process(7, "python").hold(gpu, vram=GIB, spilled=5 * GIB)
    machine.set_rocm_memory(7, 111, 6 * GIB)

    found = device(machine)

    assert (found["level"], found["spilling"]) == ("ok", True)


def test_shared_buffers_leave_nothing_unattributed(machine, gpu):
    machine.add_process(7, "a").hold(gpu, vram=8 * GIB)
    machine.add_process(8, "b").hold(gpu, vram=8 * GIB)
    assert device(machine)["unattributed"] == 0


def test_shared_buffers_count_once_and_private_memory_stays_whole(machine):
    gpu = machine.add_radeon(used=3150 * MIB)
    machine.add_process(7, "game").hold(gpu, vram=3000 * MIB, shared=400 * MIB)
    machine.add_process(8, "compositor").hold(gpu, vram=500 * MIB, shared=400 * MIB)

    def rows():
        return [(row["vram"] / MIB, row["vram_shared"] / MIB) for row in device(machine)["processes"]]

    assert rows() == [(2825, 225), (325, 225)]
    gpu.set_memory(vram=2000 * MIB)
    assert rows() == [(2600, 0), (100, 0)]
    gpu.set_memory(vram=4000 * MIB)
    assert rows() == [(3000, 400), (500, 400)]


def test_a_client_is_read_once_however_many_descriptors_it_has(machine, gpu):
    process = machine.add_process(7, "game")
    for fd in range(10, 30):
        process.hold(gpu, fd=fd, vram=GIB)

    with Watcher(machine) as watcher:
        watcher.until_device(lambda found: found["processes"])
        with Touches(machine.root) as touches:
            for _ in range(20):
                assert watcher.fresh()["devices"][0]["processes"][0]["vram"] == GIB
        reads = [touch.path for touch in touches.all if touch.kind == "read"]
        n_samples = sum(path.endswith("mem_info_vram_used") for path in reads)
        assert 10 < sum("/fdinfo/" in path for path in reads) <= n_samples + 2

        process.hold(gpu, fd=17, client_id=99, vram=2 * GIB)
        watcher.until_device(lambda found: found["processes"][0]["vram"] == 3 * GIB)


def test_leftovers_and_gtt_that_nobody_explains(machine):
    gpu = machine.add_radeon(used=14 * GIB).set_memory(gtt=500 * MIB)
    machine.add_process(7, "editor").hold(gpu, vram=GIB, spilled=400 * MIB)
    assert_has(device(machine), level="low", spilling=False, spilled=400 * MIB)

    machine.processes[7].exit()
    gpu.set_memory(vram=16 * GIB - 100 * MIB, gtt=5 * GIB)
    assert_has(device(machine), level="critical", spilling=None)


def test_an_apu_ranks_by_both_pools(machine):
    apu = machine.add_apu().set_memory(GIB, 9 * GIB)
    machine.add_process(7, "shell").hold(apu, vram=500 * MIB)
    machine.add_process(8, "model").hold(apu, vram=12 * MIB, spilled=8 * GIB)

    found = device(machine)

    assert [(p["name"], p["spilled"]) for p in found["processes"]] == [("model", 0), ("shell", 0)]
    assert found["unattributed"] == 1536 * MIB


def test_rocm_fills_in_what_fdinfo_cannot_tell(machine, gpu):
    other = machine.add_radeon()
    machine.add_kfd_node(gpu, 111)
    machine.add_kfd_node(other, 222)
    machine.add_process(7, "mine").hold(gpu, vram=2 * GIB)
    machine.add_process(8, "theirs", uid=54321)
    for pid, size in [(7, 3 * GIB), (8, 4 * GIB), (9, GIB)]:
        machine.set_rocm_memory(pid, 111, size)
        machine.set_rocm_memory(pid, 222, 0)
    write(machine.kfd / "proc/8/context_1/vram_111", GIB)

    first, second = snapshot(machine)["devices"]

    assert [(p["label"], p["user"], p["vram"], p["vram_is_estimate"], p["busy_percent"])
            for p in first["processes"]] == [
        ("theirs", "54321", 5 * GIB, True, None),
        ("mine", "root", 2 * GIB, False, None),
        ("PID 9", None, GIB, True, None),
    ]
    assert (first["unattributed"], second["processes"]) == (4 * GIB, [])


def test_a_driver_without_figures_is_unknown_not_zero(machine):
    gpu = machine.new_gpu("some-driver", ids=(0x1234, 0x5678)).plug()
    machine.add_process(7, "client").open(gpu, "pos:\t0\nflags:\t02100002")

    (process,) = device(machine)["processes"]

    assert (process["vram"], process["gtt"], process["busy_percent"]) == (None, None, None)


def test_garbled_process_files(machine, gpu):
    process = machine.add_process(7, "victim").hold(gpu, vram=GIB)
    for name in ("stat", "statm", "status", "cmdline"):
        (process.dir / name).write_bytes(b"\xff(\0" if name != "cmdline" else b"")
    (machine.add_process(8, "closing").hold(gpu, vram=GIB).dir / "fdinfo/5").unlink()

    (found,) = device(machine)["processes"]

    assert (found["name"], found["vram"]) == ("victim", GIB)
    assert [found[key] for key in ("user", "rss", "elapsed_s", "command")] == [None] * 4


def test_a_name_cannot_steer_the_terminal(machine, gpu):
    machine.add_process(7, "a\033[2J\n) \"b", ["x\033]0;\a", os.fsdecode(b"\xff")]).hold(gpu, vram=GIB)

    assert device(machine)["processes"][0]["name"] == "a\ufffd[2J ) \"b"
    assert "\033" not in ctl("--sysroot", machine.root).stdout


def test_a_rewritten_title_keeps_its_secrets_out_of_the_name(machine, gpu):
    machine.add_process(7, "srv", ["srv --api-key s3cret --run a.exe"]).hold(gpu, vram=GIB)
    assert "s3cret" not in ctl("--json", "--sysroot", machine.root).stdout


def test_exits_in_mid_read_are_routine(machine, gpu):
    machine.add_process(7, "steady").hold(gpu, vram=GIB)
    done = threading.Event()

    def churn():
        while not done.is_set():
            for process in [machine.add_process(pid, "brief").hold(gpu, vram=MIB)
                            for pid in range(100, 120)]:
                process.exit()

    thread = threading.Thread(target=churn)
    thread.start()
    try:
        with Watcher(machine) as watcher:
            watcher.until_device(lambda found: found["processes"])
            samples = [watcher.next()["devices"][0] for _ in range(15)]
    finally:
        done.set()
        thread.join()

    assert all(by_pid(found)[7]["vram"] == GIB for found in samples)


def test_the_remedy_is_named_when_processes_cannot_be_read(machine, gpu):
    hidden = machine.add_process(7, "theirs").hold(gpu, vram=11 * GIB)
    (hidden.dir / "fd").chmod(0)
    drop = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []

    with Watcher(machine, prefix=drop) as watcher:
        whole = watcher.until(lambda s: s["devices"] and s["devices"][0]["unattributed"])
        assert whole["devices"][0]["unattributed"] == 12 * GIB
        assert f"“sudo {SPILLWAYCTL}”" in whole["problems"][0]["message"]

        gpu.set_memory(vram=100 * MIB)
        watcher.until(lambda s: not s["problems"])
    (hidden.dir / "fd").chmod(0o755)


HOLDER = """
import os, sys
for line in sys.stdin:
    if line == "open\\n":
        fd = os.open(sys.argv[1], os.O_PATH)
    else:
        os.close(fd)
"""


@needs_root
def test_a_real_process_in_the_real_proc(machine, gpu):
    machine.use_real_proc()
    node = machine.root / "dev/dri" / gpu.node
    node.parent.mkdir(parents=True)
    os.mknod(node, stat.S_IFCHR | 0o600, os.makedev(226, 128))
    command = [sys.executable, "-c", HOLDER, node, "--token", "s3cret"]

    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as child:
        with Watcher(machine) as watcher:
            assert child.pid not in by_pid(watcher.until_device(bool))
            child.stdin.write(b"open\n")
            found = by_pid(watcher.until_device(lambda found: child.pid in by_pid(found)))[child.pid]
            assert found["user"] == "root" and found["rss"] > MIB and found["vram"] is None
            assert found["command"].endswith("--token ***")

            child.stdin.write(b"close\n")
            watcher.until_device(lambda found: child.pid not in by_pid(found))


def test_few_descriptors_leave_nobody_nameless(machine, gpu):
    for pid in range(100, 300):
        machine.add_process(pid, "worker").hold(gpu, vram=MIB)

    with Watcher(machine, prefix=["prlimit", "--nofile=64"]) as watcher:
        watcher.until_device(lambda found: len(found["processes"]) == 200)
        for _ in range(4):
            assert [row["name"] for row in watcher.next()["devices"][0]["processes"]] == ["worker"] * 200


def test_one_tick_of_the_cpu_between_quick_samples_is_no_work(machine):
    process = machine.add_process(7, "notebook").hold(machine.add_radeon(), vram=GIB)
    with Watcher(machine) as watcher:
        watcher.until_device(lambda found: by_pid(found)[7]["cpu_percent"] == 0)
        process.set_usage(cpu_s=0.011, rss=GIB)
        first = watcher.until_device(lambda found: by_pid(found)[7]["cpu_percent"])
        assert by_pid(first)[7]["cpu_percent"] < 5
