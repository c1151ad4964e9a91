"""treelemma show"""

from typing import Annotated

import typer

from treelemma.commands._output import AsJson, ClaimsFile, Html, finish, progress_bar


def run(
    id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Leave it out to list the claims.")] = None,
    claims: ClaimsFile = None,
    html: Html = None,
    as_json: AsJson = False,
) -> None:
    """Print one claim: statement, proof, verdict, origins, sources and links."""
    with progress_bar() as progress:
        from treelemma.jobs.show import show
        from treelemma.output_files import check_outputs

        check_outputs(html, inputs=[claims])
        report = show(id, claims=claims, progress=progress)
    if html:
        report.write_html(html)
    finish(report, as_json)
