# The loop that turns mined records, or their events, into outgoing records, and samples them.

cdef enum:
    MAX_KINDS = 20_000
    MIN_WEIGHT = 10  # of a sample, which also stands for about a tenth as many records as came before it
    READINGS_KEPT = 64
    STUDIED_EVERY = 16384  # events of a series
    OUR_HEADERS = 100  # bytes, at least

cdef object key_of = Message.key, headers_of = Message.headers
cdef frozenset OUR_NAMES = frozenset(
    f"logsim.{name}" for name in ("template_id", "level", "service", "source", "weight")
)


def duration_at(bytes text not None, double scale):
    """As a stopwatch reads the start of this text."""
    return stated_duration(text, <Text>text + len(text), scale)


cdef inline double stated_duration(Text p, Text end, double scale) noexcept:
    """`scale` is for a number with no unit. -1 if there is none."""
    cdef Quantity found
    if not read_quantity(p, end, &found) or found.kind == BYTES:
        return -1
    return found.value if found.kind == SECONDS else found.value * scale


@cython.final
cdef class Stopwatch:
    """Reads the duration in the events of one template and service, and keeps the last readings."""

    cdef bytes marker
    cdef int text_number, later_markers
    cdef double scale
    cdef public double limit  # above which an event is slow
    cdef unsigned long long events, count
    cdef float[READINGS_KEPT] kept

    def __cinit__(self):
        self.marker, self.limit = b"", INFINITY

    def aim(self, int text_number, bytes marker not None, int later_markers, double scale):
        """At the number after `marker` in that text of an event, where so many more have the same marker."""
        self.text_number, self.marker, self.later_markers, self.scale = text_number, marker, later_markers, scale
        self.count, self.limit = 0, INFINITY

    def readings(self):
        return [self.kept[place] for place in range(min(self.count, <unsigned long long>READINGS_KEPT))]

    cdef double read(self, Event* event) noexcept:
        """-1 if the event has no duration there."""
        cdef Text marker = self.marker
        cdef Py_ssize_t length = len(self.marker), at, later = self.later_markers
        if not length or not 0 <= self.text_number <= event.field_text_count:
            return -1
        cdef Span text = event_text(event, self.text_number)
        for at in range(text.end - text.start - 1, length - 1, -1):
            if text.start[at - 1] == marker[length - 1] and is_digit(text.start[at]):
                if not memcmp(text.start + at - length, marker, length) and (later := later - 1) < 0:
                    return stated_duration(text.start + at, text.end, self.scale)
        return -1


@cython.final
cdef class Quota:
    """Of one template, service and minute. It passes `room` events and `slow_room` slow ones, and samples the rest.

    The last record that it has left out is kept as `tail`. Sending that one makes the weights add up exactly.
    """

    cdef long long room, slow_room, offered, left_out
    cdef Stopwatch stopwatch
    cdef readonly Outgoing tail
    cdef readonly double last_offered
    cdef public bint has_waited  # and sent a tail

    def __cinit__(self, long long room, long long slow_room, Stopwatch stopwatch not None):
        self.room, self.slow_room, self.stopwatch = room, slow_room, stopwatch

    def take_tail(self):
        tail, self.tail = self.tail, None
        tail.weight, self.left_out = self.left_out, 0
        return tail


@cython.final
cdef class OutputSeries:
    """What the events of one template and label share."""

    cdef tuple headers
    cdef double rank, minute
    cdef bint is_thinned
    cdef Quota quota  # for that minute


@cython.final
cdef class Composer:
    """`describe(template, label)` gives such events' headers, their rank in a record, and whether the sampler thins them."""

    cdef SendQueue queue
    cdef object describe, sampler
    cdef dict kinds  # by template, then by label
    cdef Py_ssize_t kind_count
    cdef public Py_ssize_t unreadable_headers

    def __cinit__(self, SendQueue queue not None, describe, sampler):
        self.queue, self.describe, self.sampler, self.kinds = queue, describe, sampler, {}

    def add_records(self, mined, Origin origin not None, Receipt receipt not None, double now):
        """A record is labelled by its gravest event, and sampled only if none of its events must pass."""
        cdef EventBatch batch = mined.batch
        cdef list templates = mined.templates, messages = mined.records.messages
        cdef list values = mined.records.values, offsets = mined.records.offsets
        cdef Py_ssize_t place, number = 0
        cdef OutputSeries kind, gravest
        cdef Quota quota
        cdef Outgoing record
        cdef bint passes
        if not (len(templates) == batch.count and len(messages) == len(values) == len(offsets)):
            raise ValueError("there must be a template for each event, and a message for each value")
        for place in range(len(values)):
            gravest, quota, passes = None, None, False
            while number < batch.count and batch.events[number].origin == place:
                kind = self.kind_of(templates[number], &batch.events[number])
                passes |= self.must_pass(kind, templates[number], batch, number)
                if gravest is None or kind.rank > gravest.rank:
                    gravest, quota = kind, kind.quota
                number += 1
            record = outgoing(messages[place], values[place], key_of(messages[place]), origin, offsets[place], -1)
            record.template_headers = () if gravest is None else gravest.headers
            self.add_own_headers(record, messages[place])
            self.offer(record, None if passes else quota, receipt, now)

    def add_events(
        self, mined, Py_ssize_t first, list lines not None, masked, Origin origin not None, Receipt receipt not None,
        double now,
    ):
        """`lines` has the JSON of the events from `first` on, or None for one to skip. `masked` is applied to keys."""
        cdef EventBatch batch = mined.batch
        cdef list templates = mined.templates, messages = mined.records.messages, offsets = mined.records.offsets
        cdef Py_ssize_t number, place, record_start = first
        cdef OutputSeries kind
        cdef Outgoing record
        if not (0 <= first <= first + len(lines) <= batch.count == len(templates) and len(messages) == len(offsets)):
            raise ValueError("there must be a template and an event for each line, and a message for each offset")
        if lines:
            record_start = first_event_of(batch, batch.events[first].origin)
        for number in range(first, first + len(lines)):
            place = batch.events[number].origin
            if batch.events[record_start].origin != place:
                record_start = number
            if (line := lines[number - first]) is None:
                continue
            kind, message = self.kind_of(templates[number], &batch.events[number]), messages[place]
            key = key_of(message)
            record = outgoing(message, line, key and masked(key), origin, offsets[place], number - record_start)
            record.template_headers = kind.headers
            passes = self.must_pass(kind, templates[number], batch, number)
            self.offer(record, None if passes else kind.quota, receipt, now)

    cdef inline OutputSeries kind_of(self, Template arrival, Event* event):
        cdef Template template = arrival.resolved()
        cdef dict by_label = self.kinds.get(template)
        cdef OutputSeries kind = None if by_label is None else by_label.get(event.label)
        if kind is None:
            if self.kind_count == MAX_KINDS:
                self.kinds, self.kind_count = {}, 0
            kind = OutputSeries.__new__(OutputSeries)
            kind.headers, kind.rank, kind.is_thinned = self.describe(template, event.label)
            self.kinds.setdefault(template, {})[event.label] = kind
            self.kind_count += 1
        if kind.is_thinned and (kind.quota is None or kind.minute != floor(event.time / 60)):
            kind.quota, kind.minute = self.sampler.quota(template, event.label, event.time), floor(event.time / 60)
        return kind

    cdef inline bint must_pass(self, OutputSeries kind, Template template, EventBatch batch, Py_ssize_t number) except -1:
        """Counts an event against its quota."""
        if not kind.is_thinned:
            return True
        cdef Quota quota = kind.quota
        cdef Stopwatch watch = quota.stopwatch
        cdef Event* event = &batch.events[number]
        cdef double duration = watch.read(event)
        if duration >= 0:
            watch.kept[watch.count % READINGS_KEPT] = duration
            watch.count += 1
        watch.events += 1
        if not (watch.events & (watch.events - 1) and watch.events % STUDIED_EVERY):  # as at each power of two
            unread = batch.part(number, number + 1) if duration < 0 else None
            self.sampler.study(template.resolved(), event.label, event.time, unread)
        quota.room -= 1
        if quota.room < 0 and duration > watch.limit:
            quota.slow_room -= 1
            return quota.slow_room >= 0
        return quota.room >= 0

    cdef inline int add_own_headers(self, Outgoing record, message) except -1:
        """But for those that another logsim has added.

        For a name that is not UTF-8, confluent-kafka leaves an error set and a NULL in the tuple, which must not be read.
        """
        cdef bint is_whole = True
        try:
            headers = headers_of(message)
            PyErr_Clear()
        except (UnicodeError, SystemError):
            headers, is_whole = None, False
        if headers:
            record.own_headers = []
            for header in <list?>headers:
                if not PyTuple_GET_ITEM(<tuple?>header, 0):
                    is_whole = False
                    continue
                name, value = <tuple>header
                if name not in OUR_NAMES:
                    record.own_headers.append(header)
                    record.size += len(name) + len(value or b"")
        self.unreadable_headers += not is_whole
        return 0

    cdef inline int offer(self, Outgoing record, Quota quota, Receipt receipt, double now) except -1:
        """With no quota, the record passes."""
        if quota is None:
            self.queue.add(record, receipt)
            return 0
        cdef Outgoing displaced = quota.tail
        if displaced is not None:
            receipt.count(SAMPLED_OUT, displaced)
        quota.tail, quota.last_offered = record, now
        quota.offered += 1
        quota.left_out += 1
        if quota.left_out >= max(MIN_WEIGHT, quota.offered // MIN_WEIGHT):
            self.queue.add(quota.take_tail(), receipt)
        elif displaced is None or record.size > displaced.size:
            self.sampler.hold(quota, record.size)
        return 0


cdef inline Outgoing outgoing(message, bytes value, bytes key, Origin origin, long long offset, long long event):
    cdef Outgoing record = Outgoing.__new__(Outgoing)
    record.value, record.key, record.origin, record.offset, record.event = value, key, origin, offset, event
    record.weight, record.size = 1, OUR_HEADERS + (len(value) if value else 0) + (len(key) if key else 0)
    record.timestamp = (<tuple>timestamp_of(message))[1]
    if <long long>record.timestamp < 0:
        record.timestamp = 0
    return record


cdef Py_ssize_t first_event_of(EventBatch batch, long long place) noexcept:
    cdef Py_ssize_t low = 0, high = batch.count, middle
    while low < high:
        middle = (low + high) // 2
        if batch.events[middle].origin < place:
            low = middle + 1
        else:
            high = middle
    return low
