"""Seeded Go templates: sound ones from a grammar, and as many with one piece changed."""

import random
import re

VALUES = [
    ".", ".a", ".a.Ready", "$", "$.a", "nil", "true", "1", "-2", "+3", "0x1F", "0b1_0", "0o17", "017",
    "1_000", "1.5", ".5", "1.", "1e3", "0x1p-2", "2i", "1+2i", "'a'", "'\\n'", "'é'", '"s"', '"\\"}}"',
    '"\\u00e9\\x41\\101"', "`r\n}}`", "now.Year", "18446744073709551615", "-9223372036854775808", ".é_1",
]  # fmt: skip
CALLS = ["index", "gt", "and", "printf", "default", "upper", "add1", "list", "len", "dig", "mustToJson"]
PIECES = [
    *VALUES, "{{", "}}", "{{-", "-}}", "-", " ", "", "\n", "(", ")", "|", ",", ":=", "=", ":", "$x", "$y",
    "$x,", ".x-y", "if", "else", "end", "range", "with", "define", "block", "template", "break", "continue",
    "else if", "else with", "{{end}}", "{{else}}", "{{break}}", "{{ $y }}", '{{define "d"}}x{{end}}', "/*",
    "*/", '"', "'", "`", "'ab'", "''", '"\\q"', '"\\ud800"', '"\\400"', "'\\\"'", "089", "089.5", "0x",
    "0x1.8", "0b2", "1__0", "1_", "1_0.5", "1e", "1e999", "1a", "+", "1-2", "18446744073709551616",
    "-9223372036854775809", "nosuch", "Upper", "#", "[", "}", "..", ".a\xb2", "\xa0",
]  # fmt: skip


def generated(count, seed=0):
    pick = random.Random(seed)
    templates = {}
    while len(templates) < count:
        template = "10:\n" + body(pick, ["$"], depth=2, in_loop=False)
        if pick.random() < 0.2:
            template += f'{{{{define "d"}}}}{body(pick, ["$"], 1, False)}{{{{end}}}}'
        templates[mutated(pick, template) if pick.random() < 0.65 else template] = None
    return list(templates)


def mutated(pick, template):
    pieces = re.findall(r"\{\{|\}\}|[\w$]+|:=|.", template, re.DOTALL)
    at = pick.randrange(3, len(pieces))
    pieces[at : at + pick.randint(0, 1)] = [pick.choice(["{}", " {} "]).format(pick.choice(PIECES))]
    return "".join(pieces)


def action(pick, text):
    return pick.choice(["{{", "{{ ", "{{- ", "{{\n"]) + text + pick.choice(["}}", " }}", " -}}", "\t-}}"])


def value(pick, variables, depth):
    if depth and pick.random() < 0.25:
        return f"({pipeline(pick, variables, depth - 1)}){pick.choice(['', '.a'])}"
    return pick.choice(variables if pick.random() < 0.25 else VALUES)


def pipeline(pick, variables, depth=1):
    def call():
        return " ".join(
            [pick.choice(CALLS), *(value(pick, variables, depth) for _ in range(pick.randint(0, 2)))]
        )

    first = call() if pick.random() < 0.5 else value(pick, variables, depth)
    return pick.choice([" | ", "|"]).join([first, *(call() for _ in range(pick.choice([0, 0, 1])))])


def body(pick, variables, depth, in_loop):
    variables, text = list(variables), ""
    for _ in range(pick.randint(1, 2)):
        match pick.choice(["print", "declare", "other", *["block"] * 2 * depth]):
            case "print":
                text += "  - " + action(pick, pipeline(pick, variables)) + "\n"
            case "declare":
                text += action(pick, f"$x {pick.choice([':=', '='])} {pipeline(pick, variables)}")
                variables.append("$x")
            case "other":
                jumps = [action(pick, "break"), action(pick, "continue")] if in_loop else []
                blocks = [
                    action(pick, 'template "d" .'),
                    action(pick, f'block "b{pick.random()}" .') + "x{{end}}",
                ]
                text += pick.choice(["{{/* a }} */}}", "{{- /* b\n*/ -}}", *blocks, *jumps])
            case "block":
                text += block(pick, variables, depth, in_loop)
    return text


def block(pick, variables, depth, in_loop):
    keyword = pick.choice(["if", "with", "range"])
    declared = pick.choice([[], ["$y"], ["$x", "$y"] if keyword == "range" else []])
    text = action(
        pick, f"{keyword} {', '.join(declared)}{' := ' if declared else ''}{pipeline(pick, variables)}"
    )
    variables = variables + declared
    text += body(pick, variables, depth - 1, in_loop or keyword == "range")
    if keyword != "range" and pick.random() < 0.3:
        text += action(pick, f"else {keyword} {pipeline(pick, variables)}") + body(
            pick, variables, 0, in_loop
        )
    if pick.random() < 0.4:
        text += action(pick, "else") + body(pick, variables, 0, in_loop)
    return text + action(pick, "end")
