"""Shares a stream of jobs among threads."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from queue import SimpleQueue
from typing import TypeVar

Job = TypeVar("Job")
Worker = TypeVar("Worker")
Result = TypeVar("Result")

# Jobs that are drawn ahead, so that one slow job leaves no thread idle.
AHEAD_A_THREAD = 4


def in_order(
    jobs: Iterator[Job],
    threads: int,
    new_worker: Callable[[int], Worker],
    do: Callable[[Worker, Job], Result],
) -> Iterator[Result]:
    """One job gets a worker with every thread, and many get workers with one each."""
    failures: list[Exception] = []

    def until_failure() -> Iterator[Job]:
        try:
            yield from jobs
        except Exception as error:  # it waits for the results of the jobs before it
            failures.append(error)

    def run(job: Job) -> Result:
        worker = idle.get()
        try:
            return do(worker, job)
        finally:
            idle.put(worker)

    coming = until_failure()
    first = list(islice(coming, threads))
    idle: SimpleQueue[Worker] = SimpleQueue()
    for index in range(len(first)):
        idle.put(new_worker((threads + index) // len(first)))
    pool = ThreadPoolExecutor(threads)
    try:
        running: deque[Future[Result]] = deque(pool.submit(run, job) for job in first)
        first.clear()
        while running:
            room = AHEAD_A_THREAD * threads - len(running)
            running.extend(pool.submit(run, job) for job in islice(coming, room))
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    if failures:
        raise failures[0]
