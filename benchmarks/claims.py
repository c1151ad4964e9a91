"""Times checking, bounds and provenance, as whole commands, at a usual size and at ten times that."""

import json
import random
import tempfile
from pathlib import Path

from _timing import command, table


def library(path: Path, size: int) -> Path:
    """Each claim rests on the one before, so the chain is as long as the library, and on two earlier ones."""
    draw = random.Random(0)
    labels = {"kind": "lemma", "statement_origin": "original", "proof_origin": "original", "sources": []}
    links = (
        [f"c{i - 1}", f"c{draw.randrange(i)}", f"c{draw.randrange(i)}"] if i else [] for i in range(size)
    )
    claims = [{"id": f"c{i}", **labels, "depends_on": cited} for i, cited in enumerate(links)]
    path.write_text(json.dumps({"claims": claims}))
    return path


def own_claims(path: Path, size: int) -> Path:
    lines = [f'lemma("c{i}", then={i + 1} * leaves(T) > depth(T))' for i in range(size)]
    path.write_text("\n".join(["from treelemma.claims import *", 'T = variable("T", TREE)', *lines]))
    return path


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        runs = {
            "`--help`": ["--help"],
            "`check`": ["check"],
            "`check --html`": ["check", "--html", folder / "site"],
            "`check`, the five headline claims": ["check", *HEADLINE],
            "`show`": ["show", "occupancy-tail"],
            "`bound`, n = 10⁸": ["bound", "occupancy-tail", "n=1e8", "p=0.0001"],
            "`bound`, n = 10⁹, 1,000 digits": [
                "bound",
                "occupancy-tail",
                "n=1e9",
                "p=0.0001",
                "--digits",
                1000,
            ],
            "`bound --solve`": [
                "bound",
                "at-least-r",
                "K=1e4",
                "p_min=1e-6",
                "r=1000",
                "--solve",
                "n",
                "--risk",
                "1e-9",
            ],
        }
        for size in (10, 100):
            runs[f"`check --claims`, {size} claims"] = [
                "check",
                "--claims",
                own_claims(folder / f"own{size}.py", size),
            ]
        for size in (10_000, 100_000):
            reading = ["provenance", library(folder / f"{size}.json", size), "--of", f"c{size - 1}", "--json"]
            runs[f"`provenance`, {size:,} claims"] = reading
            runs[f"the same with `--dot` and `--prov`, {size:,}"] = [
                *reading,
                "--dot",
                folder / "g.dot",
                "--prov",
                folder / "g.json",
            ]
        command("check")  # Fills the compiler's cache.
        measured = {label: command(*arguments) for label, arguments in runs.items()}
    table(
        ["command", "seconds", "MB"],
        [(label, f"{run.seconds:.1f}", f"{run.megabytes:.0f}") for label, run in measured.items()],
    )


HEADLINE = ["wide-cell-bound", "leaf-count-bound", "occupancy-tail", "oob-differs", "saturation"]

if __name__ == "__main__":
    main()
