"""A spill that NVML does not tell, inferred from a made-up meminfo. test-hidden-spill.c has the rule."""

import json

import pytest

from support.machine import GIB, MIB, PAGE, write
from support.programs import Watcher, assert_has, by_pid, capture, ctl
from support.stand_ins import Nvml

GROUP = "user.slice/alice-secret.scope"


@pytest.fixture
def nvml(machine):
    """The card is full of managed memory, which its list leaves out."""
    nvml = Nvml(machine)
    nvml.add(memory=[24 * GIB, 0, 24 * GIB - 30 * MIB], compute=[7, 158 * MIB, 8, 2 * GIB])
    machine.add_process(7, "llama-server", cgroup=f"/{GROUP}")
    machine.add_process(8, "blender")
    machine.set_ram_use()
    charge(machine, 0)
    return nvml


def charge(machine, size, slab=0):
    write(machine.root / "sys/fs/cgroup" / GROUP / "memory.stat",
          f"anon 5\nfile 5\nkernel {size + slab + 9 * MIB}\nkernel_stack {MIB}\nslab_reclaimable {slab}\n"
          f"slab {slab}")


def watch(machine, nvml):
    watcher = Watcher(machine, env=nvml.env)
    assert_has(watcher.until_device(lambda found: found["free"]), spilling=None, gtt_used=None)
    return watcher


def test_managed_memory_is_traced_to_its_job(machine, nvml, tmp_path):
    with watch(machine, nvml) as watcher:
        charge(machine, 3 * GIB, slab=GIB)
        machine.set_ram_use(hidden=3 * GIB)
        found = watcher.until_device(lambda found: found["spilling"])
        assert_has(found, spilled=3 * GIB, gtt_used=3 * GIB, spill_is_estimate=True, culprit_pid=7)
        assert [(row["spilled"], row["gtt_is_estimate"]) for row in map(by_pid(found).get, (7, 8))] == [
            (3 * GIB, True), (None, False)]

        write(tmp_path / "recording", json.dumps(watcher.last))
        assert "~3.0 GiB of llama-server has spilled" in ctl("--replay", tmp_path / "recording").stdout

        nvml.set("gpu0", memory=[24 * GIB, 0, 2 * GIB], compute=[8, 2 * GIB])
        watcher.until_device(lambda found: not found["spilling"])


def test_a_spill_without_evidence_names_nobody(machine, nvml):
    with watch(machine, nvml) as watcher:
        charge(machine, 0, slab=2 * GIB)
        machine.set_ram_use(hidden=2 * GIB)
        found = watcher.until_device(lambda found: found["spilling"])
        assert_has(found, spilled=2 * GIB, culprit_pid=None)
        assert [row["spilled"] for row in found["processes"]] == [None, None]


def grow_zfs(machine):
    write(machine.root / "proc/spl/kstat/zfs/arcstats",
          f"c_min                           4    {4 * GIB}\nsize                            4    {4 * GIB}")
    machine.set_ram_use(hidden=4 * GIB)


def grow_zram(machine):
    write(machine.root / "proc/vmstat", f"nr_free_pages 5\nnr_zspages {4 * GIB // PAGE}")
    machine.set_ram_use(hidden=3 * GIB, SwapTotal=GIB)


def grow_sockets(machine):
    write(machine.root / "proc/net/sockstat",
          f"sockets: used 9\nTCP: inuse 4 orphan 0 tw 0 alloc 9 mem {4 * GIB // PAGE}\nUDP: inuse 1 mem 1")
    machine.set_ram_use(hidden=4 * GIB)


def start_virtualbox(machine):
    (machine.root / "sys/module/vboxdrv").mkdir(parents=True)
    machine.set_ram_use(hidden=8 * GIB)


def start_kvm(machine):
    machine.set_ram_use(AnonPages=22 * GIB, SecPageTables=GIB)


def reserve_hugepages(machine):
    machine.set_ram_use(Hugetlb=16 * GIB)


def pin_memory(machine):
    machine.set_ram_use(Cached=12 * GIB)


@pytest.mark.parametrize("take", [grow_zfs, grow_zram, grow_sockets, start_virtualbox, start_kvm,
                                  reserve_hugepages, pin_memory])
def test_other_takers_of_ram_are_no_spill(machine, nvml, take):
    with watch(machine, nvml) as watcher:
        take(machine)
        for _ in range(4):
            assert_has(watcher.fresh()["devices"][0], spilling=None, spilled=None)


def test_a_capture_names_no_control_group(machine, nvml, tmp_path):
    assert not list(capture(machine.root, tmp_path, env=nvml.env).rglob("*secret*"))
