"""One claim in full."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, overload

from rich.console import RenderableType
from rich.table import Table

from treelemma.claim_files import Claims, choose, own_claims
from treelemma.claim_page import ClaimPage, justification
from treelemma.impl.progress import Progress
from treelemma.jobs.check import CheckReport, check
from treelemma.output_files import write_whole
from treelemma.proofs_check.provenance.entries import entry_of
from treelemma.report import Report
from treelemma.spec.catalogue import topic_setting
from treelemma.spec.language.claims import Claim
from treelemma.spec.origins import ORIGINS


@dataclass(frozen=True)
class ShowReport(Report):
    checked: CheckReport

    @property
    def page(self) -> ClaimPage:
        return self.checked.pages[self.checked.claims[0].id]

    @property
    def exit_code(self) -> int:
        return self.checked.exit_code

    def json_fields(self) -> dict[str, Any]:
        page, claim = self.page, self.page.claim
        return {
            **page.verdict_fields(),
            **entry_of(claim, page.result).as_json(),
            "statement": {
                "variables": page.variables,
                "given": list(map(page.notation.text, claim.all_hypotheses)),
                "then": page.notation.text(claim.then),
            },
            "proof": list(self._steps()),
            "used_by": list(page.used_by),
        }

    def write_html(self, path: str | os.PathLike[str]) -> None:
        """Write the claim's page, as in the site but alone."""
        from treelemma.site import claim_html

        write_whole(path, claim_html(self.page, self.checked.pages, is_alone=True))

    def _steps(self) -> Iterator[dict[str, Any]]:
        for part in self.page.proof_parts:
            case = part.title + ("" if part.pattern is None else f" {self.page.notation.text(part.pattern)}")
            for number, step in enumerate(part.steps, start=1):
                formula = (
                    self.page.last_step if step.formula is None else self.page.notation.text(step.formula)
                )
                yield {"case": case, "step": number, "formula": formula, "by": justification(step)}

    def _proof_rows(self) -> Iterator[tuple[str, str]]:
        if not self.page.proof_parts:
            yield "proof", self.page.proof_note
        for step in self._steps():
            if step["step"] == 1:
                yield "proof", step["case"] or "Each step may use the hypotheses and the steps before it."
            yield (
                f"{step['step']}.",
                step["formula"] + (f"\n  by {', '.join(step['by'])}" if step["by"] else ""),
            )

    def __rich__(self) -> RenderableType:
        page, claim = self.page, self.page.claim
        origins = {"statement": claim.statement_origin, "proof": claim.proof_origin}
        sources = (
            ", ".join(filter(None, [each.citation, each.locator]))
            + ("" if each.consulted else " (not consulted)")
            for each in claim.sources
        )
        return page.summary(
            [
                ("setting", topic_setting(claim)),
                *page.statement_rows(),
                (
                    "where",
                    "\n".join(
                        f"{page.signature(each)}: {' '.join(each.meaning.split())}"
                        for each in page.definitions
                    ),
                ),
                *self._proof_rows(),
                *page.verdict_rows(),
                *(
                    ("origin", f"{part}: {label or 'not labelled'}. {ORIGINS.get(label or '', '')}")
                    for part, label in origins.items()
                ),
                ("sources", "\n".join(sources) or "none"),
                ("depends on", ", ".join(page.result.depends_on) or "nothing"),
                ("used by", ", ".join(page.used_by) or "nothing"),
            ]
        )


@dataclass(frozen=True)
class Listing(Report):
    claims: tuple[Claim, ...]

    def json_fields(self) -> dict[str, Any]:
        return {"claims": [{"id": each.id, "kind": each.kind, "says": each.says} for each in self.claims]}

    def __rich__(self) -> RenderableType:
        table = Table.grid(padding=(0, 2))
        table.add_column(no_wrap=True)
        for claim in self.claims:
            table.add_row(claim.id, claim.kind, claim.says)
        return table


@overload
def show(id: None = None, *, claims: Claims | None = None, progress: Progress | None = None) -> Listing: ...
@overload
def show(
    id: str | Claim, *, claims: Claims | None = None, progress: Progress | None = None
) -> ShowReport: ...
def show(
    id: str | Claim | None = None, *, claims: Claims | None = None, progress: Progress | None = None
) -> ShowReport | Listing:
    """One claim's statement, proof, origins, sources and links, with a fresh verdict. With no id, a list of claims."""
    if id is None:
        return Listing(tuple(choose((), own_claims(claims))))
    return ShowReport(check(id, claims=claims, progress=progress))
