"""`spillwayctl jobs` and the events of jobs, on recordings and on stores that are made up."""

import csv
import json
import re
import time

import pytest

from support import history
from support.machine import GIB, MIB
from support.programs import assert_has, ctl
from support.serve import Serve, pass_samples
from support.story import Story


class Night(Story):
    def __init__(self, path):
        super().__init__(path)
        self.gpu = {"busy_percent": 90}

    def start(self, label, gib, uid=1000, busy=0, kind="script", **keys):
        self.add(label, kind, gib * GIB, uid=uid, user=f"user{uid - 999}", busy_percent=busy, **keys)
        return self.processes[label]

    def end(self, label, *statuses):
        """Each of `statuses` is what one more sample tells of its exit."""
        process = self.processes.pop(label)
        for status in statuses:
            self.wait(1)
            exits = [{"pid": process["pid"], "job": process.get("job", process["pid"]), "status": status}]
            self.lines[-1] = json.dumps({**json.loads(self.lines[-1]), "exits": exits})
        self.wait(1)

    def ask(self, command, *options):
        self.path.write_text("\n".join(self.lines) + "\n")
        return ctl(command, "--replay", self.path, *options, env={"TZ": "UTC", "COLUMNS": "120"}).stdout

    def list_jobs(self, *options):
        return {job["label"]: job for job in json.loads(self.ask("jobs", "--json", *options))["jobs"]}

    def list_events(self, kind):
        return [event for event in map(json.loads, self.ask("serve", "--json").splitlines())
                if event["event"] == kind]


@pytest.fixture
def night(tmp_path):
    return Night(tmp_path / "night.jsonl")


def crowd_out(night, *statuses, gib=11):
    night.start("explore.ipynb", 3, uid=1001)
    night.start("clock", 0.2)
    night.wait(10)
    night.start("train.py", gib, busy=90)
    night.wait(20)
    night.grow("explore.ipynb", GIB, 6)
    night.wait(85)
    night.end("train.py", *statuses)
    night.grow("explore.ipynb", GIB, 5)


def test_who_took_its_room(night):
    crowd_out(night, None, None, 1)
    jobs = night.list_jobs()
    assert list(jobs) == ["explore.ipynb", "train.py"]
    assert_has(jobs["train.py"], state="ended", user="user1", pid=102, gpus=["gpu"], peak=11 * GIB, gpu_s=110,
               busy_s=110, idle_s=0, exit_status=1, begin="2026-01-01T10:00:10.000Z",
               end="2026-01-01T10:02:00.000Z", free_at_end=4 * GIB - int(0.2 * GIB),
               grower={"label": "explore.ipynb", "user": "user2", "pid": 100, "grew": 6 * GIB})
    assert_has(jobs["explore.ipynb"], state="running", end=None, busy_s=0, free_at_end=None, grower=None)

    sentence = "10:02 with status 1. It held 11.0 GiB, and 3.8 GiB were free. " \
               "explore.ipynb (user2) had taken 6.0 GiB since it began."
    for command in ("jobs", "serve"):
        assert sentence in night.ask(command).replace("\u202f", " ")
        assert "train.py (user1) failed at" in night.ask(command)
    assert "It was PID 102 of user1, from " in night.ask("jobs")
    (event,) = night.list_events("exit")
    assert_has(event, gpu="gpu", **jobs["train.py"])


@pytest.mark.parametrize("statuses, gib, verb, n_events", [
    ([0], 11, "finished", 0),
    ([130], 11, "was stopped", 0), ([], 11, "ended", 1), ([None], 11, "ended", 1), ([137], 0.9, "failed", 0)])
def test_only_a_large_job_that_may_have_failed_is_an_event(night, statuses, gib, verb, n_events):
    crowd_out(night, *statuses, gib=gib)
    assert f"train.py (user1) {verb} at" in night.ask("jobs") and len(night.list_events("exit")) == n_events


def test_what_shrank_again_or_is_on_another_gpu_took_no_room(night):
    other = {"pid": 7, "name": "elsewhere", "vram": GIB}
    night.other_gpus = [{"id": "second", "vram_total": 24 * GIB, "vram_used": GIB, "processes": [other]}]
    night.start("train.py", 11)
    night.wait(2)
    night.start("passing", 5)
    other["vram"] = 9 * GIB
    night.wait(2)
    night.processes["passing"]["vram"] = 255 * MIB
    night.wait(2)
    night.end("train.py", 1)
    assert night.list_jobs()["train.py"]["grower"] is None and night.list_events("exit") == []
    assert list(night.list_jobs("--gpu", "second")) == ["elsewhere"]


def test_the_workers_of_several_gpus_are_one_job(night):
    worker = {"pid": 7, "job": 5, "name": "train.py", "vram": 2 * GIB, "busy_percent": 0, "user": "user1"}
    night.other_gpus = [{"id": "second", "vram_total": 8 * GIB, "vram_used": 7 * GIB, "processes": [worker]}]
    night.start("train.py", 3, busy=50, job=5, workload="bert 4711")
    night.wait(11)
    night.other_gpus[0]["processes"] = []
    night.end("train.py", 3)
    assert_has(night.list_jobs("BERT")["train.py"], gpus=["gpu", "second"], peak=5 * GIB, gpu_s=20, busy_s=10,
               free_at_end=GIB, exit_status=3)
    assert "train.py (bert 4711) failed" in night.ask("jobs")


def test_a_job_that_gets_another_number_has_neither_ended_nor_grown(night):
    orphan = night.start("other.py", 9, job=6)
    night.start("train.py", 11)
    night.wait(3)
    orphan["job"] = orphan["pid"]
    night.wait(3)
    night.end("train.py", 1)
    assert night.list_events("exit") == [] and night.ask("jobs").count("other.py") == 1


@pytest.mark.parametrize("left_gib", [0, 5])
def test_a_job_is_told_as_it_was_before_its_teardown(night, left_gib):
    night.start("explore.ipynb", 12)
    process = night.start("train.py", 11)
    night.wait(20)
    process["vram"] = left_gib * GIB
    night.wait(3)
    night.end("train.py")
    assert_has(night.list_jobs()["train.py"], held=11 * GIB, free_at_end=GIB)


def test_only_the_gpus_that_a_job_is_still_on_count(night):
    worker = {"pid": 7, "job": 5, "name": "train.py", "vram": 8 * GIB}
    second = {"id": "second", "vram_total": 24 * GIB, "vram_used": 23 * GIB, "processes": [worker]}
    night.other_gpus = [second]
    night.start("train.py", 1, job=5)
    night.wait(2)
    night.end("train.py")
    night.start("innocent", 12)
    second["processes"].append({"pid": 8, "name": "guilty", "vram": 3 * GIB})
    night.wait(2)
    second["processes"].remove(worker)
    night.wait(1)
    (event,) = night.list_events("exit")
    assert (event["gpu"], event["grower"]["label"]) == ("second", "guilty")


@pytest.mark.parametrize("main, helper, status", [(0, 1, 0), (137, 0, 137), (143, 1, 1)])
def test_the_status_of_several_processes(night, main, helper, status):
    night.start("main.py", 11, job=5)
    night.start("helper.py", 5, job=5)
    night.wait(2)
    night.end("main.py")
    night.processes.clear()
    night.wait(1)
    exits = [{"pid": 100, "job": 5, "status": main}, {"pid": 101, "job": 5, "status": helper}]
    night.lines[-1] = json.dumps({**json.loads(night.lines[-1]), "exits": exits})
    assert night.list_jobs()["main.py"]["exit_status"] == status


def test_a_gpu_that_cannot_be_read_ends_no_job(night):
    process = night.start("train.py", 11)
    night.wait(2)
    night.gpu["state"] = "stalled"
    night.end("train.py")
    night.gpu["state"], night.processes["train.py"] = "active", process
    night.wait(2)
    assert_has(night.list_jobs()["train.py"], state="running", begin="2026-01-01T10:00:00.000Z")


@pytest.mark.parametrize("server, status, words", [
    (None, 137, "failed at .* with status 137 .Killed."), (None, 143, "was stopped at"),
    (None, 130, "was stopped at"), ("ollama", 137, "ended at"), ("ollama", 139, "failed at"),
    ("comfyui", 137, "failed at")])
def test_a_signal_is_a_failure_only_if_nobody_meant_it(night, server, status, words):
    night.servers = [{"url": "http://127.0.0.1:8080", "kind": server}] if server else []
    night.start("qwen", 9, kind="model" if server else "script")
    night.wait(5)
    night.end("qwen", status)
    assert re.search(f"qwen {words}", night.ask("jobs"))


def test_a_job_whose_launcher_stops_it_for_a_workers_crash_has_failed(night):
    pid = night.start("train.py", 9, job=5)["pid"]
    night.wait(5)
    night.end("train.py")
    exits = [{"pid": pid, "job": 5, "status": 143}, {"pid": 7, "job": 5, "status": 134}]
    night.lines[-1] = json.dumps({**json.loads(night.lines[-1]), "exits": exits})
    assert night.list_jobs()["train.py"]["exit_status"] == 134


def test_a_job_is_idle_only_for_as_long_as_all_of_its_processes(night):
    night.start("train.py", 9, job=5, idle_s=3600)
    night.start("worker", 1, job=5, idle_s=2)
    night.wait(3)
    assert night.list_jobs()["train.py"]["idle_s"] == 4


def test_who_sits_idle_is_told_once(night):
    notebook = night.start("explore.ipynb", 9, uid=1001, busy=50)
    night.start("small.py", 2)
    night.start("qwen3", 5, kind="model")
    night.start("unknown.py", 3, busy=None)
    night.start("loading.py", 3, cpu_percent=100)
    night.wait(100)
    notebook["busy_percent"] = 0
    night.wait(1799)
    assert night.list_events("idle") == []

    night.wait(200)
    (event,) = night.list_events("idle")
    assert_has(event, label="explore.ipynb", user="user2", idle_s=1800, held=9 * GIB)
    assert {name: job["idle_s"] for name, job in night.list_jobs("--idle").items()} == {
        "explore.ipynb": 1999, "qwen3": 2098, "small.py": 2098}


def test_idle_holders_and_users_are_in_every_output(night):
    night.start("explore.ipynb", 9, uid=1001, idle_s=1900)
    night.start("small.py", 2)
    night.start("unknown.py", 8, busy=None)
    night.start("loading.py", 3, cpu_percent=100)
    night.wait(100)
    processes = json.loads(night.ask("status", "--json"))["devices"][0]["processes"]
    assert [process["idle_s"] for process in processes] == [1999, None, 0, 99]
    table = night.ask("status").replace("\u202f", " ")
    assert "IDLE" in table and "33 min" in table and "By user: user1 13.0 GiB, user2 9.0 GiB." in table
    assert 'idle_seconds{gpu="gpu",holder="explore.ipynb",user="user2"} 1999' in night.ask("metrics")


def test_totals_and_spans_count_from_the_recording_s_end(night):
    crowd_out(night, 1)
    night.wait(173)
    assert json.loads(night.ask("jobs", "--by", "user", "--json"))["users"] == [
        {"user": "user2", "jobs": 1, "gpu_s": 300, "busy_s": 0, "peak": 14 * GIB},
        {"user": "user1", "jobs": 1, "gpu_s": 110, "busy_s": 110, "peak": 11 * GIB}]
    rows = csv.DictReader(night.ask("jobs", "--by", "user", "--since", "4m", "--csv").splitlines())
    assert [(row["user"], row["gpu_s"]) for row in rows] == [("user2", "240"), ("user1", "60")]
    assert list(night.list_jobs("--since", "2m")) == ["explore.ipynb"]
    assert list(night.list_jobs("TRAIN", "--until", "2m")) == ["train.py"]
    assert "No such job" in night.ask("jobs", "absent")

    (row,) = csv.DictReader(night.ask("jobs", "train", "--csv").splitlines())
    assert_has(row, state="ended", exit_status="1", grower="explore.ipynb", grew=str(6 * GIB), need="")


@pytest.mark.parametrize("words, cause", [("a b", "one name"), ("--by gpu", "only “user”"),
                                          ("--since soon", "--since"), ("--json --csv", "only one")])
def test_bad_usage(words, cause):
    assert cause in ctl("jobs", "--demo", *words.split(), status=2).stderr


def list_stored(machine, *options):
    return json.loads(ctl("jobs", "--json", *options, prefix=history.as_this_machine(machine)).stdout)


def test_an_old_store_is_read_as_it_is_and_then_keeps_jobs_for_30_days(machine, gpu):
    now_ms = int(time.time() * 1000)
    history.install_sample(now_ms)
    assert list_stored(machine) == {"format": 1, "jobs": [], "dropped": 0}
    history.add_minutes(1, now_ms - 32 * 86400000, now_ms - 27 * 86400000, lambda _: GIB)
    history.add_minutes(1, now_ms - 7200000, now_ms, lambda _: GIB)

    with Serve(machine):
        pass_samples(gpu, 3)
    history.add_jobs((now_ms - days * 86400000, 1000, f"{days} days") for days in (31, 29))
    assert len(list_stored(machine, "--since", "40d")["jobs"]) == 2
    with Serve(machine):
        pass_samples(gpu, 3)
    assert [job["label"] for job in list_stored(machine, "--since", "40d")["jobs"]] == ["29 days"]
