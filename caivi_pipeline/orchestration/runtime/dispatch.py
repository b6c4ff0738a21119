"""`caivi run` in a cluster: the releases go to the workers, and the runs that cannot be shared stay here."""

import sys
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import dagster as dg
from dagster._core.code_pointer import ModuleCodePointer
from dagster._core.origin import JobPythonOrigin, RepositoryPythonOrigin

from caivi_pipeline.orchestration.runs.batches import Batch
from caivi_pipeline.orchestration.runs.launch import Failures, Launcher, why_it_failed
from caivi_pipeline.orchestration.runs.liveness import KILLED, runs_under_way
from caivi_pipeline.orchestration.runs.session import Session
from caivi_pipeline.orchestration.runs.tags import console_level
from caivi_pipeline.orchestration.runtime.cluster.readiness import check_workers, reaching_postgres
from caivi_pipeline.orchestration.runtime.instance import COMMAND_TAGS, DEFINITIONS, keep_connections, open_instance
from caivi_pipeline.profile.operations import Cluster
from caivi_pipeline.project.due import SCORE, Task

_POLL_SECONDS = 0.5
_ROLL_CALL_SECONDS = 10
_WAITING = (dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTING)


@contextmanager
def dispatcher(definitions: dg.Definitions, session: Session, cluster: Cluster) -> Iterator[Dispatcher]:
    """Refuses unless both servers answer and a worker listens."""
    with reaching_postgres(cluster), open_instance(session.project) as instance:
        keep_connections(instance)
        yield Dispatcher(definitions, instance, session, cluster)


class Dispatcher(Launcher):
    """Scores on the workers. Intake runs in this process, so a refusal's cells reach the terminal and nothing else."""

    def __init__(
        self, definitions: dg.Definitions, instance: dg.DagsterInstance, session: Session, cluster: Cluster
    ) -> None:
        super().__init__(definitions, instance, session, COMMAND_TAGS)
        self._cluster = cluster
        self._workers = self._call_the_roll()
        self._lost: set[Task] = set()

    def run_tasks(self, tasks: Sequence[Task]) -> Failures:
        if tasks[0].job != SCORE:
            return super().run_tasks(tasks)
        failures: Failures = {}
        batches = self.batches(tasks, at_least=self._workers)
        while batches:
            runs, batches = self._run_all(batches), []
            for run_id, batch in runs.items():
                why, again = self._outcome(run_id, batch)
                batches += again
                failures |= dict.fromkeys(batch.tasks, why) if why else {}
        return failures

    def _call_the_roll(self) -> int:
        return check_workers(self.session.project, self._cluster, needed=True)

    def _run_all(self, batches: Sequence[Batch]) -> dict[str, Batch]:
        runs = {str(uuid.uuid4()): batch for batch in batches}
        try:
            for run_id, batch in runs.items():
                self._launch(run_id, batch)
            self._wait(set(runs))
        except BaseException:
            with suppress(Exception):  # the first trouble is the one to report
                for run in map(self.instance.get_run_by_id, runs):
                    if run and run.status in _WAITING:
                        self.instance.report_run_canceled(run, "`caivi run` stopped before a worker took this run.")
            raise
        return runs

    def _launch(self, run_id: str, batch: Batch) -> None:
        code = RepositoryPythonOrigin(sys.executable, ModuleCodePointer(*DEFINITIONS, working_directory=None))
        self.instance.create_run_for_job(
            self.definitions.resolve_job_def(batch.job),
            run_id=run_id,
            run_config=console_level("CRITICAL"),
            tags=self.tags | batch.tags(),
            job_code_origin=JobPythonOrigin(batch.job, code),
        )
        self.instance.launch_run(run_id, workspace=None)  # type: ignore[arg-type]  # Celery needs none

    def _wait(self, run_ids: set[str]) -> None:
        last_heard = time.monotonic()
        while left := [run for run in runs_under_way(self.session.project, self.instance) if run.run_id in run_ids]:
            self.session.progress(f"Scoring on the workers ({len(run_ids) - len(left)} of {len(run_ids)} runs done)")
            if any(run.status not in _WAITING for run in left):
                last_heard = time.monotonic()
            elif time.monotonic() - last_heard > _ROLL_CALL_SECONDS:
                self._call_the_roll()
                last_heard = time.monotonic()
            time.sleep(_POLL_SECONDS)

    def _outcome(self, run_id: str, batch: Batch) -> tuple[str | None, list[Batch]]:
        """Why a run's releases were not scored, or else what to send again."""
        run = self.instance.get_run_by_id(run_id)
        if run and run.is_success:
            return None, []
        if run and run.status == dg.DagsterRunStatus.CANCELED:
            return "Its run was cancelled.", []
        if halves := batch.halves():
            return None, halves
        events = [entry.dagster_event for entry in self.instance.all_logs(run_id) if entry.dagster_event]
        if not any(event.message == KILLED for event in events):
            return why_it_failed(events), []
        if self._lost.issuperset(batch.tasks):
            return "Twice its worker died, perhaps for lack of memory.", []
        self._lost.update(batch.tasks)
        return None, [batch]
