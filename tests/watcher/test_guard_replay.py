"""What the guard would have done on scripted recordings."""

import pytest

from support.machine import GIB, MIB
from support.programs import ctl
from support.story import Story


@pytest.fixture
def story(tmp_path):
    return Story(tmp_path / "story.jsonl")


def test_a_squeeze_unloads_the_smallest_idle_model_that_is_enough(story):
    for label, size, busy in [("tiny", 0.3, 0), ("busy", 2, 80), ("small", 3, 0), ("large", 8, 0)]:
        story.add(label, "model", size * GIB, busy_percent=busy)
    story.add("game", "app", 6 * GIB)
    story.wait(20)
    story.grow("game", GIB, 4)
    story.wait(30)
    assert story.play("unload") == [(23, "unload", "small")] and story.events[0]["model"] == "small"
    assert story.play("end", "--protect", "small") == [(23, "unload", "large")]
    assert story.play("off") == []


def test_a_model_is_unloaded_itself_only_once_it_spills(story):
    story.add("editor", "app", 20 * GIB)
    story.wait(5)
    story.add("gemma", "model")
    story.grow("gemma", GIB, 7)
    assert story.play("end") == [(9, "unload", "gemma")]


@pytest.mark.parametrize("kind", ["script", "service", "container", "app", "program"])
def test_a_runaway_is_paused_unless_it_may_be_a_game(story, kind):
    story.add("job", kind, 23 * GIB)
    story.wait(5)
    story.grow("job", 512 * MIB, 10)
    assert story.play("end") == ([] if kind in ("app", "program") else [(8, "pause", "job")])
    assert story.play("unload") == []


def test_in_danger_even_a_game_is_paused_and_ended_if_room_stays_short(story):
    story.add("editor", "app", 20 * GIB)
    story.add("game", "app", 4 * GIB)
    story.wait(5)
    story.grow("game", 2 * GIB, 12)
    story.wait(5)
    assert story.play("end") == [(16, "pause", "game")]
    assert story.events[0]["reason"].endswith("of which 2.0 GiB was left after game had grown by 24.0 GiB.")

    story.room -= GIB
    story.wait(100)
    assert story.play("end") == [(16, "pause", "game"), (22, "end", "game")]
    assert story.play("pause") == [(16, "pause", "game")]


def test_with_no_culprit_nobody_answers_for_short_room(story):
    story.add("editor", "app", 4 * GIB)
    story.add("game", "app", 20 * GIB, gtt=4 * GIB, spilled=4 * GIB)
    story.wait(5)
    story.room = 5 * GIB
    story.wait(200)
    assert story.play("end") == [(8, None, None)]
    assert story.events[0]["reason"].startswith("Only 1.0 GiB of RAM was left, but no job on a GPU had grown")


@pytest.mark.parametrize("keys, why", [({"name": "kwin_wayland"}, "is protected"),
                                       ({"unit": "job.service"}, "is protected"),
                                       ({"uid": 999}, "out of reach")])
def test_the_next_in_line_is_never_taken(story, keys, why):
    story.room = 6 * GIB
    story.add("holder", "script", 20 * GIB)
    story.add("idle", "model", GIB)
    story.add("job", "app", 3 * GIB, **keys)
    story.wait(5)
    story.grow("job", GIB, 5)
    story.wait(200)
    assert story.play("end", "--protect", "job.service") == [(5, "unload", "idle")]
    assert why in story.events[0]["reason"]


def test_room_that_wavers_does_not_bring_up_the_next_in_line(story):
    story.room = 6 * GIB
    story.add("holder", "script", 20 * GIB)
    story.add("job", "app", 4 * GIB)
    story.wait(5)
    story.grow("job", GIB, 5)
    for change in (GIB, -GIB, GIB, -GIB):
        story.wait(40)
        story.room += change
    story.wait(10)
    assert {remedy for _, remedy, _ in story.play("end", "--protect", "job")} == {None}


def test_a_load_that_has_settled_does_not_answer_for_the_one_after_it(story):
    story.room = 12 * GIB
    story.add("train.py", "script")
    story.add("leak.py", "script")
    story.wait(5)
    story.grow("train.py", 2 * GIB, 10)
    story.wait(15)
    story.grow("leak.py", GIB, 15)
    story.wait(3)
    assert [event[1:] for event in story.play("end")] == [("pause", "leak.py"), ("end", "leak.py")]
    assert {remedy for _, remedy, _ in story.play("end", "--protect", "leak.py")} == {None}


def test_a_steady_gpu_does_not_answer_for_another(story):
    steady = {"pid": 900, "name": "steady", "label": "steady", "uid": 1000, "vram": 0, "gtt": 12 * GIB}
    story.other_gpus = [{"id": "igpu", "integrated": True, "vram_total": 512 * MIB, "vram_used": 0,
                         "gtt_total": 24 * GIB, "gtt_used": 12 * GIB, "processes": [steady]}]
    story.room = 10 * GIB
    story.add("leak", "app", 23 * GIB)
    story.wait(5)
    story.grow("leak", GIB, 11)
    story.wait(100)
    assert [event[1:] for event in story.play("end")] == [("pause", "leak"), ("end", "leak")]


def test_a_small_newcomer_does_not_answer_for_a_danger(story):
    story.add("game", "app", 23 * GIB, gtt=6 * GIB, spilled=6 * GIB)
    story.wait(5)
    story.add("editor", "app", 300 * MIB)
    story.wait(30)
    story.room = 7 * GIB
    story.wait(25)
    assert story.play("end") == [(38, None, None)]


def test_a_model_is_not_idle_before_its_load_can_show(story):
    story.add("busy", "model", 8 * GIB, elapsed_s=5000)
    story.add("job", "app", 15 * GIB, elapsed_s=5)
    story.wait(1)
    story.processes["busy"]["busy_percent"] = 95
    story.wait(5)
    assert story.play("unload") == []


def test_a_server_that_outlives_its_model_can_be_asked_again(story):
    story.add("comfy", "model", 8 * GIB)
    story.add("game", "app", 12 * GIB)
    for _ in range(2):
        story.wait(20)
        story.grow("game", GIB, 3)
        story.processes["game"]["vram"] = 12 * GIB
        story.wait(600)
    assert [event[1:] for event in story.play("unload")] == [("unload", "comfy")] * 2


def test_a_second_climber_gets_its_own_forecast(story):
    story.add("desk", "app", 8 * GIB)
    story.add("first", "script")
    story.add("second", "script")
    story.wait(5)
    story.grow("first", 2 * GIB, 5)
    story.wait(40)
    story.grow("second", GIB, 4)
    story.play("off")
    told = ctl("serve", "--replay", story.path).stdout
    assert "first is growing" in told and "second is growing" in told


def test_what_cannot_be_seen_is_not_blamed_on_the_top_holder(story):
    story.add("holder", "script", 24 * GIB)
    for step in range(26):
        story.unseen = step * GIB
        story.wait(1)
    story.wait(200)
    assert [remedy for _, remedy, _ in story.play("end")] == [None]
    assert "culprit is unknown" in story.events[0]["reason"]


def test_it_rests_and_gives_up_after_three_in_ten_minutes(story):
    for number in range(6):
        story.add(f"model{number}", "model", 3 * GIB + number)
    story.add("game", "app", 5 * GIB)
    story.wait(5)
    for _ in range(70):
        story.processes["game"]["gtt"] += 30 * MIB
        story.wait(1)
    assert story.play("unload") == [(13, "unload", "model0"), (28, "unload", "model1"),
                                    (43, "unload", "model2"), (58, None, None)]
    assert "gives up" in story.events[-1]["reason"]


def test_the_demo_shows_it():
    assert "The guard would pause finetune.py" in ctl("serve", "--demo", "--guard", "end").stdout


@pytest.fixture
def unified(tmp_path):
    """16 GiB of RAM, of which 0.8 are short."""
    story = Story(tmp_path / "story.jsonl", integrated=True, ram=16 * GIB)
    story.room = 11 * GIB
    return story


def test_the_workers_of_a_job_are_one_culprit_and_one_remedy(story):
    story.add("big", "app", 22 * GIB)
    for rank in "abcd":
        story.add(rank, "script", job=50)
    story.add("other", "script")
    story.wait(5)
    story.grow("other", 100 * MIB, 4)
    story.grow("a b c d", 128 * MIB, 20)
    assert [event[1:] for event in story.play("end")] == [("pause", "a")]
    assert story.events[0]["culprit"]["grew"] == story.events[0]["size"]


def test_pausing_never_gives_up(story):
    story.add("big", "app", 24 * GIB)
    for label in "abcde":
        story.add(label, "script")
    story.wait(5)
    story.grow("a b c d e", 300 * MIB, 10)
    assert sorted(event[1:] for event in story.play("end")) == [("pause", label) for label in "abcde"]


@pytest.mark.parametrize("burst", [2.5, 5.5, 6])
def test_a_steady_job_is_not_signalled_for_a_burst_of_another(unified, burst):
    unified.add("chat.py", "script", gtt=5 * GIB)
    unified.wait(70)
    for step in (0.5, 0.5, 0, 0, 0, -1):
        unified.room -= int(step * burst * GIB)
        unified.wait(1)
    unified.wait(20)
    assert unified.play("end") == ([] if burst < 5 else [(74, None, None)])


def test_a_fast_load_that_fits_finishes(tmp_path):
    story = Story(tmp_path / "story.jsonl", integrated=True, ram=64 * GIB)
    story.room = 56 * GIB
    story.add("load.py", "script")
    story.wait(5)
    story.grow("load.py", 3 * GIB, 16)
    story.wait(20)
    assert story.play("end") == []


def test_a_pause_is_undone_when_room_is_back_but_only_once(unified):
    unified.add("load.py", "script")
    unified.wait(5)
    for _ in range(2):
        unified.grow("load.py", GIB, 3)
        room, unified.room = unified.room, unified.add_up("gtt") + 512 * MIB
        unified.wait(3)
        unified.room += 700 * MIB
        unified.wait(15)
        unified.room = room
        unified.wait(20)
    assert unified.play("pause") == [(8, "pause", "load.py"), (36, "resume", "load.py"),
                                     (49, "pause", "load.py")]
    assert unified.events[1]["reason"] == "Other programs have given RAM back, and 8.0 GiB is available."


def test_a_slow_leak_is_paused_before_room_is_gone(unified):
    unified.add("leak.py", "script", gtt=10 * GIB)
    unified.grow("leak.py", 2 * MIB, 480)
    ((second, *remedy),) = [event for event in unified.play("pause") if event[1]]
    assert remedy == ["pause", "leak.py"] and 400 * MIB < GIB - second * 2 * MIB < 820 * MIB


def test_an_idle_model_goes_before_anything_is_signalled(unified):
    unified.add("qwen", "model", gtt=4 * GIB)
    unified.models[0]["state"] = "loaded"
    unified.add("load.py", "script")
    unified.wait(5)
    unified.grow("load.py", GIB, 5)
    assert unified.play("end") == unified.play("unload") == [(8, "unload", "qwen")]


def test_an_idle_model_that_a_suspend_has_left_in_ram_is_unloaded(story):
    story.room = int(11.5 * GIB)
    story.add("qwen", "model", gtt=11 * GIB, spilled=11 * GIB)
    story.models[0]["state"] = "loaded"
    story.wait(30)
    assert story.play("end") == [(2, "unload", "qwen")]


@pytest.mark.parametrize("kind", ["model", "script"])
def test_a_server_that_sits_under_2_gib_of_room_is_left_alone(tmp_path, kind):
    story = Story(tmp_path / "story.jsonl", integrated=True, ram=128 * GIB)
    story.add("server", kind, gtt=115 * GIB)
    for model in story.models:
        model["state"] = "loaded"
    for second in range(600):
        story.room = 115 * GIB + (1500 + second * 37 % 400) * MIB
        story.processes["server"]["gtt"] = 115 * GIB + second * 13 % 50 * MIB
        story.wait(1)
    assert story.play("end") == [(3, None, None)]


@pytest.mark.parametrize("share, spilled, room, is_ended", [
    (0.3, 4, 7, True), (0.05, 4, 7, False), (0.3, 2, 7, False), (0.3, 4, 20, False),
], ids=["thrashing", "calm", "no cure", "a control group's own limit"])
def test_a_paused_job_is_ended_if_the_machine_goes_on_thrashing(story, share, spilled, room, is_ended):
    story.add("editor", "app", 24 * GIB)
    story.add("train.py", "script")
    story.wait(5)
    story.grow("train.py", spilled * GIB, 1)
    story.wait(90)
    story.room, story.stall_share = room * GIB, share
    story.wait(20)
    assert [event[1] for event in story.play("end")] == ["pause", "end"][:1 + is_ended]
    assert ("went on waiting for memory" in story.events[-1]["reason"]) == is_ended
    assert [event[1] for event in story.play("pause")] == ["pause"]


def test_a_job_that_was_paused_long_ago_is_not_ended_for_the_ram_of_another(story):
    story.add("editor", "app", 24 * GIB)
    story.add("train.py", "script")
    story.wait(5)
    story.grow("train.py", GIB, 4)
    story.wait(90)
    story.room = 5 * GIB
    story.wait(20)
    assert [event[1] for event in story.play("end")] == ["pause"]


@pytest.mark.parametrize("delay, label, is_paused", [(1, "train.py", True), (70, "train.py", False),
                                                     (1, "eval.py", False)])
def test_a_job_that_comes_back_is_paused_early_and_left_so(unified, delay, label, is_paused):
    unified.add("train.py", "script")
    unified.wait(5)
    unified.grow("train.py", 3584 * MIB, 3)
    unified.wait(2)
    del unified.processes["train.py"]
    unified.wait(delay)
    unified.add(label, "script")
    unified.grow(label, 100 * MIB, 5)
    unified.wait(100)
    assert unified.play("end") == [(7, "pause", "train.py"), (9, "end", "train.py"),
                                   (13, "pause", label)][:2 + is_paused]


@pytest.mark.parametrize("shell, is_paused", [(40, True), (41, False), (None, False)])
def test_the_next_command_of_the_same_shell_is_paused_early(story, shell, is_paused):
    story.add("train.py", "script", 24 * GIB, shell=40)
    story.wait(5)
    story.grow("train.py", GIB, 3)
    story.add("next", "program", shell=shell)
    story.grow("next", 100 * MIB, 4)
    assert [event[1:] for event in story.play("pause")] == [("pause", "train.py"),
                                                            ("pause", "next")][:1 + is_paused]


@pytest.mark.parametrize("script, holder, is_paused", [
    ({}, {}, True), ({"label_kind": "app"}, {}, False), ({"uid": 1001}, {}, False), ({"job": 50}, {}, False),
    ({}, {"vram": 0}, False), ({}, {"job": 51}, False),
], ids=["a script", "an app", "another user's", "the job itself", "nothing held", "through a server"])
def test_a_claim_is_kept(story, script, holder, is_paused):
    story.claims = [{"id": "claim-1", "state": "running", "label": "bench", "uid": 1000, "pid": 50,
                     "gpu": "gpu", "size": 16 * GIB, "taken": GIB}]
    story.add("bench", "program", GIB, job=50)
    story.processes["bench"].update(holder)
    story.add("explore.py", "script", **script)
    story.wait(5)
    story.grow("explore.py", GIB, 12)
    story.wait(10)
    story.claims = []
    story.wait(5)
    assert story.play("pause") == [(13, "pause", "explore.py"), (27, "resume", "explore.py")] * is_paused
    assert all("that bench has claimed" in event["reason"] for event in story.events[:1])
    assert story.play("unload") == []


def test_a_gpu_that_stops_answering_keeps_its_target(unified):
    unified.add("load.py", "script")
    unified.wait(5)
    unified.grow("load.py", 512 * MIB, 2)
    unified.gpu.update(state="stalled", processes=[], gtt_used=None)
    unified.wait(300)
    unified.grow("load.py", GIB, 10)
    unified.wait(10)
    assert [event[1:] for event in unified.play("end")] == [("pause", "load.py")]


def test_a_worker_that_is_respawned_during_an_end_is_a_restart(unified):
    unified.add("old", "script", job=50)
    unified.wait(5)
    unified.grow("old", 3584 * MIB, 3)
    unified.wait(2)
    unified.add("new", "script", job=50)
    unified.wait(1)
    del unified.processes["old"]
    unified.grow("new", GIB, 3)
    assert [event[1:] for event in unified.play("end")] == [("pause", "old"), ("end", "old"),
                                                            ("pause", "new")]


def test_growth_that_fitted_into_vram_does_not_answer_for_the_spill_of_another(story):
    story.room = 16 * GIB
    story.add("train.py", "script")
    story.add("game", "app")
    story.wait(5)
    story.grow("train.py", 4 * GIB, 6)
    story.grow("game", 2 * GIB, 6)
    story.wait(15)
    story.room -= 3 * GIB
    story.wait(5)
    assert [event[1:] for event in story.play("end")] == [("pause", "game"), ("end", "game")]
    assert {event[1] for event in story.play("end", "--protect", "game")} == {None}


def test_no_job_is_ended_in_the_place_of_a_protected_one_that_has_settled(unified):
    unified.add("train.py", "script", gtt=3 * GIB)
    unified.add("vip.py", "script")
    unified.grow("train.py", 20 * MIB, 20)
    unified.grow("vip.py", GIB, 7)
    unified.grow("train.py", 20 * MIB, 20)
    assert "end" not in {event[1] for event in unified.play("end", "--protect", "vip.py")}


def test_a_small_grower_does_not_answer_for_the_runaway_of_a_game(story):
    story.add("small.py", "script")
    story.add("game", "app", 23 * GIB)
    story.grow("small.py", 30 * MIB, 15)
    for _ in range(3):
        story.processes["game"]["gtt"] = story.processes["game"]["spilled"] = story.add_up("gtt") + GIB
        story.grow("small.py", 30 * MIB, 1)
    story.grow("small.py", 30 * MIB, 20)
    assert story.play("end") == []


def test_a_little_growth_does_not_answer_for_much_ram_that_another_takes(story):
    story.add("chat.py", "script", 24 * GIB, gtt=5 * GIB, spilled=5 * GIB)
    story.wait(5)
    story.grow("chat.py", 260 * MIB, 1)
    story.wait(30)
    story.room -= 20 * GIB
    story.wait(10)
    assert {event[1] for event in story.play("end")} <= {None}


def test_memory_that_passes_to_another_process_of_its_job_is_no_growth(unified):
    unified.add("parent", "script", gtt=9 * GIB, job=100)
    unified.add("child", "script", gtt=GIB, job=100)
    unified.wait(5)
    unified.processes["child"]["gtt"] += unified.processes.pop("parent")["gtt"]
    unified.wait(2)
    unified.room -= 512 * MIB
    unified.wait(10)
    assert [event[1] for event in unified.play("end")] == [None] and unified.events[0]["culprit"] is None


def test_a_model_that_has_just_loaded_makes_way_for_a_job_that_grows_after_it(tmp_path):
    story = Story(tmp_path / "recording")
    story.wait(3)
    story.add("qwen", "model", 16 * GIB, busy_percent=0)
    story.wait(20)
    story.add("train.py", "script")
    story.grow("train.py", GIB // 2, 15)
    assert story.play("pause")[0][1:] == ("unload", "qwen")
