"""The command line. Each public module here is one command, named after it, with a function `run`.

They import their work inside `run`, so that `--help` loads no solver, SymPy or Numba.
"""

import atexit
import gc
import io
import pkgutil
import sys
from importlib import import_module

import typer

from treelemma.impl.errors import InputError
from treelemma.spec.errors import ClaimError, Inconsistency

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
    try:
        application()(prog_name="treelemma")
    except (InputError, ClaimError, Inconsistency) as error:
        from treelemma.report import visible

        is_ours = isinstance(error, Inconsistency)
        print(f"{'Internal error' if is_ours else 'Error'}: {visible(str(error))}", file=sys.stderr)
        sys.exit(INTERNAL_ERROR if is_ours else 2)
