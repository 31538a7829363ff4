"""passproof.toml: the campaigns of a night, and their shares of its time."""

from __future__ import annotations

import difflib
import os
import tomllib
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from backend.compiler import Options
from backend.compilers import installed_releases
from backend.errors import InputError
from backend.releases import LATEST
from fuzzer.campaign.plan import Plan
from fuzzer.checking.examine import Setup
from fuzzer.findings.store import DEFAULT_FOLDER
from fuzzer.judge import Settings
from fuzzer.strategies import FOCUSES
from smt.verdict import Limits

DEFAULT_FILE = Path("passproof.toml")
DEFAULT_SECONDS = 600.0
DEFAULT_REPORTS = "passproof-reports"
DEFAULT_CAMPAIGNS = (
    {"passes": "separate-const-offset-from-gep<lower-gep>", "focus": "gep"},
    {"passes": "codegenprepare", "focus": "ext,gep"},
    {"passes": "instcombine"},
    {"target": "aarch64", "share": 2},
    {"target": "x86_64", "share": 2},
    {"target": "riscv64"},
)
BUILTIN = "builtin"
MAX_BYTES = 1 << 20

Table = Mapping[str, Any]
Rule = tuple[str, Callable[[Any], bool]]
"""What a key takes, in words and as a test."""


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip()) and min(value) >= " "


def _is_list(value: object) -> bool:
    return isinstance(value, list) and all(map(_is_text, value))


def _words(value: str | list[str]) -> list[str]:
    return [word.strip() for word in value.split(",")] if isinstance(value, str) else value


def _whole(least: int, most: int) -> Rule:
    words = f"a whole number from {least} to {most}"
    return words, lambda value: type(value) is int and least <= value <= most


_TEXT: Rule = "a string of one line", _is_text
_POSITIVE: Rule = "a positive number", lambda value: type(value) in (int, float) and 0 < value < 1e9
_BUILD: Rule = 'a release, a folder or "bundled"', lambda v: type(v) is int or _is_text(v)
_CAMPAIGN_KEYS: dict[str, Rule] = {
    "name": _TEXT,
    "share": _POSITIVE,
    "llvm": _BUILD,
    "baseline": _BUILD,
    "command": _TEXT,
    "passes": ("a string, or a list of them", lambda value: _is_text(value) or _is_list(value)),
    "target": _TEXT,
    "level": _whole(0, 3),
    "split-geps": ("true or false", lambda value: isinstance(value, bool)),
    "llvm-args": ("a list of strings", _is_list),
    "inject": _TEXT,
    "registers": _whole(1, 1000),
    "focus": (
        f"one or more of {', '.join(FOCUSES)}",
        lambda value: (_is_text(value) or _is_list(value)) and set(_words(value)) <= set(FOCUSES),
    ),
    "corpus": _TEXT,
    "only-pass": _TEXT,
    "timeout": _POSITIVE,
    "unroll": _whole(0, 1000),
}
_NIGHT_KEYS: dict[str, Rule] = {
    "time": _POSITIVE,
    "out": _TEXT,
    "reports": _TEXT,
    "campaign": (
        "tables, each under a line [[campaign]]",
        lambda value: isinstance(value, list) and {type(each) for each in value} == {dict},
    ),
}


@dataclass(frozen=True)
class Campaign:
    name: str
    share: float
    plan: Plan
    """All but its time, seed and folder, which the night fills in."""


@dataclass(frozen=True)
class Config:
    campaigns: tuple[Campaign, ...]
    seconds: float
    out: Path
    reports: Path


def read_config(path: Path | None, given: Table) -> Config:
    """`given` holds campaign keys from the command line, which replace those of the file."""
    top = _read(path or DEFAULT_FILE) if path or DEFAULT_FILE.exists() else {}
    path = path or DEFAULT_FILE
    _check(top, _NIGHT_KEYS | _CAMPAIGN_KEYS, str(path))
    for number, table in enumerate(top.get("campaign", ()), 1):
        _check(table, _CAMPAIGN_KEYS, f"{path}: campaign {number}")
    campaigns = [
        _campaign({**_rooted(top | table, path.parent), **given})
        for table in top.get("campaign", DEFAULT_CAMPAIGNS)
    ]
    return Config(
        _named_apart(campaigns),
        top.get("time", DEFAULT_SECONDS),
        _under(path.parent, top.get("out", str(DEFAULT_FOLDER))),
        _under(path.parent, top.get("reports", DEFAULT_REPORTS)),
    )


def _read(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MiB")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: invalid TOML: {error}") from None


def _check(table: Table, rules: Mapping[str, Rule], place: str) -> None:
    for key, value in table.items():
        if key in _NIGHT_KEYS and key not in rules:
            raise InputError(f"{place}: `{key}` belongs at the top, before the first [[campaign]]")
        if key not in rules:
            close = difflib.get_close_matches(key.lower(), rules, 1)
            hint = f"Did you mean `{close[0]}`?" if close else f"Known: {', '.join(rules)}"
            raise InputError(f"{place}: unknown key `{key}`. {hint}")
        words, fits = rules[key]
        if not fits(value):
            raise InputError(f"{place}: `{key}` takes {words}, not {value!r}")


def _under(folder: Path, path: str) -> Path:
    return folder / os.path.expanduser(path)


def _rooted(table: Table, folder: Path) -> Table:
    """Paths are relative to the file, wherever the command is run."""
    rooted = dict(table)
    for key in table.keys() & {"llvm", "baseline", "corpus"}:
        value = str(table[key])
        is_path = key == "corpus" or not (value.isdecimal() or value in ("bundled", BUILTIN))
        rooted[key] = str(_under(folder, value).absolute()) if is_path else value
    return rooted


def _campaign(table: Table) -> Campaign:
    passes = table.get("passes")
    options = Options(
        llvm=_llvm(table),
        command=table.get("command"),
        passes=",".join(passes) or None if isinstance(passes, list) else passes,
        target=table.get("target"),
        level=table.get("level", Options.level),
        split_geps=table.get("split-geps", False),
        arguments=tuple(table.get("llvm-args", ())),
        inject=table.get("inject"),
        registers=table.get("registers"),
    )
    limits = Limits(table.get("timeout", Limits.timeout), table.get("unroll", Limits.unroll))
    plan = Plan(
        Setup(options, Settings(limits, table.get("only-pass")), table.get("baseline")),
        focuses=tuple(_words(table.get("focus", []))),
        corpus=Path(table["corpus"]) if "corpus" in table else None,
        hasty="timeout" not in table,
    )
    work = options.passes or ("command" if options.command else "codegen")
    name = table.get("name") or " ".join(filter(None, (work, options.target)))
    return Campaign(name, table.get("share", 1), plan)


def _llvm(table: Table) -> str | None:
    """By default the newest LLVM at hand, since that is what a night is worth spending on."""
    if "llvm" in table:
        return None if table["llvm"] == BUILTIN else str(table["llvm"])
    if table.keys() & {"command", "inject"}:
        return None
    return _newest_llvm()


@cache
def _newest_llvm() -> str:
    releases = installed_releases()
    return releases[max(releases)] if max(releases, default=0) >= LATEST else "bundled"


def _named_apart(campaigns: list[Campaign]) -> tuple[Campaign, ...]:
    uses = Counter(each.name for each in campaigns)
    return tuple(
        replace(each, name=f"{each.name} ({number})") if uses[each.name] > 1 else each
        for number, each in enumerate(campaigns, 1)
    )
