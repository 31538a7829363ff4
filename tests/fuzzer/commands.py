"""Run the command line, in this process or as a process of its own."""

import io
import json
import subprocess
import sys
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import psutil

from fuzzer.cli import run

SPLIT = "separate-const-offset-from-gep"
FAULTY = ("--passes", SPLIT, "--inject", "gep-sext-without-nsw")

CORPUS = Path(__file__).parent / "corpus"
WRAPPING_INDEX = (CORPUS / "wrapping-index.ll").read_text()
"""A function that the FAULTY compiler gets wrong, as it does most of its mutants."""
HUNT = ("fuzz", "--corpus", CORPUS, "--seed", 1, "--timeout", 0.3, "--jobs", 1, *FAULTY)


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def passproof(*arguments):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = run([str(each) for each in arguments])
    return Ran(status, out.getvalue(), err.getvalue())


def written(folder, text, name="input.ll"):
    (folder / name).write_text(text)
    return folder / name


def crashing_command(folder):
    """A value for --command: it changes nothing, and dies on a multiplication."""
    script = """grep -q ' mul ' "$1" && kill -s SEGV $$; cp "$1" "$2" """
    return f"sh {written(folder, script, 'tool.sh')} {{input}} {{output}}"


@contextmanager
def started(*arguments, prelude=""):
    """A real process, after `prelude` has run in it. It does not outlive the block."""
    script = f"{prelude}\nfrom fuzzer.cli import main\nmain()"
    command = [sys.executable, "-c", script, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
