"""Settling the points that the bounds cannot rule out, by replaying them as the library would."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

from treelemma.impl.arrays import Flags, Integers
from treelemma.impl.search.boxes import Best
from treelemma.impl.search.clock import Clock
from treelemma.impl.search.space import Move, Space

Doubt: TypeAlias = Literal["time", "rounding"]


class Judgement(NamedTuple):
    """With neither a witness nor a doubt, it is certain that there is no witness."""

    witness: Integers | None = None
    doubt: Doubt | None = None


def hunt(
    space: Space,
    box: Flags,
    move: Move | None,
    search: Callable[[Flags], Best],
    judge: Callable[[Best], Judgement],
    clock: Clock,
) -> Judgement:
    """Find a witness in the box. `search` gives a suspect, if there is any, and `judge` tries it.

    An acquittal speaks for the suspect's own leaves alone, so the box is cut until it holds no others.
    """
    waiting = [box]
    doubt: Doubt | None = None
    while True:
        box = waiting.pop()
        best = search(box)
        judgement = Judgement() if best.point is None else judge(best)
        if judgement.witness is not None:
            return judgement
        if best.point is None and best.bound > best.value:
            return Judgement(doubt="time")
        if best.point is not None:
            halves = space.halves(box, move)
            waiting += halves
            doubt = doubt if halves else doubt or judgement.doubt
        if not waiting:
            return Judgement(doubt=doubt)
        if clock.is_up():
            return Judgement(doubt="time")
