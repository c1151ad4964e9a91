"""treelemma bound"""

from typing import Annotated, Any

import typer

from treelemma.commands._options import AsJson, Html
from treelemma.commands._running import finish, progress_bar
from treelemma.impl.errors import InputError
from treelemma.output_files import check_outputs


def run(
    id: Annotated[str, typer.Argument(metavar="ID")],
    values: Annotated[
        list[str] | None,
        typer.Argument(metavar="NAME=VALUE...", help="Exact decimals or fractions: n=1e9 p=1/200."),
    ] = None,
    digits: Annotated[int, typer.Option(help="Significant digits, up to 1,000.")] = 50,
    solve: Annotated[
        str | None, typer.Option(metavar="NAME", help="Find the least value of this count.")
    ] = None,
    risk: Annotated[
        str | None, typer.Option(metavar="R", help="How small --solve must make the bound.")
    ] = None,
    html: Html = None,
    as_json: AsJson = False,
) -> None:
    """Enclose a claim's bound, and the exact quantity, to any precision."""
    given: dict[str, Any] = {}
    for text in values or []:
        name, equals, value = text.partition("=")
        if name in ("digits", "solve", "risk"):
            raise InputError(f"{name} is an option. Write --{name} {value}.")
        if not equals or name in given:
            raise InputError(f"Cannot use {text!r}. Give each name once, as NAME=VALUE with no spaces.")
        given[name] = value
    with progress_bar():
        from treelemma.jobs.bound import bound

        check_outputs(html)
        report = bound(id, digits=digits, solve=solve, risk=risk, **given)
    if html:
        report.write_html(html)
    finish(report, as_json)
