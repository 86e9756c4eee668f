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
    story.grow("game", 2 * GIB, 10)
    story.wait(5)
    assert story.play("end") == [(14, "pause", "game")]

    story.room -= 5 * GIB
    story.wait(100)
    assert story.play("end") == [(14, "pause", "game"), (20, "end", "game")]
    assert story.play("pause") == [(14, "pause", "game")]


def test_with_no_culprit_the_top_holder_answers_for_a_danger(story):
    story.add("editor", "app", 4 * GIB)
    story.add("game", "app", 20 * GIB, gtt=4 * GIB, spilled=4 * GIB)
    story.wait(5)
    story.room = 5 * GIB
    story.wait(5)
    assert story.play("end") == [(5, "pause", "game"), (7, "end", "game")]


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
    assert story.play("end") == [(35, "pause", "game"), (37, "end", "game")]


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
