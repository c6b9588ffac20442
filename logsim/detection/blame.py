"""Whether a failure is its service's own, or who else gets which part of the blame for it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import inf

from logsim.detection.change import Change
from logsim.detection.importance import certainty, is_failure, silences
from logsim.detection.links import CERTAIN, NAMED, SPOKEN_OF, Directory, Link, quotes_failure, strongest
from logsim.detection.lives import SAME_START, is_loop
from logsim.detection.requests import ordering_time
from logsim.detection.severity import FAILURE, severity
from logsim.rules.calls import answer_in, call_failure
from logsim.state.source import MINUTE

# The part of the blame for a failed call that stays with the caller.
KEPT, KEPT_ON_A_GUESS, KEPT_IN_DOUBT, KEPT_AFTER_A_START = 0.1, 0.25, 0.7, 0.8
UNNAMED = 0.2  # the strength of a link to a service that is only in trouble at the same time
TOPIC = 0.25  # and what it gains from a word that they share
IN_TROUBLE = 4  # times the strength of a link, if its service is plainly in trouble
SHARPNESS = 3  # the power of their strengths by which links share the blame
LEAST_SHARE = 0.02
SLIGHT, RELAYED, PLAIN = 0.25, 0.3, 0.5  # degrees of trouble
AFTER_A_START, LAST_WORDS = 300, 15  # seconds
MAX_FAILURES = 200

Shares = dict[Link, float]


def precedes(one: Change, other: Change) -> bool:
    """Whether it began no later, as far as their onsets are known."""
    return one.start <= other.start + (1 if one.exact and other.exact else 60)


class Situation:
    """What a set of changes says of each service. The most important must come first."""

    def __init__(self, changes: Sequence[Change], directory: Directory) -> None:
        self.directory, self.by_service = directory, defaultdict[str, list[Change]](list)
        for change in changes:
            self.by_service[change.service].append(change)
        self.failures = list(filter(is_failure, changes))[:MAX_FAILURES]
        self.silent = silences(changes)
        self.stopped = {c.service: c for c in reversed(changes) if c.change == "stopped" or is_loop(c)}
        self.started = {c.service: c for c in reversed(changes) if c.change == "restarted"}
        starts = {service: change.start for service, change in self.started.items()}
        few = max(2, len(directory.services) // 4)
        self.replaced = _latest(starts, few) | (directory.new_pods if len(directory.new_pods) <= few else {})
        self.replaced |= {service: starts[service] for service in self.replaced.keys() & starts.keys()}
        # The other silent ones are alive, and may only have nothing to do.
        self.dead = {service for service, silence in self.silent.items() if self._is_dead(silence)}

    def _is_dead(self, silence: Change) -> bool:
        if silence.service in self.started:
            return silence.service in self.replaced
        start, end = (silence.onset or -inf) + LAST_WORDS, (silence.end or inf) - MINUTE
        return not self.directory.has_logged(silence.service, start, end)

    def shares(self, failure: Change) -> Shares:
        """Empty if the failure is its service's own."""
        troubles = {link: self._trouble(link.target, failure) for link in self._links(failure)}
        strengths = {
            link: (link.strength * (1 + (IN_TROUBLE - 1) * trouble)) ** SHARPNESS
            for link, trouble in troubles.items()
            if _may_pass(failure, link, trouble)
        }
        if not strengths:
            return {}
        best, total = max(strengths, key=strengths.__getitem__), sum(strengths.values())
        passed = 1 - self._kept(failure, best, troubles[best])
        return {link: share for link, own in strengths.items() if (share := passed * own / total) >= LEAST_SHARE}

    def _kept(self, failure: Change, best: Link, trouble: float) -> float:
        kind = call_failure(failure.template)
        if self._follows_a_start(failure) and (kind == "denied" or not self._is_down(best)):
            return KEPT_AFTER_A_START
        if kind == "unresolved" and best.target not in self.stopped and self._has_wrong_names(failure.service):
            return KEPT_IN_DOUBT
        # A refused password and a bare address may well be the caller's mistake.
        is_doubtful = (kind == "denied" and best.way != "echo") or (best.way == "host" and best.strength < NAMED)
        if is_doubtful and trouble < PLAIN:
            return KEPT_IN_DOUBT
        return KEPT_ON_A_GUESS if best.way == "time" and not trouble else KEPT

    def _has_wrong_names(self, service: str) -> bool:
        """Whether it looks up a name that no service has, or fails to find several."""
        own = (c for c in self.failures if c.service == service and call_failure(c.template) == "unresolved")
        links = [link for c in own for link in self.directory.links(c) if link.strength >= NAMED]
        return any(link.way == "host" for link in links) or len({link.target for link in links}) > 1

    def _links(self, failure: Change) -> list[Link]:
        kind, others = call_failure(failure.template), [c for c in self.failures if c.service != failure.service]
        if kind == "denied" and not self._follows_a_start(failure):
            # This is the server's side, if a client that has just started says the same.
            for other in others:
                if call_failure(other.template) == "denied" and self._follows_a_start(other):
                    return [Link(other.service, CERTAIN, "echo", "refuse a login, as its own do")]
        links = list(self.directory.links(failure))
        clearest = max((link.strength for link in links), default=0)
        if kind and kind != "denied" and clearest < NAMED and failure.service not in self.directory.servers:
            links += self._unnamed(failure, needs_words=clearest >= SPOKEN_OF)
        for other in others:
            if quotes_failure(failure, other):
                links.append(Link(other.service, CERTAIN, "echo", "repeat its words"))
            elif kind == "denied" and (answer := answer_in(other.template)) and answer.status in failure.template:
                links.append(Link(other.service, NAMED, "words", f"report a {answer.status}, which it began to answer"))
        return strongest(links)

    def _unnamed(self, failure: Change, needs_words: bool) -> Iterator[Link]:
        """A guess: a service that is in trouble, that used to log the failure's words, or that shares its requests."""
        callers = {failure.service, *(c.service for c in self.failures if self._is_of_a_caller(c, failure))}
        failing = {c.service for c in self.failures if _may_explain(c, failure)} - callers
        # A service that is failing says more than one that is silent, which may only be waiting behind it.
        troubled = failing | self.stopped.keys() if failing else {*self.by_service, *self.replaced}
        troubled = {
            name for name in troubled - callers if self._trouble(name, failure) > SLIGHT or name in self.replaced
        }
        topics = self.directory.shared_topics(failure)
        for service in (set() if needs_words else troubled) | (topics.keys() - callers):
            shared, nearness = topics.get(service, [])[:2], self.directory.shared_requests(failure.service, service)
            how = f"mention '{shared[0]}', as its usual lines do" if shared else "name no service, and may mean it"
            how += f" ({nearness:.0%} of their requests went through it)" if nearness else ""
            share = 1 if shared else len(troubled) ** (-1 / SHARPNESS)  # so that many weigh no more than one
            yield Link(service, UNNAMED * share * (1 + nearness) + TOPIC * len(shared) ** 0.5, "time", how)

    def _is_of_a_caller(self, other: Change, failure: Change) -> bool:
        """Whether another failure names this one's service, or is the status with which its requests then end."""
        if answer_in(other.template) and _is_no_later(failure, other):
            return self.directory.share_a_request(other.signal, failure.signal)
        return any(link.target == failure.service and link.strength >= NAMED for link in self.directory.links(other))

    def _trouble(self, service: str, failure: Change) -> float:
        """From 0 to 1: how plainly something was wrong with a service by the time of another's failure."""
        earlier = (change for change in self.by_service.get(service, ()) if precedes(change, failure))
        return max((self._trouble_shown_by(change, failure) for change in earlier), default=0)

    def _trouble_shown_by(self, change: Change, failure: Change) -> float:
        service = change.service
        if change is self.stopped.get(service):
            return 1
        if change is self.silent.get(service):
            return PLAIN + (0.4 if service in self.dead else 0.1) * certainty(change)
        if is_failure(change) and severity(change.level, change.template) >= FAILURE - 1:
            if not (call_failure(change.template) or answer_in(change.template)):
                return 0.7 * certainty(change)
            # If it came later, it only passes the other failure on.
            return RELAYED if _is_no_later(change, failure) else 0
        if change.change == "restarted":
            return SLIGHT if service in self.replaced else 0
        return SLIGHT if change.change == "slower" or (change.whole_service and change.change == "down") else 0

    def _follows_a_start(self, failure: Change) -> bool:
        at = self.replaced.get(failure.service)
        return at is not None and -(5 if failure.exact else 65) <= failure.start - at < AFTER_A_START

    def _is_down(self, link: Link) -> bool:
        """Silence alone does not show it, since a service that is called at a wrong address hears nothing either."""
        is_failing = any(c.service == link.target and c.level in ("error", "fatal") for c in self.failures)
        is_gone = link.target in self.silent and link.way == "port"
        return link.target in self.stopped or link.target in self.replaced or is_failing or is_gone


def _is_no_later(one: Change, other: Change) -> bool:
    first, second = (ordering_time(change.start, change.start % 1 == 0) for change in (one, other))
    return bool(first <= second)


def _may_explain(cause: Change, failure: Change) -> bool:
    """Whether it is a failure that says why, came first, and is about as frequent."""
    is_first = _is_no_later(cause, failure) and cause.exact and failure.exact
    is_grave = severity(cause.level, cause.template) >= FAILURE - 1 and not answer_in(cause.template)
    return is_first and is_grave and 3 * cause.after >= failure.after


def _latest(starts: dict[str, float], few: int) -> dict[str, float]:
    """Where most services have started, as in a new cluster, only those that did so well after the rest stand out."""
    last = max(starts.values(), default=0)
    latest = starts if len(starts) <= few else {name: at for name, at in starts.items() if last - at < SAME_START}
    return latest if len(latest) <= few else {}


def _may_pass(failure: Change, link: Link, trouble: float) -> bool:
    """Services' names are common words, so a name alone moves the blame only where a call got nowhere."""
    kind = call_failure(failure.template)
    if link.way == "echo" or kind in ("unreachable", "unresolved", "denied", "remote"):
        return True
    if answer_in(failure.template) and link.way in ("address", "port"):  # a proxy, which says whom it asked
        return trouble > 0
    if kind:
        return trouble > 0 or link.strength >= NAMED
    return trouble > PLAIN + 0.1 and link.strength >= SPOKEN_OF
