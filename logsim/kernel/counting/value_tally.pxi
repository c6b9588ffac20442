# Counts the values in pins' named slots and fields. `state/value_tally.py` sets it up and reads it.

cdef enum:
    QUANTITY_KINDS = 3
    BY_VALUE = QUANTITY_KINDS, BY_LOOK
    BUCKETS = 32
    LONGEST_COUNTED = 1024  # bytes


@cython.final
cdef class ValueProbe:
    """Where one of a pin's values is, and how it is read. A slot of -1 is one that the pattern lacks."""

    cdef int number  # of its pin's name and its own, among all
    cdef int kind, slot
    cdef Unit unit
    cdef bytes field

    def __cinit__(self, int number, int kind, bytes unit not None, int slot, bytes field):
        self.number, self.kind, self.slot, self.field = number, kind, slot, field
        self.unit = unit_named(unit, <Text>unit + len(unit))


@cython.final
cdef class ValueCount:
    cdef readonly long long events


@cython.final
cdef class NameCounts:
    """One name's values."""

    cdef readonly long long[QUANTITY_KINDS][BUCKETS] buckets
    cdef readonly double[QUANTITY_KINDS] sums
    cdef readonly long long[3] skipped  # by `ValueFind`
    cdef readonly dict values  # by the text as it was logged
    cdef readonly long long others


@cython.final
cdef class ValueCounter:
    """Each event of a pin adds one to exactly one count for each of that pin's names.

    `by_pin` has two lists of probes for each pin's id: for when no pattern can be read, and for its fields. `in_slots`
    has those of each pattern. Past `most_values` of a name, `is_known(its number, how many it has, value)` decides.
    """

    cdef ValueFinder finder
    cdef dict by_pin
    cdef list in_slots
    cdef double[QUANTITY_KINDS][BUCKETS] bounds
    cdef int most_values
    cdef object is_known
    cdef readonly list counts  # by a name's number; None until it has an event

    def __cinit__(
        self, ValueFinder finder not None, dict by_pin, list in_slots, int names, bounds, int most_values, is_known
    ):
        if any(len(ends) >= BUCKETS for ends in bounds):
            raise ValueError(f"a histogram has at most {BUCKETS} buckets")
        self.bounds = [[*ends, *[float("inf")] * (BUCKETS - len(ends))] for ends in bounds]
        self.finder, self.by_pin, self.in_slots, self.counts = finder, by_pin, in_slots, [None] * names
        self.most_values, self.is_known = most_values, is_known

    def add(self, list templates not None, EventBatch batch not None):
        cdef Template template
        cdef Py_ssize_t place
        cdef ValueProbe probe
        cdef Span value
        if len(templates) != batch.count:
            raise ValueError("there must be a template for each event")
        for place in range(batch.count):
            template = (<Template?>templates[place]).resolved()
            if template.name is None or (wanted := self.by_pin.get(template.id)) is None:
                continue
            named_slots, fields = <tuple>wanted
            if <list>named_slots:
                self.add_slots(template, &batch.events[place], <list>named_slots)
            for probe in <list>fields:
                self.count(probe, self.finder.field_value(&batch.events[place], span_of(probe.field), &value), &value)

    cdef int add_slots(self, Template template, Event* event, list named_slots) except -1:
        cdef ValueProbe probe
        cdef Span value
        self.finder.read(template, event.message, event.message + event.length, event.layout)
        if self.finder.plan.pattern < 0:
            for probe in named_slots:
                self.count(probe, VALUE_UNREADABLE, NULL)
            return 0
        for probe in <list>self.in_slots[self.finder.plan.pattern]:
            self.count(probe, VALUE_MISSING if probe.slot < 0 else self.finder.slot_value(probe.slot, &value), &value)
        return 0

    cdef int count(self, ValueProbe probe, int find, Span* value) except -1:
        cdef NameCounts counts = <NameCounts>self.counts[probe.number]
        cdef Quantity found
        cdef bint takes_text = probe.kind == BY_VALUE or probe.kind == BY_LOOK and not probe.unit.times
        if counts is None:
            counts = self.counts[probe.number] = NameCounts()
            counts.values = {}
        if find != VALUE_FOUND:
            counts.skipped[find] += 1
        elif probe.kind != BY_VALUE and is_quantity(probe, value.start, value.end, &found):
            counts.buckets[<int>found.kind][bucket_of(self.bounds[<int>found.kind], found.value)] += 1
            counts.sums[<int>found.kind] += found.value
        elif not takes_text or value.end - value.start > LONGEST_COUNTED:
            counts.skipped[<int>VALUE_UNREADABLE] += 1
        else:
            self.count_text(probe, counts, value.start[:value.end - value.start])
        return 0

    cdef int count_text(self, ValueProbe probe, NameCounts counts, bytes text) except -1:
        cdef ValueCount count = <ValueCount>counts.values.get(text)
        if count is None:
            if len(counts.values) >= self.most_values and not self.is_known(probe.number, len(counts.values), text):
                counts.others += 1
                return 0
            count = counts.values[text] = ValueCount()
        count.events += 1
        return 0


cdef inline int bucket_of(double* ends, double value) noexcept:
    """A binary search with no branch, since values fall unforeseeably."""
    cdef int place = 0, step
    for step in (16, 8, 4, 2, 1):
        place += step * (value > ends[place + step - 1])
    return place


cdef inline bint is_quantity(ValueProbe probe, Text start, Text end, Quantity* found) noexcept:
    """A bare number is in the probe's unit. Without one a size is in bytes, but a duration's unit is never guessed."""
    if read_quantity(start, end, found) != end:
        return probe.kind == SECONDS and read_clock_span(start, end, found) == end
    if found.kind == UNITLESS and probe.unit.times:
        found[0] = Quantity(probe.unit.kind, found.value * probe.unit.times / probe.unit.over)
    elif found.kind == UNITLESS and probe.kind == BYTES:
        found.kind = BYTES
    elif found.kind == UNITLESS and probe.kind == SECONDS and found.value == 0:
        found.kind = SECONDS
    return probe.kind == BY_LOOK or <int>found.kind == probe.kind
