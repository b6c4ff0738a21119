"""The `caivi` resource: the project, as one run has pinned it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property, wraps

import dagster as dg

from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.orchestration.runs import tags
from caivi_pipeline.orchestration.runs.partitions import PARTITIONS, partition_key
from caivi_pipeline.orchestration.runs.session import Session
from caivi_pipeline.orchestration.runs.suites import SuiteResult, SuiteRunner
from caivi_pipeline.profile import Profile
from caivi_pipeline.project.failures import STEP_ERRORS, describe_failure
from caivi_pipeline.project.inbox import QUIET_SECONDS
from caivi_pipeline.project.project import Project
from caivi_pipeline.project.runs import record_run, run_lock
from caivi_pipeline.project.scoring import Pinned
from caivi_pipeline.project.staleness import Inputs, current_inputs
from caivi_pipeline.warehouse.models import MODELS


@dataclass
class ProjectRun:
    """What the steps of one run share."""

    session: Session
    partitions: Sequence[str]
    quiet_seconds: float
    failure: str | None = None

    def __post_init__(self) -> None:
        self._suites: dict[str, dict[ReleaseName, SuiteResult]] = {}

    @property
    def project(self) -> Project:
        """The project's folder, ledger and scorecards."""
        return self.session.project

    @property
    def profile(self) -> Profile:
        """The profile that the run's releases are scored under."""
        return self.releases[0].profile if self.releases else self.project.profile

    @cached_property
    def current(self) -> dict[str, Inputs]:
        """Every current release by its partition, with its drops and profile as they were when first asked for."""
        self.project.refresh()
        self.project.check_profile_fits()
        return {
            partition_key(each.name): each for each in current_inputs(self.project, self.project.current_releases())
        }

    @cached_property
    def releases(self) -> list[Inputs]:
        """The releases that the run is on. A partition whose release was withdrawn has none."""
        return [self.current[key] for key in self.partitions if key in self.current]

    @property
    def names(self) -> list[ReleaseName]:
        """The names of `releases`."""
        return [inputs.name for inputs in self.releases]

    @cached_property
    def pinned(self) -> Pinned:
        """The reviews of `releases`, in one warehouse."""
        return Pinned(self.project, self.releases)

    def suite(self, mart: str, runner: SuiteRunner | None = None) -> dict[ReleaseName, SuiteResult]:
        """What a mart's Great Expectations suite finds in each release. It runs once."""
        if self.names and mart not in self._suites:
            tables = [self.pinned.warehouse.table(mart, name) for name in self.names]
            results = (runner or self.session.run_suite)(MODELS[mart].docs, tables, list(self.profile.classes))
            self._suites[mart] = dict(zip(self.names, results, strict=True))
        return self._suites.get(mart, {})

    def discreetly[Result](self, work: Callable[[], Result]) -> Result:
        """Make some work fail with words that may be logged. Dagster stores an error's message, and its causes'."""
        try:
            return work()
        except STEP_ERRORS as error:
            if error.args == ("Query interrupted",):  # how DuckDB passes on Ctrl-C
                raise dg.DagsterExecutionInterruptedError from None
            self.failure = describe_failure(error)
        raise dg.Failure(self.failure)  # outside the handler, so that the original is not attached to it

    def close(self) -> None:
        """Free the rows now. Great Expectations leaves its callers' frames, and so this object, in reference cycles."""
        if pinned := vars(self).pop("pinned", None):
            pinned.warehouse.close()


Caivi = dg.ResourceParam[ProjectRun]


def discreet[**Arguments, Result](step: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Do a step, which takes the resource as `caivi`, discreetly."""

    @wraps(step)
    def guarded(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        caivi = kwargs["caivi"]
        assert isinstance(caivi, ProjectRun)
        return caivi.discreetly(lambda: step(*args, **kwargs))

    # Dagster would take the type of a step's events for the type of its value.
    guarded.__annotations__ = {name: kind for name, kind in step.__annotations__.items() if name != "return"}
    return guarded


def caivi_resource(open_session: Callable[[], Session]) -> dg.ResourceDefinition:
    """The resource that gives each run its `ProjectRun`."""

    @dg.resource(description="The project, and the drops and profile that this run has pinned.")
    def caivi(context: dg.InitResourceContext) -> Iterator[ProjectRun]:
        session, run = open_session(), context.run
        if run is None or context.instance is None:  # a value is being loaded outside any run
            yield ProjectRun(session, [], QUIET_SECONDS)
            return
        project, started_by = session.project, tags.starter_of(run.tags)
        project.make_folders()
        partitions = tags.partitions_of(run.tags, context.instance.get_dynamic_partitions(PARTITIONS))
        # Whoever types `caivi run` has finished saving. Any other run may meet a file that is half written.
        state = ProjectRun(session, partitions, 0 if started_by == tags.BY_COMMAND else QUIET_SECONDS)
        needs_lock = tags.WORK_TAG in run.tags and tags.WORKER_TAG not in run.tags  # a worker has it already
        with run_lock(project, run.run_id) if needs_lock else nullcontext():
            try:
                yield state
            finally:
                state.close()
                job = run.job_name.replace("__ASSET_JOB", "assets")
                record_run(project, job=job, releases=partitions, started_by=started_by, failure=state.failure)

    return caivi
