"""Where a manifest's documents end. kubectl cuts the text at each line that opens with `---`, and only then
parses the pieces, so it takes a few things that YAML does not, and refuses a few that YAML takes.
"""

import re

from scalegate.manifests.trees import Malformed

_SEPARATOR = re.compile(r"\n---(.*)")
_DIRECTIVE = re.compile(r"(?:[ \t\r]*+(?:#.*+)?\n)*+%(?:YAML|TAG)\b")


def as_kubectl_cuts(text: str) -> tuple[str, Malformed | None]:
    """Text with the same lines that YAML cuts as kubectl does, up to the first fault, and that fault."""
    text = f"\n{text}"
    pieces: list[str] = []
    start = piece_start = 1

    def until(position: int, reason: str) -> tuple[str, Malformed]:
        return "".join(pieces) + text[start:position], Malformed(text.count("\n", 0, position), reason)

    separators = _SEPARATOR.finditer(text)
    while True:
        if directive := _DIRECTIVE.match(text, start):
            position = text.rindex("%", start, directive.end())
            return until(position, "kubectl does not read a % directive; remove this line")
        if (separator := next(separators, None)) is None:
            return "".join(pieces) + text[start:], None
        position, rest = separator.start() + 1, separator[1]
        if rest.strip()[:1] not in ("", "#"):
            return until(position, "kubectl takes only a comment after ---; move the rest to the next line")
        # A separator with nothing before it is not cut off, and so reaches the parser as it is.
        if position != piece_start:
            piece_start = separator.end() + 1
        elif rest[:1] not in " \t\r":
            return until(position, "kubectl does not read this --- as a separator; put a space after it")
        pieces += text[start:position], "---\n"
        start = separator.end() + 1
