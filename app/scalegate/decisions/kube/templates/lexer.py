"""The words of a Go template: its actions, cut into tokens as Go's lexer cuts them."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from scalegate.decisions.text import quoted

_GO = "and call eq ge gt html index js le len lt ne not or print printf println slice urlquery"
_SPRIG = """
    abbrev abbrevboth add add1 add1f addf adler32sum ago all any append atoi b32dec b32enc b64dec b64enc
    base bcrypt biggest buildCustomCert camelcase cat ceil chunk clean coalesce compact concat contains
    date dateInZone dateModify date_in_zone date_modify decryptAES deepCopy deepEqual default
    derivePassword dict dig dir div divf duration durationRound empty encryptAES env expandenv ext fail
    first float64 floor fromJson genCA genCAWithKey genPrivateKey genSelfSignedCert
    genSelfSignedCertWithKey genSignedCert genSignedCertWithKey get getHostByName has hasKey hasPrefix
    hasSuffix hello htmlDate htmlDateInZone htpasswd indent initial initials int int64 isAbs join
    kebabcase keys kindIs kindOf last list lower max maxf merge mergeOverwrite min minf mod mul mulf
    mustAppend mustChunk mustCompact mustDateModify mustDeepCopy mustFirst mustFromJson mustHas
    mustInitial mustLast mustMerge mustMergeOverwrite mustPrepend mustPush mustRegexFind mustRegexFindAll
    mustRegexMatch mustRegexReplaceAll mustRegexReplaceAllLiteral mustRegexSplit mustRest mustReverse
    mustSlice mustToDate mustToJson mustToPrettyJson mustToRawJson mustUniq mustWithout must_date_modify
    nindent nospace now omit osBase osClean osDir osExt osIsAbs pick pluck plural prepend push quote
    randAlpha randAlphaNum randAscii randBytes randInt randNumeric regexFind regexFindAll regexMatch
    regexQuoteMeta regexReplaceAll regexReplaceAllLiteral regexSplit repeat replace rest reverse round
    semver semverCompare seq set sha1sum sha256sum sha512sum shuffle slice snakecase sortAlpha split
    splitList splitn squote sub subf substr swapcase ternary title toDate toDecimal toJson toPrettyJson
    toRawJson toString toStrings trim trimAll trimPrefix trimSuffix trimall trunc tuple typeIs typeIsLike
    typeOf uniq unixEpoch unset until untilStep untitle upper urlJoin urlParse uuidv4 values without wrap
    wrapWith
"""
FUNCTIONS = frozenset(f"{_GO} {_SPRIG}".split())
KEYWORDS = frozenset(
    {"block", "break", "continue", "define", "else", "end", "if", "range", "template", "with"}
)

_WORD_KINDS = dict.fromkeys(KEYWORDS, "keyword") | dict.fromkeys(("true", "false", "nil"), "constant")
_OPENING = re.compile(r"\{\{(?:-[ \t\r\n])?(/\*)?")
_CLOSING = re.compile(r"(?:[ \t\r\n]-)?\}\}")
_NAME_ENDS = r"(?=[ \t\r\n.,|:()]|\}\})"
_NUMBER = r"""[+-]?+(?>
      0[xX][0-9a-fA-F_]*+(?:\.[0-9a-fA-F_]*+)?+(?:[pP][+-]?[0-9_]*+)?+
    | 0[oObB][0-9_]*+
    | [0-9_]*+(?:\.[0-9_]*+)?+(?:[eE][+-]?[0-9_]*+)?+
    )i?+"""
_ESCAPE = r"""\\(?:[abfnrtv\\] | x[0-9a-fA-F]{2} | [0-3][0-7]{2}
    | (?:u|U0000)(?![dD][89a-fA-F])[0-9a-fA-F]{4} | U00(?:0[1-9a-fA-F]|10)[0-9a-fA-F]{4})"""
_TOKEN = re.compile(
    rf"""[ \t\r\n]*+(?:
      (?P<close>(?:(?<=[ \t\r\n])-)?\}}\}})
    | (?P<field>\.(?![0-9])\w++){_NAME_ENDS}
    | (?P<word>(?![0-9])\w++){_NAME_ENDS}
    | (?P<variable>\$\w*+){_NAME_ENDS}
    | (?P<string>"(?:[^"\\\n]++|\\"|{_ESCAPE})*+" | `[^`]*+`)
    | (?P<mark>[()|,])
    | (?P<assign>:?=)
    | (?P<number>(?=[-+0-9]|\.[0-9]){_NUMBER}(?:(?=[+-])(?P<imaginary>{_NUMBER}))?+)(?!\w)
    | (?P<dot>\.){_NAME_ENDS}
    | (?P<constant>'(?:[^'\\\n]|\\'|{_ESCAPE})')
    )""",
    re.VERBOSE,
)
_INTEGER = re.compile(
    r"[+-]?(?:0[xX](?:_?[0-9a-fA-F])++|0[bB](?:_?[01])++|0[oO]?(?:_?[0-7])++|0|[1-9](?:_?[0-9])*+)"
)
_HEX_FLOAT = re.compile(r"(?!.*(?:_[._p]|[.p+-]_|_$))[+-]?0x.*p.*", re.IGNORECASE)


class TemplateError(Exception):
    def __init__(self, at: int, reason: str) -> None:
        super().__init__(reason)
        self.at = at
        """An offset into the template."""


class Token(NamedTuple):
    kind: str
    text: str
    at: int
    spaced: bool


class Action(NamedTuple):
    tokens: list[Token]
    """They end with the closing braces. A comment has none, and nor has the end of the template."""
    after_text: bool


def actions(source: str) -> Iterator[Action]:
    position = 0
    while opening := _OPENING.search(source, position):
        after_text = bool(source[position : opening.start()].strip())
        tokens, position = (
            ([], _comment_end(source, opening)) if opening[1] else _tokens(source, opening.end())
        )
        yield Action(tokens, after_text)
    yield Action([], bool(source[position:].strip()))


def _comment_end(source: str, opening: re.Match[str]) -> int:
    end = source.find("*/", opening.end())
    if end < 0 or not (closing := _CLOSING.match(source, end + 2)):
        raise TemplateError(opening.start(), "a comment must end with */}} or */ -}}")
    return closing.end()


def _tokens(source: str, position: int) -> tuple[list[Token], int]:
    tokens = []
    while match := _TOKEN.match(source, position):
        kind = str(match.lastgroup)
        text, at = match[kind], match.start(kind)
        if kind in ("field", "variable") and not text.isascii() and not all(map(_in_a_name, text[1:])):
            break
        if kind == "word":
            kind = _WORD_KINDS.get(text, kind)
        elif kind == "mark":
            kind = text
        elif kind == "number":
            kind = "constant"
            if not _is_number(text, match["imaginary"]):
                raise TemplateError(at, f"{quoted(text)} is not a number that Go can read")
        tokens.append(Token(kind, text, at, at > position))
        position = match.end()
        if kind == "close":
            return tokens, position
    raise _unreadable(source, position)


def _in_a_name(character: str) -> bool:
    """Python's \\w also takes in numerals such as a superscript two, and Go's names do not."""
    return character.isalpha() or character.isdecimal() or character == "_"


def _unreadable(source: str, position: int) -> TemplateError:
    rest = source[position:].lstrip(" \t\r\n")
    at = len(source) - len(rest)
    if "}}" not in rest:
        return TemplateError(position, "an action is never closed; add }}")
    word = rest.split(maxsplit=1)[0].partition("}}")[0]
    if rest[0] in "\"'`":
        return TemplateError(at, f"the text that starts {quoted(word)} has no closing quote, or a bad escape")
    if rest[0] in ".$" and "-" in word:
        return TemplateError(at, f'{quoted(word)} has a dash; look such a name up with index . "the-name"')
    return TemplateError(at, f"{quoted(word)} cannot be read inside an action")


def _is_number(text: str, imaginary: str | None) -> bool:
    if imaginary:
        return text.endswith("i") and _is_float(text.removesuffix(imaginary)) and _is_float(imaginary[:-1])
    if text.endswith("i"):
        return _is_float(text[:-1])
    if _INTEGER.fullmatch(text):
        return _fits_64_bits(text.replace("_", ""))
    return not set(".eEpP").isdisjoint(text) and _is_float(text)


def _fits_64_bits(text: str) -> bool:
    digits = text.lstrip("+-")
    if digits[0] != "0" and len(digits) > 20:
        return False
    value = int(digits, 8 if digits[0] == "0" and digits.isdigit() else 0)
    return value < {"-": 2**63 + 1, "+": 2**63}.get(text[0], 2**64)


def _is_float(text: str) -> bool:
    try:
        return math.isfinite(
            float.fromhex(text.replace("_", "")) if _HEX_FLOAT.fullmatch(text) else float(text)
        )
    except (ValueError, OverflowError):
        return False
