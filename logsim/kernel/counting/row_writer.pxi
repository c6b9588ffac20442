# Turns the chosen events into the sample's rows, without the values that it must not store.

cdef enum:
    SEARCHED_RARITY = 3  # after a series' first few rows, one in eight is searched for addresses, which is slow

cdef packed struct EventRow:  # these two are EVENT and VALUE in `state/sample_rows.py`
    double time
    uint64_t request
    long long offset
    unsigned int partition, template_id, service, level, labels, topic
    unsigned char rarity, needed

cdef packed struct ValueRow:
    unsigned int event, name
    unsigned char type
    float number
    unsigned int word

cdef Name ADDRESS = Name("address")


cdef inline int append_bytes(bytearray rows, void* row, Py_ssize_t size) except -1:
    PyByteArray_Resize(rows, len(rows) + size)
    memcpy(<char*>rows + len(rows) - size, row, size)
    return 0


@cython.final
cdef class Rows:
    """Of one partition. `words` has the place of each."""

    cdef str topic
    cdef unsigned int partition
    cdef readonly dict words
    cdef readonly bytearray events, values

    def __cinit__(self, str topic not None, unsigned int partition):
        self.topic, self.partition = topic, partition
        self.words, self.events, self.values = {"": 0}, bytearray(), bytearray()

    def __len__(self):
        return len(self.events) // sizeof(EventRow)

    cdef inline long long place_of(self, word) except -1:
        if (place := self.words.get(word)) is None:
            place = self.words[word] = len(self.words)
        return place

    cdef int add(self, EventRow row, str template_id, tuple series, list values) except -1:
        cdef EventValue value
        cdef ValueRow value_row
        value_row.event, row.partition = len(self.events) // sizeof(EventRow), self.partition
        row.template_id, row.topic = self.place_of(template_id), self.place_of(self.topic)
        row.service, row.level = self.place_of(series[0]), self.place_of(series[1])
        row.labels = self.place_of(series[2])
        append_bytes(self.events, &row, sizeof(row))
        for value in values:
            value_row.name, value_row.type, value_row.number = self.place_of(value.name.text), value.type, value.number
            value_row.word = 0 if value.word is None else self.place_of(value.word)
            append_bytes(self.values, &value_row, sizeof(value_row))
        return 0


@cython.final
cdef class RowWriter:
    """For one set of rules.

    `series_of(label)` gives its service, level and labels as the sample has them, and whether it is an error's.
    `origin_of(source)` gives the known labels, each as a name and a value under its key.
    """

    cdef ValueReader reader
    cdef Recurrence recurrence
    cdef object series_of, origin_of, may_keep
    cdef Screen screen
    cdef dict series  # of the current batch, by label

    def __cinit__(self, ValueReader reader not None, Recurrence recurrence not None, series_of, origin_of):
        self.reader, self.recurrence, self.series_of, self.origin_of = reader, recurrence, series_of, origin_of
        self.may_keep, self.screen = reader.judge.may_keep, Screen(reader.judge, reader.finder)

    cdef int write(
        self, Rows rows, Template template, EventBatch batch, Py_ssize_t place, EventRow row, bint is_first
    ) except -1:
        cdef Event* event = &batch.events[place]
        cdef EventValue value
        cdef uint64_t occasion = row.request or row.offset
        cdef tuple series = self.series.get(event.label)
        if series is None:
            series = self.series[event.label] = self.series_of(event.label)
        cdef list values = self.reader.read(template, event)
        if series[3] or self.reader.plan.may_name_hosts:
            if is_first or row.rarity >= row.needed + SEARCHED_RARITY or self.reader.plan.says_where_it_listens:
                for host in self.reader.judge.addresses(batch.texts(place), batch.trace(place)):
                    values.append(new_value(ADDRESS, ADDRESS_VALUE, 0, host))
        cdef dict origin = self.origin_of(event.source[:event.source_length])
        if origin:
            values = [value for value in values if value.name.text not in origin]
        for value in values:
            self.blank_unless_steady(value, series_key(template, event), occasion)
        for name, word in origin.values():
            values.append(value := new_value(<Name?>name, WORD_VALUE, 0, word))
            # A pod's name recurs in any series, and however many other pods there are.
            self.blank_unless_steady(value, hash(word), occasion)
        return rows.add(row, template.id, series, self.screen.passed(values, template, batch, place))

    cdef inline int blank_unless_steady(self, EventValue value, uint64_t series, uint64_t occasion) except -1:
        if value.word is not None:
            recurs = self.recurrence.recurs(series, value.name.text, value.word, occasion, value.type == ADDRESS_VALUE)
            if not (recurs and self.may_keep(value.name.text, value.word)):
                value.word = ""
        return 0
