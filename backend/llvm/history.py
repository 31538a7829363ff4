"""Turns a run's dumps into snapshots: one for each pass that changed a function.

The dump of a lone function is cheap, but lacks the attribute groups, metadata and globals that it
refers to. Where the source cannot supply those, the caller runs again with fuller dumps.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from backend.compiler import Snapshot, Trace
from backend.ir.listing import Listing, ModuleText
from backend.ir.names import unquote
from backend.llvm.dumps import Dump, machine_function_name
from backend.llvm.names import SELECTION
from backend.llvm.neighbours import globals_in, stands_alone
from backend.llvm.pipeline import ACROSS_FUNCTIONS
from backend.mir.listing import MachineListing
from backend.releases import LATEST

_DEFINITION = re.compile(
    r'^(?:; Function Attrs: (.*)\n)?(define [^@]*@([-\w$.]+|"[^"]*").*\n)((?:[^}\n].*\n|\n)*+})',
    re.M,
)
_NUMBER = re.compile(r"[#!]\d+")
_OWN_GROUP = re.compile(r" #\d+")
_STRING_ATTRIBUTE = re.compile(r'"[^"]*"(?:="[^"]*")?')
# llc merges globals while it sets up its passes, and so before its first dump.
_MERGED_GLOBALS = "_MergedGlobals"


def unchanged(before: Listing, after: Listing) -> bool:
    """Like `same_as`, but a change to another function may renumber groups and metadata."""
    if before.same_as(after):
        return True
    if _NUMBER.sub("", before.text) != _NUMBER.sub("", after.text):
        return False
    return _renumbered(before) == _renumbered(after)


def _renumbered(listing: Listing) -> list[str]:
    numbers: dict[str, int] = {}
    text = _NUMBER.sub(
        lambda found: f"#{numbers.setdefault(found[0], len(numbers))}", listing.standalone()
    )
    return sorted(text.split("\n"))


class History:
    """What has happened to one function so far."""

    def __init__(self, source: Listing, release: int) -> None:
        self.source = source
        self.release = release
        self.snapshots: list[Snapshot] = []
        self.missed_a_pass = False
        """A pass that was not dumped has changed the function."""
        self.needs_module = False
        """A dump refers to something that only a dump of the whole module shows."""
        self._listing: Listing | None = None
        self._text: str | None = None
        self._machine: MachineListing | None = None

    @property
    def trace(self) -> Trace:
        return Trace(self.source, tuple(self.snapshots))

    @property
    def reached_machine_code(self) -> bool:
        return self._machine is not None

    def see_listing(self, dump: Dump, listing: Listing, unseen: str) -> None:
        if self._listing is None:
            if _MERGED_GLOBALS in listing.text:
                self.snapshots.append(Snapshot("global-merge", listing, across_functions=True))
        elif self._machine is None and not unchanged(self._listing, listing):
            self.missed_a_pass |= dump.moment == "before"
            name = dump.pass_name if dump.moment == "after" else unseen
            across = name in ACROSS_FUNCTIONS or (dump.moment == "after" and dump.beyond_function)
            self.snapshots.append(Snapshot(name, listing, across and not stands_alone(self.source)))
        self._listing = listing

    def see_definition(self, dump: Dump, definition: re.Match[str], unseen: bool) -> None:
        attributes, head, _, body = definition.groups("")
        text = _NUMBER.sub("", f"{attributes}{_OWN_GROUP.sub('', head)}{body}")
        if self._text is None:
            self.needs_module = _MERGED_GLOBALS in body
        elif self._text != text and self._machine is None:
            if dump.moment == "before" or unseen:
                self.missed_a_pass = True
            elif listing := self._in_context(attributes, head, body):
                self.snapshots.append(Snapshot(dump.pass_name, listing))
            else:
                self.needs_module = True
        self._text = text

    def see_machine_code(self, dump: Dump) -> None:
        last = self._machine
        if last and last.text == dump.text:
            return
        if "bb." not in dump.text or "FailedISel" in dump.text[: dump.text.index("\n")]:
            # GlobalISel gave up. What it had made is thrown away, and selection starts again.
            self.snapshots = [each for each in self.snapshots if isinstance(each.code, Listing)]
            self._machine = None
            return
        self._machine = MachineListing(dump.text, self.source.module.triple, release=self.release)
        if not self._machine.same_as(last):
            self.missed_a_pass |= dump.moment == "before" and last is not None
            name = dump.pass_name if dump.moment == "after" else SELECTION
            # Old releases dump nothing for a few passes, whose work then shows after the verifier.
            self.snapshots.append(Snapshot("unnamed" if name == "verify" else name, self._machine))

    def _in_context(self, attributes: str, head: str, body: str) -> Listing | None:
        context, known, strings = self._context
        head = _OWN_GROUP.sub(lambda _: f" {attributes} {strings}", head)
        if _NUMBER.search(head + body) or not known.issuperset(globals_in(body)):
            return None
        module = ModuleText(f"{context}\n{head}{body}\n", "LLVM's output")
        return module.definitions[self.source.name]

    @cached_property
    def _context(self) -> tuple[str, set[str], str]:
        """The source's module without the function, its globals, and its string attributes."""
        standalone = self.source.standalone()
        own = ModuleText(standalone).definitions[self.source.name].text
        attributes = own.partition("{\n")[0].rpartition(")")[2]
        strings = re.findall(r'"[^"]*"="[^"]*"', attributes)
        for group in re.findall(r"#\d+", attributes):
            for members in re.findall(rf"^attributes {group}\b(.*)", standalone, re.M):
                strings += _STRING_ATTRIBUTE.findall(members)
        return standalone.replace(own, ""), globals_in(standalone), " ".join(strings)


def follow(
    sources: Sequence[Listing], dumps: Iterable[Dump], *, whole_modules: bool, release: int = LATEST
) -> dict[str, History]:
    """`whole_modules` says that the IR was dumped with -print-module-scope."""
    histories = {source.name: History(source, release) for source in sources}
    unseen = ""
    last_text = ""
    for dump in dumps:
        if dump.scope == "none":
            if dump.moment == "after":
                unseen = dump.pass_name
        elif dump.scope == "machine":
            if history := histories.get(machine_function_name(dump.text)):
                history.see_machine_code(dump)
        elif whole_modules:
            if dump.scope == "module" and dump.text != last_text:
                definitions = ModuleText(dump.text, "LLVM's output").definitions
                for name in histories.keys() & definitions.keys():
                    # Only the callees' own passes are filtered out of such a run.
                    histories[name].see_listing(dump, definitions[name], unseen or "function-attrs")
                last_text = dump.text
            unseen = ""
        else:
            for name, definition in _definitions(dump.text):
                if history := histories.get(name):
                    history.see_definition(dump, definition, bool(unseen))
            unseen = ""
    return histories


def _definitions(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    return ((unquote(found[3]), found) for found in _DEFINITION.finditer(text))
