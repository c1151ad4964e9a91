"""Writing files whole, and never over a file that treelemma did not write."""

import os
import re
import stat
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from treelemma.impl.errors import InputError

OPENING_LENGTH = 2**16


class FileKind(NamedTuple):
    """A kind of output. Only a file of the same kind is replaced, so `opening` must fit every release's."""

    name: str
    opening: str  # A regular expression.

    def describes(self, path: Path) -> bool:
        with path.open(encoding="utf-8", errors="replace") as file:
            return re.match(self.opening, file.read(OPENING_LENGTH), re.DOTALL) is not None


PAGE = FileKind("a page", r"<!doctype html>.* · treelemma</title>")


def write_whole(path: str | os.PathLike[str], text: str, kind: FileKind = PAGE) -> None:
    """Write a file completely or not at all."""
    write_together({Path(path): text}, kind)


def write_together(files: Mapping[Path, str], kind: FileKind) -> None:
    """Replace no file until all are drafted, so that a full disk leaves no mixture of old and new."""
    with ExitStack() as folders:
        drafts = []
        for path, text in files.items():
            content = text.encode(errors="backslashreplace")
            with _writing(path):
                old = _replaceable(path, kind)
                if old and _is_stream(old):
                    path.write_bytes(content)
                    continue
                target = Path(os.path.realpath(path))
                folder = tempfile.TemporaryDirectory(dir=target.parent, prefix=".treelemma-")
                draft = Path(folders.enter_context(folder), "draft")
                draft.write_bytes(content)
                if old:
                    _keep_access(draft, old)
                drafts.append((path, draft, target))
        for path, draft, target in drafts:
            with _writing(path):
                draft.replace(target)


def make_folder(path: str | os.PathLike[str]) -> None:
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {path}: {error.strerror}. Choose another path.") from error


def check_outputs(
    *pages: Path | None,
    others: Iterable[tuple[Path | None, FileKind]] = (),
    inputs: Iterable[Path | None] = (),
) -> None:
    """Refuse, before any work is done, an output that cannot be written or that would replace another file."""
    existing = [path for path in inputs if path and os.path.exists(path)]
    named = [(path, kind) for path, kind in (*((page, PAGE) for page in pages), *others) if path]
    for path, kind in named:
        with _writing(path):
            # An estimator or a file of claims may import any Python file.
            if path.exists() and (path.suffix == ".py" or any(map(path.samefile, existing))):
                raise InputError(f"Writing {path} would overwrite an input. Choose another path.")
            _replaceable(path, kind)
    if len({os.path.realpath(path) for path, _ in named}) < len(named):
        raise InputError("Two outputs have the same path. Give each its own.")


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another path.") from error


def _replaceable(path: Path, kind: FileKind) -> os.stat_result | None:
    """The status of what is at the path, if anything. It is refused unless writing there loses nothing."""
    if path.is_dir() or not Path(os.path.realpath(path)).parent.is_dir():
        raise InputError(f"Cannot write {path}. Give the name of a file in a folder that exists.")
    try:
        old = path.stat()
    except FileNotFoundError:
        return None
    if _is_stream(old) or (stat.S_ISREG(old.st_mode) and (not old.st_size or kind.describes(path))):
        return old
    raise InputError(
        f"{path} is not {kind.name} that treelemma wrote, and would be overwritten. "
        "Choose another path, or delete the file first."
    )


def _is_stream(status: os.stat_result) -> bool:
    """A pipe, or a device such as /dev/null, is written to and never replaced."""
    return stat.S_ISFIFO(status.st_mode) or stat.S_ISCHR(status.st_mode)


def _keep_access(draft: Path, old: os.stat_result) -> None:
    if os.name == "posix":
        # Apart, because only root may give a file away, while any member may give it to a group.
        for owners in (-1, old.st_gid), (old.st_uid, -1):
            with suppress(OSError):
                os.chown(draft, *owners)
    if draft.stat().st_mode != old.st_mode:  # Some file systems have one mode, and refuse to set any.
        draft.chmod(stat.S_IMODE(old.st_mode))
