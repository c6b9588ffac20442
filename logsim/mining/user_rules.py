"""What the configuration says about mining, apart from what has been learned."""

from functools import cached_property, partial

from logsim.kernel.masking import Masker
from logsim.kernel.mining import Shape, Template, TemplateCache, ValueFinder
from logsim.kernel.scan import Prefilter
from logsim.mining.leaks import Leaks
from logsim.mining.masking.edits import Edit, Span, apply_edits, edits_by_pattern
from logsim.mining.pins import Pins
from logsim.mining.secrets import Redactor, secrets_that_masks_uncover
from logsim.mining.settings import MiningSettings
from logsim.mining.shaping import Rewrite, edited, shape_of, slot_spans, traced_back, with_rewrites
from logsim.rules.patterns import compile_pattern

_BLANKS = "".join(map(chr, range(33)))  # as the kernel trims a value


class UserRules:
    """The user's masks, secrets and pins, with the caches of their results. They never change: a reload makes new ones.

    The caches name one miner's templates, so each miner needs rules of its own.
    """

    def __init__(self, settings: MiningSettings, *, cached: bool = True) -> None:
        self.redactor = Redactor(settings.secrets)
        self.pins = Pins(settings.pins())
        self.leaks = Leaks(settings.secrets)
        masks = [(compile_pattern(pattern), f"<{name}>") for name, pattern in settings.masks.items()]
        self._own_steps: tuple[Rewrite, ...] = (
            *([self.redactor.own_secrets] if settings.secrets else []),
            *(partial(edits_by_pattern, *mask) for mask in masks),
        )
        self._prefilter = Prefilter([*settings.secrets, *settings.masks.values()])
        self._masker = Masker()
        with_own_masks, with_secrets = partial(_with_own_masks, self._own_steps), partial(_with_secrets, self._masker)
        self.cache = TemplateCache(self._prefilter, with_own_masks, with_secrets, self.pins.patterns, cached)

    @cached_property
    def values(self) -> ValueFinder:
        own_secrets = self.leaks.prefilter if self.leaks.patterns else None
        own_mask_spans = partial(_own_mask_spans, self._own_steps)
        return ValueFinder(
            slot_spans, own_mask_spans, self.redactor.secrets, self._prefilter, own_secrets, self.pins.patterns
        )

    def masked(self, message: str) -> str:
        return with_rewrites(
            edited(message, (*self._own_steps, secrets_that_masks_uncover, self._masker.edits_for), []), []
        )

    def shape(self, message: str) -> Shape:
        return shape_of(self.masked(message), [])

    def shown(self, template: Template, message: str) -> tuple[str, list[str]]:
        """The message and its values, with the secrets masked that the whole of it shows to be there."""
        secrets, (_, spans) = self.redactor.secrets(message), self.values.spans(template, message)
        values = [_without_marks(_piece(message, span, secrets)).strip(_BLANKS) for span in spans]
        return _without_marks(apply_edits(message, secrets)), values


def _with_own_masks(steps: tuple[Rewrite, ...], message: str) -> str:
    return edited(message, steps, [])


def _with_secrets(masker: Masker, message: str) -> str | None:
    secrets = secrets_that_masks_uncover(message)
    return edited(apply_edits(message, secrets), (masker.edits_for,), []) if secrets else None


def _own_mask_spans(steps: tuple[Rewrite, ...], finder: ValueFinder, template: Template, message: str) -> list[Span]:
    history: list[list[Edit]] = []
    _, spans = finder.spans(template, edited(message, steps, history), True)
    return traced_back(spans, history)


def _without_marks(text: str) -> str:
    """The reader puts a record's own values between STX and ETX."""
    return text.replace("\x02", "").replace("\x03", "")


def _piece(message: str, span: Span, secrets: list[Edit]) -> str:
    start, stop = span
    inside = [
        (max(first - start, 0), last - start, slot) for first, last, slot in secrets if first < stop and last > start
    ]
    return apply_edits(message[start:stop], inside) if inside else message[start:stop]
