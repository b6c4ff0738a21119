"""`caivi run`. Dagster is loaded only once something is due."""

from dataclasses import dataclass

from caivi_pipeline.common.errors import ProfileError
from caivi_pipeline.orchestration.runs.session import Progress, Session
from caivi_pipeline.orchestration.runtime.cluster.settings import cluster_of
from caivi_pipeline.orchestration.runtime.helper import Helper
from caivi_pipeline.project.due import INTAKE, SCORE, due
from caivi_pipeline.project.events import ProjectEvents
from caivi_pipeline.project.models import own_models
from caivi_pipeline.project.pages import portfolio_is_stale
from caivi_pipeline.project.project import Project
from caivi_pipeline.project.survey import Survey
from caivi_pipeline.store.entries import AnyEntry


@dataclass
class RunReport:
    """What `run_project` did. `entries` are those that the ledger gained meanwhile."""

    entries: list[AnyEntry]
    survey: Survey
    session: Session
    failures: list[str]

    @property
    def succeeded(self) -> bool:
        """Whether every run succeeded, and the inbox holds no file that was refused or cannot be opened."""
        return not (self.failures or self.survey.refused or self.survey.inbox.unreadable)


def run_project(project: Project, progress: Progress = lambda _: None, helper: Helper | None = None) -> RunReport:
    """Do whatever is due, with `helper` for the suites. Raises `ProfileError` on a broken profile."""
    project.make_folders()
    project.ledger.recover()
    known, session = len(project.entries), Session(project, progress)
    try:
        jobs, cluster = {task.job for task in due(project)}, cluster_of(project)
    except ProfileError:
        if project.entries and portfolio_is_stale(project):
            from caivi_pipeline.orchestration.runtime.launchers import show_the_broken_profile

            show_the_broken_profile(project)
        raise
    if helper and (cluster or not jobs & {INTAKE, SCORE}):
        helper.close()
        helper = None
    failures = []
    if jobs:
        from caivi_pipeline.orchestration.runtime.launchers import run_what_is_due

        failures = run_what_is_due(session, cluster, helper)
    failures += own_models(project.folder).faults
    if refusal := ProjectEvents(project).refusal:
        failures.append(f"{session.events_refusal or refusal}\nNo calibration is proposed until that is mended.")
    return RunReport(list(project.entries[known:]), project.survey, session, failures)
