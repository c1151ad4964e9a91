"""An audit as a page: the findings that matter, then plots, then the tables."""

from functools import partial
from typing import TYPE_CHECKING

from markupsafe import Markup

from treelemma.document.page import templates
from treelemma.document.plots import inline_svg
from treelemma.impl.wording import counted
from treelemma.jobs.audit import pictures, sections
from treelemma.spec.catalogue import catalogue

if TYPE_CHECKING:
    from treelemma.jobs.audit.report import AuditReport

MOST_LEADING, MOST_PANELS, MOST_BARS, MOST_TABULATED = 5, 6, 15, 200


def page_of(report: "AuditReport") -> str:
    facts, case, ranked = report.facts, report.facts.case, sections.ranked(report.facts)
    leading = [finding for finding in report.findings if finding.severity != "note"][:MOST_LEADING]
    flat = [name for finding in leading if finding.claim == "saturation" for name in finding.features]
    plotted = [case.model.feature_names.index(name) for name in flat[:1]]
    plotted += [place for place in ranked if facts.reaches[place].tails and place not in plotted]
    figures = _figures(report, ranked, plotted.pop(0) if flat else None)
    panels = [
        inline_svg(
            partial(pictures.dependence, facts=facts, feature=place),
            description=f"The model along {facts.reaches[place].name}",
            size=(3.2, 2.3),
        )
        for place in plotted[:MOST_PANELS]
    ]
    if case.data or case.new:
        curve = f"exact partial dependence over {counted(len(pictures.background(case)), 'row')}"
    else:
        curve = "exact step function through a row in the middle of the thresholds"
    scale = (
        ""
        if case.model.scoring.link.name == "identity"
        else f", before the {case.model.scoring.link.name} link"
    )
    return (
        templates()
        .get_template("audit.html")
        .render(
            report=report,
            leading=[(finding, figures.pop(finding.claim, None)) for finding in leading],
            others=[finding for finding in report.findings if finding not in leading],
            figures=figures.values(),
            panels=panels,
            curve=curve + scale,
            sections=[*sections.all_of(facts, MOST_TABULATED), sections.scope(facts, report.assumptions)],
            claims=catalogue(),
        )
    )


def _figures(report: "AuditReport", ranked: list[int], flat: int | None) -> dict[str, Markup]:
    """By the claim that each bears on. `flat` is the feature of the leading finding on flat tails."""
    facts, target, figures = report.facts, report.target or "target", {}
    if flat is not None:
        draw = partial(pictures.dependence, facts=facts, feature=flat, target=target)
        figures["saturation"] = inline_svg(
            draw, description=f"The model along {facts.reaches[flat].name}, with its flat tails"
        )
    if facts.oob and facts.oob.never and (shown := pictures.library_predictions(facts)):
        draw = partial(pictures.predicted_out_of_bag, points=shown, target=target)
        figures["never-out-of-bag"] = inline_svg(draw, description="The library's out-of-bag predictions")
    elif facts.oob and facts.oob.never and (facts.oob.by_class or facts.oob.by_weight):
        height = 1.6 + 0.3 * (len(facts.oob.by_class[: pictures.MOST_CURVES]) + len(facts.oob.by_weight))
        draw = partial(pictures.never_out_of_bag, oob=facts.oob)
        figures["never-out-of-bag"] = inline_svg(
            draw, description="Rows that are never out of bag", size=(8, height)
        )
    if facts.selection.features[0].importance is not None:
        lucky = {
            name
            for each in report.findings
            if each.claim == "importance-inherits-bias"
            for name in each.features
        }
        draw = partial(pictures.importance, facts=facts, shown=ranked[:MOST_BARS], suspects=lucky)
        height = 1 + 0.27 * len(ranked[:MOST_BARS])
        figures["importance-inherits-bias"] = inline_svg(
            draw, description="Each feature's importance", size=(8, height)
        )
    return figures
