"""Metrics, through the real promtool and node_exporter."""

import os
import re
import subprocess
import urllib.request

import pytest

from support.machine import GIB
from support.programs import SAMPLES, SOURCE, SPILLWAYCTL, ctl, wait_for
from support.serve import Serve, pass_samples
from support.servers import ScriptedOllama, find_program, free_port


@pytest.fixture
def gpu(machine):
    gpu = machine.add_radeon(used=15 * GIB)
    machine.add_apu()
    for pid in (7, 8):
        machine.add_process(pid, 'a"b\\').hold(gpu, vram=2 * GIB, spilled=GIB)
    return gpu


def metrics(machine, *options, **settings):
    return ctl("metrics", "--sysroot", machine.root, *options, **settings).stdout


def test_the_figures_are_in_base_units(machine, gpu):
    lines = metrics(machine).splitlines()
    of_gpu = f'{{gpu="{gpu.address}"'
    assert {
        f"spillway_gpu_free_bytes{of_gpu}}} {GIB}",
        f"spillway_gpu_busy_ratio{of_gpu}}} 0.44",
        f"spillway_gpu_core_clock_hertz{of_gpu}}} 2400000000",
        f'spillway_gpu_level{of_gpu},level="critical"}} 1',
        f"spillway_gpu_spilling{of_gpu}}} 1",
        f'spillway_gpu_holder_bytes{of_gpu},holder="a\\"b\\\\",user="root"}} {4 * GIB}',
    } <= set(lines)
    assert sum(line.startswith("spillway_gpu_power_watts") for line in lines) == 1


def test_two_users_namesakes_are_two_series(machine, gpu):
    machine.add_process(9, 'a"b\\', uid=65534).hold(gpu, vram=GIB)
    assert re.findall(r'holder_bytes.*user="(\w+)"} (\d+)', metrics(machine)) == [
        ("root", str(4 * GIB)), ("nobody", str(GIB))]


def test_the_names_of_version_1_are_all_there_and_documented():
    def list_series(text):
        return {(name, *re.findall(r'(\w+)="', labels))
                for name, labels in re.findall(r"^(\w+)(\S*) ", text, re.MULTILINE)}

    now = list_series(ctl("metrics", "--replay", SAMPLES / "snapshot-1.json").stdout)
    assert list_series((SAMPLES / "metrics-1.prom").read_text()) <= {
        tuple(word for word in series if word != "user") for series in now}
    docs = (SOURCE / "docs/dev/metrics.md").read_text()
    assert [name for name, *_ in now if f"`{name.removeprefix('spillway_')}`" not in docs] == []


def test_promtool_accepts_the_metrics_and_the_rules(machine, gpu):
    promtool = find_program("promtool")
    with ScriptedOllama(machine) as ollama:
        text = metrics(machine, "--server", ollama.url)
    assert "spillway_model_info" in text
    subprocess.run([promtool, "check", "metrics"], input=text, text=True, check=True)
    subprocess.run([promtool, "test", "rules", SAMPLES / "rules-test.yml"], check=True)


def test_the_output_is_replaced_in_one_step_and_node_exporter_serves_it(machine, gpu, tmp_path):
    def scrape():
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            return opener.open(f"http://{address}/metrics").read().decode()
        except OSError:
            return None

    output = tmp_path / "spillway.prom"
    output.write_text("old")
    with output.open() as old:
        assert metrics(machine, "--output", output) == "" and old.read() == "old"
    assert "does not exist" in ctl("metrics", "--demo", "--output", tmp_path / "no/x", status=2).stderr

    address = f"127.0.0.1:{free_port()}"
    with subprocess.Popen([find_program("prometheus-node-exporter"), f"--web.listen-address={address}",
                           "--collector.disable-defaults", "--collector.textfile",
                           f"--collector.textfile.directory={tmp_path}"]) as exporter:
        try:
            served = wait_for(scrape)
        finally:
            exporter.terminate()
    assert "node_textfile_scrape_error 0" in served and "spillway_gpu_spilling{" in served


def test_they_come_from_the_watcher_which_remembers(machine, gpu):
    """By itself it would not know how long a holder has been idle."""
    with Serve(machine, "--sysroot", machine.root, prefix=[]):
        pass_samples(gpu, 3)
        calls = subprocess.run(["strace", "-fe", "openat", SPILLWAYCTL, "metrics", "--sysroot", machine.root],
                               capture_output=True, text=True, check=True,
                               env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"})
    assert "spillway_gpu_holder" in calls.stdout and "mem_info_vram_used" not in calls.stderr
