"""A folder of findings. Each appears and disappears whole, so runs may share it, and be killed."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from backend.errors import InputError
from fuzzer.findings.finding import Finding
from fuzzer.findings.record import from_record, to_record

DEFAULT_FOLDER = Path("crashes")
RECORD = "finding.json"
CASE = "case.ll"
ACCEPTED = "accepted.txt"
"""Makes a finding known. It holds a note, such as the address of the bug report."""
RUN = "run.json"
"""The verdicts of the run that made a finding."""
MAX_FILE_BYTES = 16 << 20
STAGING = ".staging-"
STALE_SECONDS = 60


def save(folder: Path, finding: Finding) -> Path:
    """Write a finding, or update the one with the same case and compiler. Raises OSError."""
    path = path_of(folder, finding)
    folder.mkdir(parents=True, exist_ok=True)
    with _staging(folder) as staging:
        staged = staging / path.name
        staged.mkdir()
        for name, text in _files(finding).items():
            (staged / name).write_text(text, encoding="utf-8")
        try:
            staged.rename(path)
        except OSError:
            if not path.is_dir():
                raise
            for file in list(staged.iterdir()):  # The same case: only its record is news.
                file.replace(path / file.name)
    return path


def discard(path: Path) -> None:
    with suppress(OSError), _staging(path.parent) as staging:
        path.rename(staging / path.name)


def sweep(folder: Path) -> None:
    """Remove what a run that was killed in the middle of a write left behind."""
    for staging in folder.glob(f"{STAGING}*"):
        with suppress(OSError):
            if time.time() - staging.stat().st_mtime > STALE_SECONDS:
                shutil.rmtree(staging)


def locate(path: Path) -> list[Path]:
    """The findings that a path names: itself, the one that it is a file of, or all beneath it."""
    if path.is_file() and (path.parent / RECORD).exists():
        return [path.parent]
    if not path.is_dir():
        raise InputError(f"{path}: neither a finding nor a folder of findings")
    found = []
    for parent, folders, files in os.walk(path):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        if RECORD in files or CASE in files:
            found.append(Path(parent))
    return found


def locate_one(path: Path) -> Path:
    found = locate(path)
    if len(found) != 1:
        raise InputError(f"{path}: holds {len(found)} findings. Name exactly one")
    return found[0]


def attach(path: Path, name: str, text: str) -> None:
    """Add a file to a saved finding. Raises OSError."""
    with _staging(path.resolve().parent) as staging:
        (staging / name).write_text(text, encoding="utf-8", errors="backslashreplace")
        (staging / name).replace(path / name)


def attachment(path: Path, name: str) -> str | None:
    """None if the finding has no such file, or a damaged one."""
    with suppress(OSError, ValueError):
        return _read(path / name)
    return None


def load(path: Path) -> Finding:
    """Read one finding. A damaged one is an InputError."""
    try:
        record = json.loads(_read(path / RECORD))
        before, after = (
            "".join(map(_read, path.glob(f"{side}.*"))) for side in ("before", "after")
        )
        return from_record(record, _read(path / CASE), before, after)
    except json.JSONDecodeError as error:
        raise InputError(f"{path / RECORD}:{error.lineno}: damaged finding: {error.msg}") from None
    except (ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"{path}: damaged finding: {error}") from None
    except OSError as error:
        raise InputError(f"{error.filename}: damaged finding: {error.strerror}") from None


def load_all(folder: Path) -> dict[Path, Finding]:
    """The findings in a folder, if it exists, but for the damaged ones."""
    findings = {}
    for path in locate(folder) if folder.is_dir() else ():
        with suppress(InputError):
            findings[path] = load(path)
    return findings


def _read(path: Path) -> str:
    size = path.lstat().st_size
    if path.is_symlink() or not path.is_file() or size > MAX_FILE_BYTES:
        raise ValueError(f"{path.name} is not a plain file of at most {MAX_FILE_BYTES >> 20} MiB")
    return path.read_text(encoding="utf-8-sig")


def path_of(folder: Path, finding: Finding) -> Path:
    content = repr((finding.case, finding.compiler, replace(finding.options, llvm=None)))
    digest = hashlib.sha256(content.encode()).hexdigest()[:10]
    words = re.findall(r"[A-Za-z0-9]+", finding.pass_name[:60])
    return folder / "-".join((*words, finding.kind, digest))


def _files(finding: Finding) -> dict[str, str]:
    files = {CASE: finding.case}
    for side, text in (("before", finding.blame.before), ("after", finding.blame.after)):
        if text:
            files[f"{side}.{'ll' if re.search('^define ', text, re.M) else 'txt'}"] = text
    return files | {RECORD: json.dumps(to_record(finding), indent=2) + "\n"}


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """A hidden folder on the same file system, from which a rename is atomic."""
    with tempfile.TemporaryDirectory(prefix=STAGING, dir=folder) as staging:
        yield Path(staging)
