"""Files and processes on Windows. posix.py says what each function is for."""

import os
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

assert sys.platform == "win32"

import ntsecuritycon  # noqa: E402
import pywintypes  # noqa: E402
import win32api  # noqa: E402
import win32con  # noqa: E402
import win32file  # noqa: E402
import win32security  # noqa: E402

_ANY_LENGTH = "\\\\?\\"  # lifts the limit of 260 characters
_SHARED = win32file.FILE_SHARE_READ | win32file.FILE_SHARE_WRITE | win32file.FILE_SHARE_DELETE
_PATIENCE_SECONDS = 5


def account_without_a_name() -> str:
    return win32api.GetUserName()


def at_any_length(path: Path) -> Path:
    whole = os.path.abspath(path)  # noqa: PTH100  # resolve() would ask the disk
    if whole.startswith(_ANY_LENGTH):
        return path
    return Path(_ANY_LENGTH + ("UNC" + whole[1:] if whole.startswith("\\\\") else whole))


def changed_ns(path: str, status: os.stat_result) -> int:
    """Python's st_ctime is the time of creation here. FAT keeps no time of change, and gives one in 1601."""
    with _opened(Path(path), ntsecuritycon.FILE_READ_ATTRIBUTES) as handle:
        times = win32file.GetFileInformationByHandleEx(handle, win32file.FileBasicInfo)
    changed = times["ChangeTime"].timestamp()
    return round(changed * 1e9) if changed > 0 else max(status.st_ctime_ns, status.st_mtime_ns)


@contextmanager
def holding_ctrl_c() -> Iterator[None]:
    """Windows has no way to."""
    yield


def make_private(folder: Path) -> None:
    """Only this user, the administrators and the system may open it, and whatever is put in it.

    A network share keeps the permissions that its owner chose, and FAT has none to set.
    """
    drive = folder.resolve().anchor
    with _as_os_error(folder):
        is_remote = win32file.GetDriveType(drive) == win32file.DRIVE_REMOTE
        if is_remote or not win32api.GetVolumeInformation(drive)[3] & win32con.FILE_PERSISTENT_ACLS:
            return
        token = win32security.OpenProcessToken(win32api.GetCurrentProcess(), win32security.TOKEN_QUERY)
        user = win32security.ConvertSidToStringSid(win32security.GetTokenInformation(token, win32security.TokenUser)[0])
        rules = "".join(f"(A;OICI;FA;;;{each})" for each in (user, "BA", "SY"))  # allow all, and hand it down
        access = win32security.ConvertStringSecurityDescriptorToSecurityDescriptor(
            f"D:{rules}", win32security.SDDL_REVISION_1
        ).GetSecurityDescriptorDacl()
        not_inherited = win32security.DACL_SECURITY_INFORMATION | win32security.PROTECTED_DACL_SECURITY_INFORMATION
        win32security.SetNamedSecurityInfo(
            str(folder), win32security.SE_FILE_OBJECT, not_inherited, None, None, access, None
        )


def move(source: Path, target: Path) -> None:
    _move(source, target, win32file.MOVEFILE_REPLACE_EXISTING if source.is_file() else 0)


def move_new(source: Path, target: Path) -> None:
    _move(source, target, 0)


def patiently[Result](action: Callable[[], Result]) -> Result:
    """A reader, a virus scanner or OneDrive may hold a file for a moment, and nobody can replace it meanwhile."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            return action()
        time.sleep(0.02)
    return action()


def reason(error: OSError) -> str:
    text = (error.strerror or type(error).__name__).rstrip(".")
    if isinstance(error, PermissionError):
        return f"{text}. If Excel or another program has it open, close it there"
    return text


def remove(file: Path) -> None:
    with suppress(FileNotFoundError):
        file.chmod(stat.S_IWRITE)
        patiently(file.unlink)


def sync_folder(folder: Path) -> None:
    """Not every disk lets a folder be flushed, so each move is also written through."""
    with suppress(OSError), _opened(folder, win32file.GENERIC_WRITE) as handle:
        win32file.FlushFileBuffers(handle)


def _move(source: Path, target: Path, flags: int) -> None:
    def attempt() -> None:
        with _as_os_error(target):
            win32file.MoveFileExW(str(source), str(target), flags | win32file.MOVEFILE_WRITE_THROUGH)

    patiently(attempt)


@contextmanager
def _opened(path: Path, access: int) -> Iterator[Any]:
    """A handle on a file or a folder that stands in nobody's way."""
    with _as_os_error(path):
        flags = win32file.FILE_FLAG_BACKUP_SEMANTICS
        with closing(win32file.CreateFileW(str(path), access, _SHARED, None, win32file.OPEN_EXISTING, flags)) as handle:
            yield handle


@contextmanager
def _as_os_error(path: Path) -> Iterator[None]:
    try:
        yield
    except pywintypes.error as error:
        raise OSError(None, error.strerror, str(path), error.winerror) from None
