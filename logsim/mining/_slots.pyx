"""Finds where a message has the values for its template's slots, and remembers that by the message's layout."""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize

from logsim.masking.secrets._screen cimport may_hold_secret, may_hold_secret_number
from logsim.mining._table cimport Entry

from array import array


@cython.final
cdef class Plan:
    """What holds for all the messages that have one layout and one template."""


cdef inline str text_of(Text start, Text stop):
    return start[:stop - start].decode("utf-8", "replace")


@cython.final
cdef class SlotFinder:
    def __cinit__(self, slot_spans, find_secrets, Prefilter own_rules not None, bint has_own_secrets, Patterns pins not None):
        """`slot_spans(pattern, masked text)` aligns the two, and is asked once for each pair."""
        self.masker, self.table, self.slot_spans, self.find_secrets = Masker(), Table(), slot_spans, find_secrets
        self.own_rules, self.has_own_secrets, self.pins = own_rules, has_own_secrets, pins

    def spans(self, Template template not None, str message not None):
        """In characters. Unless the template is a pin, the user's own masks must have been applied."""
        cdef bytes data = message.encode(), found = self.plan_for(template, data, <Text>data + len(data)).spans
        cdef Text text = data
        cdef Span* first = <Span*><char*>found
        cdef Py_ssize_t count = len(found) // sizeof(Span)
        if len(data) == len(message):
            return [(span.start, span.stop) for span in first[:count]]
        return [(len(text_of(text, text + span.start)), len(text_of(text, text + span.stop))) for span in first[:count]]

    def pattern_number(self, Template template not None, str message not None):
        """The place in `Pins.order` of the pattern whose slots `spans` gives, or -1 for the template's own text."""
        cdef bytes data = message.encode()
        return self.plan_for(template, data, <Text>data + len(data)).pattern

    cdef Plan plain_plan(self, Template template, Text start, Text end):
        """None if the message may hold a secret or meet one of the user's rules."""
        if self.own_rules.may_match(start, end) or self.has_own_secrets and not is_plain(start, end):
            return None
        cdef Plan plan = self.plan_for(template, start, end)
        if plan.secrecy == UNKNOWN:
            if may_hold_secret_number(self.masker.layout.text, self.masker.layout.end):
                plan.secrecy = DEPENDS
            else:
                has_secret = may_hold_secret(start, end) and self.find_secrets(text_of(start, end))
                plan.secrecy = SECRET if has_secret else CLEAN
        return plan if plan.secrecy == CLEAN or plan.secrecy == DEPENDS and not may_hold_secret(start, end) else None

    cdef Plan plan_for(self, Template template, Text message, Text end):
        self.masker.layout.read(message, end)
        self.masker.layout.digest.high ^= template.number
        cdef Entry* entry = self.table.get_by_layout(self.masker.layout)
        if entry and entry.value:
            return <Plan>entry.value
        return self.new_plan(template)

    cdef Plan known_plan(self, Template template, Text message, Text end, Digest layout):
        """The same, given the reader's digest of the layout or 0. On a hit it spares reading the message."""
        if not layout.low:
            return self.plan_for(template, message, end)
        layout.high ^= template.number
        self.masker.layout.message, self.masker.layout.digest = message, layout
        cdef Entry* entry = self.table.get_by_layout(self.masker.layout)
        if entry and entry.value:
            return <Plan>entry.value
        self.masker.layout.read(message, end)
        self.masker.layout.digest = layout
        return self.new_plan(template)

    cdef Plan new_plan(self, Template template):
        cdef Plan plan = Plan.__new__(Plan)
        plan.pattern = -1 if template.name is None else self.pins.locate(self.masker.layout, template.id)
        if plan.pattern >= 0:
            plan.spans = (<char*>self.pins.spans)[:self.pins.patterns[plan.pattern].slots * sizeof(Span)]
            self.table.put_by_layout(self.masker.layout, plan)
            return plan
        cdef bytes in_masked = self.find_in_masked(template)
        cdef bytes found = PyBytes_FromStringAndSize(NULL, len(in_masked))
        cdef Span* given = <Span*><char*>in_masked
        cdef Span* traced = <Span*><char*>found
        cdef Py_ssize_t slot
        for slot in range(len(found) // sizeof(Span)):
            traced[slot].stop = self.masker.origin(given[slot].stop, False)
            traced[slot].start = min(self.masker.origin(given[slot].start, True), traced[slot].stop)
        plan.spans = found
        self.table.put_by_layout(self.masker.layout, plan)
        return plan

    cdef bytes find_in_masked(self, Template template):
        cdef Digest key = self.masker.mask()
        key.high ^= template.number
        cdef Entry* entry = self.table.get(key)
        if entry and entry.value:
            return <bytes>entry.value
        cdef str text = text_of(self.masker.output, self.masker.output + self.masker.length)
        places = [place for span in self.slot_spans(template.shape, text) for place in span]
        if not text.isascii():
            places = [min(len(text[:place].encode()), self.masker.length) for place in places]
        found = array("i", places).tobytes()
        self.table.put(key, found)
        return found
