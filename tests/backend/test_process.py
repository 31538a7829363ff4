import os
import select
import signal
import subprocess
import sys

import pytest

from backend import process
from backend.errors import InputError

# Writes a line to a named pipe, and holds the pipe open for as long as it lives.
LINGERS = "import sys, time; f = open(sys.argv[1], 'w'); print(file=f, flush=True); time.sleep(60)"


def python(script, *arguments):
    return [sys.executable, "-S", "-c", script, *map(str, arguments)]


def test_input_output_and_status():
    outcome = process.run(python("import sys; print(input()[::-1]); sys.exit('no')"), b"abc")
    assert (outcome.status, outcome.stdout, outcome.stderr) == (1, b"cba\n", "no\n")


def test_a_child_that_sleeps_for_ever_is_stopped(monkeypatch):
    monkeypatch.setattr(process, "WALL_SECONDS_PER_CPU_SECOND", 0.1)
    assert process.run(["sleep", "60"], seconds=1).timed_out


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits another process")
def test_floods_and_greed_are_stopped():
    flood = process.run(["yes"], output=1 << 24)
    assert flood.hit_limit
    greed = process.run(python("bytearray(1 << 30)"), memory=1 << 28)
    assert "MemoryError" in greed.stderr


def test_a_missing_program_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="cannot run"):
        process.run([str(tmp_path / "absent")])


def test_no_descendant_outlives_a_killed_parent(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    child = python(f"import subprocess; subprocess.run({python(LINGERS, tmp_path / 'pipe')})")
    script = f"from backend import process; process.run({child})"
    with (
        subprocess.Popen([sys.executable, "-c", script]) as parent,
        open(tmp_path / "pipe") as pipe,
    ):
        pipe.readline()
        parent.send_signal(signal.SIGKILL)
        assert select.select([pipe], [], [], 30)[0]
        assert pipe.read() == ""
