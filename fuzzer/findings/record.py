"""finding.json. It may be damaged or a stranger's, so every field is checked as it is read."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, is_dataclass
from datetime import UTC, datetime
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from backend.compiler import Identity, Options
from fuzzer.findings.finding import Finding
from fuzzer.judge import Blame, Settings, Step
from smt.verdict import Kind, Limits, Status, Verdict, Witness

FORMAT = 1
MAX_TIMEOUT = 60.0
MAX_UNROLL = 64
"""A record cannot ask for more than these. The command line can."""


def to_record(finding: Finding) -> dict[str, object]:
    blame, verdict, limits = finding.blame, finding.blame.step.verdict, finding.settings.limits
    return {
        "format": FORMAT,
        "pass": finding.pass_name,
        "kind": finding.kind,
        "reason": verdict.reason,
        "instructions": finding.instructions,
        "cause": finding.cause,
        "hits": finding.hits,
        "seed": finding.seed,
        "found": finding.found.isoformat(),
        "compiler": asdict(finding.compiler),
        "options": {key: value for key, value in asdict(finding.options).items() if key != "llvm"},
        "only_pass": finding.settings.only_pass,
        "timeout": float(limits.timeout),
        "unroll": limits.unroll,
        "machine": blame.machine,
        "suspects": blame.suspects,
        "latent": blame.latent,
        "executed": blame.executed,
        "execution": blame.execution,
        "witness": verdict.witness and asdict(verdict.witness),
    }


def from_record(record: object, case: str, before: str, after: str) -> Finding:
    """Raises ValueError, which names the field."""
    if not isinstance(record, dict):
        raise ValueError("it is not a JSON object")

    def field(name: str, expected: Any) -> Any:
        return _typed(record.get(name), expected, name)

    if (version := field("format", int)) != FORMAT:
        raise ValueError(f"its format is {version}, and this passproof reads format {FORMAT}")
    kind = None if field("kind", str) == Status.CRASHED else Kind(record["kind"])
    status = Status.REFUTED if kind else Status.CRASHED
    verdict = Verdict(status, kind, field("reason", str), field("witness", Witness | None))
    blame = Blame(
        Step(field("pass", str), verdict),
        before,
        after,
        machine=field("machine", bool),
        suspects=field("suspects", tuple[str, ...]),
        latent=field("latent", bool | None),
        executed=field("executed", bool | None),
        execution=field("execution", str),
    )
    timeout, unroll = field("timeout", float | int), field("unroll", int)
    if not (timeout > 0 and unroll >= 0):
        raise ValueError("`timeout` or `unroll` is out of range")
    limits = Limits(min(timeout, MAX_TIMEOUT), min(unroll, MAX_UNROLL))
    return Finding(
        case,
        field("instructions", int),
        blame,
        field("compiler", Identity),
        _typed({**field("options", dict), "llvm": None}, Options, "options"),
        Settings(limits, field("only_pass", str | None)),
        cause=field("cause", str),
        seed=field("seed", int | None),
        hits=field("hits", int),
        found=datetime.fromisoformat(field("found", str)).astimezone(UTC),
    )


def _typed(value: Any, expected: Any, name: str) -> Any:
    """A JSON value as the type `expected`."""
    shape, parts = get_origin(expected), get_args(expected)
    if shape is UnionType:
        return value if type(value) in parts else _typed(value, parts[0], name)
    if shape is tuple and isinstance(value, list):
        return tuple(_typed(each, parts[0], name) for each in value)
    if shape is dict and isinstance(value, dict):
        return {key: _typed(each, parts[1], name) for key, each in value.items()}
    if is_dataclass(expected) and isinstance(expected, type) and isinstance(value, dict):
        members = {
            key: _typed(value[key], member, f"{name}.{key}")
            for key, member in _members(expected).items()
            if key in value
        }
        try:
            return expected(**members)
        except TypeError:
            raise ValueError(f"`{name}` lacks a field") from None
    if type(value) is not expected:
        raise ValueError(f"`{name}` is missing or has the wrong type")
    return value


@cache
def _members(record_type: type) -> Mapping[str, Any]:
    return get_type_hints(record_type)
