"""Compares our semantics with qemu-user, for what unicorn lacks: AVX, and RISC-V's extensions.

All cases become one program. It runs each on several records of registers and memory, in place,
and prints them. On x86-64, `$rsi` points at the memory.
"""

import io
import random
import shutil
import struct
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from backend.mir.lines import parse_line
from backend.mir.model import Function
from backend.targets import target_of
from smt import terms as bv
from smt.machine.contents import ZERO, Layer, Unknowns
from smt.machine.cpu import Cpu
from smt.machine.registers import Registers
from tests.smt.machine.harness import Case, assemble, draw_value, show

BASE, PAGE, RECORD = 0x10000, 0x1000, 192
RECORDS = BASE + PAGE
FLAG_BITS = {"n": 7, "z": 6, "c": 0, "v": 11, "p": 2}


@dataclass(frozen=True)
class Driver:
    elf_machine: int
    fields: dict
    """The offset and the size in a record of each register, and of the memory."""
    start: str
    run: str
    finish: str


DRIVERS = {
    "x86_64": Driver(
        62,
        {"memory": (0, 32), **{f"$ymm{n}": (32 + 32 * n, 32) for n in range(3)}}
        | {"$rax": (128, 8), "$rcx": (136, 8), "$rdx": (144, 8), "flags": (152, 8)},
        f"mov ${RECORDS}, %esi",
        f"""mov ${{trials}}, %ebp
        1: vmovdqu 32(%rsi), %ymm0; vmovdqu 64(%rsi), %ymm1; vmovdqu 96(%rsi), %ymm2
        mov 128(%rsi), %rax; mov 136(%rsi), %rcx; mov 144(%rsi), %rdx; push $0; popf
        {{code}}
        pushf; pop 152(%rsi); mov %rax, 128(%rsi); mov %rcx, 136(%rsi); mov %rdx, 144(%rsi)
        vmovdqu %ymm0, 32(%rsi); vmovdqu %ymm1, 64(%rsi); vmovdqu %ymm2, 96(%rsi)
        add ${RECORD}, %rsi; dec %ebp; jnz 1b""",
        f"""mov $1, %eax; mov $1, %edi; mov ${RECORDS}, %esi; mov ${{size}}, %edx; syscall
        mov $60, %eax; mov $0, %edi; syscall""",
    ),
    "riscv64": Driver(
        243,
        {f"$x{10 + n}": (8 * n, 8) for n in range(3)},
        f"li s0, {RECORDS}",
        f"""li s1, {{trials}}
        1: ld x10, 0(s0); ld x11, 8(s0); ld x12, 16(s0)
        {{code}}
        sd x10, 0(s0); sd x11, 8(s0); sd x12, 16(s0)
        addi s0, s0, {RECORD}; addi s1, s1, -1; bnez s1, 1b""",
        f"""li a7, 64; li a0, 1; li a1, {RECORDS}; li a2, {{size}}; ecall
        li a7, 93; li a0, 0; ecall""",
    ),
}


def compare_with_qemu(llvm22, target_name, lines, *, features, trials=12):
    if not shutil.which(f"qemu-{target_name}"):
        pytest.skip(f"qemu-{target_name} is not installed")
    target, driver, lines = target_of(target_name), DRIVERS[target_name], list(lines)
    codes = assemble(llvm22, target, [Case(line) for line in lines], features)
    rng = random.Random(0)
    runs = [(line, draw_state(rng, driver)) for line in lines for _ in range(trials)]
    records = b"".join(pack(driver, state) for _, state in runs)
    output = run_program(target, build_program(llvm22, target, codes, records, trials))
    failures = {}
    for number, (line, state) in enumerate(runs):
        theirs = unpack(driver, output[number * RECORD :][:RECORD])
        ours = interpret(target, line, state)
        if wrong := {key: (ours[key], theirs[key]) for key in ours if ours[key] != theirs[key]}:
            failures[line] = f"{line}\n  on {show(state)}\n  ours, qemu's: {show(wrong)}"
    assert not failures, f"{len(failures)} differ:\n" + "\n".join([*failures.values()][:20])


def draw_state(rng, driver):
    state, last = {}, 0
    for name, (_, size) in driver.fields.items():
        if rng.random() > 0.15:
            last = sum(draw_value(rng, 64) << low for low in range(0, 256, 64))
        state[name] = 0 if name == "flags" else last % (1 << 8 * size)
    return state


def pack(driver, state):
    record = sum(state[name] << 8 * offset for name, (offset, _) in driver.fields.items())
    return record.to_bytes(RECORD, "little")


def unpack(driver, record):
    state = {
        name: int.from_bytes(record[offset : offset + size], "little")
        for name, (offset, size) in driver.fields.items()
    }
    return state | {name: state.get("flags", 0) >> bit & 1 for name, bit in FLAG_BITS.items()}


def build_program(llvm22, target, codes, records, trials):
    """A static ELF file of one segment: its header, the records, then the code."""
    driver = DRIVERS[target.name]
    runs = [
        driver.run.format(trials=trials, code=".byte " + ",".join(map(str, code))) for code in codes
    ]
    done = subprocess.run(
        [f"{llvm22}/llvm-mc", f"-triple={target.triple}", "-filetype=obj", "-o", "-"],
        input="\n".join([driver.start, *runs, driver.finish.format(size=len(records))]).encode(),
        stdout=subprocess.PIPE,
        check=True,
        timeout=60,
    )
    text = ELFFile(io.BytesIO(done.stdout)).get_section_by_name(".text").data()
    entry = PAGE * (len(records) // PAGE + 2)
    size = entry + len(text)
    header = struct.pack("<16sHHI", b"\x7fELF\2\1\1", 2, driver.elf_machine, 1)
    header += struct.pack("<QQQIHHHHHH", BASE + entry, 64, 0, 0, 64, 56, 1, 0, 0, 0)
    header += struct.pack("<IIQQQQQQ", 1, 7, 0, BASE, BASE, size, size, PAGE)
    return (header.ljust(PAGE, b"\0") + records).ljust(entry, b"\0") + text


def run_program(target, program):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "program")
        path.write_bytes(program)
        path.chmod(0o700)
        command = [f"qemu-{target.name}", path]
        return subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=60).stdout


class SmallWorld:
    """32 bytes of memory, from address zero on."""

    def __init__(self, memory):
        self.memory = bv.const(memory, 256)
        self.faulted = False

    def load(self, address, size):
        return bv.extract(self.memory, 8 * address.data, 8 * size)

    def store(self, address, value):
        self.memory = bv.insert(self.memory, value, 8 * address.data)

    def fault_if(self, condition, what):
        self.faulted |= bool(condition.data)


def interpret(target, line, state):
    """The state after one instruction, with the flags that it defines."""
    entry = {name: Layer(bv.const(value, 256), 0, ZERO) for name, value in state.items()}
    entry = defaultdict(lambda: ZERO, entry)
    registers = Registers(Function("t", target), Unknowns(), entry)
    cpu = Cpu(registers, SmallWorld(state.get("memory", 0)))
    cpu.execute(parse_line(line).instruction)
    names = [name for name in state if name in target.registers]
    after = {name: registers.whole(name).read(0, target.place(name).width).data for name in names}
    if "memory" in state:
        flags = {name: cpu.flags.flag(name) for name in FLAG_BITS}
        after |= {name: flag.data for name, flag in flags.items() if flag.op == "const"}
        after["memory"] = "a fault" if cpu.world.faulted else cpu.world.memory.data
    return after
