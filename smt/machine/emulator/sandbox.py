"""A machine set up as a counterexample says, in which linked code runs. Callees are stubs that
answer as they do in the counterexample."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Any, NamedTuple

import unicorn

from backend.errors import UnsupportedError
from smt import terms as bv
from smt.machine.accesses import Access
from smt.machine.emulator.linker import BASE, PAGE, Image
from smt.machine.emulator.processor import Processor
from smt.machine.environment import Environment
from smt.machine.execution import Run
from smt.machine.path import RETURN_ADDRESS, Path
from smt.memory.history import Plane
from smt.terms import Assignment, Term

MAX_INSTRUCTIONS = 100_000
STACK_BYTES = 1 << 20


class Ending(NamedTuple):
    at_call: bool = False
    fault: str = ""


class Sandbox:
    """It is also a `Moment`: the state in which the run stopped."""

    def __init__(self, environment: Environment, run: Run, model: Assignment, image: Image) -> None:
        self.environment = environment
        self.target = environment.target
        self.model = model
        self.image = image
        self.symbolic = run
        self.processor = Processor(self.target)
        for instruction in run.function.instructions():
            if re.fullmatch(self.processor.misread, instruction.opcode):
                raise UnsupportedError(f"the emulator lacks {instruction.opcode}")
        self.processor.unicorn.ctl_set_tlb_mode(unicorn.UC_TLB_VIRTUAL)
        self.pages: set[int] = set()

    def prepare(self, touched: Iterable[Access], observed: Term) -> None:
        """Only the pages that the source touches exist, so that a stray access faults."""
        model, start, stack = self.model, self.environment.start, self.environment.stack
        self._map(BASE, len(self.image.data))
        self._write(BASE, bytes(self.image.data))
        self._map(model[stack] - STACK_BYTES, STACK_BYTES + PAGE)
        for access in touched:
            self._map(model[access.address], model[access.size])
        for term in (observed, *self.symbolic.accesses.loaded):
            _ = model[term]
        slots = [stack + at for at in range(0, self.environment.stack_arguments + 8, 8)]
        arguments = {model[slot]: model[start.stack_bytes(slot, 8)] for slot in slots}
        self._fill(model.functions.get(Plane.BITS.value, {}).items())
        for address, value in arguments.items():
            self._write(address, value.to_bytes(8, "little"))
        self._load_registers(start, self.target.whole_registers)
        flags = start.content(self.target.flags_register)
        if bits := self.processor.flag_bits:
            word = sum(model[flags.flag(name)] << bit for name, bit in bits.items())
            self.processor[self.target.flags_register] = word

    def run(self, stop_at: int | None) -> Ending:
        """Until it returns, or is about to make the unknown call with this ordinal."""
        resumptions = [each for each in self.symbolic.resumptions if self.model[each[0]]]
        unknown, calls = {call.name for call in self.symbolic.calls}, 0
        code = self.image.code[self.symbolic.function.name]
        entry = code.start
        while entry in code:
            if fault := self._run_within(code, entry):
                return Ending(fault=fault)
            if not resumptions:
                return Ending()
            _, name, after = resumptions.pop(0)
            if name in unknown and calls == stop_at:
                return Ending(at_call=True)
            if name.startswith("mem") and name not in unknown:
                raise UnsupportedError(f"it calls {name}")
            entry = self._return_from_call(after, calls if name in unknown else None)
            calls += name in unknown
        return Ending()

    def _run_within(self, code: range, entry: int) -> str:
        """Stops where control leaves the function. Gives the fault, if there was one."""
        machine = self.processor.unicorn

        def watch(_: Any, address: int, *__: Any) -> None:
            if address not in code:
                machine.emu_stop()

        hook = machine.hook_add(unicorn.UC_HOOK_BLOCK, watch)
        try:
            machine.emu_start(entry, 1, count=MAX_INSTRUCTIONS)
        except unicorn.UcError as error:
            return "" if self.processor.program_counter not in code else f"a fault: {error}"
        finally:
            machine.hook_del(hook)
        if self.processor.program_counter in code:
            raise UnsupportedError(f"it runs for over {MAX_INSTRUCTIONS} instructions")
        return ""

    def _return_from_call(self, after: Path, ordinal: int | None) -> int:
        convention, pointer = self.target.convention, self.target.stack_pointer
        if convention.link_register:
            back = self.processor[convention.link_register]
        else:
            back = self._read(self.processor[pointer], 8).data
            self.processor[pointer] += 8
        saved = {self.target.place(name).whole for name in convention.callee_saved}
        ruined = set(self.target.whole_registers) - saved - {pointer, convention.link_register}
        self._load_registers(after, sorted(ruined))
        written = self.model.functions.get(f"call {Plane.BITS.value}", {}).items()
        self._fill((key[1:], byte) for key, byte in written if key[0] == ordinal)
        return int(back)

    def _load_registers(self, path: Path, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.target.zero_registers and name != self.target.flags_register:
                width = min(self.target.place(name).width, 128)
                self.processor[name] = self.model[path.bits(name, 0, width)]

    def _map(self, start: int, size: int) -> None:
        wanted = range(start & -PAGE, start + size, PAGE)
        for mapped, run in groupby(wanted, self.pages.__contains__):
            if not mapped:
                pages = [*run]
                self.processor.unicorn.mem_map(pages[0], len(pages) * PAGE)
        self.pages.update(wanted)

    def _fill(self, entries: Iterable[tuple[tuple[int, ...], int]]) -> None:
        """A constant keeps the bytes that the object file gave it."""
        globals_ = self.environment.globals.values()
        writable = [
            (self.model[k.base], self.model[k.size])
            for k in globals_
            if not self.environment.constant_contents(k)
        ]
        for (address,), byte in entries:
            in_image = 0 <= address - BASE < len(self.image.data)
            allowed = not in_image or any(0 <= address - at < size for at, size in writable)
            if allowed and address & -PAGE in self.pages:
                self._write(address, bytes([byte]))

    def _write(self, address: int, data: bytes) -> None:
        self.processor.unicorn.mem_write(address, data)

    def _read(self, address: int, size: int) -> Term:
        if address & -PAGE not in self.pages:
            raise UnsupportedError("the witness looks at memory that is not there")
        data = self.processor.unicorn.mem_read(address, size)
        return bv.const(int.from_bytes(data, "little"), 8 * size)

    def bits(self, register: str, low: int, width: int) -> Term:
        if register == RETURN_ADDRESS:
            return bv.const(self.processor.program_counter, 64)
        whole = self.target.place(register).whole
        value = self.processor[whole]
        if whole == self.target.stack_pointer:
            # The proof looks at it before the return address is popped.
            value -= self.target.convention.stack_start
        return bv.const(value >> low, width)

    def stack_bytes(self, address: Term, size: int) -> Term:
        return self._read(self.model[address], size)

    def byte(self, address: Term, obj: Term) -> Term:
        return self._read(self.model[address], 1)
