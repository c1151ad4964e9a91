"""The result of `splits`."""

import json
import os
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from rich.console import RenderableType

from treelemma.document.page import templates
from treelemma.impl.names import find
from treelemma.impl.wording import clipped
from treelemma.jobs._sections import Section, in_terminal
from treelemma.jobs.splits import wording
from treelemma.jobs.splits.records import FeatureSplit, Importances, TreeNode
from treelemma.output_files import write_whole
from treelemma.report import Report

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_PLOTTED = 25


@dataclass(frozen=True, kw_only=True)
class SplitReport(Report):
    target: str
    classes: tuple[str, ...]  # Empty for regression.
    rows: int
    skipped_rows: int  # Those without a target.
    min_leaf: int
    seed: int
    features: tuple[FeatureSplit, ...]  # In the table's order.
    importances: Importances | None
    tree: tuple[TreeNode, ...] | None

    def __getitem__(self, name: str) -> FeatureSplit:
        return self.features[find([each.name for each in self.features], name)]

    @property
    def ranked(self) -> list[FeatureSplit]:
        """By p-value, then by gain."""
        return sorted(self.features, key=lambda each: (each.p_value or 2, -(each.gain or 0)))

    @property
    def summary(self) -> str:
        return wording.summary(self.ranked)

    def json_fields(self) -> dict[str, Any]:
        task = "classification" if self.classes else "regression"
        fields = {"task": task, **asdict(self), "features": [each.to_json() for each in self.features]}
        plain: dict[str, Any] = json.loads(json.dumps(fields))  # Tuples become lists.
        return plain

    def _sections(self) -> list[Section]:
        task = f"{len(self.classes)} classes, Gini gain" if self.classes else "regression, gain in variance"
        skipped = f" ({self.skipped_rows:,} more have no target)" * bool(self.skipped_rows)
        heading = f"{self.target}: {self.rows:,} rows{skipped}, {task}, minimum leaf {self.min_leaf}"
        sections = [wording.gains(heading, self.ranked, self.seed), wording.best_splits(self.ranked)]
        if self.importances:
            sections.append(wording.importances(self.importances, self.features, bool(self.classes)))
        if self.tree:
            sections.append(wording.tree(self.tree))
        if cautions := [note for each in self.features for note in wording.cautions(each)]:
            sections.append(Section("Look out for", notes=cautions))
        return sections

    def __rich__(self) -> RenderableType:
        more = ["For a forest's importances add --importance, and for a fair tree --tree."]
        closing = Section("In short", notes=[self.summary, *more * (not self.importances and not self.tree)])
        return in_terminal([*self._sections(), closing])

    def write_html(self, path: str | os.PathLike[str]) -> None:
        """Write the report as one page that works offline."""
        from treelemma.document.plots import inline_svg

        shown = self.ranked[:MOST_PLOTTED]

        def draw(axes: "Axes") -> None:
            places = range(len(shown))
            axes.barh(places, [each.gain or 0 for each in shown], color="#7fb0e0", label="best gain")
            lucks = [each.luck.value if each.luck else 0 for each in shown]
            axes.plot(lucks, places, "|", color="#b3401f", ms=14, mew=3, label="expected from luck")
            axes.set_yticks(places, [clipped(each.name) for each in shown])
            axes.invert_yaxis()
            axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)

        plot = inline_svg(
            draw, description="Each feature's best gain and luck", size=(8, 1.2 + 0.3 * len(shown))
        )
        page = templates().get_template("splits.html")
        write_whole(path, page.render(report=self, sections=self._sections(), plot=plot, shown=len(shown)))
