"""Jobs on the History page, and the notification of one that has failed."""

import time
from types import SimpleNamespace

from support import history, night
from support.a11y import Screen
from support.jobs import Job as Run
from support.machine import GIB
from support.programs import needs_root, wait_for
from support.serve import Serve, pass_samples


@needs_root
def test_the_night_is_a_notification_and_a_row(desktop, rig):
    notebook = rig.start("foreign", 3 * GIB)
    with rig.serve(has_bus=True) as serve, desktop.launch(*rig.options) as app, \
            Run(rig.machine, command=night.get_command(rig), prefix=rig.prefix) as run:
        screen = Screen(app)
        screen.expect("21.0 GiB free")
        rig.serves.append(SimpleNamespace(process=run))
        train = night.begin(rig, run)
        screen.expect("train.py")
        pass_samples(rig.gpu, 30)
        notebook.hold(9 * GIB)
        pass_samples(rig.gpu, 30)
        night.fail(rig, run, train)
        serve.wait_for_event("exit")

        (notification,) = wait_for(lambda: [each for each in desktop.notifications if "failed" in each.title])
        assert f"{notification.title}. {notification.body}".endswith(night.SENTENCE)
        wait_for(lambda: desktop.count_bubbles() == 1)
        desktop.click_bubble()
        screen.expect_page("History")
        screen.click("2 min")
        screen.expect_part("train.py (root) failed at")
        screen.expect_part(night.SENTENCE.partition(". ")[2] + f" It was PID {train.pid} of root")


def test_a_search_finds_an_old_job_and_a_click_shows_its_minutes(desktop, machine, gpu):
    end_ms = int(time.time() * 1000) - 3 * 86400000
    history.install_sample(end_ms)
    with Serve(machine):
        pass_samples(gpu, 3)
    history.add_jobs([(end_ms, 120000, "train.py"), (end_ms, 120000, "other.py")])

    with desktop.launch(prefix=history.as_this_machine(machine)) as app:
        screen = Screen(app)
        screen.click("History")
        screen.expect("No job ran in this view.")
        app.resize(1000, 1000)
        search = screen.find("Search all jobs", "entry").queryEditableText()
        search.setTextContents("absent")
        screen.expect("No job of that name has been recorded.")
        search.setTextContents("Train")
        row = screen.find(screen.expect_part("train.py ended at"), "label")
        assert not any("other.py" in text or "qwen3" in text for text in screen.texts())
        wait_for(lambda: app.point(*screen.centre(row), "click", 1) or "qwen3-14b" in screen.texts(),
                 "the minutes of the job")


def test_the_legend_tells_namesakes_apart(desktop, machine, gpu):
    for pid, uid in ((7, 0), (8, 65534)):
        machine.add_process(pid, "python3", ["python3", "train.py"], uid=uid).hold(gpu, vram=4 * GIB)
    gpu.set_memory(vram=9 * GIB)
    with desktop.launch("--sysroot", machine.root) as app:
        Screen(app).expect_part("train.py (root)")
        Screen(app).expect_part("train.py (nobody)")
