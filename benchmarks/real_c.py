"""How much of real C is decided: each file goes through clang and `sroa`, then through one pass.

python -m benchmarks.real_c LLVM_BIN FOLDER_OF_C [--debug-info]
"""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from benchmarks.timing import passproof, timed

CLANG_OPTIONS = ("-w", "-O2", "-Xclang", "-disable-llvm-passes", "-c", "-emit-llvm")


def prepared(llvm: Path, source: Path, folder: Path, options: list[str]) -> Path:
    """The file's IR. It does not exist if clang cannot compile the file by itself."""
    bitcode, text = folder / "raw.bc", folder / f"{source.stem}.ll"
    bitcode.unlink(missing_ok=True)
    timed(llvm / "clang", *CLANG_OPTIONS, *options, source, "-o", bitcode)
    timed(llvm / "opt", "-S", "-passes=sroa", bitcode, "-o", text)
    return text


def main(llvm: Path, sources: Path, debug_info: bool = False) -> None:
    print(
        "| Pass | Changed | Proved | Bounded | Unknown | Unsupported | Refuted | Decided | CPU s |"
    )
    print("|---" * 9 + "|")
    with TemporaryDirectory() as folder:
        files = [prepared(llvm, c, Path(folder), ["-g"] * debug_info) for c in sources.glob("*.c")]
        for name in ("instcombine", "codegenprepare"):
            options = ("--llvm", llvm, "--passes", name)
            seconds, report = passproof("check", *filter(Path.exists, files), *options)
            counts = Counter(each["verdict"] for each in report["results"] if each["changed"])
            verdicts = ("proved", "bounded", "unknown", "unsupported", "refuted")
            decided = 1 - (counts["unknown"] + counts["unsupported"]) / counts.total()
            cells = [name, counts.total(), *map(counts.__getitem__, verdicts), f"{decided:.0%}"]
            print("|", " | ".join(map(str, cells)), f"| {seconds:.0f} |", flush=True)
            for bug in report["own_bugs"]:
                print("A bug of ours:", bug)


if __name__ == "__main__":
    typer.run(main)
