import shlex
import sys

import pytest

from backend import process
from backend.compiler import Options
from backend.compilers import open_compiler
from backend.errors import InputError
from backend.ir.listing import ModuleText

TOOL = """
import sys, time
text = open(sys.argv[1]).read()
if "@hangs" in text:
    time.sleep(60)
if "@dies" in text:
    sys.exit("out of luck")
if "@garbles" in text:
    text = "}"
open(sys.argv[2], "w").write(text.replace("add i8 %x, 1", "add i8 %x, 2").replace("ret ", "ret  "))
"""


def function(name, constant=0):
    return f"define i8 @{name}(i8 %x) {{\n  %r = add i8 %x, {constant}\n  ret i8 %r\n}}\n"


def compile_with(command, text):
    compiled = open_compiler(Options(command=command)).compile(ModuleText(text))
    return {trace.source.name: trace for trace in compiled}


@pytest.fixture
def tool(tmp_path):
    script = tmp_path / "my $tool; x.py"
    script.write_text(TOOL)
    return shlex.join([sys.executable, "-S", str(script), "{input}", "{output}"])


def test_each_failure_stays_with_its_function(tool):
    text = function("same") + function("dies") + function("changes", 1) + function("garbles")
    found = compile_with(tool, text)
    assert (found["same"].snapshots, found["same"].crash) == ((), None)
    assert "add i8 %x, 2" in found["changes"].snapshots[0].code.text
    assert "out of luck" in found["dies"].crash.message
    assert "no valid module" in found["garbles"].crash.message


def test_a_hang_is_a_crash(tool, monkeypatch):
    monkeypatch.setattr(process, "WALL_SECONDS_PER_CPU_SECOND", 0.4)
    assert "time limit" in compile_with(tool, function("hangs"))["hangs"].crash.message


def test_a_filter_needs_no_placeholders():
    found = compile_with("sed s/add/sub/", function("f", 1))
    assert "sub i8" in found["f"].snapshots[0].code.text


@pytest.mark.parametrize(
    ("command", "message"),
    [("", "no program"), ("no-such-tool", "no-such-tool"), ("'", "quotation"), ("false", "empty")],
)
def test_a_command_that_cannot_work_is_an_input_error(command, message):
    with pytest.raises(InputError, match=message):
        compile_with(command, function("f"))
