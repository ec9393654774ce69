"""Executing a PriorityExpander's template in a child process, where time and memory can be capped."""

import faulthandler
import pickle
import subprocess
import sys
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
    child = subprocess.run(
        [sys.executable, "-P", __file__],
        input=pickle.dumps((template, groups, now, seconds)),
        capture_output=True,
    )
    if b"Timeout (" in child.stderr:
        raise RenderError(f"the template is still running after {seconds:g}s")
    if child.returncode:
        raise RenderError(f"the template's process ended with status {child.returncode}")
    output, failure = pickle.loads(child.stdout)
    if failure:
        raise RenderError(failure)
    return str(output)


def _child() -> None:
    # Imported before the clock starts, so that a busy machine does not use up the template's time.
    import gotpl.funcs.sprig  # noqa: F401

    template, groups, now, seconds = pickle.load(sys.stdin.buffer)
    if sys.platform != "win32":
        import resource

        with suppress(ValueError):  # macOS has no such limit
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))
    # This timer also fires in native code, on any system, and when the parent has been killed.
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        outcome = _execute(template, groups, now), ""
    except RenderError as error:
        outcome = "", str(error)
    faulthandler.cancel_dump_traceback_later()
    pickle.dump(outcome, sys.stdout.buffer)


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


if __name__ == "__main__":
    _child()
