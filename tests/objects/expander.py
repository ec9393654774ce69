"""PriorityExpanders."""

from tests.objects.manifests import manifest


def expander(template):
    return manifest("PriorityExpander", {"template": template})
