"""Opening a file that a payload names, without leaving the file root."""

import errno
import os
import stat
from pathlib import Path

from taskflow.builtin.settings import BuiltinSettings
from taskflow.core.errors import PermanentError


def open_below_root(file_path: str) -> int:
    """A descriptor for a regular file. One that is missing or unreadable is worth a retry."""
    if "\0" in file_path:
        raise PermanentError("file_path holds a NUL character")
    root = Path(os.path.realpath(BuiltinSettings.load().file_root))
    path = Path(os.path.realpath(root / file_path))
    if not path.is_relative_to(root):
        raise PermanentError(f"{file_path!r} is outside the file root, {root} (TASKFLOW_FILE_ROOT)")
    try:
        descriptor = _open_without_links(root, path.relative_to(root))
    except (FileNotFoundError, NotADirectoryError):
        raise FileNotFoundError(
            f"there is no file {file_path!r}; relative paths start at {root} (TASKFLOW_FILE_ROOT)"
        ) from None
    except OSError as error:
        kind = PermanentError if error.errno in (errno.ELOOP, errno.ENAMETOOLONG) else type(error)
        raise kind(f"{file_path!r} cannot be opened: {error.strerror}") from None
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise PermanentError(f"{file_path!r} is a folder, pipe or device, not a file")
    return descriptor


def _open_without_links(root: Path, below: Path) -> int:
    """The path is already resolved, so a link met here was swapped in after the check."""
    descriptor = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    # Without O_NONBLOCK, opening a named pipe would wait for a writer.
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    for part in below.parts:
        parent = descriptor
        try:
            descriptor = os.open(part, flags, dir_fd=parent)
        finally:
            os.close(parent)
    return descriptor
