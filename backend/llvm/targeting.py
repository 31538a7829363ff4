"""The triple, data layout and features that a module is compiled for."""

from __future__ import annotations

import re
from weakref import WeakKeyDictionary

from backend.errors import InputError
from backend.ir.listing import ModuleText
from backend.llvm.bundled import BUNDLED
from backend.llvm.driver import Tools
from backend.llvm.probes import target_layout
from backend.releases import has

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
_PROCESSOR = re.compile(r'"(target-cpu|tune-cpu|target-features)"=')


def _architecture(triple: str) -> str:
    name = triple.partition("-")[0]
    return _TRIPLES.get(name, name).partition("-")[0]


class Targeting:
    def __init__(
        self,
        tools: Tools,
        target: str | None,
        settings: tuple[str, ...] = (),
        *,
        generates_code: bool = False,
    ) -> None:
        self._generates_code = generates_code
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
        if (layout := self._layout(triple)) is None:
            raise InputError(f"LLVM {self._tools.release} has no target {triple}")
        return triple, layout

    def apply(self, module: ModuleText) -> ModuleText:
        if module in self._retargeted:
            return self._retargeted[module]
        triple, layout = self.triple(module.triple), module.layout.text
        # llc ignores a module's own layout, so for it the module must state the target's.
        if self._target or self._generates_code:
            triple, layout = self.header(module.triple)
        elif not layout:
            layout = self._layout(triple) or ""
        if not has(self._tools.release, "layout-function-pointers"):
            layout = re.sub(r"-F[in]\d+", "", layout)
        if (triple, layout) == (module.triple, module.layout.text):
            return module
        moved = module.retargeted(triple, layout)
        if module.triple and _architecture(module.triple) != _architecture(triple):
            # Renamed, since an attribute group must not become empty.
            moved = ModuleText(_PROCESSOR.sub(r'"former-\1"=', moved.text), moved.origin)
        return self._retargeted.setdefault(module, moved)

    def _layout(self, triple: str) -> str | None:
        layout = target_layout(self._tools, triple, self.settings(triple))
        if layout is None and not self._generates_code:
            # IR passes also run for a target that the build lacks.
            return target_layout(BUNDLED, triple)
        return layout
