"""Files and processes on Linux and macOS."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


def account_without_a_name() -> str:
    """What to call a container's user, who may have none."""
    return f"uid {os.getuid()}"


def at_any_length(path: Path) -> Path:
    """The form of a path that works however long it is."""
    return path


def changed_ns(path: str, status: os.stat_result) -> int:
    """When a file last changed. A writer can set its modification time back, but not this."""
    return status.st_ctime_ns


@contextmanager
def holding_ctrl_c() -> Iterator[None]:
    """Make Ctrl-C wait. A process that starts meanwhile never hears it."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def make_private(folder: Path) -> None:
    """Close a new project's folder to other users. Here each file's own mode does that."""


def move(source: Path, target: Path) -> None:
    """Give a file or a folder another name in one step, in place of any file that has it."""
    source.replace(target)


def move_new(source: Path, target: Path) -> None:
    """The same, but raises `FileExistsError`. link() is exclusive on a network disk too. `source` may remain."""
    os.link(source, target)


def patiently[Result](action: Callable[[], Result]) -> Result:
    """Do something to a file that another program may have open, which here is no obstacle."""
    return action()


def reason(error: OSError) -> str:
    """Why a file could not be used, without its name."""
    return error.strerror or type(error).__name__


def remove(file: Path) -> None:
    """Delete a file, though it be read-only or gone already."""
    file.unlink(missing_ok=True)


def sync_folder(folder: Path) -> None:
    """Make a folder's list of names survive a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
