"""Twenty jobs race for four GPUs, and some are killed. The test plays the kernel's part."""

import os
import random

import pytest

from support.jobs import list_claims
from support.machine import GIB
from support.programs import wait_for

SIZE = 48


@pytest.mark.parametrize("seed", range(int(os.environ.get("SPILLWAY_RACES", 1))))
def test_no_gpu_is_over_claimed_and_none_starves(machine, start_job, seed):
    chance = random.Random(seed)
    gpus = {gpu.address: gpu for gpu in (machine.add_radeon(vram=SIZE * GIB, used=0) for _ in range(4))}
    waiting, running, n_finished, n_killed = [], [], 0, 0

    def update_memory():
        for address, gpu in gpus.items():
            gpu.set_memory(vram=sum(job.size for job in running if job.holder and address in job.gpus) * GIB)

    def admit(job):
        waiting.remove(job)
        running.append(job)
        job.gpus, job.holder = job.wait_for_start().split(","), None
        for address in job.gpus:
            assert sum(other.size for other in running if address in other.gpus) <= SIZE

        if chance.random() < 0.5:
            job.holder = machine.add_process(job.command_pid, "job")
            update_memory()
            for fd, address in enumerate(job.gpus):
                job.holder.hold(gpus[address], fd=5 + fd, vram=job.size * GIB)

    for _ in range(20):
        size = chance.choice([4, 10, 20, 30, 46])
        waiting.append(start_job("--need", f"{size}G", "--gpus", chance.choice([1, 1, 1, 2])))
        waiting[-1].size = size

    while waiting or running:
        # A look at the claims gives any job that is about to start too early the time to.
        wait_for(lambda: running or any(job.has_started() for job in waiting), "a job to start")
        list_claims(machine, "running")
        for job in [job for job in waiting if job.has_started()]:
            admit(job)

        if len(waiting) > 3 and chance.random() < 0.2:
            waiting.pop(chance.randrange(len(waiting))).kill()
            n_killed += 1

        job = running.pop(chance.randrange(len(running)))
        if job.holder:
            job.holder.exit()
            update_memory()
        if (n_killed + n_finished) % 5 == 2:
            job.kill()
            n_killed += 1
        else:
            job.finish()
            n_finished += 1

    assert n_killed >= 2 and n_finished >= 8 and list_claims(machine, "running") == []
