"""Checking that a cluster's shared disk is one on which the store stays right."""

import os
import re
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from caivi_pipeline.common.errors import ProfileError, RefusedError
from caivi_pipeline.common.system import exists
from caivi_pipeline.profile import PROFILE_FILE
from caivi_pipeline.project.project import Project
from caivi_pipeline.store.files import make_folder

MOUNTS = Path("/proc/self/mounts")
CLUSTER_HOME = "dagster-cluster"  # Dagster's settings, in the project's state
_NAMES_A_CLUSTER = re.compile(rb"^[^#\n]*\[\s*cluster\s*\]|^\s*cluster\s*\.", re.MULTILINE)
_SKEW_SECONDS = 2  # well inside the time for which the sensor lets a file rest
# By default NFS answers from a cache for up to a minute, so a lock's holder could miss the ledger's last entry.
_NFS_OPTIONS = {"acregmax=0", "acdirmax=0", "lookupcache=none", "local_lock=none", "hard"}


def check_disk(project: Project) -> None:
    """Refuse a mount that hides other machines' writes, and a clock that disagrees with the disk's."""
    if exists(MOUNTS):
        _check_mount(project.folder.resolve(), MOUNTS.read_text(errors="surrogateescape"))
    make_folder(project.state)
    before = time.time()
    with tempfile.NamedTemporaryFile(dir=project.state) as probe:
        stamped = os.fstat(probe.fileno()).st_ctime
    if (skew := max(before - stamped, stamped - time.time())) > _SKEW_SECONDS:
        raise RefusedError(
            f"This machine's clock is {skew:.0f} seconds from that of the disk that holds {project.folder}, so a "
            "file that is still being written could be read. Synchronise both with NTP."
        )


def check_disk_if_shared(project: Project) -> None:
    """For a command that writes to the ledger without Dagster, and that a broken profile does not stop."""
    if may_be_a_cluster(project):
        check_disk(project)


def may_be_a_cluster(project: Project) -> bool:
    """Whether the profile has a [cluster] table. A broken one may, if it names the table or ever had it."""
    try:
        return project.profile.cluster is not None
    except ProfileError:
        with suppress(OSError):
            if _NAMES_A_CLUSTER.search((project.folder / PROFILE_FILE).read_bytes()):
                return True
        return exists(project.state / CLUSTER_HOME)


def _check_mount(folder: Path, mounts: str) -> None:
    holding = [fields for fields in map(str.split, mounts.splitlines()) if folder.is_relative_to(_place(fields))]
    # Of two mounts in one place, the later hides the earlier.
    _, _, kind, options, *_ = max(reversed(holding), key=lambda fields: len(_place(fields)), default=[""] * 4)
    if kind in ("nfs", "nfs4") and not _NFS_OPTIONS.issubset(options.split(",")):
        raise RefusedError(
            f"{folder} is on an NFS mount that could hide other machines' writes or locks. Mount it with "
            "hard,actimeo=0,lookupcache=none, and without nolock or local_lock."
        )


def _place(fields: list[str]) -> str:
    return re.sub(r"\\([0-7]{3})", lambda escape: chr(int(escape[1], 8)), fields[1])  # a space is \040
