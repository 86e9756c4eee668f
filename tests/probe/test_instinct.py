"""AMD's compute cards: partitions, guests and the fabric between them."""

from support.machine import GIB, link, write
from support.programs import assert_has, by_pid, ctl, device, snapshot


def test_partitions_are_one_device(machine):
    gpu = machine.new_gpu("amdgpu").set(current_compute_partition="QPX").plug()
    extra = [machine.new_gpu(None, None, f"amdgpu_xcp_{n}").plug() for n in range(3)]
    for partition in range(4):
        node = machine.add_kfd_node(gpu, 100 + partition, partition)
        write(node / "mem_banks/0/properties", f"heap_type 1\nsize_in_bytes {48 * GIB}")
        write(node / "mem_banks/0/used_memory", 9 * GIB)
    machine.set_rocm_memory(7, 101, 2 * GIB)
    machine.set_rocm_memory(7, 103, GIB)
    machine.add_process(8, "on-a-partition").open(
        extra[1], f"drm-client-id:\t1\ndrm-pdev:\t{gpu.address}\ndrm-memory-vram:\t1024 MiB"
    )

    found = device(machine)

    assert_has(found, partitions=4, partition_mode="QPX", vram_total=192 * GIB, vram_used=9 * GIB)
    assert {pid: process["vram"] for pid, process in by_pid(found).items()} == {7: 3 * GIB, 8: GIB}


def test_a_guest_lacks_most_files(machine):
    machine.new_gpu("amdgpu").set(mem_info_vram_total=32 * GIB).set_memory(vram=GIB).plug()
    whole = snapshot(machine)
    assert_has(whole["devices"][0], free=31 * GIB, busy_percent=None, clocks=None, temperatures_c={})
    assert whole["problems"] == []


def test_a_lone_rocm_process_gets_the_load_of_the_card(machine):
    machine.add_kfd_node(machine.add_radeon(used=9 * GIB), 111)
    machine.set_rocm_memory(7, 111, 8 * GIB)
    assert_has(device(machine)["processes"][0], busy_percent=44, busy_is_estimate=True)
    assert "~44 %" in ctl("--sysroot", machine.root).stdout

    machine.set_rocm_memory(8, 111, GIB)
    assert [process["busy_percent"] for process in device(machine)["processes"]] == [None, None]


def test_topology_from_the_hive_and_from_kfd(machine):
    gpus = [machine.add_radeon().set(numa_node=n // 2, local_cpulist="0-7") for n in range(5)]
    for gpu, hops in zip(gpus, ["00 41 02", "41 00 41", "02 41 00"]):
        gpu.set(xgmi_num_hops=hops)
        for number, member in enumerate(gpus[:3], 1):
            link(gpu.dir / f"xgmi_hive_info/node{number}", member.dir)
    nodes = [machine.add_kfd_node(gpu, 100) for gpu in gpus[3:]]
    write(nodes[0] / "io_links/0/properties", "type 11\nnode_from 1\nnode_to 2")
    write(nodes[1] / "io_links/0/properties", "type 2\nnode_from 2\nnode_to 1")

    lines = ctl("topology", "--ascii", "--sysroot", machine.root).stdout.splitlines()

    assert [" ".join(line.split()[2:9]) for line in lines if "0000:" in line] == [
        "x XGMI XGMI/2 - - 0 0-7",
        "XGMI x XGMI - - 0 0-7",
        "XGMI/2 XGMI x - - 1 0-7",
        "- - - x XGMI 1 0-7",
        "- - - - x 2 0-7",
    ]


def test_the_pcie_link_is_the_slots(machine):
    gpu = machine.new_gpu("amdgpu", address="0000:00:01.1/0000:01:00.0/0000:02:00.0/0000:03:00.0")
    gpu.set(uevent="DRIVER=amdgpu")
    gpu.links.pop(0)
    for folder, vendor, lanes in [(gpu.dir.parents[2], 0x1022, 1), (gpu.dir.parents[1], 0x1002, 8),
                                  (gpu.dir.parent, 0x1002, 16), (gpu.dir, 0x1002, 16)]:
        write(folder / "vendor", hex(vendor))
        write(folder / "current_link_width", lanes)
        write(folder / "current_link_speed", "16.0 GT/s PCIe")
    gpu.plug()

    assert_has(device(machine), id="0000:03:00.0", pcie_lanes=8, pcie_gts=16)
