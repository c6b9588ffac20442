# Corrects the times that wrong clocks give to events from Kafka, and leaves a true backlog's as they are.
#
# An event's lateness is how long before its record's arrival it is stamped. A backlog's shrinks, a wrong clock's does
# not.

cdef enum:  # seconds, but for the last four
    TOLERANCE = 60  # of lateness
    JITTER = 2  # a smaller fall in lateness is no sign of a backlog
    STEADY_AFTER = 30
    IMPOSSIBLE_BEFORE = 600_000_000  # 1989; an earlier stamp is that of a clock that was never set
    STEADY_FACTOR = 10  # lateness must vary this many times less than the time that passes
    STEADY_EVENTS = 3
    MAX_HABITS = 20_000
    HEARD_PLACES = 4096  # labels are numbered in sequence, so those in use seldom share one

cdef unsigned int SET_SIZE = LEVELS_PER_SET
cdef unsigned int ROUTINE_LEVELS = 1 << DEBUG | 1 << INFO, FAILING_LEVEL = ERROR


@cython.final
cdef class Habit:
    """How late some events have been, one after another."""

    cdef double least, most, since  # the range of their lateness, since an arrival
    cdef long long events
    cdef bint is_steady
    cdef long long began  # the serial number of the event that last jumped back in time
    cdef double last_stamp, record_low, gained, gained_at  # how far their lateness has fallen since, and when last

    def __cinit__(self):
        self.least, self.most, self.last_stamp = -INFINITY, INFINITY, INFINITY

    cdef void note(self, double stamp, double arrival, long long serial) noexcept:
        cdef double lateness = arrival - stamp
        if stamp < self.last_stamp - TOLERANCE:
            self.record_low, self.gained, self.began = lateness, 0, serial
        elif lateness < self.record_low - JITTER:
            self.record_low, self.gained, self.gained_at = lateness, self.gained + self.record_low - lateness, arrival
        self.last_stamp = stamp
        self.least, self.most, self.events = min(self.least, lateness), max(self.most, lateness), self.events + 1
        if self.most - self.least > TOLERANCE:
            self.least, self.most, self.since, self.events, self.is_steady = lateness, lateness, arrival, 1, False
        elif arrival - self.since >= max(STEADY_AFTER, STEADY_FACTOR * (self.most - self.least)):
            self.is_steady |= self.events >= STEADY_EVENTS

    cdef bint may_be_backlog(self, Event* event, double arrival, long long serial) noexcept:
        """A shipper's one flush gains a few seconds too, and that must not hide an error."""
        cdef double needed = TOLERANCE if event.label % SET_SIZE >= FAILING_LEVEL else JITTER
        return serial < self.began or self.gained > needed and arrival < self.gained_at + TOLERANCE


cdef inline bint has_same_source(Event* one, Event* other) noexcept:
    if one.label // SET_SIZE != other.label // SET_SIZE or one.source_length != other.source_length:
        return False
    return not memcmp(one.source, other.source, one.source_length)


@cython.final
cdef class Stamps:
    """Keeps a habit for each source in each partition, and one for each partition as a whole."""

    cdef dict habits
    cdef double[HEARD_PLACES] heard_at  # by service and labels, the latest time that was to be trusted; or 0
    cdef double any_heard_at
    cdef long long serial

    def __cinit__(self):
        self.habits = {}

    def correct(self, EventBatch batch not None, partition, const double[::1] times, double earliest, double now):
        """`times` are the records' timestamps, and none of the records arrived before `earliest`.

        Returns how many events it has moved forward and how many back, and the last lateness of each of their labels.
        """
        cdef Event* event
        cdef Event* former = NULL  # the last that had a habit
        cdef Habit habit
        cdef Py_ssize_t place, past = 0, future = 0
        cdef double arrival, corrected
        cdef long long serial
        cdef list doubtful = []
        cdef dict lateness = {}
        if len(self.habits) > MAX_HABITS:
            self.habits.clear()
        cdef Habit whole = self.habit_of(partition)
        for place in range(batch.count):
            event = &batch.events[place]
            arrival = now if times is None or isnan(times[event.origin]) else times[event.origin]
            arrival = corrected = min(max(arrival, earliest), now)
            if fabs(arrival - event.time) <= TOLERANCE:
                event.time = min(event.time, now)
                self.hear(event.label, event.time)
                continue
            if IMPOSSIBLE_BEFORE < event.time <= now:
                if not (former and has_same_source(event, former)):
                    habit = self.habit_of((partition, event.label // SET_SIZE, event.source[:event.source_length]))
                former = event
                habit.note(event.time, arrival, self.serial + place)
                if not habit.is_steady:
                    whole.note(event.time, arrival, self.serial + place)
                    if event.time < arrival and not ROUTINE_LEVELS >> event.label % SET_SIZE & 1:
                        doubtful.append((place, arrival, habit))
                    continue
                corrected = event.time + habit.least
                self.hear(event.label, corrected)
            past, future = past + (event.time < arrival), future + (event.time > arrival)
            lateness[event.label], event.time = arrival - event.time, corrected
        # A problem cannot wait for a habit to show. By now, the events after it have had their say.
        for place, arrival, habit in doubtful:
            event = &batch.events[place]
            serial = self.serial + place
            if habit.may_be_backlog(event, arrival, serial) or whole.may_be_backlog(event, arrival, serial):
                continue
            if event.time < (self.heard_at[event.label // SET_SIZE % HEARD_PLACES] or self.any_heard_at) - TOLERANCE:
                past += 1
                lateness[event.label], event.time = arrival - event.time, arrival
        self.serial += batch.count
        return past, future, lateness

    cdef Habit habit_of(self, key):
        cdef Habit habit = self.habits.get(key)
        if habit is None:
            habit = self.habits[key] = Habit()
        return habit

    cdef inline void hear(self, unsigned int label, double time) noexcept:
        cdef double* heard_at = &self.heard_at[label // SET_SIZE % HEARD_PLACES]
        heard_at[0], self.any_heard_at = max(heard_at[0], time), max(self.any_heard_at, time)
