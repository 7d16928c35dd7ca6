"""Runs that take turns in a thread end as they would alone."""

import threading

import pytest
from msgspec.structs import replace

from fpgasec.learn.run import Job
from fpgasec.learn.tabular import limits, shared_threads
from fpgasec.learn.tabular.run import TableRun
from fpgasec.learn.tabular.shared_threads import MOST_TOGETHER, SharedThreads
from fpgasec.run.describe_runs import describe_run
from fpgasec.run.learning import perform
from fpgasec.threads import side_by_side
from tests.learn.tasks import MEMORY, ONE_BOX, PAPER, TEXTBOOK, ladder, task_of


def timeless(run):
    return replace(run, seconds=0, gap=None)


def in_shared_threads(jobs, threads, stop=None, on_advance=lambda job, advance: None):
    ended, stop = {}, stop or threading.Event()
    shared = SharedThreads(
        jobs, threads, stop, on_advance, lambda job, ran: ended.update({job: describe_run(job, ran)})
    )
    side_by_side([shared.work] * threads, threads, stop)
    return ended


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_unlike_runs_end_as_they_would_alone(threads, monkeypatch):
    tasks = [
        task_of(PAPER, "FaultyEncryption", episodes=300, **TEXTBOOK),
        task_of(ladder("shell16x4"), episodes=3, max_steps=500, **TEXTBOOK),
        task_of(ONE_BOX + "scenario S { deny any }", episodes=9, **TEXTBOOK),
        task_of(ONE_BOX + "scenario S { success leak = 1e-3 }", episodes=40, **TEXTBOOK),
    ]
    jobs = [Job(task, position, MEMORY) for task in tasks for position in (0, 2)]
    jobs.append(Job(tasks[0], 1, MEMORY, effort=1e-4))
    alone = {job: timeless(perform(job)) for job in jobs}
    monkeypatch.setattr(limits, "STRETCH", 30011)
    assert {job: timeless(run) for job, run in in_shared_threads(jobs, threads).items()} == alone
    assert len({run.stopped for run in alone.values()}) > 1


@pytest.mark.parametrize(("episodes", "begun_again"), [((30, 30, 300), 0), ((300, 300, 300), 1)])
def test_a_run_that_outgrows_its_share_goes_on_unless_all_do(episodes, begun_again, monkeypatch):
    tasks = [task_of(PAPER, episodes=count, max_steps=3000, **TEXTBOOK) for count in episodes]
    jobs, begun = [Job(task, position, 2 << 20) for position, task in enumerate(tasks)], []
    monkeypatch.setattr(
        shared_threads, "TableRun", lambda job, share: begun.append(job) or TableRun(job, share)
    )
    ended = in_shared_threads(jobs, 1)
    assert {job: timeless(run) for job, run in ended.items()} == {job: timeless(perform(job)) for job in jobs}
    assert ended[jobs[2]].table_bytes > (2 << 20) / 3 and len(begun) == 3 + begun_again


def test_a_stop_ends_those_under_way_and_begins_no_more():
    stop, task = threading.Event(), task_of(PAPER, episodes=10**9, **TEXTBOOK)
    jobs = [Job(task, 0, MEMORY, effort) for effort in range(1, 10)]
    ended = in_shared_threads(jobs, 1, stop, lambda job, advance: stop.set())
    assert {job: run.stopped for job, run in ended.items()} == dict.fromkeys(
        jobs[:MOST_TOGETHER], "interrupted"
    )


def test_a_fault_in_one_thread_leaves_no_other_waiting():
    task = task_of(PAPER, episodes=10**9, **TEXTBOOK)
    jobs = [Job(task, position, MEMORY) for position in range(3)]
    with pytest.raises(ZeroDivisionError):
        in_shared_threads(jobs, 2, on_advance=lambda job, advance: 1 / job.position)
