"""A change as the commands and the API give it."""

from logsim.detection.change import Change
from logsim.detection.confinement import describe


def fields(change: Change) -> dict[str, object]:
    """For JSON."""
    return {name: value for name, value in vars(change).items() if name != "surprise"}


def where(change: Change) -> str:
    return "the whole service" if change.whole_service else describe(change.confined)
