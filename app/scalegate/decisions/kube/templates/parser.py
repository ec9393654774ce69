"""Whether Go would parse a `text/template` that has the Sprig functions. Nothing is built or executed.

Open blocks and parentheses are kept on lists, not on Python's stack, so any input costs one pass.
"""

import difflib
from collections import Counter
from dataclasses import dataclass

from scalegate.decisions.kube.templates.lexer import (
    FUNCTIONS,
    KEYWORDS,
    Action,
    TemplateError,
    Token,
    actions,
)
from scalegate.decisions.text import quoted

ROOT = "template"
"""The name under which kubestitute parses the template."""

_LITERALS = frozenset({"constant", "string", "dot"})
_TERMS = _LITERALS | {"word", "variable", "field"}


@dataclass(slots=True)
class _Block:
    keyword: str
    at: int
    variables: int
    """How many variables were in scope before it."""
    in_loop: bool
    after_else: bool = False


class _Definition:
    """The whole template, or a `define` or `block` in it: each has its own variables and loops."""

    def __init__(self, name: str, at: int) -> None:
        self.name, self.at = name, at
        self.blocks: list[_Block] = []
        self.declared = ["$"]
        self.in_scope = Counter(self.declared)
        self.blank = True

    @property
    def in_loop(self) -> bool:
        return bool(self.blocks) and self.blocks[-1].in_loop

    def declare(self, variable: str) -> None:
        self.declared.append(variable)
        self.in_scope[variable] += 1

    def close_block(self) -> None:
        keep = self.blocks.pop().variables
        while len(self.declared) > keep:
            self.in_scope[self.declared.pop()] -= 1


def check_template(source: str) -> None:
    """Raises TemplateError at the first thing that Go would refuse."""
    parser = _Parser()
    for action in actions(source):
        parser.read(action)
    parser.finish()


def _unexpected(token: Token) -> TemplateError:
    return TemplateError(token.at, f"{quoted(token.text.strip())} is not expected here")


class _Parser:
    def __init__(self) -> None:
        self.open = [_Definition(ROOT, 0)]
        self.defined: set[str] = set()

    def read(self, action: Action) -> None:
        here = self.open[-1]
        here.blank &= not action.after_text
        if not (tokens := action.tokens):
            return
        first = tokens[0]
        keyword = first.text if first.kind == "keyword" else ""
        here.blank &= keyword in ("define", "end")
        match keyword:
            case "if" | "with" | "range":
                here.blocks.append(
                    _Block(keyword, first.at, len(here.declared), keyword == "range" or here.in_loop)
                )
                self.pipeline(tokens, 1, loop=keyword == "range")
            case "else":
                self.otherwise(tokens)
            case "end":
                self.end(tokens)
            case "break" | "continue":
                _expect_end(tokens[1])
                if not here.in_loop:
                    raise TemplateError(first.at, f"{keyword} is outside a range")
            case "define" | "block" | "template":
                self.named(tokens)
            case _:
                self.pipeline(tokens, 0)

    def otherwise(self, tokens: list[Token]) -> None:
        blocks = self.open[-1].blocks
        if not blocks or blocks[-1].after_else:
            raise TemplateError(tokens[0].at, "else has no if, with or range of its own")
        block = blocks[-1]
        if tokens[1].text == block.keyword != "range":
            self.pipeline(tokens, 2)
        else:
            _expect_end(tokens[1])
            block.after_else = True
            block.in_loop = len(blocks) > 1 and blocks[-2].in_loop

    def end(self, tokens: list[Token]) -> None:
        _expect_end(tokens[1])
        if self.open[-1].blocks:
            self.open[-1].close_block()
        elif len(self.open) > 1:
            self.close_definition()
        else:
            raise TemplateError(tokens[0].at, "end has nothing to close; remove it")

    def named(self, tokens: list[Token]) -> None:
        keyword, name = tokens[:2]
        if name.kind != "string":
            raise TemplateError(name.at, f"{keyword.text} needs a name in quotes")
        if keyword.text == "define":
            if len(self.open) > 1 or self.open[0].blocks:
                raise TemplateError(keyword.at, "define is inside another block; move it to the top level")
            _expect_end(tokens[2])
        elif keyword.text == "block" or tokens[2].kind != "close":
            self.pipeline(tokens, 2)
        if keyword.text != "template":
            self.open.append(_Definition(name.text[1:-1], keyword.at))

    def close_definition(self) -> None:
        definition = self.open.pop()
        if not definition.blank:
            if definition.name in self.defined:
                raise TemplateError(definition.at, f"{quoted(definition.name)} is defined twice; rename one")
            self.defined.add(definition.name)

    def finish(self) -> None:
        here = self.open[-1]
        if here.blocks:
            raise TemplateError(
                here.blocks[-1].at, f"this {here.blocks[-1].keyword} is never closed; add {{{{ end }}}}"
            )
        if len(self.open) > 1:
            raise TemplateError(here.at, f"{quoted(here.name)} is never closed; add {{{{ end }}}}")
        self.close_definition()

    def declarations(self, tokens: list[Token], index: int, loop: bool) -> int:
        """Steps over `$x :=`, or a range's `$i, $x :=`."""
        if tokens[index].kind != "variable":
            return index
        follower = tokens[index + 1]
        if follower.kind != "assign" and follower.text != ",":
            return index
        self.open[-1].declare(tokens[index].text)
        if follower.kind == "assign":
            return index + 2
        if not loop or tokens[index + 2].kind != "variable":
            raise TemplateError(follower.at, "only a range declares two variables, as in $key, $value :=")
        return self.declarations(tokens, index + 2, loop=False)

    def pipeline(self, tokens: list[Token], index: int, loop: bool = False) -> None:
        """Checks the rest of an action. What a token may be depends only on the one before it."""
        depth = 0
        previous = "("
        index = self.declarations(tokens, index, loop)
        while True:
            token = tokens[index]
            index += 1
            if token.kind in ("close", ")"):
                if previous == "(":
                    raise TemplateError(token.at, f"a value is missing before {quoted(token.text.strip())}")
                if (token.kind == "close") != (depth == 0):
                    raise TemplateError(token.at, "the parentheses do not match")
                if token.kind == "close":
                    return
                depth -= 1
            elif token.kind != "|" or previous in ("(", "|"):
                self.operand(token, previous)
                if token.kind == "(":
                    depth += 1
                    index = self.declarations(tokens, index, loop=False)
            previous = token.kind

    def operand(self, token: Token, previous: str) -> None:
        kind, text, at, spaced = token
        if kind not in _TERMS and kind != "(":
            raise _unexpected(token)
        if previous not in ("(", "|") and not spaced and (kind != "field" or previous in _LITERALS):
            raise TemplateError(at, f"a space is missing before {quoted(text)}")
        if previous == "|" and kind in _LITERALS:
            raise TemplateError(at, f"{quoted(text)} cannot be piped into; put a function after the |")
        if kind == "word" and text not in FUNCTIONS:
            raise TemplateError(at, f"{quoted(text)} is not a Go or Sprig function{_hint(text)}")
        if kind == "variable" and not self.open[-1].in_scope[text]:
            raise TemplateError(at, f"the variable {quoted(text)} is not defined here; declare it with :=")


def _expect_end(token: Token) -> None:
    if token.kind != "close":
        raise _unexpected(token)


def _hint(word: str) -> str:
    if word in ("include", "tpl", "required", "lookup", "toYaml", "fromYaml", "toToml"):
        return "; only Helm has it"
    return "".join(
        f"; did you mean {name}?" for name in difflib.get_close_matches(word[:40], FUNCTIONS | KEYWORDS, 1)
    )
