"""The triple, data layout and features that a module is compiled for."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from backend.errors import InputError
from backend.ir.listing import ModuleText
from backend.llvm.driver import Tools
from backend.llvm.probes import target_layout

DEFAULT_TARGET = "aarch64"
_TRIPLES = {
    "aarch64": "aarch64-linux-gnu",
    "arm64": "aarch64-linux-gnu",
    "x86_64": "x86_64-linux-gnu",
    "x86-64": "x86_64-linux-gnu",
    "amd64": "x86_64-linux-gnu",
    "riscv64": "riscv64-linux-gnu",
    "nvptx64": "nvptx64-nvidia-cuda",
}


class Targeting:
    def __init__(self, tools: Tools, target: str | None, settings: tuple[str, ...] = ()) -> None:
        self._tools = tools
        self._target = target
        self._settings = settings
        self._retargeted = WeakKeyDictionary[ModuleText, ModuleText]()

    def triple(self, own: str | None = None) -> str:
        if self._target:
            return _TRIPLES.get(self._target, self._target)
        return own or _TRIPLES[DEFAULT_TARGET]

    def settings(self, triple: str) -> tuple[str, ...]:
        """The user's features come last, so that they win."""
        return ("-mattr=+m", *self._settings) if triple.startswith("riscv64") else self._settings

    def header(self, own: str | None = None) -> tuple[str, str]:
        triple = self.triple(own)
        layout = target_layout(self._tools, triple, self.settings(triple))
        if layout is None:
            raise InputError(f"LLVM {self._tools.release} has no target {triple}")
        return triple, layout

    def apply(self, module: ModuleText, *, own_layout: bool = True) -> ModuleText:
        """llc ignores a module's own layout, so for it the module must state the target's."""
        if module in self._retargeted:
            return self._retargeted[module]
        header = self.triple(module.triple), module.layout.text
        if self._target or not own_layout:
            header = self.header(module.triple)
        elif not module.layout.text:
            header = (
                header[0],
                target_layout(self._tools, header[0], self.settings(header[0])) or "",
            )
        if header == (module.triple, module.layout.text):
            return module
        return self._retargeted.setdefault(module, module.retargeted(*header))
