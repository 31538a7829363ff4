"""Which top-level entities a function needs, found from the text alone."""

from __future__ import annotations

import re
from weakref import WeakKeyDictionary

from backend.ir.parser.outline import Outline
from backend.ir.parser.tokens import STRING, spaced
from backend.ir.vocabulary import LINKAGES

_DEBUG_NODE = re.compile(r"!\d+\s*=\s*(?:distinct\s+)?![A-Z]")
_ALIAS = re.compile(rf"@(?:{STRING}|[^=\"])*=[\w\s()]*\b(?:alias|ifunc)\b")
_ONLY_IN_DEFINITIONS = re.compile(
    rf"({STRING}|[@%][-\w$.]+)|\s(?:{'|'.join(LINKAGES)})\b|\scomdat\b(?:\s*\([^)]*\))?"
    r"|\s(?:personality|prefix|prologue|![-\w.]+)\s.*",
    re.DOTALL,
)
_NUMBERED_GLOBAL = re.compile(rf"{STRING}|@(\d+)")
_KIND_ORDER = "%$@#!"


class References:
    def __init__(self, outline: Outline) -> None:
        self._entities = outline.entities
        self._seen_by_others: dict[str, tuple[str, set[str]]] = {}
        self._agreements = WeakKeyDictionary[References, dict[str, bool]]()

    def _uses(self, token: str, text: str) -> set[str]:
        return self._entities.keys() & _mentions(token, text)

    def _outside(self, token: str) -> tuple[str, set[str]]:
        """An entity's text as other functions need it, and what that text refers to."""
        if token not in self._seen_by_others:
            entity = self._entities[token]
            text = entity.text
            if entity.body_at:
                text = "declare" + _ONLY_IN_DEFINITIONS.sub(r"\1", entity.head)[6:].rstrip()
            elif _DEBUG_NODE.match(text):
                text = f'{token} = !{{!"debug information"}}'
            self._seen_by_others[token] = text, self._uses(token, text)
        return self._seen_by_others[token]

    def extract(self, roots: list[str]) -> list[str]:
        """The texts of these functions and all that they need, in an order that LLVM reads."""
        texts: dict[str, str] = {}
        whole = set(roots)
        work = roots + ["!llvm.module.flags"] * ("!llvm.module.flags" in self._entities)
        while work:
            token = work.pop()
            entity = self._entities[token]
            if token in whole and texts.get(token) is not entity.text:
                text, uses = entity.text, self._uses(token, entity.text)
            elif token not in texts:
                text, uses = self._outside(token)
            else:
                continue
            texts[token] = text
            whole.update(self._bodies_needed(text, uses))
            work += uses
        order = sorted(texts, key=lambda t: (_KIND_ORDER.index(t[0]), self._entities[t].line, t))
        if any(token[0] == "@" and token[1:].isdigit() for token in order):
            # Numbers must have no gaps, so they become names.
            return [_NUMBERED_GLOBAL.sub(_as_name, texts[token]) for token in order]
        return [texts[token] for token in order]

    def _bodies_needed(self, text: str, uses: set[str]) -> list[str]:
        """An alias and a block address cannot refer to a mere declaration."""
        if "blockaddress" in text:
            tokens = spaced(text).split()
            uses = uses & {
                tokens[at + 2] for at, word in enumerate(tokens[:-2]) if word == "blockaddress"
            }
        elif not _ALIAS.match(text):
            return []
        return [use for use in uses if self._entities[use].body_at]

    def agree(self, other: References, function: str) -> bool:
        """Whether all that the function refers to reads the same in both modules."""
        known = self._agreements.setdefault(other, {})
        mentions = _mentions(function, self._entities[function].text)
        uses = self._entities.keys() & mentions
        if uses != other._entities.keys() & mentions:
            return False
        return all(use == function or self._agree_from(use, other, known) for use in uses)

    def _agree_from(self, root: str, other: References, known: dict[str, bool]) -> bool:
        reached_from: dict[str, str | None] = {root: None}
        work = [root]
        while work:
            token = work.pop()
            if known.get(token):
                continue
            if token in known or not self._same_entity(token, other):
                culprit: str | None = token
                while culprit:
                    known[culprit], culprit = False, reached_from[culprit]
                return False
            for use in self._outside(token)[1]:
                if use not in reached_from:
                    reached_from[use] = token
                    work.append(use)
        known.update(dict.fromkeys(reached_from, True))
        return True

    def _same_entity(self, token: str, other: References) -> bool:
        mine, theirs = self._entities[token], other._entities.get(token)
        if theirs is None:
            return False
        (text, uses), (other_text, other_uses) = self._outside(token), other._outside(token)
        same_text = mine.head == theirs.head if mine.body_at else text == other_text
        return same_text and uses == other_uses


def _mentions(token: str, text: str) -> list[str]:
    """A bare `comdat` is the one that has the entity's own name."""
    return spaced(text).split() + [f"${token[1:]}"] * ("comdat" in text)


def _as_name(match: re.Match[str]) -> str:
    return f'@"{match[1]}"' if match[1] else match[0]
