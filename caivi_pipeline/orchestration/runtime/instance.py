"""The project's Dagster instance: one history, in .caivi/dagster or PostgreSQL, for every way of starting a run."""

import os
import shutil
from pathlib import Path
from typing import Any

import dagster as dg
import yaml

from caivi_pipeline.common.errors import ProfileError
from caivi_pipeline.common.system import exists
from caivi_pipeline.orchestration.runs.tags import BY_COMMAND, LOCATION_TAG, STARTED_BY_TAG
from caivi_pipeline.orchestration.runtime.cluster.settings import cluster_of, cluster_settings
from caivi_pipeline.profile.operations import Cluster
from caivi_pipeline.project.disk import CLUSTER_HOME, may_be_a_cluster
from caivi_pipeline.project.project import Project
from caivi_pipeline.store.files import EDITABLE, FOLDER_MODE, locked, move_folder, replace_file, share

SETTINGS_FILE = "dagster.yaml"
LOCATION = "caivi"  # the code location's name, as in the checkout's workspace.yaml
DEFINITIONS = ("caivi_pipeline.orchestration.definitions", "defs")  # its module and attribute
COMMAND_TAGS = {STARTED_BY_TAG: BY_COMMAND, LOCATION_TAG: f"__repository__@{LOCATION}"}
_NOT_FOR_OTHERS = 0o007


def shared_settings() -> dict[str, Any]:
    """The settings that a plain `dagster dev` needs too. The checkout's dagster.yaml holds the same."""
    return {
        "telemetry": {"enabled": False},
        "nux": {"enabled": False},
        # A library may print a cell as it fails, and Dagster would keep what is printed.
        "compute_logs": {
            "module": "dagster._core.storage.noop_compute_log_manager",
            "class": "NoOpComputeLogManager",
        },
        "concurrency": {"runs": {"max_concurrent_runs": 2}},
        "run_coordinator": {
            "module": "dagster.core.run_coordinator",
            "class": "QueuedRunCoordinator",
            "config": {"dequeue_interval_seconds": 1},
        },
        "retention": {"sensor": {"purge_after_days": {"skipped": 1, "failure": 30}}},
    }


def instance_settings(project: Project, home: Path) -> dict[str, Any]:
    """The dagster.yaml for the instance in `home`: where runs are recorded, and how they are launched."""
    if cluster := project_cluster(project):
        return shared_settings() | cluster_settings(project, cluster)
    history = {"base_dir": str(home / "history")}
    return shared_settings() | {
        "run_storage": {"module": f"{__package__}.run_storage", "class": "PooledRunStorage", "config": history},
        "event_log_storage": {"module": f"{__package__}.event_log", "class": "PooledEventLog", "config": history},
    }


def project_cluster(project: Project) -> Cluster | None:
    """The cluster, if any. One machine's UI starts on a broken profile, but a cluster's must not turn into that."""
    try:
        return cluster_of(project)
    except ProfileError:
        if may_be_a_cluster(project):
            raise
        return None


def prepare_home(project: Project) -> Path:
    """Create or update the instance's folder. From here on, what this process writes is closed to other users."""
    os.umask(os.umask(0o777) | _NOT_FOR_OTHERS)
    os.environ.setdefault("DAGSTER_EVENT_BATCH_SIZE", "1000")  # a step's events for all its releases, in one write
    if cluster := project_cluster(project):
        return _prepare_cluster_home(project, cluster)
    home = project.state / "dagster"
    with locked(project.folder, "dagster"):
        if not exists(home):
            _create(project, home)
        _write_settings(project, home)
    return home


def enter_home(project: Project) -> Path:
    """Prepare the instance, and make it and the project those of this process and its children."""
    home = prepare_home(project)
    os.environ.update(DAGSTER_HOME=str(home), CAIVI_PROJECT=str(project.folder))
    os.chdir(home)  # Dagster imports from its working folder, which must not be one that people drop files in
    return home


def open_instance(project: Project) -> dg.DagsterInstance:
    """The instance, whatever $DAGSTER_HOME says."""
    return dg.DagsterInstance.from_config(str(prepare_home(project)))


def keep_connections(instance: dg.DagsterInstance) -> None:
    """Dagster would log in to PostgreSQL for each statement, which takes several times as long as scoring."""
    instance.optimize_for_webserver(statement_timeout=0, pool_recycle=60, max_overflow=-1)


def _prepare_cluster_home(project: Project, cluster: Cluster) -> Path:
    from caivi_pipeline.orchestration.runtime.cluster.readiness import check_cluster, reaching_postgres

    check_cluster(project, cluster)
    home = project.state / CLUSTER_HOME
    with locked(project.folder, "dagster"), reaching_postgres(cluster):
        _write_settings(project, home)
        _create_tables(home)
    return home


def _create(project: Project, home: Path) -> None:
    # Built aside, since Dagster does not finish a database whose creation was cut short.
    aside = home.with_name("dagster.new")
    shutil.rmtree(aside, ignore_errors=True)
    _write_settings(project, aside)
    _create_tables(aside)
    for path in sorted(aside.rglob("*")):  # SQLite makes its files writable by their owner alone
        share(path, FOLDER_MODE if path.is_dir() else EDITABLE)
    move_folder(aside, home)


def _create_tables(home: Path) -> None:
    with dg.DagsterInstance.from_config(str(home)) as instance:
        _ = instance.run_storage, instance.event_log_storage, instance.schedule_storage


def _write_settings(project: Project, home: Path) -> None:
    replace_file(home / SETTINGS_FILE, yaml.safe_dump(instance_settings(project, home)).encode())
