"""Where `caivi run` does its runs: in this process, with a second one, or on a cluster's workers."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import dagster as dg
from sqlalchemy.exc import DBAPIError

from caivi_pipeline.common.errors import RefusedError
from caivi_pipeline.orchestration.definitions import build_definitions
from caivi_pipeline.orchestration.runs.batches import Batch
from caivi_pipeline.orchestration.runs.catch_up import catch_up
from caivi_pipeline.orchestration.runs.launch import Failures, Launcher
from caivi_pipeline.orchestration.runs.mirror import mirror
from caivi_pipeline.orchestration.runs.session import Session
from caivi_pipeline.orchestration.runs.suites import SuiteResult, run_suite
from caivi_pipeline.orchestration.runtime.helper import Helper
from caivi_pipeline.orchestration.runtime.instance import COMMAND_TAGS, open_instance
from caivi_pipeline.portfolio.refresh import refresh_portfolio_or_say_why
from caivi_pipeline.profile.operations import Cluster
from caivi_pipeline.project.due import SCORE, Task
from caivi_pipeline.project.project import Project

_POLL_SECONDS = 0.05
_helpers_thread = ThreadPoolExecutor(1)
_under_way: list[Future[Failures]] = []  # the helper's run, if it has one


def run_what_is_due(session: Session, cluster: Cluster | None, helper: Helper | None) -> list[str]:
    """Returns why anything failed."""
    definitions = build_definitions(session.project.folder, session)
    if cluster:
        from caivi_pipeline.orchestration.runtime.dispatch import dispatcher

        with dispatcher(definitions, session, cluster) as launcher:
            return catch_up(launcher)
    with _recording(session.project), open_instance(session.project) as instance:
        if helper:
            return catch_up(_WithHelper(definitions, instance, session, helper))
        return catch_up(Launcher(definitions, instance, session, COMMAND_TAGS))


def show_the_broken_profile(project: Project) -> None:
    """No page or check may go on saying pass. The profile's fault is the one to report, so this raises no other."""
    refresh_portfolio_or_say_why(project)
    with suppress(RefusedError, OSError), _recording(project), open_instance(project) as instance:
        mirror(project, instance, COMMAND_TAGS)


@contextmanager
def _recording(project: Project) -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        raise RefusedError(
            f"Dagster's history cannot be written: {error.orig}. If the disk is not full, stop any other run or "
            f"`caivi ui`, and delete {project.state}, which holds no result. The next run finishes the work."
        ) from None


class _WithHelper(Launcher):
    """The helper has Great Expectations loaded, so it runs the suites. With much to score, it takes whole runs too.

    It does those in a thread, so that it can go on answering, and this process need not load Great Expectations.
    If it dies, this process does its work.
    """

    def __init__(
        self, definitions: dg.Definitions, instance: dg.DagsterInstance, session: Session, helper: Helper
    ) -> None:
        super().__init__(definitions, instance, session, COMMAND_TAGS)
        self._helper = helper
        self._run_suite_elsewhere = partial(run_suite, call=helper.call)
        session.run_suite, session.run_suite_elsewhere = self._run_suite, self._run_suite_elsewhere

    def _run_suite(self, *arguments: Any) -> list[SuiteResult]:
        try:
            return self._run_suite_elsewhere(*arguments)
        except BrokenProcessPool:
            return run_suite(*arguments)

    def run_tasks(self, tasks: Sequence[Task]) -> Failures:
        queue = deque(self.batches(tasks))
        if tasks[0].job != SCORE or len(queue) < 2 or os.process_cpu_count() == 1:
            return _drain(queue, self.run_batch)
        beside = ThreadPoolExecutor(1)
        theirs = beside.submit(self._drain_on_the_helper, queue)
        try:
            failures = _drain(queue, self.run_batch) | theirs.result()
            return failures | _drain(queue, self.run_batch)  # what the helper put back, if it died
        finally:
            queue.clear()
            beside.shutdown(wait=False)  # after Ctrl-C, the thread ends when the helper is closed

    def _drain_on_the_helper(self, queue: deque[Batch]) -> Failures:
        failures: Failures = {}
        while batch := _take(queue):
            try:
                failures |= self._run_on_the_helper(batch)
            except BrokenProcessPool:
                queue.append(batch)
                break
        return failures

    def _run_on_the_helper(self, batch: Batch) -> Failures:
        folder = self.session.project.folder
        while (failures := self._helper.call(_outcome, folder, batch)) is None:
            time.sleep(_POLL_SECONDS)
        return failures


def _take(queue: deque[Batch]) -> Batch | None:
    with suppress(IndexError):  # two threads draw from it
        return queue.popleft()
    return None


def _drain(queue: deque[Batch], run: Callable[[Batch], Failures]) -> Failures:
    failures: Failures = {}
    while batch := _take(queue):
        failures |= run(batch)
    return failures


def _outcome(folder: Path, batch: Batch) -> Failures | None:
    """On the helper: start a batch's run when first asked, and give None until it has ended."""
    if not _under_way:
        _under_way.append(_helpers_thread.submit(_run_batch, folder, batch))
    return _under_way.pop().result() if _under_way[0].done() else None


def _run_batch(folder: Path, batch: Batch) -> Failures:
    return _helpers_launcher(folder).run_batch(batch)


@cache
def _helpers_launcher(folder: Path) -> Launcher:
    session = Session(Project(folder))
    return Launcher(build_definitions(folder, session), open_instance(session.project), session, COMMAND_TAGS)
