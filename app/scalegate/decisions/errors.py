"""The one exception that means "the user can fix this"."""


class InputError(Exception):
    """Input that cannot be used. The message is one line that names the cause and, where known, the fix."""
