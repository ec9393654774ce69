from tests.objects.expander import expander
from tests.unit.kinds.cases import Case

AT = "spec.template"


def parsing(bad, good, says):
    return Case("priorityexpander/template", expander(bad), expander(good), AT, says)


def output(bad, good, says):
    return Case("priorityexpander/output", expander(bad), expander(good), AT, says)


CASES = [
    Case("priorityexpander/not-checked", expander("{{.}}".ljust(2**18 + 1)), expander("{{.}}".ljust(2**18)),
         AT, "262,145"),
    Case("priorityexpander/empty", expander(" \n"), expander("1: [a]"), AT, "is empty"),
    parsing("1:\n{{ if . }}\n\n", "1:\n{{ if . }}{{ end }}", "line 2: this if is never closed"),
    parsing("\n\n{{ uper . }}", "{{ upper . }}", 'Sprig function; did you mean upper?'),
    parsing("{{ toYaml . }}", '{{ env "ZONE" }}', "only Helm has it"),
    parsing("{{if $x := .}}{{end}}{{$x}}", "{{if $x := .}}{{else}}{{$x}}{{end}}", '"$x"'),
    parsing("{{ .spot-a.Ready }}", '{{ index . "spot-a" "Ready" }}', "with index"),
    parsing("{{range .}}{{else}}{{break}}{{end}}", "{{range .}}{{break}}{{end}}", "outside a range"),
    parsing("{{ .a ", "{{ .a }} }}", "never closed"),
    output("5:\n  - *\n", "5:\n  - .*\n", 'a pattern for every group is ".*"'),
    output("high: [a]", "-5: [a]", '"high" is not an integer'),
    output('"10": [a]', "0x10: [a]", "without quotes"),
    output("10: a", "10:\n20: [a]", "start each with a dash"),
    output("10: [[a]]", '10: ["[a]"]', "in quotes"),
    output("10: [a]\n10: [b]", "10: [a]\n20: [b]", "line 2: the priority 10 appears twice"),
    output("10:\n- a\n- (?=b)", "10:\n- a\n- (?i)b", "line 3"),
    output("# nothing yet", "{}", "expected priorities"),
    output("10: [\x00]", "10: [a]", "not valid YAML"),
]  # fmt: skip
