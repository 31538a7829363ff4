"""A finding's options, as a person would type them."""

from __future__ import annotations

from backend.compiler import Options
from fuzzer.findings.finding import Finding


def check_arguments(finding: Finding) -> list[str]:
    """What `passproof check` takes to judge the case as the finding did."""
    options, compiler = finding.options, finding.compiler
    values = {
        "--llvm": {"llvm": str(compiler.release), "bundled": "bundled"}.get(compiler.kind),
        "--command": options.command,
        "--passes": options.passes,
        "--target": options.target,
        "--inject": options.inject,
        "--registers": options.registers,
        "--only-pass": finding.settings.only_pass,
    }
    return [
        *(f"{name}={value}" for name, value in values.items() if value is not None),
        *(f"--llvm-arg={argument}" for argument in options.arguments),
        *[f"-O{options.level}"] * (options.level != Options.level),
        *["--split-geps"] * options.split_geps,
    ]
