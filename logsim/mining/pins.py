"""The user's own templates, which win over learned ones."""

from logsim.mining import words
from logsim.mining._patterns import Patterns
from logsim.mining._shape import Shape, Template
from logsim.mining.lookup import Lookup
from logsim.mining.pin_syntax import Pattern, Pin


def _breadth(pattern: Pattern) -> tuple[int, int]:
    return -Shape(pattern.text).constants, len(pattern.slots)


class Pins:
    """A pattern takes a message in two ways.

    It is matched against the message itself, so that it can name a number that the masks would take. Failing that, it
    takes what a learned template with its text would, so that any template can be pasted in.
    """

    def __init__(self, pins: list[Pin]) -> None:
        self.by_id = {pin.id: pin for pin in pins}
        # A pin and the number of one of its patterns. The narrowest pattern comes first, and wins.
        self.order = sorted(
            ((pin, number) for pin in pins for number in range(len(pin.patterns))),
            key=lambda pair: (*_breadth(pair[0].patterns[pair[1]]), pair[0].id),
        )
        self.patterns = Patterns([(pin.id, *pin.patterns[number][1:]) for pin, number in self.order])
        self._pin_of = {Template(Shape(pin.patterns[number].text), 0): pin for pin, number in self.order}
        self._lookup = Lookup(len(self.order), lambda template: None)
        for template in self._pin_of:
            self._lookup.add(template, None)
        self._has_folds = any(template.shape.all_traits & words.FOLDED for template in self._pin_of)

    def matching(self, message: str) -> Pin | None:
        number = self.patterns.matching_message(message) if self.order else None
        return None if number is None else self.order[number][0]

    def covering(self, shape: Shape) -> Pin | None:
        """The pin that takes a masked message, or all the messages of a template."""
        if not self.order:
            return None
        if (number := self.patterns.matching_template(shape.text)) is not None:
            return self.order[number][0]
        template = self._lookup.covering(shape) if self._has_folds else self._lookup.index.best_covering(shape)
        return template and self._pin_of[template]
