"""Shares a stream of jobs among threads."""

import math
import threading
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
MOST_BATCHED = 4  # as in the command and the server


def in_order(
    jobs: Iterator[Job],
    threads: int,
    new_worker: Callable[[int], Worker],
    do: Callable[[Worker, list[Job]], list[Result]],
) -> Iterator[Result]:
    """One job gets a worker with every thread, and many get workers with one each. A worker
    takes a few jobs at once, if that leaves as many for each of the others."""
    failures: list[Exception] = []
    waiting: deque[tuple[Job, Future[Result]]] = deque()
    lock = threading.Lock()  # of `waiting`

    def until_failure() -> Iterator[Job]:
        try:
            yield from jobs
        except Exception as error:  # it waits for the results of the jobs before it
            failures.append(error)

    def run_batch() -> None:
        with lock:
            size = min(MOST_BATCHED, math.ceil(len(waiting) / threads))
            taken = [waiting.popleft() for _ in range(size)]
        if not taken:
            return
        worker = idle.get()
        try:
            results = do(worker, [job for job, _ in taken])
        except BaseException as error:
            for _, future in taken:
                future.set_exception(error)
            return
        finally:
            idle.put(worker)
        for (_, future), result in zip(taken, results, strict=True):
            future.set_result(result)

    def submit(job: Job) -> Future[Result]:
        future: Future[Result] = Future()
        with lock:
            waiting.append((job, future))
        pool.submit(run_batch)
        return future

    coming = until_failure()
    first = list(islice(coming, threads))
    idle: SimpleQueue[Worker] = SimpleQueue()
    for index in range(len(first)):
        idle.put(new_worker((threads + index) // len(first)))
    pool = ThreadPoolExecutor(threads)
    try:
        running = deque(map(submit, first))
        first.clear()
        while running:
            room = AHEAD_A_THREAD * threads - len(running)
            running.extend(map(submit, islice(coming, room)))
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    if failures:
        raise failures[0]
