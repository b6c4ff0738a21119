"""The few things that Windows does in its own way. Nothing else asks which system it is on."""

import sys
from pathlib import Path

if sys.platform == "win32":
    from caivi_pipeline.common.system import windows as _system
else:
    from caivi_pipeline.common.system import posix as _system

account_without_a_name = _system.account_without_a_name
at_any_length = _system.at_any_length
changed_ns = _system.changed_ns
holding_ctrl_c = _system.holding_ctrl_c
make_private = _system.make_private
move = _system.move
move_new = _system.move_new
patiently = _system.patiently
reason = _system.reason
remove = _system.remove
sync_folder = _system.sync_folder


def exists(path: Path) -> bool:
    """Raises where the disk cannot say. `Path.exists` answers no, and an entry or a profile would pass for absent."""
    try:
        path.stat()
    except FileNotFoundError, NotADirectoryError:
        return False
    return True


def file_fault(error: OSError) -> str:
    """The file's path as a person would write it, if the error has one, and the reason."""
    path = str(error.filename).replace("\\\\?\\UNC", "\\").removeprefix("\\\\?\\")
    return f"{path}: {reason(error)}" if error.filename else reason(error)
