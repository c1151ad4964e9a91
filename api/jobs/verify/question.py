"""What every query starts from: the model, compared with its original; the domain; and the table, if any."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypedDict

from treelemma.impl.arrays import Floats
from treelemma.impl.ensemble.comparison import LibraryComparison
from treelemma.impl.ensemble.features import as_text
from treelemma.impl.errors import InputError
from treelemma.impl.progress import Progress
from treelemma.impl.readers.reading import read_model
from treelemma.impl.search.branch_and_bound import Clock, SearchSpace
from treelemma.impl.search.objectives import TargetOutput
from treelemma.jobs.verify.domain import StatedDomain, checked_number
from treelemma.jobs.verify.report import NamedRow, VerifyReport
from treelemma.tables import Reading, file_name
from treelemma.tables.model_rows import hints_of, model_rows, read_once


class SharedOptions(TypedDict, total=False):
    within: Mapping[Any, Any] | None
    data: Any
    target: str | None
    seconds: float
    trust_pickle: bool
    rounds: Literal["best", "all"] | None
    category_columns: Sequence[str | int] | None
    reading: Reading | None
    progress: Progress | None


class PredictionOptions(SharedOptions, total=False):
    """For a query about one predicted number."""

    missing: bool
    output: Any
    raw: bool


class Question:
    def __init__(self, model: Any, query: str, feature: str | int | None, options: Mapping[str, Any]) -> None:
        self.query, self.feature, self._progress = query, feature, options.get("progress")
        seconds, source, reading = options.get("seconds", 60), options.get("data"), options.get("reading")
        self._seconds = checked_number("`seconds=`", seconds, least=1e-6, may_be_infinite=True)
        data = read_once(source, reading)
        self.ensemble = ensemble = read_model(
            model,
            trust_pickle=options.get("trust_pickle", False),
            rounds=options.get("rounds"),
            category_columns=options.get("category_columns"),
            data=hints_of(data),
        )
        self._names = file_name(model) or ensemble.estimator, file_name(source)
        self._stated = StatedDomain(ensemble, options.get("within"), options.get("missing", False))
        self.domain = self._stated.searched
        target = options.get("target")
        self.table = None if data is None else model_rows(ensemble, data, target=target, reading=reading)
        # CatBoost keeps only hashes of labels, so it needs to be shown them.
        seen = {} if self.table is None else dict(self.table.labels)
        for place, labels in self._stated.labels.items():
            seen[place] = seen.get(place, []) + labels
        self._spellings = {
            place: own.spellings(seen.get(place, ()))
            for place, own in enumerate(ensemble.features)
            if own.categories and own.categories.lookup
        }
        self.comparison = LibraryComparison(ensemble, seen)
        if self.table is not None:
            self.comparison.on_sample_of(self.table.coded)

    def start(self, *, raw: bool = False) -> tuple[SearchSpace, Clock]:
        """The clock starts last, so that compiling the search does not count against it."""
        space = SearchSpace(self.ensemble.raw() if raw else self.ensemble)
        return space, Clock(self._seconds, self._progress)

    def target_of(self, output: Any, raw: bool) -> tuple[TargetOutput, str]:
        """The target, and what to call it."""
        scoring = self.ensemble.scoring
        is_classifier = scoring.classes is not None
        choices = list(range(scoring.outputs)) if scoring.classes is None else scoring.classes.tolist()
        texts, kind = list(map(as_text, choices)), "class" if is_classifier else "output"
        if output is None and len(choices) <= (2 if is_classifier else 1):
            place = len(choices) - 1
        elif isinstance(output, Hashable) and (output in choices or as_text(output) in texts):
            place = choices.index(output) if output in choices else texts.index(as_text(output))
        else:
            fault = (
                f"The model has {len(texts)} outputs" if output is None else f"There is no {kind} {output!r}"
            )
            is_numbered = is_classifier and texts == list(map(str, range(len(texts))))
            hint = " Libraries usually number labels in sorted order." if is_numbered else ""
            raise InputError(f"{fault}. Choose the {kind} with `output=`: {', '.join(texts[:20])}.{hint}")
        if scoring.outputs < len(choices):  # Two classes share one output.
            target = TargetOutput(raw=raw, complement=place == 0)
        else:
            target = TargetOutput(output=place, raw=raw)
        if not is_classifier:
            name = "the raw score" if raw else "the prediction"
            return target, f"{name} of output {place}" if len(choices) > 1 else name
        is_score = raw or (scoring.vote == "sum" and scoring.link.name in {"identity", "step"})
        return target, f"the {'score' if is_score else 'probability'} of class {texts[place]}"

    def named(self, row: Floats, labels: Mapping[int, Any] | None = None) -> NamedRow:
        """A coded row, ready for the model's own library. `labels` are those that are known already."""
        return {
            name: labels[place] if labels and place in labels else self._decoded(place, code)
            for place, (name, code) in enumerate(zip(self.ensemble.feature_names, row.tolist(), strict=True))
        }

    def report_fields(self) -> dict[str, Any]:
        """Those that all reports share. Take them last, as they count the witnesses that were compared."""
        return {
            "query": self.query,
            "scope": self._stated.scope,
            "domain": self._stated.limits,
            "model": self.comparison.facts(),
            "_names": self._names,
        }

    def _decoded(self, place: int, code: float) -> Any:
        feature = self.ensemble.features[place]
        if place not in self._spellings:
            return feature.decode(code)
        if code not in self._spellings[place]:
            raise InputError(
                f"The witness needs a category of {feature.name!r}, whose labels the model keeps only as hashes. "
                "Give a table that holds them all with `data=`, such as the training data."
            )
        return self._spellings[place][code]


class VerifyQuery(NamedTuple):
    names: tuple[str, ...]
    options: type  # A TypedDict. Any other option is refused.
    run: Callable[[Question, Any], VerifyReport]  # It is given those options.
    takes_feature: bool = False
