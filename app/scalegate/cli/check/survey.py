"""Taking every object of every file through admission, and noting where each finding was written."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from scalegate.decisions.admission.across import across
from scalegate.decisions.admission.catalog import Catalog
from scalegate.decisions.admission.findings import Finding, Severity
from scalegate.decisions.admission.pipeline import Options, admit, apply_warn_only
from scalegate.decisions.admission.rule import Context
from scalegate.decisions.errors import InputError
from scalegate.decisions.kube.objects import MAX_NAME, Json, dig
from scalegate.decisions.text import shorten
from scalegate.manifests.documents import Document, Unreadable, decode, scan


@dataclass
class File:
    name: str
    order: int
    text: str = ""

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")


@dataclass(frozen=True, slots=True)
class Located:
    finding: Finding
    file: File
    line: int
    obj: Json

    @property
    def kind(self) -> str:
        return shorten(str(self.obj.get("kind") or ""))

    @property
    def name(self) -> str:
        return shorten(_metadata(self.obj, "name") or _metadata(self.obj, "generateName"), MAX_NAME)

    @property
    def subject(self) -> str:
        """Such as `Scaler trino/workers`."""
        namespace = shorten(_metadata(self.obj, "namespace"))
        return f"{self.kind} {'/'.join(filter(None, (namespace, self.name)))}".strip()

    @property
    def source(self) -> str:
        return shorten("".join(self.file.lines[self.line - 1 : self.line]), 160).rstrip()


@dataclass
class Outcome:
    checked: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    findings: list[Located] = field(default_factory=list)

    def count(self, severity: Severity) -> int:
        return sum(located.finding.severity == severity for located in self.findings)


class Stored:
    """The objects of --old. Manifests often leave the namespace to kubectl, so a missing one matches any."""

    def __init__(self, objects: Iterable[Json]) -> None:
        self.by_name: defaultdict[tuple[str, ...], dict[str, Json]] = defaultdict(dict)
        for obj in objects:
            if _metadata(obj, "name"):
                self.by_name[_identity(obj)][_metadata(obj, "namespace")] = obj

    def version_of(self, obj: Json) -> Json | None:
        namesakes, namespace = self.by_name.get(_identity(obj), {}), _metadata(obj, "namespace")
        if namespace or "" in namesakes:
            return namesakes.get(namespace) or namesakes.get("")
        if len(namesakes) > 1:
            _, kind, name = _identity(obj)
            raise InputError(
                f"--old has {kind} {name} in {' and '.join(namesakes)}; set metadata.namespace to choose"
            )
        return next(iter(namesakes.values()), None)


class Survey:
    def __init__(self, catalog: Catalog, context: Context, options: Options, stored: Stored) -> None:
        self.catalog, self.context, self.options, self.stored = catalog, context, options, stored
        self.outcome = Outcome()
        self.files = 0
        self.seen: list[tuple[Document, File]] = []

    def file(self, data: bytes, name: str) -> Iterator[Document]:
        """Check one file, yielding each object when it is done. A broken file does not stop the others."""
        self.files += 1
        file = File(name, self.files)
        try:
            file.text = decode(data, name)
            for document in scan(file.text, name):
                self.document(document, file)
                yield document
        except Unreadable as error:
            self.note(Finding("yaml/unreadable", "error", (), error.reason), file, error.line, {})

    def document(self, document: Document, file: File) -> None:
        obj = document.obj
        known = self.catalog.find(obj) is not None
        findings = admit(
            obj, self.stored.version_of(obj) if known else None, self.catalog, self.context, self.options
        )
        self.outcome.findings += (
            Located(finding, file, document.line(finding.steps), obj) for finding in findings
        )
        for duplicate in document.duplicates:
            # A forgotten `---` can hide an object of ours inside one of another kind.
            if known or duplicate.steps == ("kind",):
                self.note(
                    Finding("yaml/duplicate-key", "error", duplicate.steps, str(duplicate)),
                    file,
                    duplicate.line,
                    obj,
                )
        if known or any(finding.severity == "error" for finding in findings):
            self.outcome.checked += 1
        else:
            self.outcome.skipped[str(obj.get("kind") or "no kind")] += 1
        self.seen.append((document, file))

    def note(self, finding: Finding, file: File, line: int, obj: Json) -> None:
        [finding] = apply_warn_only([finding], obj.get("kind"), self.options)
        self.outcome.findings.append(Located(finding, file, line, obj))

    def finish(self) -> Outcome:
        """Run the rules across objects, and put the findings in the order of the files."""
        for index, finding in across([document.obj for document, _ in self.seen], self.context):
            document, file = self.seen[index]
            self.note(finding, file, document.line(finding.steps), document.obj)
        self.outcome.findings.sort(key=lambda located: (located.file.order, located.line))
        return self.outcome


def _metadata(obj: Json, name: str) -> str:
    return str(dig(obj, "metadata", name) or "")


def _identity(obj: Json) -> tuple[str, ...]:
    return str(obj.get("apiVersion")).partition("/")[0], str(obj.get("kind")), _metadata(obj, "name")
