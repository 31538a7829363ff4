"""Read all that stands outside a function's body."""

from __future__ import annotations

from backend.errors import UnsupportedError
from backend.ir.model import Argument, Attributes, Global, Metadata, Signature
from backend.ir.names import unquote
from backend.ir.parser.values import ValueReader
from backend.ir.types import PTR, PointerType
from backend.ir.vocabulary import ADDRESS_KEYWORDS, CASTS, KEYWORD_ORDER, is_calling_convention

_KEYWORDS = ADDRESS_KEYWORDS.union(*KEYWORD_ORDER, ["externally_initialized"])
_PLACEMENTS = ("section", "partition", "code_model")
_SANITIZER_MARKS = ("no_sanitize_", "sanitize_")


class HeaderReader(ValueReader):
    def _keywords(self) -> set[str]:
        found = set()
        while self.peek() in _KEYWORDS:
            found.add(self.take())
            if self.peek() == "(":
                self.group_text()
        return found

    def calling_convention(self) -> set[str]:
        if self.accept("ccc") or not is_calling_convention(self.peek()):
            return set()
        word = self.take()
        if word == "cc":
            return {f"cc{self.number()}"}
        return {f"{word}({self.group_text()})" if self.peek() == "(" else word}

    def pointer_type(self) -> PointerType:
        space = self.address_space()
        return PointerType(space) if space else PTR

    def signature(self) -> Signature:
        keywords = {self.take()} - {"declare"}
        while self._attachment():
            pass
        keywords |= self._keywords()
        keywords |= self.calling_convention()
        result_attributes = self.attributes()
        result = self.type()
        if self.peek()[:1] != "@":
            raise self.expected("the function's name")
        name = unquote(self.take()[1:])
        parameters = self.listed("(", self._parameter)
        arguments = [each for each in parameters if each]
        keywords |= self._keywords()
        type_ = self.pointer_type()
        attributes = self.attributes()
        while self._function_property():
            attributes = {**attributes, **self.attributes()}
        variadic = len(arguments) < len(parameters)
        return Signature(
            name,
            result,
            arguments,
            attributes,
            result_attributes,
            frozenset(keywords),
            variadic,
            type_,
        )

    def _parameter(self) -> Argument | None:
        if self.accept("..."):
            if self.peek() != ")":
                raise self.expected("')'")
            return None
        type_ = self.value_type()
        attributes = self.attributes()
        argument = Argument(type_, "", attributes)
        self.name_argument(argument, self.take() if self.peek()[:1] == "%" else "")
        return argument

    def name_argument(self, argument: Argument, token: str) -> None:
        argument.name = unquote(token[1:])

    def _function_property(self) -> bool:
        if self.peek() in ("gc", "prefix", "prologue"):
            raise UnsupportedError(f"function with {self.peek()}")
        if self.accept("personality"):
            # It matters only to `invoke` and its kin, which are not modelled.
            self.type()
            if self.take() in CASTS:
                self.group_text()
            return True
        return self._placement() or self._attachment()

    def _placement(self) -> bool:
        """Skip a word on where the linker puts a symbol."""
        if self.peek() in _PLACEMENTS:
            self.take()
            self.string()
        elif not self.accept("comdat"):
            return False
        elif self.peek() == "(":
            self.group_text()
        return True

    def _attachment(self) -> bool:
        if self.peek()[:1] != "!":
            return False
        if self.take() == "!absolute_symbol":
            raise UnsupportedError("!absolute_symbol")
        self.metadata()
        return True

    def variable_head(self) -> Global:
        name = unquote(self.take()[1:])
        self.expect("=")
        keywords = self._keywords()
        type_ = self.pointer_type()
        keywords |= self._keywords()
        if self.peek() == "ifunc":
            raise UnsupportedError("ifunc")
        if self.peek() not in ("global", "constant", "alias"):
            raise self.expected("'global', 'constant' or 'alias'")
        keywords |= {self.take()} - {"global"}
        content = self.type()
        if "alias" in keywords:
            if self.peek() == "(":
                self.group_text()
            self.expect(",")
            # LLVM prints no type before an expression here.
            if self.peek() not in ("bitcast", "getelementptr", "addrspacecast", "inttoptr"):
                aliased = self.type()
                type_ = aliased if isinstance(aliased, PointerType) else type_
        return Global(name, content, None, frozenset(keywords), None, type_)

    def variable_tail(self, variable: Global) -> None:
        if "alias" in variable.keywords:
            variable.initializer = self.constant(variable.type)
        elif not variable.keywords & {"external", "extern_weak"}:
            variable.initializer = self.constant(variable.content)
        while self.accept(","):
            if self.accept("align"):
                variable.align = self.alignment()
            elif self.peek().startswith(_SANITIZER_MARKS):
                self.take()
            elif not (self._placement() or self._attachment()):
                raise self.expected("a property of a global")
        self.attributes()
        self.expect_end()

    def attribute_group(self) -> Attributes:
        self.at = 2
        self.expect("=")
        self.expect("{")
        if any(token[:1] == "#" for token in self.tokens[self.at :]):
            raise self.error("an attribute group cannot refer to another")
        attributes = self.attributes()
        # Only a newer LLVM's output holds words that are unknown here, and it puts them in groups.
        while self.peek().isidentifier():
            word = self.take()
            argument = self.group_text() if self.peek() == "(" else ""
            attributes = {**attributes, word: argument, **self.attributes()}
        self.expect("}")
        self.expect_end()
        return attributes

    def fill_node(self, node: Metadata) -> None:
        self.at = 2
        node.items = self.metadata().items
        self.expect_end()

    def comdat(self) -> None:
        self.at = 2
        self.expect("comdat")
        self.take()
        self.expect_end()
