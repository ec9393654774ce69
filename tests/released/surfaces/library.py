"""`import scalegate`. A case is an expression, as a program would write it."""

import inspect
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import yaml

import scalegate


def signature(function):
    """Each parameter's place and default, and the names that must be given."""
    parameters = list(inspect.signature(function).parameters.values())
    required = ", ".join(each.name for each in parameters if each.default is each.empty)
    return {"requires": required} | {
        each.name: ("keyword" if each.kind is each.KEYWORD_ONLY else place, each.default is None)
        for place, each in enumerate(parameters)
    }


def raised(call):
    try:
        call()
    except Exception as error:
        return error


def fields(value, names):
    return {name: getattr(value, name) for name in names.split()}


@contextmanager
def using(release, tree, scratch):
    names = {each.__name__: each for each in (scalegate, signature, raised, fields, datetime, timedelta)}
    names |= {path.stem: yaml.safe_load(path.read_text()) for path in release.folder.glob("files/*.yaml")}
    names |= {"objects": release.objects(), "now": datetime.now(UTC), "UTC": UTC}
    yield lambda case: _plain(eval(case, names))


def _plain(value):
    """A tuple is kept as text, since its order and length are promised too."""
    if isinstance(value, dict):
        return {key: _plain(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return repr(value) if isinstance(value, tuple) else value
