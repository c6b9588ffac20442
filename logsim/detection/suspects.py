"""Ranks the services that may have caused a set of changes, each with reasons that a person can check."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from math import inf, log, sqrt
from typing import NamedTuple

from logsim.detection.blame import Shares, Situation
from logsim.detection.change import Blame, Change
from logsim.detection.importance import certainty, is_failure, silences
from logsim.detection.links import HINTED, Directory
from logsim.detection.lives import is_loop, last_words
from logsim.detection.severity import DISASTER, FAILURE, severity
from logsim.detection.wording import describe, what
from logsim.display import shortened
from logsim.reading.traces import FRAME_MESSAGE
from logsim.rules.calls import answer_in, call_failure, end_of_call_words, is_about_telemetry

# On the scale of importance, where one new error has 4.5 and many have 9.
SILENT, STOPPED, LOOPING, STARTED, FALLEN, SLOWER = 6.0, 6.0, 8.0, 2.5, 1.5, 2.5
STEP, SUREST_STEP = 23.0, 13.0
THIN = 4.0
# Parts of a change's importance: a bare 500; a failure of start-up or telemetry; a rare, late one; a routine line.
ANSWER, START_UP, LATE, ROUTINE = 0.3, 0.2, 0.3, 0.3
FAMILIAR = 0.6  # and for a failure of which the baseline has as much
WAITING = 0.6  # the part of SLOWER for a service that may only wait for another
RARE, FLOOD = 4, 15  # events
IDLE = 0.7  # the part of SILENT for a service that still logs something
EFFECT = 0.3  # and for one whose silence is explained
FURTHER = 0.3  # the part that counts of each reason but a service's best
CLOSE = 0.9  # the part of a score from which another's is a rival
NEGLIGIBLE = 0.05
SAME_TIME, SOON = 5, 120  # seconds
MAX_SUSPECTS, MAX_REASONS, LONGEST_QUOTE = 10, 5, 110


@dataclass(frozen=True, order=True)
class Handover:
    """Blame that passed from one service to another."""

    source: str
    target: str
    text: str
    is_guess: bool = False


@dataclass(frozen=True)
class Suspect:
    service: str  # or a host that logs nothing here
    reasons: list[str]  # the best first
    score: float
    thin: bool  # the evidence is weak, or points elsewhere as much; for the first suspect, its last reason says so
    links: list[Handover] = field(default_factory=list)  # along which its reasons came to it


class Reason(NamedTuple):
    weight: float
    service: str
    text: str
    is_guess: bool = False
    links: tuple[Handover, ...] = ()


class FailedCall(NamedTuple):
    """The failure that says most about whom a service could not call."""

    failure: Change
    shares: Shares


def suspects_of(changes: Sequence[Change], directory: Directory, zone: tzinfo | None = UTC) -> list[Suspect]:
    """The likeliest first. The changes must have been ranked. Times in the reasons are in that zone."""
    reasons = defaultdict[str, list[Reason]](list)
    for reason in sorted(_Inquiry(changes, directory, zone).reasons(), reverse=True):
        if reason.weight >= NEGLIGIBLE and len(reasons[reason.service]) < MAX_REASONS:
            reasons[reason.service].append(reason)
    scores = {service: _score(own) for service, own in reasons.items()}
    order = sorted(scores, key=lambda service: (-scores[service], service))[:MAX_SUSPECTS]
    suspects = []
    for service in order:
        texts = [reason.text for reason in reasons[service]]
        rivals = [_named(other) for other in order if other != service and scores[other] >= CLOSE * scores[service]]
        is_thin = _score([reason for reason in reasons[service] if not reason.is_guess]) < THIN or bool(rivals)
        if is_thin and service == order[0]:
            texts.append("the evidence is thin" + (f": about as much points to {rivals[0]}" if rivals else ""))
        elif service == order[0] and not any(map(is_failure, changes)) and _is_only_slow(service, changes):
            texts.append("it may itself be waiting, for something that logs no durations")
        links = list(dict.fromkeys(link for reason in reasons[service] for link in reason.links))
        suspects.append(Suspect(service, texts, round(scores[service], 2), is_thin, links))
    return suspects


def _score(reasons: Sequence[Reason]) -> float:
    """The best must come first."""
    return sum(reason.weight * (FURTHER if place else 1) for place, reason in enumerate(reasons))


class _Inquiry:
    def __init__(self, changes: Sequence[Change], directory: Directory, zone: tzinfo | None) -> None:
        self._changes, self._zone, self._situation = changes, zone, Situation(changes, directory)
        floods = (c for c in self._situation.failures if c.after >= FLOOD and severity(c.level, c.template) >= FAILURE)
        self._flood_began = min((flood.start for flood in floods), default=inf)
        self._own: dict[str, Change] = {}  # each service's weightiest failure that no other explains
        self._calls: dict[str, FailedCall] = {}
        self._explained: dict[str, float] = {}  # the weight of the failures that its failed calls explain
        for service in sorted({failure.service for failure in self._situation.failures}):
            self._divide_failures(service)

    def _divide_failures(self, service: str) -> None:
        failures = [failure for failure in self._situation.failures if failure.service == service]
        calls = [FailedCall(failure, shares) for failure in failures if (shares := self._situation.shares(failure))]
        if calls:
            most = max(call.failure.after for call in calls)
            common = [call for call in calls if 5 * call.failure.after >= most]
            self._calls[service] = max(common, key=lambda call: _clarity(call, self._weight(call.failure)))
            passed = {call.failure.signal for call in calls}
            explained = [each for each in failures if each.signal in passed or _is_effect_of(calls, each)]
            self._explained[service] = max(map(self._weight, explained))
            failures = [failure for failure in failures if failure not in explained]
        if failures:
            self._own[service] = max(failures, key=self._weight)

    def _weight(self, failure: Change) -> float:
        if is_vague(failure):
            return ANSWER * min(failure.importance, FAILURE)
        if self._is_of_start_up(failure) or is_about_telemetry(failure.template):
            return START_UP * failure.importance
        # A rare error can be the cause of a flood, but not of one that was already under way.
        is_late = failure.after < RARE and failure.start > self._flood_began + SOON / 4
        return failure.importance * (LATE if is_late else 1) * (FAMILIAR if _is_familiar(failure) else 1)

    def _is_of_start_up(self, failure: Change) -> bool:
        """A warning around a start, or an error that did not keep its service from starting."""
        situation = self._situation
        if not (start := situation.started.get(failure.service)) or is_loop(start):
            return False
        last = situation.directory.last_time(failure.signal)
        if failure.start < start.start - SOON:
            return False
        if last <= (start.end or 0) and start.onset:
            return True
        is_mild = failure.level not in ("error", "fatal") and severity(failure.level, failure.template) < DISASTER
        return is_mild and last <= (start.end or 0) + SOON / 4 and not call_failure(failure.template)

    def reasons(self) -> Iterator[Reason]:
        for service, failure in self._own.items():
            yield Reason(self._weight(failure), service, self._about_failure(failure))
        for service in sorted(self._situation.by_service.keys() | self._steps.keys()):
            yield from self._about_life(service)
            symptoms = list(self._symptoms(service))
            if not (call := self._calls.get(service)):
                yield from symptoms
                continue
            if not self._is_relay(service) or _is_familiar(call.failure):
                yield from symptoms
                symptoms = []
            # A service whose calls fail is also slow, and its requests go astray.
            symptoms.append(Reason(self._explained[service], service, self._about_failure(call.failure)))
            kept = 1 - sum(call.shares.values())
            yield from (symptom._replace(weight=kept * symptom.weight) for symptom in symptoms)
            yield from self._passed_on(service, max(symptoms).weight)

    def _is_relay(self, service: str) -> bool:
        """Whether its failed calls explain the worst of its failures."""
        return self._explained.get(service, 0) > (self._weight(self._own[service]) if service in self._own else 0)

    def _passed_on(self, service: str, weight: float, earlier: tuple[Handover, ...] = ()) -> Iterator[Reason]:
        """From a service to those that it called, and on from there. `earlier` is how the blame came to it."""
        failure, shares = self._calls[service]
        chain = [*(link.source for link in earlier), service]
        subject = f"{'warnings' if failure.level == 'warn' else 'errors'} in {_named(service)}"
        for link, share in shares.items():
            if link.target in chain or weight * share < NEGLIGIBLE:
                continue
            is_guess = link.way == "time"
            links = (*earlier, Handover(service, link.target, f"{subject} {link.how}", is_guess))
            onward = list(self._passed_on(link.target, weight * share, links)) if self._is_relay(link.target) else []
            yield from onward
            text = f"{links[-1].text}: {_quoted(failure)}"
            if earlier:
                text = f"failures in {_named(chain[0])} point to it through {' and '.join(map(_named, chain[1:]))}"
            yield Reason(weight * share - sum(reason.weight for reason in onward), link.target, text, is_guess, links)

    @cached_property
    def _steps(self) -> dict[str, Reason]:
        reasons = (_about_step(change, change.blame) for change in self._changes if change.blame)
        return {reason.service: reason for reason in sorted(reasons)}

    def _symptoms(self, service: str) -> Iterator[Reason]:
        own = self._situation.by_service.get(service, [])
        if step := self._steps.get(service):
            yield step._replace(
                weight=step.weight * (self._unexplained(service) if service in self._situation.silent else 1)
            )
        if slower := [self._about_slowness(change) for change in own if change.change == "slower" and change.field]:
            yield max(slower)
        falls = (change for change in own if change.whole_service and change.change == "down")
        if service not in self._situation.silent and (fall := next(falls, None)):
            yield Reason(FALLEN * certainty(fall), service, f"it logged far less than usual{self._when(fall)}")
        verbs = {"new": "began to log", "up": "logs more of", "down": "logs less of", "gone": "stopped logging"}
        for change in own:
            if (
                change.change in (*verbs, "shifted")
                and not change.whole_service
                and not change.reaches("error")
                and not is_failure(change)
            ):
                text = f"it {verbs.get(change.change) or f'has {what(change)}, in'} {_quoted(change)}"
                yield Reason(ROUTINE * min(change.importance, 2), service, text)
                return

    def _about_life(self, service: str) -> Iterator[Reason]:
        situation = self._situation
        silence, stop, start = (each.get(service) for each in (situation.silent, situation.stopped, situation.started))
        if silence:
            text = (
                "it fell silent" if service in situation.dead and not start else "its usual lines stopped"
            ) + self._when(silence)
            # Services fall silent together when the one that calls them fails.
            share = 1 / sqrt(len(situation.dead)) if service in situation.dead else IDLE / sqrt(len(situation.silent))
            yield Reason(SILENT * sqrt(certainty(silence)) * share * self._unexplained(service), service, text)
            if words := last_words(situation.by_service[service], silence):
                yield Reason(STARTED, service, f"among its last lines was a new one: {_quoted(words)}")
        if stop and is_loop(stop):
            yield Reason(LOOPING, service, f"it started {stop.after} times{self._when(stop, 'from')}")
        elif stop:
            lead = self._lead(stop)
            yield Reason(
                STOPPED if lead or silence else STARTED, service, f"it logged its shutdown{self._when(stop)}{lead}"
            )
        elif start:
            peers = situation.replaced if service in situation.replaced else situation.started
            yield Reason(STARTED / len(peers), service, f"it started{self._when(start)}{self._lead(start)}")
        elif service in situation.replaced:
            yield Reason(STARTED / len(situation.replaced), service, "it runs in a new pod")

    def _unexplained(self, service: str) -> float:
        """How much of a silence is left to explain. Where failed calls are plainly another's fault, it is an effect."""
        plain = [
            call.shares
            for caller, call in self._calls.items()
            if self._explained[caller] >= STOPPED
            and not _is_familiar(call.failure)
            and any(link.strength >= HINTED and link.way != "time" for link in call.shares)
        ]
        own = (share for shares in plain for link, share in shares.items() if link.target == service)
        return EFFECT + (1 - EFFECT) * max(own, default=0) if plain else 1

    def _about_slowness(self, change: Change) -> Reason:
        """A delay is the same in every service that waits for it, so its ratio is greatest where it arises."""
        weight = SLOWER * certainty(change) * (1 + min(log(max(_ratio(change), 1)), 5) / 3)
        is_waiting = self._flood_began < inf or any(
            other.service != change.service
            and other.change == "slower"
            and other.field
            and _ratio(other) > _ratio(change)
            for other in self._changes
        )
        return Reason(
            weight * (WAITING if is_waiting else 1), change.service, f"it is {what(change)}, in {_quoted(change)}"
        )

    def _about_failure(self, change: Change) -> str:
        noun = {"warn": "warning", "fatal": "fatal error"}.get(change.level, "error")
        subject = f"a new {noun}" if change.change == "new" else f"a surge of one {noun}"
        subject = "many different errors" if change.scattered else subject
        times = (
            f"{change.after:,} times{self._when(change, 'from')}" if change.after > 1 else f"once{self._when(change)}"
        )
        where = f", {describe(change.confined)}" if change.confined else ""
        hosts = [link for link in self._situation.directory.links(change) if link.way == "host"]
        host = f", naming {max(hosts, key=lambda link: link.strength).target}" if hosts else ""
        return f"it logged {subject}, {times}{where}{host}{', such as' if change.scattered else ':'} {_quoted(change)}"

    def _when(self, change: Change, word: str = "at") -> str:
        if change.onset is None:
            return ""
        shown = datetime.fromtimestamp(int(change.onset), UTC).astimezone(self._zone)
        return f" {word} {shown:%H:%M:%S}" if change.exact else f" {word} about {shown:%H:%M}"

    def _lead(self, life: Change) -> str:
        """How soon failures followed a stop or a start, if they did."""
        gaps = [failure.start - life.start for failure in self._situation.failures if failure.exact and life.exact]
        if (gap := min((gap for gap in gaps if gap > -1), default=SOON)) >= SOON:
            return ""
        return ", just as the failures began" if gap < 1 else f", {gap:.0f} s before the failures"


def _about_step(change: Change, blame: Blame) -> Reason:
    """The cube, since bystanders get a part of what the cause does."""
    ends = sorted({change.service, (change.step_to or change).service} - {blame.service})
    how = "got slower" if change.change == "slower" else "go another way"
    links = tuple(Handover(end, blame.service, f"requests through {_named(end)} {how}") for end in ends)
    return Reason(min(STEP * blame.weight**3, SUREST_STEP), blame.service, blame.reason, links=links)


def _clarity(call: FailedCall, weight: float) -> float:
    """The line that names the other is often a warning, beside a bare error."""
    return max(link.strength for link in call.shares) * weight * log(2 + call.failure.after)


def _is_familiar(failure: Change) -> bool:
    return failure.before >= failure.after


def _is_effect_of(calls: Sequence[FailedCall], failure: Change) -> bool:
    """A service whose calls fail logs other errors too. One that came first, or far more often, is still its own."""
    if failure.change == "new" and all(_is_familiar(call.failure) for call in calls):
        return False
    first = min((call.failure for call in calls), key=lambda failure: failure.start)
    margin = SAME_TIME if failure.exact and first.exact else 60
    return failure.start >= first.start - margin and failure.after <= 10 * sum(call.failure.after for call in calls)


def _is_only_slow(service: str, changes: Sequence[Change]) -> bool:
    return service not in silences(changes) and any(c.service == service and c.change == "slower" for c in changes)


def _ratio(change: Change) -> float:
    return float(change.after_value or 0) / (float(change.before_value or 0) or inf)


def _named(service: str) -> str:
    return service or "the service"


def is_vague(failure: Change) -> bool:
    """Whether it says only that something failed: a bare 500, or a stack frame."""
    return failure.template == FRAME_MESSAGE or (
        bool(answer_in(failure.template)) and " | cause: " not in failure.template
    )


def gist(change: Change, longest: int) -> str:
    """An exception's cause says more than the words that it was caught with. What follows a failed call says little."""
    cause = change.template.rpartition(" | cause: ")[2]
    text = cause if " " in cause else change.template
    stop = max(end_of_call_words(text) + longest // 4, longest - 1)
    return shortened(text[:stop] + "…" * (stop < len(text)), longest)


def _quoted(change: Change) -> str:
    return f"“{gist(change, LONGEST_QUOTE)}”"
