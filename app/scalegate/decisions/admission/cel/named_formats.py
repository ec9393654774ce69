"""The formats of CEL's `format` library. The verdicts are the API server's, and the wording is ours."""

from scalegate.decisions.admission.schema.formats import FORMATS, Format
from scalegate.decisions.admission.schema.metadata import LABEL_VALUE, QUALIFIED_NAME


def _prefix(whole: Format) -> Format:
    def accepts(text: str) -> bool:
        # The API server lets a final dash pass by putting a letter in place of the last two bytes.
        masked = (
            text.encode()[:-2].decode(errors="replace") + "a"
            if len(text) > 1 and text.endswith("-")
            else text
        )
        return whole.holds(masked)

    return Format(accepts, f"the start of {whole.wanted}")


_LABEL = FORMATS["k8sshortname"]
_NAMES = {
    "dns1123Label": _LABEL,
    "dns1123Subdomain": FORMATS["k8slongname"],
    "dns1035Label": Format(
        lambda text: _LABEL.holds(text) and text[0].isalpha(), f"{_LABEL.wanted}, and no digit first"
    ),
}
NAMED_FORMATS = {
    **_NAMES,
    **{f"{name}Prefix": _prefix(whole) for name, whole in _NAMES.items()},
    "qualifiedName": QUALIFIED_NAME,
    "labelValue": LABEL_VALUE,
    **{name: FORMATS[name] for name in ("uri", "uuid", "byte", "date", "datetime")},
}
