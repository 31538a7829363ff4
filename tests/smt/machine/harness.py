"""Runs machine instructions both through our semantics and, assembled by llc, in unicorn.

    compare_with_unicorn(llvm22, "aarch64", [
        "$w0 = ADDSWrs $w1, $w2, 3, implicit-def $nzcv",
        Case("$w0 = LDRWroX $x1, $x2, 0, 1", {"$x1": POINTERS, "$x2": SMALL}),
        "Bcc 11, %bb.1, implicit $nzcv",
    ])

A case may have several lines. Every register that it names, the flags and memory are compared.
"""

import io
import random
import re
import subprocess
from dataclasses import dataclass, field

import unicorn
from elftools.elf.elffile import ELFFile

from backend.mir.lines import parse_line
from backend.mir.model import Function
from backend.targets import target_of
from smt import terms as bv
from smt.machine.contents import ZERO, Layer, Unknowns
from smt.machine.cpu import Cpu
from smt.machine.emulator.processor import Processor
from smt.machine.registers import Registers

CODE, DATA, DATA_SIZE = 0x10000, 0x800000, 0x4000
POINTERS = (DATA + 0x2000, DATA + 0x2040, DATA + 0x1F00)
"""Aligned addresses, with 4 KB of memory and more on each side."""
SMALL = (0, 1, 2, 7, 16, -1, -5)
PATTERN = random.Random(0).randbytes(DATA_SIZE)
# Runs only where a branch to %bb.1 is not taken.
FALL_THROUGH = {
    "aarch64": "$x15 = MOVZXi 77, 0",
    "x86_64": "$r15 = MOV64ri 77",
    "riscv64": "$x31 = ADDI $x0, 77",
}


@dataclass(frozen=True)
class Case:
    text: str
    inputs: dict = field(default_factory=dict)
    """For a whole register, the values to draw from."""
    junk: tuple = ()
    """The whole registers that may come out as junk. Flags always may."""

    def lines(self, target):
        branches = "%bb.1" in self.text
        return self.text.strip().splitlines() + [FALL_THROUGH[target.name]] * branches


def compare_with_unicorn(llvm22, target_name, cases, *, features="", trials=24):
    target = target_of(target_name)
    cases = [Case(case) if isinstance(case, str) else case for case in cases]
    processor, failures = Processor(target), []
    codes = assemble(llvm22, target, cases, features)
    processor.unicorn.mem_map(CODE, (len(codes) + 16) // 16 * 0x1000)
    processor.unicorn.mem_map(DATA, DATA_SIZE)
    for number, (case, code) in enumerate(zip(cases, codes, strict=True)):
        start = CODE + number * 0x100
        processor.unicorn.mem_write(start, code)
        for inputs in draw_inputs(target, case, trials):
            ours = interpret(target, case, inputs, processor.flag_bits)
            theirs = emulate(processor, target, start, start + len(code), inputs)
            wrong = {
                key: (ours[key], theirs.get(key)) for key in ours if ours[key] != theirs.get(key)
            }
            if wrong:
                failures.append(
                    f"{case.text}\n  on {show(inputs)}\n  ours, unicorn's: {show(wrong)}"
                )
                break
    assert not failures, f"{len(failures)} differ:\n" + "\n".join(failures[:20])


def show(value):
    if isinstance(value, dict):
        return ", ".join(f"{key}={show(each)}" for key, each in value.items())
    if isinstance(value, tuple):
        return " against ".join(map(show, value))
    return hex(value) if isinstance(value, int) else str(value)


def assemble(llvm22, target, cases, features=""):
    """The bytes of each case, from one run of llc."""
    documents = []
    for number, case in enumerate(cases):
        lines = [f"    {line.strip()}" for line in case.lines(target)]
        if "%bb.1" in case.text:
            lines = [*lines[:-1], "  bb.2:", lines[-1], "  bb.1:"]
        documents.append(f"---\nname: t{number}\nbody: |\n  bb.0:\n" + "\n".join(lines) + "\n...\n")
    command = [
        f"{llvm22}/llc",
        f"-mtriple={target.triple}",
        f"-mattr={features}",
        "-O0",
        "-x",
        "mir",
    ]
    command += ["-start-before=postrapseudos", "-filetype=obj", "-o", "-"]
    done = subprocess.run(
        command, input="".join(documents).encode(), capture_output=True, timeout=60
    )
    assert done.returncode == 0, done.stderr.decode()[:3000]
    elf = ELFFile(io.BytesIO(done.stdout))
    text = elf.get_section_by_name(".text").data()
    symbols = {symbol.name: symbol for symbol in elf.get_section_by_name(".symtab").iter_symbols()}
    found = [symbols[f"t{number}"] for number in range(len(cases))]
    return [text[symbol["st_value"] :][: symbol["st_size"]] for symbol in found]


def draw_inputs(target, case, trials):
    """Boundary and random values for each register that the case names, and for the flags."""
    names = re.findall(r"\$\w+", " ".join([*case.lines(target), *case.inputs]))
    names = [name for name in names if name in target.registers]
    wholes = {target.place(name).whole for name in names if name not in target.zero_registers}
    rng = random.Random(case.text)
    for _ in range(trials):
        inputs, last = {}, 0
        for whole in sorted(wholes - {target.flags_register}):
            width = min(target.place(whole).width, 128)
            if whole in case.inputs:
                last = rng.choice(case.inputs[whole])
            elif whole == target.stack_pointer:
                last = POINTERS[0]
            elif rng.random() > 0.15:
                last = draw_value(rng, width)
            inputs[whole] = last % (1 << width)
        yield inputs | {"flags": rng.getrandbits(5)}


def draw_value(rng, width):
    lane = rng.choice((8, 16, 32, 32, 64, 64))
    half = 1 << (lane - 1)
    edges = (0, 1, 2 * half - 1, half, half - 1, rng.randrange(70), 1 << rng.randrange(lane))
    lanes = [
        rng.choice(edges) if rng.random() < 0.6 else rng.getrandbits(lane)
        for _ in range(width // lane)
    ]
    return sum(value << (lane * index) for index, value in enumerate(lanes))


class ConcreteWorld:
    """Memory and branches, for a run on constants."""

    def __init__(self):
        self.memory = bytearray(PATTERN)
        self.left = self.faulted = False

    def load(self, address, size):
        start = address.data - DATA
        assert 0 <= start <= DATA_SIZE - size, f"a load from {address.data:#x}"
        return bv.const(int.from_bytes(self.memory[start : start + size], "little"), 8 * size)

    def store(self, address, value):
        start, size = address.data - DATA, value.width // 8
        assert 0 <= start <= DATA_SIZE - size, f"a store to {address.data:#x}"
        self.memory[start : start + size] = value.data.to_bytes(size, "little")

    def fault_if(self, condition, what):
        self.faulted |= bool(condition.data)

    def trap(self):
        self.faulted = True

    def branch(self, condition, block):
        self.left |= bool(condition.data)


def interpret(target, case, inputs, flag_names):
    entry = {name: Layer(bv.const(value, 128), 0, ZERO) for name, value in inputs.items()}
    entry[target.flags_register] = entry.pop("flags")
    registers, world = Registers(Function("t", target), Unknowns(), entry), ConcreteWorld()
    cpu = Cpu(registers, world)
    for line in case.lines(target):
        if not world.left:
            cpu.execute(parse_line(line.strip()).instruction)
    if world.faulted:
        return {"fault": True}
    results = {"fault": False, "memory": changes(world.memory)}
    for name in inputs.keys() - {"flags"}:
        value = registers.whole(name).read(0, min(target.place(name).width, 128))
        if value.op == "const" or name not in case.junk:
            results[name] = value.data if value.op == "const" else "junk"
    for name in (*flag_names, "lt", "le", "be", "hi") if flag_names else ():
        if cpu.flags.flag(name).op == "const":
            results[name] = cpu.flags.flag(name).data
    return results


def emulate(processor, target, start, end, inputs):
    bits = processor.flag_bits
    processor.unicorn.mem_write(DATA, PATTERN)
    for name in inputs.keys() - {"flags"}:
        processor[name] = inputs[name]
    if bits:
        given = {name: inputs["flags"] >> "nzcvp".index(name) & 1 for name in bits}
        processor[target.flags_register] = sum(given[name] << bits[name] for name in bits)
    clean = processor.unicorn.context_save()
    try:
        processor.unicorn.emu_start(start, end)
    except unicorn.UcError as error:
        # Else unicorn takes the next exception for a double fault.
        processor.unicorn.context_restore(clean)
        return {"fault": True, "memory": str(error)}
    results = {name: processor[name] for name in inputs.keys() - {"flags"}}
    if bits:
        word = processor[target.flags_register]
        results |= {name: word >> bit & 1 for name, bit in bits.items()}
        n, z, c, v = (results[name] for name in "nzcv")
        results |= {"lt": n ^ v, "le": n ^ v | z, "be": c | z, "hi": c & ~z}
    return results | {
        "fault": False,
        "memory": changes(processor.unicorn.mem_read(DATA, DATA_SIZE)),
    }


def changes(memory):
    if memory == PATTERN:
        return {}
    lines = range(0, DATA_SIZE, 64)
    changed = [at for at in lines if memory[at : at + 64] != PATTERN[at : at + 64]]
    return {hex(DATA + at): memory[at : at + 64].hex() for at in changed}
