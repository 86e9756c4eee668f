"""The records of real processes: their exit statuses, restarts of the watcher, the queue and a webhook."""

import http.server
import json
import os
import queue
import re
import signal
import subprocess
import threading
from types import SimpleNamespace

import pytest

from support import history, night
from support.jobs import Job as Run, wait_for_waiters
from support.machine import GIB
from support.programs import PATIENCE_S, SOURCE, assert_has, ctl, needs_root, wait_for
from support.serve import Serve, pass_samples

pytestmark = needs_root

TELLS_STATUS = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) >= (6, 15)
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}


def serve(rig, *options, **settings):
    """It takes the rig for the real machine, and so keeps a store."""
    rig.options = []
    return rig.serve(*options, prefix=history.as_this_machine(rig.machine), **settings)


def ask(rig, *options):
    return ctl("jobs", *options, prefix=[*rig.prefix, *history.as_this_machine(rig.machine)]).stdout


def wait_for_stored(label, state):
    def find():
        return history.get_path().exists() and history.query("PRAGMA user_version") == [(3,)] and \
            history.query("SELECT begin_ms FROM jobs WHERE label = ? AND state = ?", label, state)

    return wait_for(find, f"{label} to be stored as {state}")


@pytest.fixture
def webhook():
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            posts.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    posts = queue.Queue()
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        (line,) = re.findall(r"^jq .*curl .*", (SOURCE / "docs/recipes.md").read_text(), re.MULTILINE)
        yield SimpleNamespace(next=lambda: posts.get(timeout=PATIENCE_S), command=line.replace(
            "https://chat.example.org/hook", f"http://127.0.0.1:{server.server_port}/"))
        server.shutdown()


def test_run_the_event_and_jobs_tell_the_same(rig, webhook):
    notebook = rig.start("foreign", 3 * GIB)
    with serve(rig, "--alert-events", "exit", "--alert-command", webhook.command) as watcher, \
            Run(rig.machine, command=night.get_command(rig), prefix=rig.prefix) as run:
        wait_for_stored("foreign", "running")
        wait_for(lambda: os.readlink(f"/proc/{run.pid}/exe").endswith("spillwayctl"))
        rig.serves.append(SimpleNamespace(process=run))
        train = night.begin(rig, run)
        wait_for_stored("train.py", "running")
        pass_samples(rig.gpu, 30)
        notebook.hold(9 * GIB)
        pass_samples(rig.gpu, 30)
        night.fail(rig, run, train)

        assert night.SENTENCE in ask(rig)
        assert night.SENTENCE in run.stderr.read().decode()
        assert_has(watcher.wait_for_event("exit"), label="train.py", pid=train.pid, exit_status=1, level="ok")
        text = webhook.next()["text"].replace("\u202f", " ")
        assert text.startswith(f"{os.uname().nodename}: Radeon") and text.endswith(night.SENTENCE)
        assert "foreign" not in ask(rig, "train").partition("Ended")[0]
        assert watcher.list_events("begin") == []

    assert not any(b"hunter2" in path.read_bytes() for path in history.get_path().parent.iterdir())


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_record_outlives_its_watcher(rig, how):
    notebook, brief = rig.start("foreign", 3 * GIB), rig.start("brief", GIB)
    with subprocess.Popen(night.get_command(rig), **PIPES) as process:
        train = night.begin(rig, process)
        with serve(rig) as first:
            begin = wait_for_stored("train.py", "running")
            first.stop(how)

        brief.hold(0).process.communicate()
        rig.jobs.remove(brief)
        notebook.hold(9 * GIB)
        assert "brief ended at" in ask(rig)
        with serve(rig) as second:
            wait_for_stored("brief", "ended")
            pass_samples(rig.gpu, 3)
            night.fail(rig, process, train)
            assert second.wait_for_event("exit")["exit_status"] == (1 if TELLS_STATUS else None)
            assert wait_for_stored("train.py", "ended") == begin

    (job,) = json.loads(ask(rig, "train", "--json"))["jobs"]
    assert job["grower"]["grew"] == 6 * GIB and len(history.query("SELECT * FROM jobs")) == 3


def test_a_job_whose_largest_process_ends_between_two_watchers_goes_on(rig):
    parent, large, small = rig.start_family("sweep.py", 2, shares=False)
    large.hold(4 * GIB), small.hold(GIB)
    with serve(rig):
        begin = wait_for_stored("sweep.py", "running")

    os.kill(large.hold(0).pid, signal.SIGKILL)
    wait_for(lambda: large.has_ended)
    rig.jobs.remove(large)
    with serve(rig):
        pass_samples(rig.gpu, 5)
    assert history.query("SELECT begin_ms, state, pid FROM jobs") == [(*begin[0], "running", small.pid)]


def test_the_webhook_gets_a_hostile_name_as_text(machine, gpu, webhook):
    name = 'a"$(b)`c`\\ é'
    machine.add_process(7, name).hold(gpu, vram=14 * GIB)
    gpu.set_memory(vram=15 * GIB)
    command = f'test "$SPILLWAY_HOLDER_USER" = root && {webhook.command}'
    with Serve(machine, "--sysroot", machine.root, "--alert-command", command, prefix=[]) as watcher:
        line = watcher.wait_for_lines(1)[0]
        assert name in line and webhook.next()["text"].split() == ["desk:", *line.split()[2:]]


def test_the_queue_is_listed_and_a_waiter_can_be_cancelled(rig, start_job):
    def list_waiters():
        jobs = json.loads(ctl("jobs", "--json", *rig.options).stdout)["jobs"]
        return [(job["place"], job["label"], job["pid"], job["need"]) for job in jobs if job["place"]]

    rig.gpu.set_memory(vram=20 * GIB)
    runs = []
    for command in ("python3 -u first.py", "env A=b.py python3 second.py"):
        runs.append(start_job("--need", "15G", command=command.split()))
        wait_for_waiters(rig.machine, len(runs))

    assert list_waiters() == [(1, "first.py", runs[0].pid, 15 * GIB), (2, "second.py", runs[1].pid, 15 * GIB)]
    assert re.search(rf"1 +{runs[0].pid} +first.py +root +15.0.GiB +\d+.s", ctl("jobs", *rig.options).stdout)
    assert ctl("end", runs[0].pid, *rig.options).stdout == "first.py has ended.\n"
    assert runs[0].wait(PATIENCE_S) != 0 and list_waiters() == [(1, "second.py", runs[1].pid, 15 * GIB)]
