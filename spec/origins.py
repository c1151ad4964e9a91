"""Where a statement or a proof came from. Origin never counts as evidence."""

from typing import Literal

Origin = Literal["literature-sourced", "ai-adapted", "ai-generated", "original"]

ORIGINS: dict[str, str] = {
    "literature-sourced": "It is in a cited source, exactly.",
    "ai-adapted": "A model restated known content, up to notation and boundary cases.",
    "ai-generated": "A model wrote it, and there is no source for it.",
    "original": "It is its author's own work.",
}
