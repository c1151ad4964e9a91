"""Lays out what a claim rests on, two levels deep, to be read from left to right."""

from collections.abc import Mapping
from dataclasses import dataclass

import networkx

from treelemma.claim_page import ClaimPage

LEVELS = 2
LETTER, HEIGHT, ROW, GAP, MARGIN = 7.9, 28, 40, 90, 24


@dataclass(frozen=True)
class Node:
    id: str
    distance: int
    x: float
    y: float  # Of its middle.
    width: float


@dataclass(frozen=True)
class Chart:
    nodes: list[Node]
    edges: list[tuple[str, bool]]  # An SVG path, and whether it lies on a shortest way to the claim.
    width: float
    height: float
    node_height: float = HEIGHT


def status_of(page: ClaimPage) -> str:
    """The verdict, but told apart where the claim's own steps hold and only what they cite is in doubt."""
    has_proof = any(each.outcome == "proved" for each in page.result.evidence)
    is_waiting = all(reason.startswith("it cites") for reason in page.result.reasons)
    return (
        "waiting" if page.result.verdict == "undecided" and has_proof and is_waiting else page.result.verdict
    )


def chart_of(id: str, pages: Mapping[str, ClaimPage]) -> Chart:
    graph = networkx.DiGraph({each: page.result.depends_on for each, page in pages.items()})
    distances = networkx.single_source_shortest_path_length(graph, id, cutoff=LEVELS)
    columns = [
        [each for each, far in distances.items() if far == level]
        for level in range(max(distances.values()) + 1)
    ]
    height = ROW * max(map(len, columns)) + MARGIN
    nodes: dict[str, Node] = {}
    x: float = MARGIN
    for column in reversed(columns):
        width, top = LETTER * max(map(len, column)) + 24, (height - ROW * (len(column) - 1)) / 2
        nodes |= {
            each: Node(each, distances[each], x, top + ROW * row, width) for row, each in enumerate(column)
        }
        x += width + GAP
    edges = [
        (_path(nodes[cited], nodes[user]), distances[cited] > distances[user])
        for user in nodes
        if distances[user] < LEVELS
        for cited in pages[user].result.depends_on
    ]
    return Chart(list(nodes.values()), edges, x - GAP + MARGIN, height)


def _path(start: Node, end: Node) -> str:
    if start.distance == end.distance:  # An arc out to the left of their column.
        left, right, bend, leaves, arrives = start.x, end.x, start.x - 22, start.y + 6, end.y - 6
    else:
        left, right, leaves, arrives = start.x + start.width, end.x, start.y, end.y
        bend = (left + right) / 2
    return f"M{left:.0f},{leaves:.0f} C{bend:.0f},{leaves:.0f} {bend:.0f},{arrives:.0f} {right:.0f},{arrives:.0f}"
