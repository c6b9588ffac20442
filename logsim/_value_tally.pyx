"""Counts the values in pins' named slots and fields between two checkpoints."""

cimport cython
from libc.string cimport memchr

from logsim.events._batch cimport Event, EventBatch
from logsim.events._field_values cimport Field, find_field
from logsim.events._syntax cimport BARE, LITERAL, Value, text_of
from logsim.events._text cimport span_of
from logsim.mining._patterns cimport Span
from logsim.mining._secret_values cimport SecretTest
from logsim.mining._shape cimport Template
from logsim.mining._slots cimport Plan, SlotFinder
from logsim.scan._bytes cimport *
from logsim.scan._quantities cimport BYTES, NUMBER, SECONDS, Quantity, Unit, read_clock_span, read_quantity, unit_named

from logsim.display import printable, shortened
from logsim.mining.pin_syntax import BY_LOOK, BY_VALUE
from logsim.scan._quantities import KINDS

# The buckets' upper bounds. The state keeps counts by their places, so a change needs a migration.
BOUNDS = {
    "number": (0, *[step * 10**power for power in range(6) for step in (1, 2, 5)], 10**6, 10**7, 10**8, 10**9),
    "seconds": (
        0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5,
        1, 2.5, 5, 10, 30, 60, 120, 300, 900, 3600, 14400,
    ),
    "bytes": tuple([4**power for power in range(2, 21)]),
}
SKIP_REASONS = ("missing", "unreadable", "secret")

cdef enum:
    MISSING, UNREADABLE, HIDDEN  # in the order of SKIP_REASONS

cdef enum:
    VALUES = 3, LOOK  # after the kinds of quantity
    BUCKETS = 32
    LONGEST_VALUE = 64  # characters
    LONGEST_RAW_VALUE = 1024  # bytes

cdef double[3][BUCKETS] bounds
for kind, name in enumerate(KINDS):
    for place, bound in enumerate([*BOUNDS[name], *[float("inf")] * (BUCKETS - len(BOUNDS[name]))]):
        bounds[<int>kind][<int>place] = bound


@cython.final
cdef class Probe:
    """Where one of a pin's values is, and how it is read."""

    cdef int number  # of its pin's name and its own, among all
    cdef int kind, slot  # the slot is -1 in a field's, and in a pattern that lacks the value
    cdef Unit unit
    cdef bytes field


cdef Probe probe_for(measure, int number):
    cdef Probe probe = Probe()
    cdef bytes unit = measure.unit.encode()
    probe.number, probe.kind = number, (*KINDS, BY_VALUE, BY_LOOK).index(measure.kind)
    probe.unit = unit_named(unit, <Text>unit + len(unit))
    probe.slot, probe.field = -1 if measure.field else measure.slot, measure.field and measure.field.encode()
    return probe


@cython.final
cdef class Probes:
    """All that one set of rules measures."""

    cdef list names  # (the pin's, the value's)
    cdef dict by_pin  # by the id of each pin that has values: the numbers of its slots' names, and its fields' probes
    cdef list in_slots  # by the number of a pattern
    cdef SlotFinder slots
    cdef SecretTest secrets

    def __cinit__(self, rules):
        self.by_pin, self.in_slots = {}, []
        pins = [pin for pin in rules.pins.by_id.values() if pin.measures]
        self.names = list(dict.fromkeys([(pin.name, measure.name) for pin in pins for measure in pin.measures]))
        numbers = {names: number for number, names in enumerate(self.names)}
        for pin in pins:
            named = list({numbers[pin.name, m.name] for m in pin.measures if not m.field})
            self.by_pin[pin.id] = named, [probe_for(m, numbers[pin.name, m.name]) for m in pin.measures if m.field]
        if pins:
            self.slots, self.secrets = rules.slots, SecretTest(rules)
        for pin, pattern in rules.pins.order:
            in_slots = [m for m in pin.measures if not m.field]
            chosen = {m.name: m._replace(slot=-1) for m in in_slots} | {m.name: m for m in in_slots if m.pattern == pattern}
            self.in_slots.append([probe_for(m, numbers[pin.name, m.name]) for m in chosen.values()])


def _shown(bytes value):
    return shortened(printable(" ".join(value.decode("utf-8", "replace").split())), LONGEST_VALUE)


@cython.final
cdef class Counted:
    cdef readonly long long events


@cython.final
cdef class Tallied:
    """One name's values."""

    cdef long long[3][BUCKETS] buckets  # by kind
    cdef double[3] sums
    cdef long long[3] skipped
    cdef dict values  # by the text as it was logged
    cdef long long others


@cython.final
cdef class ValueTally:
    """Each event of a pin adds one to exactly one count for each of that pin's names.

    It keeps apart `most_values` of a name's values, and beyond that those in `known_values(pin's name, value's name)`.
    """

    cdef Probes probes
    cdef list tallied
    cdef int most_values
    cdef object known_values

    def __cinit__(self, Probes probes not None, int most_values, known_values):
        self.probes, self.most_values, self.known_values = probes, most_values, known_values
        self.tallied = [None] * len(probes.names)

    def add(self, list templates not None, EventBatch batch not None):
        cdef Template template
        cdef Py_ssize_t place
        cdef Probe probe
        if len(templates) != batch.count:
            raise ValueError("there must be a template for each event")
        for place in range(batch.count):
            template = (<Template?>templates[place]).resolved()
            if template.name is None or (wanted := self.probes.by_pin.get(template.id)) is None:
                continue
            slot_names, in_fields = <tuple>wanted
            if <list>slot_names:
                self.add_slots(template, &batch.events[place], <list>slot_names)
            for probe in <list>in_fields:
                self.add_field(probe, &batch.events[place])

    def take(self):
        """Rows of (pin's name, value's name, kind, value or reason, counts, sum). The tally starts again."""
        cdef Tallied tallied
        cdef int kind
        rows, taken, self.tallied = [], self.tallied, [None] * len(self.tallied)
        for names, tallied in zip(self.probes.names, taken):
            if tallied is None:
                continue
            for kind in range(3):
                if any(counts := [count for count in tallied.buckets[kind][:len(BOUNDS[KINDS[kind]]) + 1]]):
                    rows.append((*names, KINDS[kind], "", counts, tallied.sums[kind]))
            rows += [(*names, BY_VALUE, _shown(value), [n.events], 0.0) for value, n in tallied.values.items()]
            if tallied.others:
                rows.append((*names, BY_VALUE, "other", [tallied.others], 0.0))
            rows += [(*names, "skipped", why, [count], 0.0) for why, count in zip(SKIP_REASONS, tallied.skipped) if count]
        return rows

    cdef inline Tallied tallied_for(self, int number):
        cdef Tallied tallied = <Tallied>self.tallied[number]
        if tallied is None:
            tallied = self.tallied[number] = Tallied()
            tallied.values = {}
        return tallied

    cdef inline int skip(self, int number, int reason) except -1:
        cdef Tallied tallied = self.tallied_for(number)
        tallied.skipped[reason] += 1
        return 0

    cdef int add_slots(self, Template template, Event* event, list slot_names) except -1:
        cdef Probes probes = self.probes
        cdef Text start = event.message, end = start + event.length
        cdef Plan plan = probes.slots.known_plan(template, start, end, event.layout)
        cdef Probe probe
        cdef Span span
        if plan.pattern < 0:
            for number in slot_names:
                self.skip(number, UNREADABLE)
            return 0
        probes.secrets.start_message(start, end)
        for probe in <list>probes.in_slots[plan.pattern]:
            if probe.slot < 0:
                self.skip(probe.number, MISSING)
                continue
            span = (<Span*><char*>plan.spans)[probe.slot]
            if probes.secrets.is_secret_slot(plan, probe.slot):
                self.skip(probe.number, HIDDEN)
            else:
                self.add_value(probe, start + span.start, start + span.stop)
        return 0

    cdef int add_field(self, Probe probe, Event* event) except -1:
        cdef Field field
        cdef Value* value = &field.value
        cdef bytes text
        if not find_field(event, span_of(probe.field), &field) or is_null(value):
            self.skip(probe.number, MISSING)
        elif value.form > LITERAL or value.end - value.start > LONGEST_RAW_VALUE:
            self.skip(probe.number, UNREADABLE)
        elif self.probes.secrets.is_secret_field(&field):
            self.skip(probe.number, HIDDEN)
        elif memchr(value.start, b'\\', value.end - value.start):
            text = text_of(field.value)
            self.add_value(probe, text, <Text>text + len(text))
        else:
            self.add_value(probe, value.start, value.end)
        return 0

    cdef int add_value(self, Probe probe, Text start, Text end) except -1:
        cdef Tallied tallied = self.tallied_for(probe.number)
        cdef Quantity found
        cdef Counted counted
        start = skip_spaces(start, end)  # and the reader's STX and ETX
        while end > start and end[-1] <= 32:
            end -= 1
        if start == end:
            tallied.skipped[MISSING] += 1
        elif probe.kind != VALUES and is_read(probe, start, end, &found):
            tallied.buckets[<int>found.kind][bucket_of(bounds[<int>found.kind], found.value)] += 1
            tallied.sums[<int>found.kind] += found.value
        elif end - start <= LONGEST_RAW_VALUE and (probe.kind == VALUES or probe.kind == LOOK and not probe.unit.times):
            value = start[:end - start]
            if (counted := <Counted>tallied.values.get(value)) is None:
                if len(tallied.values) < self.most_values or self.is_known(probe, tallied, value):
                    counted = tallied.values[value] = Counted()
                else:
                    tallied.others += 1
                    return 0
            counted.events += 1
        else:
            tallied.skipped[UNREADABLE] += 1
        return 0

    cdef bint is_known(self, Probe probe, Tallied tallied, bytes value) except -1:
        """Many texts can be shown as one value, so there is a bound on these too."""
        known = self.known_values(*self.probes.names[probe.number])
        return len(tallied.values) < self.most_values + 100 * len(known) and _shown(value) in known


cdef inline int bucket_of(double* ends, double value) noexcept:
    """A binary search with no branch, since values fall unforeseeably."""
    cdef int place = 0, step
    for step in (16, 8, 4, 2, 1):
        place += step * (value > ends[place + step - 1])
    return place


cdef inline bint is_null(Value* value) noexcept:
    return value.form == LITERAL and value.end - value.start == 4 and starts_with(value.start, value.end, b"null")


cdef inline bint is_read(Probe probe, Text start, Text end, Quantity* found) noexcept:
    """A bare number is in the probe's unit. Without one a size is in bytes, but a duration's unit is never guessed."""
    if read_quantity(start, end, found) != end:
        return probe.kind == SECONDS and read_clock_span(start, end, found) == end
    if found.kind == NUMBER and probe.unit.times:
        found[0] = Quantity(probe.unit.kind, found.value * probe.unit.times / probe.unit.over)
    elif found.kind == NUMBER and probe.kind == BYTES:
        found.kind = BYTES
    elif found.kind == NUMBER and probe.kind == SECONDS and found.value == 0:
        found.kind = SECONDS
    return probe.kind == LOOK or <int>found.kind == probe.kind
