"""Write a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from posterity.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give the name of a new file, which takes the place of `path` once it is complete."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".posterity-{os.urandom(8).hex()}.tmp"
    try:
        if target.exists() and not target.is_file():  # renaming would destroy a device or pipe
            raise OSError("it is not a regular file")
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):  # a private file stays private
                draft.chmod(target.stat().st_mode & 0o777)
            yield draft
            os.fsync(file.fileno())
        draft.replace(target)
    except FileNotFoundError:
        raise InputError(
            f"Cannot write '{path}': there is no folder '{path.parent}'. Create it first."
        ) from None
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"Cannot write '{path}': {reason}. Choose another place.") from None
    finally:
        with suppress(OSError):
            draft.unlink()
