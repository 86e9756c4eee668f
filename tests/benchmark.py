"""Measures what Spillway costs, and reports it. Nothing here fails for being slow.

    benchmark.py [scan | history | remote | hosts | replay | fit | serve | drivers | guard | queue | scaling |
                  login | app | start | many | soak]...

It needs root, for namespaces of its own. SPILLWAY_REFRESHES sets the length of each run, and
SPILLWAY_CROWDS the numbers of processes.
"""

import contextlib
import json
import os
import random
import re
import resource
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path
from unittest import mock

from scaling import scaling
from support import gguf, history, safetensors
from support.clients import create_node
from support.hub import Hub
from support.jobs import Job
from support.machine import GIB, MIB, Machine, write
from support.programs import BUILD, SAMPLES, SPILLWAY, SPILLWAYCTL, Watcher, ctl, enter_namespaces
from support.programs import set_setting, wait_for
from support.rig import Rig, find_sentinel
from support.serve import Serve, pass_samples
from support.soak import measure, soak, soak_guard
from support.sshd import Farm, list_children
from support.stand_ins import Nvml
from support.terminal import Terminal

REFRESHES = int(os.environ.get("SPILLWAY_REFRESHES", 30))
WARM_UP = 4
SKIPPED = 77


def cpu_ms(pid):
    return time.clock_gettime((~pid << 3) | 2) * 1000


def main_thread_ms(pid):
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e6


def count_wake_ups(pid):
    """How often any of its threads has gone to sleep."""
    return sum(int(re.search(r"^voluntary_ctxt_switches:\s*(\d+)", path.read_text(), re.MULTILINE)[1])
               for path in Path(f"/proc/{pid}/task").glob("*/status"))


def measure_steady(title, pids, clock, change, seconds):
    """Prints what each second costs the processes together, while `change` is called once in each."""
    for second in range(-2 * WARM_UP, seconds):
        if second == 0:
            spent, wake_ups = -sum(map(clock, pids)), -sum(map(count_wake_ups, pids))
        change()
        time.sleep(1)
    spent = (spent + sum(map(clock, pids))) / seconds
    wake_ups = (wake_ups + sum(map(count_wake_ups, pids))) / seconds
    print(f"{title}: {spent:.2f} ms each second ({spent / 10:.3f} % of a core), {wake_ups:.1f} wake-ups, "
          f"{' + '.join(str(measure(pid)['rss_mib']) for pid in pids)} MiB")


def time_command(*command, runs=5):
    """The median CPU time, in milliseconds."""
    def once():
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(command, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000

    return statistics.median(once() for _ in range(runs))


def total_calls(summary):
    return int(summary.splitlines()[-1].split()[3])


def count_calls(*command):
    with tempfile.NamedTemporaryFile("r") as summary:
        subprocess.run(["strace", "-fc", "-o", summary.name, *command], capture_output=True)
        return total_calls(summary.read())


@contextlib.contextmanager
def crowded_machine(n_processes):
    """Yields the machine, its node, and a function that makes the crowd busy for a moment."""
    def stir(order=b"."):
        crowd.stdin.write(order)
        crowd.stdout.readline()

    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Path(folder, "machine"))
        node = create_node(machine.add_radeon())
        with subprocess.Popen([BUILD / "tests/crowd", node, str(n_processes)], bufsize=0,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as crowd:
            crowd.stdout.readline()
            yield machine, node, stir

    # This is the namespace's first process, so the crowd's orphans are its to reap.
    while len(list(Path("/proc").glob("[0-9]*"))) > 40:
        os.wait()


def measure_refreshes(machine, stir):
    """Per refresh: the CPU time of the probe's threads, that of the whole process, and its calls."""
    def refresh(count):
        for _ in range(count):
            stir()
            assert len(watcher.next()["devices"][0]["processes"]) == 20

    with Watcher(machine, interval=1) as watcher, tempfile.NamedTemporaryFile("r") as summary:
        pid = watcher.process.pid
        watcher.until_device(lambda device: device["processes"])
        refresh(5 * WARM_UP)
        whole, main = cpu_ms(pid), main_thread_ms(pid)
        refresh(REFRESHES)
        whole, main = cpu_ms(pid) - whole, main_thread_ms(pid) - main

        with subprocess.Popen(["strace", "-fc", "-o", summary.name, "-p", str(pid)],
                              stderr=subprocess.PIPE) as tracer:
            tracer.stderr.readline()
            refresh(10)
            tracer.send_signal(signal.SIGINT)
            tracer.stderr.read()
        return (whole - main) / REFRESHES, whole / REFRESHES, total_calls(summary.read()) / 10


def scan():
    for n_processes in map(int, os.environ.get("SPILLWAY_CROWDS", "400 4000").split()):
        with crowded_machine(n_processes) as (machine, node, stir):
            baseline = time_command("fuser", node)
            print(f"{n_processes} processes, fuser: {baseline:.0f} ms, {count_calls('fuser', node)} calls")
            for load, action in [("idle", lambda: None), ("busy", stir), ("churn", lambda: stir(b"+"))]:
                probe, whole, calls = measure_refreshes(machine, action)
                print(f"  {load}: refresh {probe:.2f} ms (1/{baseline / probe:.0f}), "
                      f"watch --json {whole:.2f} ms (1/{baseline / whole:.0f}), {calls:.0f} calls")

            free = SPILLWAYCTL, "free", "--sysroot", machine.root
            print(f"  free: {time_command(*free):.0f} ms, {count_calls(*free)} calls")


def jitter(machine):
    machine.gpus[0].set_memory(vram=GIB + random.randrange(32 * MIB))
    machine.gpus[0].set(gpu_busy_percent=random.randrange(100))


def serve():
    """It keeps the history, and has no bus."""
    with crowded_machine(400) as (machine, _, _):
        with Serve(machine, "--interval", 1) as running:
            measure_steady("serve", [running.process.pid], cpu_ms, lambda: jitter(machine), 2 * REFRESHES)
        with Serve(machine, "--interval", 1, "--guard", "end") as running:
            measure_steady("serve with the guard and its sentinel",
                           [running.process.pid, find_sentinel(running.process)], cpu_ms,
                           lambda: jitter(machine), 2 * REFRESHES)


def read_time(event):
    return datetime.fromisoformat(event["time"]).timestamp()


@contextlib.contextmanager
def rigged():
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Rig(Machine(Path(folder, "m")))) as rig:
        yield rig


def load_too_much():
    """The seconds by which the warning precedes the spill, and the pause follows 1 GiB of spill."""
    with rigged() as rig:
        rig.start("editor", 7 * GIB)
        job = rig.start("load.py")
        with rig.serve("--interval", 1, "--guard", "pause") as running:
            time.sleep(5 + random.random())
            spilled_at = rig.load(job, 19 * GIB, 8)
            return (spilled_at - read_time(running.wait_for_event("forecast")),
                    read_time(running.wait_for_event("remedy")) - spilled_at - 8 / 19)


def run_out_of_ram():
    """The seconds from RAM falling short to the process being stopped, and the sentinel's figures."""
    with rigged() as rig:
        job = rig.start("game", 24 * GIB, 4 * GIB)
        with rig.serve("--interval", 1, "--guard", "pause") as running:
            pid = find_sentinel(running.process)
            time.sleep(2)
            before = cpu_ms(pid)
            time.sleep(5)
            spent = (cpu_ms(pid) - before) / 5
            time.sleep(random.random())

            rig.set_room(GIB)
            start = time.monotonic()
            while not job.is_stopped:
                time.sleep(0.002)
            locked = re.search(r"VmLck:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]
            return time.monotonic() - start, spent, int(locked) / 1024


def guard(runs=10):
    leads, runaways = zip(*(load_too_much() for _ in range(runs)))
    print(f"19 GiB in 8 s beside 7 of 24: told {min(leads):.2f} to {max(leads):.2f} s before the spill, "
          f"paused {min(runaways) * 1000:.0f} to {max(runaways) * 1000:.0f} ms after it ran away")
    delays, costs, sizes = zip(*(run_out_of_ram() for _ in range(runs)))
    print(f"RAM falls short at once: stopped after {min(delays) * 1000:.0f} to {max(delays) * 1000:.0f} ms")
    print(f"The armed sentinel: {statistics.mean(costs) / 10:.3f} % of a core, {max(sizes):.1f} MiB locked")


def write_recording(path, n_samples, n_gpus, n_processes, spread=MIB):
    """Every process changes its load with every sample, and its size by up to `spread`."""
    chance = random.Random(1)
    with open(path, "w") as file:
        for second in range(n_samples):
            devices = [{
                "id": f"gpu{gpu}", "vram_total": 80 * GIB, "vram_used": chance.randrange(60 * GIB),
                "processes": [{"pid": pid, "name": f"worker{pid}", "user": "demo", "elapsed_s": second,
                               "vram": pid * 100000 + chance.randrange(spread), "gtt": MIB,
                               "busy_percent": chance.randrange(9)}
                              for pid in range(gpu + 1, n_processes + 1, n_gpus)],
            } for gpu in range(n_gpus)]
            print(json.dumps({"format": 1, "boottime_s": second, "devices": devices}), file=file)


@contextlib.contextmanager
def on_desktop():
    from support.desktop import Desktop

    for key in ("background-explained", "start-offered"):
        set_setting(key, "true")
    with mock.patch.dict(os.environ), contextlib.closing(Desktop()) as desktop:
        os.environ.update(XDG_CONFIG_HOME=os.environ["XDG_STATE_HOME"], GTK_A11Y="none")
        yield desktop


def login():
    """With the history, notifications, and an icon in a real panel."""
    from support.panel import CONFIG, Panel

    with crowded_machine(400) as (machine, _, _), on_desktop() as desktop:
        write(desktop.dir / "config/xfce4/xfconf/xfce-perchannel-xml/xfce4-panel.xml", CONFIG)
        panel = Panel(desktop)
        with desktop.launch("--background", prefix=history.as_this_machine(machine)) as running:
            panel.wait_for_icon()
            measure_steady("From login", running.pids + running.watchers, cpu_ms, lambda: jitter(machine),
                           2 * REFRESHES)


def app():
    with crowded_machine(400) as (machine, _, _), on_desktop() as desktop:
        with desktop.launch(prefix=history.as_this_machine(machine)) as running:
            wait_for(lambda: running.windows() and running.watchers)
            measure_steady("The window with 20 clients, and its watcher", running.pids + running.watchers,
                           cpu_ms, lambda: jitter(machine), REFRESHES)


def start():
    """Wall-clock times. The window's figures are there once the place of the free memory has text."""
    def time_status():
        times = []
        for _ in range(11):
            time.sleep(random.random())
            times.append(time_wall(lambda: subprocess.check_output([SPILLWAYCTL, *options])))
        return f"{statistics.median(times):.0f} ms"

    def time_window():
        began = time.monotonic()
        process = desktop.start(SPILLWAY, *options)
        while len(desktop.list_colors(150, 20, 40, 165)) < 30:
            time.sleep(0.005)
        spent_ms = (time.monotonic() - began) * 1000
        desktop.stop(process)
        wait_for(lambda: len(desktop.list_colors(150, 20, 40, 165)) == 1)
        return spent_ms

    with crowded_machine(400) as (machine, _, _), on_desktop() as desktop:
        options = "--sysroot", machine.root
        print("status by itself:", time_status())
        with Serve(machine, *options, "--interval", 1, prefix=[]):
            time.sleep(WARM_UP)
            print("status where a watcher runs:", time_status())
            times = [time_window() for _ in range(7)]
            print(f"From the app's start to its figures: {statistics.median(times):.0f} ms")


def many():
    with on_desktop() as desktop:
        for title, spread in [("neighbours trade places", MIB), ("all are shuffled", 16 * GIB)]:
            write_recording(desktop.dir / "many", REFRESHES + 4 * WARM_UP, 8, 2000, spread)
            with desktop.launch("--replay", desktop.dir / "many") as running:
                measure_steady(f"Main thread, 8 GPUs and 2,000 processes, {title}", [running.process.pid],
                               main_thread_ms, lambda: None, REFRESHES)


def time_wall(action):
    start = time.monotonic()
    action()
    return (time.monotonic() - start) * 1000


def stored():
    """A full store: 30 days of two GPUs, and their last hour at the shortest interval."""
    now_ms = int(time.time() * 1000)
    shutil.rmtree(history.get_path().parent, ignore_errors=True)
    history.install_sample(now_ms)
    history.query("INSERT INTO gpus VALUES (2, 'second', 'Second')")
    for gpu in (1, 2):
        history.add_minutes(gpu, now_ms - 30 * 86400000, now_ms,
                            lambda _: random.randrange(8 * GIB, 16 * GIB))
    print(f"30 days of two GPUs: {history.get_path().stat().st_size / MIB:.1f} MiB")

    command = [SPILLWAYCTL, "history", "--since", "30d", "--gpu", "0"]
    times = [time_wall(lambda: subprocess.run(command, capture_output=True, check=True)) for _ in range(5)]
    print(f"Reading 30 days of one, from start to exit: {statistics.median(times):.0f} ms")

    columns = ", ".join(row[1] for row in history.query("PRAGMA table_info(minutes)")[2:])
    history.query(f"INSERT OR IGNORE INTO samples SELECT gpu, {now_ms} - ({now_ms} - time_ms) / 600, "
                  f"{columns} FROM minutes WHERE time_ms > {now_ms} - 600 * 3600000")
    print(f"With an hour of samples at 0.1 s: {history.get_path().stat().st_size / MIB:.1f} MiB")


def jobs():
    """100,000 jobs of 20 users, spread over 29 days. The command also takes a sample of this machine."""
    now_ms = int(time.time() * 1000)
    shutil.rmtree(history.get_path().parent, ignore_errors=True)
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Path(folder))
        gpu = machine.add_radeon()
        with Serve(machine):
            pass_samples(gpu, 3)
        history.add_jobs((now_ms - number * 25000, 20000, f"run{number % 50}.py") for number in range(100000))

        command = [*history.as_this_machine(machine), SPILLWAYCTL, "jobs", "--by", "user", "--since", "30d"]
        for beside in ("no watcher", "a watcher"):
            with Serve(machine) if beside == "a watcher" else contextlib.nullcontext():
                time.sleep(1)
                times = [time_wall(lambda: subprocess.run(command, capture_output=True, check=True))
                         for _ in range(5)]
            print(f"jobs --by user, beside {beside}: {statistics.median(times):.0f} ms")
    print(f"The store: {history.get_path().stat().st_size / MIB:.1f} MiB")


def remote():
    """The other machine is this one, behind a stand-in for ssh."""
    now_ms = int(time.time() * 1000)
    shutil.rmtree(history.get_path().parent, ignore_errors=True)
    history.install_sample(now_ms)
    for gpu in range(1, 9):
        history.query("INSERT OR IGNORE INTO gpus VALUES (?1, 'gpu' || ?1, 'GPU')", gpu)
        history.add_minutes(gpu, now_ms - 30 * 86400000, now_ms, lambda _: random.randrange(16 * GIB))

    ssh = history.get_path().with_name("ssh")
    ssh.write_text('#!/bin/sh\nexec sh -c "$4"')
    ssh.chmod(0o755)
    result = subprocess.run(["time", "-f", "%e %M", SPILLWAYCTL, "history", "--since", "30d", "--json",
                             "--connect", "farm", "--remote-command", SPILLWAYCTL], capture_output=True,
                            check=True, env={**os.environ, "PATH": f"{ssh.parent}:{os.environ['PATH']}"})
    seconds, peak = map(float, result.stderr.split()[-2:])
    print(f"history --connect, 30 days of 8 GPUs, {len(result.stdout) / MIB:.0f} MiB of JSON: {seconds} s, "
          f"{peak / 1024:.0f} MiB of RSS")
    shutil.rmtree(ssh.parent)


def hosts():
    """The live view of 20 hosts, each behind a real sshd, with 8 GPUs and a job on each of those."""
    def change():
        for host in farm.hosts.values():
            jitter(host.machine)

    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        farm = Farm(Path(folder, "farm"))
        stack.callback(farm.stop)
        for number in range(20):
            machine = farm.add(f"gpu{number}", *[GIB] * 8).machine
            for pid, gpu in enumerate(machine.gpus, 1000):
                machine.add_process(pid, "python", ["python", "train.py"]).hold(gpu, vram=GIB)

        terminal = stack.enter_context(Terminal("watch", "--interval", 1, *farm.options, size=(120, 50),
                                                env=[f"PATH={farm.env['PATH']}"]))
        terminal.expect("20 of 20", "train.py")
        (pid,) = list_children(int(terminal.tmux("display", "-p", "#{pane_pid}")))
        measure_steady("watch with 20 hosts of 8 GPUs", [pid], cpu_ms, change, REFRESHES)
        measure_steady("One of its ssh", list_children(pid)[:1], cpu_ms, change, REFRESHES)


def replay():
    """Each snapshot is a real one, with 20 processes."""
    sample = json.loads((SAMPLES / "snapshot-1.json").read_text())
    processes = sample["devices"][0]["processes"]
    processes[:] = [{**processes[pid % len(processes)], "pid": pid} for pid in range(1, 21)]
    for hours in (1, 10):
        with tempfile.NamedTemporaryFile("w") as file:
            for second in range(hours * 3600):
                print(json.dumps({**sample, "boottime_s": second}, separators=(",", ":")), file=file)
            file.flush()
            start = time.monotonic()
            with subprocess.Popen([SPILLWAYCTL, "--replay", file.name], stdout=subprocess.PIPE) as child:
                while child.poll() is None:
                    with contextlib.suppress(OSError, TypeError):
                        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text())[1]
                    time.sleep(0.01)
            print(f"{hours} h, {file.tell() / MIB:.0f} MiB, counted and sought to its end: "
                  f"{time.monotonic() - start:.2f} s, {int(peak) / 1024:.0f} MiB of RSS")


def fit():
    """The tokenizer has as many tokens, merges and kinds of token as the largest in use."""
    def measure_command(*arguments, is_remembered):
        def once():
            if not is_remembered:
                shutil.rmtree(Path(os.environ["XDG_CACHE_HOME"], "spillway"), ignore_errors=True)
            return time_wall(lambda: subprocess.run(command, capture_output=True, check=True))

        command = [SPILLWAYCTL, "fit", "--sysroot", machine.root, *arguments]
        times = [once() for _ in range(11)]
        shutil.rmtree(Path(os.environ["XDG_CACHE_HOME"], "spillway"), ignore_errors=True)
        peak = subprocess.run(["time", "-f", "%M", *command], capture_output=True).stderr.split()[-1]
        return f"{statistics.median(times):.0f} ms, {int(peak) / 1024:.1f} MiB of RSS"

    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Path(folder, "machine"))
        machine.add_radeon(vram=96 * GIB)
        model = gguf.large(60, vocabulary=262144)
        model.keys["tokenizer.ggml.token_type"] = [1] * 262144
        model.keys["tokenizer.ggml.merges"] = [f"word {number}" for number in range(514906)]
        print(f"60 GiB with a header of {len(model.pack()[0]) / MIB:.0f} MiB:",
              measure_command(model.write(Path(folder, "big.gguf")), is_remembered=False))

        with contextlib.closing(Hub(Path(folder, "hub"))) as hub:
            for number in range(10):
                model.write(hub.root / f"acme/a/a-Q{number}_K.gguf")
            for address in ("hf:acme/a/a-Q4_K.gguf", "hf:acme/a"):
                hub.traffic = hub.store.traffic = 0
                hub.store.requests.clear()
                ctl("fit", "--sysroot", machine.root, address, env=hub.env)
                print(f"{address}, of 10 such files: {(hub.traffic + hub.store.traffic) / MIB:.1f} MiB in "
                      f"{len(hub.store.requests)} ranges")

        dense, mixture = safetensors.dense(80, 8, gib=0), safetensors.dense(48, 4, gib=0)
        dense.tensors = {f"model.layers.{layer}.part{part}.weight": ("BF16", [140 * GIB // 1440])
                         for layer in range(80) for part in range(9)}
        mixture.tensors = {f"model.layers.{layer}.mlp.experts.{expert}.{part}_proj.weight":
                           ("BF16", [140 * GIB // 36864])
                           for layer in range(48) for expert in range(128) for part in ("gate", "up", "down")}
        for checkpoint in (dense, mixture):
            print(f"140 GiB in 30 shards, with {len(checkpoint.tensors)} tensors:",
                  measure_command(checkpoint.write(Path(folder, "shards"), 30), "--free", "200G",
                                  is_remembered=False))

        for number in range(100):
            gguf.large(8 + number).write(Path(folder, f"models/{number}.gguf"))
        set_setting("model-folders", f"['{folder}/models']")
        print("100 remembered models:", measure_command(is_remembered=True))


def queue():
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        machine = Machine(Path(folder, "machine"))
        gpus = [machine.add_radeon(used=15 * GIB) for _ in range(4)]
        jobs = []
        for _ in range(50):
            jobs.append(stack.enter_context(Job(machine, "--need", "10G")))
            jobs[-1].read_warning("Waiting")

        before = sum(cpu_ms(job.pid) for job in jobs)
        time.sleep(60)
        print(f"50 waiters: {(sum(cpu_ms(job.pid) for job in jobs) - before) / 600:.2f} % of a core")

        # Room appears in turn because a stranger leaves, and because a job ends.
        delays = []
        for first, second in zip(jobs[0:40:2], jobs[1:40:2]):
            for job, make_room in ((first, lambda: gpus[0].set_memory(vram=GIB)), (second, first.finish)):
                time.sleep(0.3 + random.random() / 4)
                start = time.monotonic()
                make_room()
                job.wait_for_start()
                delays.append(time.monotonic() - start)
            gpus[0].set_memory(vram=15 * GIB)
            time.sleep(0.1)
            second.finish()
        print(f"From room to the command's first output, {len(delays)} times: "
              f"median {statistics.median(delays) * 1000:.0f} ms, at most {max(delays) * 1000:.0f} ms")


def long_soak():
    with on_desktop() as desktop:
        print("The app and its watcher after 20,000 and 100,000 samples:",
              *soak(desktop, Machine(desktop.dir / "machine"), 100000))
    with tempfile.TemporaryDirectory() as folder:
        print("serve and its sentinel after 40 and 200 remedies, and the samples:",
              *soak_guard(Machine(Path(folder, "machine")), 200))


def trace_reads(pid, seconds):
    """The paths that it reads in that time, with repeats."""
    with tempfile.NamedTemporaryFile("r") as log:
        subprocess.run(["timeout", str(seconds), "strace", "-fy", "-e", "read,pread64", "-o", log.name, "-p",
                        str(pid)], capture_output=True)
        return re.findall(r"read(?:64)?\(\d+<([^>]*)>", log.read())


def drivers(seconds=120):
    """Calls into the drivers in each second, with a Radeon that has 20 clients and a GeForce."""
    with crowded_machine(400) as (machine, _, _):
        nvml = Nvml(machine)
        nvml.add(compute=[100000, GIB], loads=[100000, 0, 50], celsius=[60, 90], compute_mode=0,
                 ecc=[0, 0], rows=[0, 0, 0, 0])
        for title, command in [("In view", ["watch", "--json"]), ("In the background", ["serve"])]:
            with subprocess.Popen([SPILLWAYCTL, *command, "--sysroot", machine.root, "--interval", "1"],
                                  stdout=subprocess.DEVNULL, env={**os.environ, **nvml.env}) as process:
                time.sleep(WARM_UP)
                before = len(nvml.calls())
                paths = trace_reads(process.pid, seconds)
                n_nvml = len(nvml.calls()) - before
                process.terminate()

            own = [path for path in paths if path.startswith(str(machine.gpus[0].dir))]
            n_memory = sum("mem_info" in path for path in own)
            print(f"{title}: {sum('/fdinfo/' in path for path in paths) / seconds:.1f} fdinfo reads, "
                  f"{n_memory / seconds:.1f} totals, "
                  f"{(len(own) - n_memory) / seconds:.1f} other files of the GPU, "
                  f"{n_nvml / seconds:.2f} NVML calls")


def laptop(runs=5):
    """From a load on an NVIDIA card that is being left to sleep, to `serve`'s event."""
    for title, is_new in [("a new program", True), ("one that had the card open", False)]:
        delays = []
        for _ in range(runs):
            with tempfile.TemporaryDirectory() as folder:
                delays.append(time_load_in_pause(Machine(Path(folder, "machine")), is_new))
        print(f"A load by {title}, {runs} times: told after {min(delays):.1f} to {max(delays):.1f} s")


def time_load_in_pause(machine, is_new):
    nvml = Nvml(machine)
    nvml.add(memory=[16 * GIB, 0, 4 * GIB], compute=[7, 4 * GIB]).set_power("active", delay_ms=60000)
    old = machine.add_process(7, "python").open_cuda()
    with subprocess.Popen([SPILLWAYCTL, "serve", "--sysroot", machine.root], stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, env={**os.environ, **nvml.env}) as process:
        time.sleep(4 + random.random())
        assert not nvml.is_started()
        start = time.monotonic()
        if is_new:
            machine.add_process(8, "llama-server").open_cuda()
        else:
            old.set_usage(cpu_s=0.5, rss=GIB)
        nvml.set("gpu0", memory=[16 * GIB, 0, 15 * GIB])
        process.stdout.readline()
        process.terminate()
        return time.monotonic() - start


PARTS = {"scan": scan, "history": stored, "jobs": jobs,
         "remote": remote, "replay": replay, "fit": fit, "serve": serve,
         "guard": guard, "drivers": drivers, "laptop": laptop, "queue": queue, "scaling": scaling,
         "hosts": hosts}
if SPILLWAY.exists():
    PARTS.update(login=login, app=app, start=start, many=many, soak=long_soak)

if __name__ == "__main__":
    if os.geteuid() != 0:
        print("The benchmark needs root")
        sys.exit(SKIPPED)

    enter_namespaces()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(GSETTINGS_BACKEND="keyfile", XDG_CONFIG_HOME=home, XDG_STATE_HOME=home,
                          XDG_CACHE_HOME=home, XDG_RUNTIME_DIR=home)
        for name in sys.argv[1:] or PARTS:
            PARTS[name]()
