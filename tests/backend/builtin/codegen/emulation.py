"""Runs the built-in compiler's final code in unicorn, against the IR evaluator."""

import subprocess
from random import Random

import unicorn

from backend.builtin.compiler import BuiltinCompiler
from backend.ir.types import VOID
from backend.targets import target_of
from backend.targets.passing import pass_arguments, pass_result
from smt.ir.execute import execute
from smt.machine.emulator.linker import BASE, PAGE, link
from smt.machine.emulator.processor import Processor
from smt.memory.history import Plane
from smt.terms.core import forget_terms
from smt.values import leaves
from smt.world import World

STACK, STACK_SIZE, RETURN = 0x7000_0000, 0x8000, BASE - PAGE
UNROLL = 4


class Emulation:
    """One module, compiled, assembled and loaded."""

    def __init__(self, module, options, llvm):
        self.module, self.target = module, target_of(options.target)
        text = BuiltinCompiler(options).assembly(module)
        command = [f"{llvm}/llvm-mc", f"-triple={self.target.triple}", "-filetype=obj"]
        assembled = subprocess.run(command, input=text.encode(), capture_output=True, timeout=60)
        assert assembled.returncode == 0, assembled.stderr.decode()
        self.image = link(assembled.stdout, self.target.name, {})
        self.cpu = Processor(self.target)
        self.memory = self.cpu.unicorn
        self.memory.mem_map(RETURN, len(self.image.data) // PAGE * PAGE + 2 * PAGE)
        self.memory.mem_write(BASE, bytes(self.image.data))
        self.memory.mem_map(STACK - STACK_SIZE, STACK_SIZE + PAGE)
        self.rng = Random(0)

    def compare(self, name, samples):
        """Raises AssertionError on a difference. Gives how many samples could be compared."""
        forget_terms()
        function = self.module.definitions[name].function
        world = World(function)
        source = execute(function, world, "source", UNROLL)
        models = [world.sample(self.rng) for _ in range(samples)]
        usable = [model for model in models if _has_one_outcome(source, model)]
        for model in usable:
            self._run(function.signature, world, source, model)
        return len(usable)

    def _run(self, signature, world, source, model):
        places = [
            (access.pointer.bits + at, access.obj)
            for access in source.accesses
            if model[access.guard]
            for at in range(model[access.size])
        ]
        pages = {model[address] & -PAGE for address, _ in places}
        for page in pages:
            self.memory.mem_map(page, PAGE)
        for address, obj in places:
            byte = model[world.memory.read(Plane.BITS, address, obj)]
            self.memory.mem_write(model[address], bytes([byte]))
        arguments = [model[argument.bits] for argument in world.arguments]
        context = f"{arguments} in\n{self.module.definitions[signature.name].text}"
        try:
            seen = self.call(signature, arguments)
            if signature.result != VOID and not model[source.result.poison]:
                [passing] = pass_result(
                    self.target.convention, signature.result, signature.result_attributes
                )
                expected = _extended(model[source.result.bits], source.result.bits.width, passing)
                assert seen % (1 << passing.width) == expected, context
            for address, obj in places:
                if not model[source.memory.read(Plane.POISON, address, obj)]:
                    expected = model[source.memory.read(Plane.BITS, address, obj)]
                    assert self.memory.mem_read(model[address], 1)[0] == expected, context
        except unicorn.UcError as error:
            raise AssertionError(f"{error}: {context}") from None
        finally:
            for page in pages:
                self.memory.mem_unmap(page, PAGE)

    def call(self, signature, values):
        cpu, convention = self.cpu, self.target.convention
        general = [name for name in convention.callee_saved if name[1] in "xr"]
        kept = {name: self.rng.getrandbits(64) for name in general}
        for name, value in kept.items():
            cpu[name] = value
        types = [(argument.type, argument.attributes) for argument in signature.arguments]
        passings = pass_arguments(convention, types)
        for (type_, _), [passing], value in zip(types, passings, values, strict=True):
            junk = self.rng.getrandbits(64 - passing.width) << passing.width
            extended = _extended(value, getattr(type_, "width", 64), passing)
            cpu[passing.locations[0].register] = junk | extended
        self.memory.mem_write(STACK - 256, self.rng.randbytes(256))
        cpu[self.target.stack_pointer] = STACK - convention.stack_start
        if convention.link_register:
            cpu[convention.link_register] = RETURN
        else:
            self.memory.mem_write(STACK - 8, RETURN.to_bytes(8, "little"))
        self.memory.emu_start(self.image.symbols[signature.name], RETURN, count=100_000)
        assert cpu.program_counter == RETURN
        assert cpu[self.target.stack_pointer] == STACK
        assert {name: cpu[name] for name in kept} == kept
        return cpu[convention.results[0]]


def _extended(value, width, passing):
    negative = passing.signed and value >> width - 1
    return (value - (1 << width) if negative else value) % (1 << passing.width)


def _has_one_outcome(source, model):
    """Defined, within the loop bound, with no choice to make, and in memory that can be mapped."""
    if source.choices.any_undef or not model[source.defined & source.returns & ~source.cut]:
        return False
    values = [leaf for guard, _, value in source.trace if model[guard] for leaf in leaves(value)]
    if source.choices.made and any(model[leaf.poison] for leaf in values):
        return False
    addresses = [model[access.pointer.bits] for access in source.accesses if model[access.guard]]
    return all(1 << 32 <= address < 1 << 46 for address in addresses)
