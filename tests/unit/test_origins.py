from collections import Counter
from random import Random

import msgspec

from logsim.state.origins import MAX_PERIODS, MAX_VALUES, Origins


def test_a_burst_from_one_pod_stays_apart_for_days():
    random, origins = Random(1), Origins()
    for time in range(0, 3 * 86400, 60):
        for pod in "abc":
            origins.add(time, {"pod": pod}, random.randint(1, 5) + 200 * (pod == "b" and 7200 <= time < 8400))
    events, values = origins.between(7200, 8400)
    assert values["pod", "b"] / events > 0.95


def test_it_is_bounded_and_never_overstates_in_any_order():
    random = Random(2)
    events = [(random.uniform(0, 86400), f"web-{int(random.paretovariate(1))}") for _ in range(3000)]
    ours, theirs = Origins(), Origins()
    for time, pod in events:
        random.choice([ours, theirs]).add(time, {"pod": pod})
    ours.absorb(msgspec.json.decode(msgspec.json.encode(theirs), type=Origins))
    total, values = ours.between(0, 86400)
    assert total == len(events)
    assert Counter({("pod", "web-1"): 1000}) <= values <= Counter(("pod", pod) for _, pod in events)
    assert len(ours.periods) <= MAX_PERIODS
    assert max(len(period.values["pod"]) for period in ours.periods) <= MAX_VALUES
