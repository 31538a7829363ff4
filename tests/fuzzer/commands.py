"""Run the command line, in this process or as a process of its own."""

import io
import json
import subprocess
import sys
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass

import psutil

from fuzzer.cli import run

SPLIT = "separate-const-offset-from-gep"
FAULTY = ("--passes", SPLIT, "--inject", "gep-sext-without-nsw")

HEADER = """target datalayout = "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"
target triple = "aarch64-unknown-linux-gnu"
"""
WRAPPING_INDEX = f"""{HEADER}
define ptr @index(ptr %base, i32 %i, i32 %unrelated, ptr %out) {{
  %square = mul i32 %unrelated, %unrelated
  store i32 %square, ptr %out
  %next = add i32 %i, 1
  %wide = sext i32 %next to i64
  %element = getelementptr i32, ptr %base, i64 %wide
  ret ptr %element
}}
"""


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
