"""Finds the known template for a shape, as it is or once it has been folded."""

from collections.abc import Callable

from logsim.kernel.mining import Shape, Template
from logsim.mining.folding.families import Families, fold
from logsim.mining.folding.folds import PAIRS, Fold
from logsim.mining.folding.free_text import FreeText
from logsim.mining.index import TemplateIndex


class Lookup:
    def __init__(self, capacity: int, on_change: Callable[[Template], None]) -> None:
        self.index, self.families, self.free_text = TemplateIndex(capacity, on_change), Families(), FreeText()

    def add(self, template: Template, folded: Fold | None) -> None:
        self.index.add(template)
        self.families.add(template, folded)
        self.free_text.add(template)

    def covering(self, shape: Shape) -> Template | None:
        if template := self.index.best_covering(shape) or self.family_template(shape, fold(shape.text)):
            return template
        return self.index.best_covering(text) if (text := self.free_text.fold(shape)) else None

    def family_template(self, shape: Shape, folded: Fold | None) -> Template | None:
        if not folded or folded.text == shape.text:
            return None
        if folded.text == PAIRS:
            return self.families.naming(folded)
        return self.index.best_covering(Shape(folded.text), phrases=False)
