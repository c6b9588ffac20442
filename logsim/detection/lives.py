"""Stops, starts and restart loops, from the sample, which has the first events of every series in every minute."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from logsim.detection.change import Change, ChangeKind, Signal
from logsim.detection.importance import silences
from logsim.detection.sampled import Samples
from logsim.rules.lives import life_event
from logsim.state.sample_rows import Column, SampleRows
from logsim.state.source import MINUTE

SAME_START = 60  # seconds within which the several lines of one start or stop come
QUICK_RESTART = 30  # seconds; a service that is back by then was not `stopped`
SAME_ROLLOUT = 6 * MINUTE  # between two starts; Kubernetes waits up to five minutes before it tries again
LAST_LINES = 5
LOOP = 3  # starts of one pod
USUAL_MINUTES, USUAL_SHARE = 4, 0.2  # a line that came in that many of the minutes before is no rare event
SURPRISE = 30.0  # the line itself says what happened, so chance has no part in it


class Moment(NamedTuple):
    time: float
    is_stop: bool
    signal: Signal
    pod: str


def with_lives(changes: Sequence[Change], samples: Samples) -> list[Change]:
    """A routine line that stands for a stop or a start is not listed as new too."""
    lives = life_changes(samples.before, samples.after, samples.texts)
    silent = silences(changes)
    for change in lives:
        if change.change == "restarted" and change.service in silent:  # a rollout would have kept it at work
            change.after_value = float(change.after)
    known = {change.signal for change in changes}
    changes = [
        *changes,
        *(c for silence in silent.values() for c in _unseen_before(silence, samples) if c.signal not in known),
    ]
    told = {change.signal for change in lives if change.level in ("debug", "info")}
    return [*(change for change in changes if change.signal not in told or change.change not in ("new", "up")), *lives]


def _unseen_before(silence: Change, samples: Samples) -> Iterator[Change]:
    """A service's last lines before a silence are new if they never came before, however rare and at any level."""
    words, events = samples.after.words, samples.after.events
    own = events[samples.after.passing("service", silence.service.__eq__)]
    if not silence.onset or not len(then := own[own["time"] < silence.onset + 2 * MINUTE]):
        return
    last = then[then["time"] >= then["time"].max() - 1][-LAST_LINES:]
    for time, template, level in last[["time", "template", "level"]].tolist():
        key = words[template]
        if key in samples.texts and key not in samples.before.words and (own["template"] == template).sum() == 1:
            change = Change.of("new", Signal(key, silence.service, words[level]), samples.texts[key], 0, 1, SURPRISE)
            change.onset, change.end, change.exact = time, time, True
            yield change


def last_words(changes: Iterable[Change], silence: Change) -> Change | None:
    """Of a silent service's changes, the new line with which it fell silent."""
    once = (c for c in changes if c.change == "new" and c.after == 1 and c.onset and not life_event(c.template))
    near = (change for change in once if abs(change.start - silence.start) < MINUTE)
    return max(near, key=lambda change: change.importance, default=None)


def life_changes(before: SampleRows, after: SampleRows, texts: Mapping[str, str]) -> list[Change]:
    """A `restarted` change stands for a whole rollout or loop. Its `after_value` is the most starts of one pod."""
    earlier, moments = (_moments(sample, texts) for sample in (before, after))
    minutes = Counter(signal for signal, _ in {(moment.signal, moment.time // MINUTE) for moment in earlier})
    usual = max(USUAL_MINUTES, USUAL_SHARE * len(np.unique(before.events["time"] // MINUTE)))
    # Two logs that both begin with a service's start, as two runs of a test do, do not differ in that.
    begun = _opening(earlier, before) & _opening(moments, after)
    by_service = defaultdict(list)
    for moment in moments:
        if minutes[moment.signal] < usual:
            by_service[moment.signal.service].append(moment)
    changes = []
    for service, own in by_service.items():
        lines = after.where(after.passing("service", service.__eq__))
        own = sorted([*own, *_unsaid_starts(own, lines, before, texts)])
        found = list(_of_service(own, texts, lines.events["time"].max()))
        changes += found[service in begun and found[0].after == 1 :]
    return changes


def is_loop(change: Change) -> bool:
    return change.change == "restarted" and isinstance(change.after_value, float) and change.after_value >= LOOP


def pod_values(sample: SampleRows) -> Column:
    return sample.values.compress(sample.values["name"] == (sample.words.index("pod") if "pod" in sample.words else -1))


def _moments(sample: SampleRows, texts: Mapping[str, str]) -> list[Moment]:
    sample = sample.where(sample.passing("template", lambda key: bool(life_event(texts.get(key, "")))))
    pods = {event: sample.words[word] for event, word in pod_values(sample)[["event", "word"]].tolist()}
    moments = []
    for place, (time, *names) in enumerate(sample.events[["time", "template", "service", "level"]].tolist()):
        signal = Signal(*(sample.words[name] for name in names))
        moments.append(Moment(time, life_event(texts[signal.template_id]) == "stop", signal, pods.get(place, "")))
    return sorted(moments)


def _opening(moments: Sequence[Moment], sample: SampleRows) -> set[str]:
    """The services whose lines begin with a start."""
    times, firsts = sample.events["time"], {moment.signal.service: moment for moment in reversed(moments)}
    return {
        service
        for service, first in firsts.items()
        if not first.is_stop and first.time - times[sample.passing("service", service.__eq__)].min() < SAME_START / 4
    }


def _unsaid_starts(
    moments: Sequence[Moment], lines: SampleRows, before: SampleRows, texts: Mapping[str, str]
) -> Iterator[Moment]:
    """A service that logs its usual lines again after a stop has started. The stop's line stands for the start."""
    if not (stops := [moment for moment in moments if moment.is_stop]):
        return
    starts = np.array([moment.time for moment in moments if not moment.is_stop])
    times, templates, named = lines.events["time"], lines.events["template"], pod_values(lines)
    is_earlier = times < stops[0].time
    known = {*before.words, *(lines.words[template] for template in np.unique(templates[is_earlier]))}
    is_usual = lines.passing("template", lambda key: key in known and not life_event(texts.get(key, "")))
    pods = np.full(len(times), "", object)
    pods[named["event"]] = np.array(lines.words, object)[named["word"]]
    old_pods = set(pods[is_earlier])
    is_of_new_pod = np.array([pod not in old_pods for pod in pods])

    @cache
    def usual_times(pod: str) -> Column:
        """Another pod that merely goes on has not taken this one's place."""
        return np.sort(times[is_usual & ((pods == pod) | is_of_new_pod) if pod else is_usual])

    for stop in stops:
        usual = usual_times(stop.pod)
        if not len(usual) or usual[-1] <= stop.time + SAME_START:  # so long, it may be finishing its work
            continue
        back = float(usual[np.searchsorted(usual, stop.time + QUICK_RESTART)])
        if not ((starts > stop.time - 2 * SAME_START) & (starts < back + SAME_ROLLOUT)).any():
            yield stop._replace(is_stop=False, time=back if back > stop.time + SAME_START else stop.time)


def _of_service(moments: Sequence[Moment], texts: Mapping[str, str], last_time: float) -> Iterator[Change]:
    """`last_time` is that of the service's last line of any kind."""
    runs: list[list[Moment]] = []
    for moment in moments:
        if not runs or moment.time - runs[-1][-1].time > SAME_ROLLOUT:
            runs.append([])
        runs[-1].append(moment)
    starts = [moment.time for moment in moments if not moment.is_stop]
    for run in runs:
        own, stopped_until = [moment for moment in run if not moment.is_stop], -np.inf
        for stop in (moment for moment in run if moment.is_stop) if _most_of_a_pod(own) < LOOP else ():
            # In a rollout the new pod starts before the old one stops, and the service goes on.
            is_replaced = (
                any(0 <= stop.time - each.time < 2 * SAME_START for each in own)
                and last_time > stop.time + QUICK_RESTART
            )
            back = next((time for time in starts if time >= stop.time), np.inf)
            if stop.time > stopped_until and back - stop.time > QUICK_RESTART and not is_replaced:
                yield _change("stopped", stop, texts, 1, back if back < np.inf else None)
                own, stopped_until = [each for each in own if not 0 <= each.time - back < SAME_START], back
        if own:
            change = _change("restarted", own[0], texts, _times_started(own), own[-1].time)
            change.after_value = float(_most_of_a_pod(own))
            yield change


def _most_of_a_pod(starts: Sequence[Moment]) -> int:
    by_pod = defaultdict(list)
    for start in starts:
        by_pod[start.pod].append(start)
    # Where events name no pod, the starts may be those of several servers on one host.
    return max((_times_started(own) // (1 if pod else 2) for pod, own in by_pod.items()), default=0)


def _times_started(starts: Sequence[Moment]) -> int:
    """Each start has several lines, and the workers of one server say theirs within a few seconds."""
    last: dict[tuple[Signal, str], float] = {}
    times: Counter[Signal] = Counter()
    for start in starts:
        times[start.signal] += start.time - last.get((start.signal, start.pod), -np.inf) > 5
        last[start.signal, start.pod] = start.time
    return max(times.values())


def _change(kind: ChangeKind, first: Moment, texts: Mapping[str, str], times: int, end: float | None) -> Change:
    change = Change.of(kind, first.signal, texts[first.signal.template_id], 0, times, SURPRISE)
    if first.time >= MINUTE:  # or else the lines have no times
        change.onset, change.exact, change.end = first.time, True, end
    return change
