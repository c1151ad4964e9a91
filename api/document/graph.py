"""Lays out what claims rest on, two levels deep, to be read from left to right."""

from dataclasses import dataclass

from treelemma.document import Graph, Vertex
from treelemma.impl.wording import clipped, counted

LEVELS = 2
MOST_IN_A_COLUMN = 30
LETTER, HEIGHT, ROW, GAP, MARGIN = 7.9, 28, 40, 90, 24
COLOURS = {"good": "green", "bad": "red", "open": "yellow", "tested": "blue", "plain": "grey"}


@dataclass(frozen=True)
class PlacedVertex:
    id: str
    vertex: Vertex
    distance: int
    x: float
    y: float  # Of its middle.
    width: float
    height = HEIGHT

    @property
    def label(self) -> str:
        return clipped(self.id)


@dataclass(frozen=True)
class Chart:
    boxes: list[PlacedVertex]
    arrows: list[tuple[str, bool]]  # An SVG path, and whether it lies on a shortest way to a root.
    width: float
    height: float
    left_out: int

    @property
    def legend(self) -> str:
        """Of what is drawn, and of nothing else."""
        colours = dict.fromkeys(f"{COLOURS[box.vertex.tone]} is {box.vertex.status}" for box in self.boxes)
        sentences = (
            [f"An arrow runs from a claim to one that cites it, {LEVELS} levels deep."] if self.arrows else []
        )
        sentences.append(f"{'; '.join(colours).capitalize()}.")
        if not all(is_shortest for _, is_shortest in self.arrows):
            sentences.append("A dashed arrow comes from a claim that is also reached by a shorter way.")
        if self.left_out:
            sentences.append(f"There was no room for {counted(self.left_out, 'more claim')}.")
        return " ".join(sentences)


def chart_of(graph: Graph) -> Chart:
    columns = [list(graph.roots)]
    distances, left_out = dict.fromkeys(graph.roots, 0), set[str]()
    for level in range(1, LEVELS + 1):
        cited = (each for id in columns[-1] for each in graph.vertex(id).cites)
        if not (
            new := [each for each in dict.fromkeys(cited) if each not in distances and each not in left_out]
        ):
            break
        columns.append(new[:MOST_IN_A_COLUMN])
        distances |= dict.fromkeys(columns[-1], level)
        left_out.update(new[MOST_IN_A_COLUMN:])
    height = ROW * max(map(len, columns)) + MARGIN
    boxes: dict[str, PlacedVertex] = {}
    x: float = MARGIN
    for column in reversed(columns):
        width = LETTER * max(len(clipped(id)) for id in column) + 24
        top = (height - ROW * (len(column) - 1)) / 2
        for row, id in enumerate(column):
            boxes[id] = PlacedVertex(id, graph.vertex(id), distances[id], x, top + ROW * row, width)
        x += width + GAP
    arrows = [
        (_path(boxes[cited], user), distances[cited] > user.distance)
        for user in boxes.values()
        if user.distance < LEVELS
        for cited in user.vertex.cites
        if cited in boxes
    ]
    return Chart(list(boxes.values()), arrows, x - GAP + MARGIN, height, len(left_out))


def _path(start: PlacedVertex, end: PlacedVertex) -> str:
    if start.distance == end.distance:  # An arc out to the left of their column.
        left, right, bend, leaves, arrives = start.x, end.x, start.x - 22, start.y + 6, end.y - 6
    elif start.distance < end.distance:  # Back to the left, as in a cycle.
        left, right, leaves, arrives = start.x, end.x + end.width, start.y + 8, end.y + 8
        bend = (left + right) / 2
    else:
        left, right, leaves, arrives = start.x + start.width, end.x, start.y, end.y
        bend = (left + right) / 2
    return f"M{left:.0f},{leaves:.0f} C{bend:.0f},{leaves:.0f} {bend:.0f},{arrives:.0f} {right:.0f},{arrives:.0f}"
