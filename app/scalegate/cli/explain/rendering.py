"""Executing a PriorityExpander's template in a child process, where time and memory can be capped."""

import multiprocessing
import resource
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import NoReturn

MAX_SECONDS = 5
MAX_BYTES = 1 << 30
MAX_OUTPUT = 1 << 20
"""A ConfigMap holds no more."""

OUTSIDE = ("env", "expandenv", "getHostByName")

Figures = Mapping[str, Mapping[str, int]]


class RenderError(Exception):
    pass


def render(template: str, groups: Figures, now: datetime, seconds: float = MAX_SECONDS) -> str:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(_prepare)
        try:
            return pool.apply_async(_execute, (template, groups, now)).get(seconds)
        except multiprocessing.TimeoutError:
            raise RenderError(f"the template is still running after {seconds:g}s") from None


def _prepare() -> None:
    """Import on the child's own time, so that a busy machine does not use up the template's."""
    import gotpl.funcs.sprig  # noqa: F401

    with suppress(ValueError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))


def _outside(*_: object) -> NoReturn:
    raise RenderError("it reads the controller's own surroundings, which are not known here")


def _execute(template: str, groups: Figures, now: datetime) -> str:
    from gotpl import ExecutionBudget, Template, TemplateError, TemplateSyntaxError, TypedMap
    from gotpl.funcs.sprig import text_func_map

    functions = text_func_map(clock=lambda: now) | dict.fromkeys(OUTSIDE, _outside)
    # In Go, `index` of a missing group or field gives 0.
    data = TypedMap({name: TypedMap(figures, 0) for name, figures in groups.items()}, TypedMap({}, 0))
    try:
        return Template(template, functions=functions, budget=ExecutionBudget(MAX_OUTPUT)).render(data)
    except TemplateSyntaxError as error:  # admission has already shown that Go parses it
        raise RenderError(f"Go accepts the template, but our renderer does not: {error}") from None
    except (TemplateError, MemoryError, RecursionError) as error:
        too_big = not isinstance(error, TemplateError) or isinstance(error.__cause__, MemoryError)
        raise RenderError(
            f"the template {'needs too much memory' if too_big else f'fails: {error}'}"
        ) from None
