"""The command line. Each public module here is one command, named after it, with a function `run`.

They load their work only when they run, so that `--help` loads no solver, SymPy or Numba.
"""

import atexit
import gc
import io
import pkgutil
import re
import sys
import traceback
from importlib import import_module

import typer

from treelemma.commands._running import write_or_drop
from treelemma.impl.errors import InputError
from treelemma.spec.errors import ClaimError, Inconsistency

BAD_INPUT = 2
INTERNAL_ERROR = 70  # As in sysexits.h, and apart from the codes that report a verdict.


def application() -> typer.Typer:
    app = typer.Typer(
        help="Machine-check claims about decision trees and forests.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(lambda: None)
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            app.command(module.name)(import_module(f"{__name__}.{module.name}").run)
    return app


def main() -> None:
    # Loading SymPy and Numba makes many objects that live on, which the collector would go through again and again.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Formulas have signs that not every encoding has.
    app = application()
    try:
        app(prog_name="treelemma")
    except Exception as error:  # Left to Python, it would exit with 1, which is a verdict.
        from treelemma.document.terminal import visible

        code, message = _explained(error)
        write_or_drop(
            sys.stderr,
            f"{'Error' if code == BAD_INPUT else 'Internal error'}: {visible(_with_flags(message, app))}\n",
        )
        sys.exit(code)
    finally:
        write_or_drop(sys.stdout)
        write_or_drop(sys.stderr)


def _with_flags(message: str, app: typer.Typer) -> str:
    """Errors name an option by its keyword, as `max_seconds=` or `rounds="best"`. Here it is a flag."""
    commands = getattr(typer.main.get_command(app), "commands", {})
    command = commands.get(sys.argv[1]) if sys.argv[1:] else None
    flags = {parameter.name: parameter.opts[0] for parameter in (command.params if command else [])}

    def respelled(option: re.Match[str]) -> str:
        # A shell needs no quotes around a plain word.
        value = "" if option[2] == "True" else re.sub(r"""^(['"])([\w.,-]+)\1$""", r"\2", option[2])
        flag = flags.get(option[1], "")
        return f"{flag} {value}".strip() if flag.startswith("--") else option[0]

    return re.sub(r"`([a-z_]+)=([^`]*)`", respelled, message)


def _explained(error: Exception) -> tuple[int, str]:
    """The exit code and the message."""
    match error:
        case Inconsistency():
            return INTERNAL_ERROR, str(error)
        case InputError() | ClaimError():
            return BAD_INPUT, str(error)
        case OSError():
            place = f" ({error.filename})" if error.filename else ""
            return (
                BAD_INPUT,
                f"{error.strerror or error}{place}. Check the paths, and that the disk has room.",
            )
        case MemoryError():
            return BAD_INPUT, "Memory ran out. Give a smaller input, or allow the process more memory."
        case UnicodeEncodeError():
            near = error.object[max(error.start - 20, 0) : error.end + 20]
            return (
                BAD_INPUT,
                f"The text {near!a} cannot be written in {error.encoding}. Change it in the input.",
            )
    return INTERNAL_ERROR, "".join(traceback.format_exception(error)).rstrip()
