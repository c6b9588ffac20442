# Takes the values out of an event's slots and fields, and withholds those that are secrets.
#
# Aligning a message or searching it for secrets costs as much as mining a hundred lines. So the answers are kept for
# the message's layout, and failing that for its masked text.

cdef enum:
    LONGEST_FIELD_VALUE = 1024  # bytes
    FIELD_CONTEXT = 4096  # bytes on each side of a field, for the user's patterns
    SHORTEST_TOKEN = 24

cdef enum:  # whether the messages that have one layout hold a secret in some place
    NOT_ASKED, NEVER_SECRET, SECRET_BY_DIGITS, ALWAYS_SECRET


cdef bytes packed_spans(str text, spans):
    """`SlotSpan`s, from spans in characters."""
    places = [place for span in spans for place in span[:2]]
    return array("i", places if text.isascii() else [len(text[:place].encode()) for place in places]).tobytes()


cdef bytes secret_spans(find_secrets, Text start, Text end):
    cdef str text = str_of(Span(start, end))
    return packed_spans(text, find_secrets(text))


cdef bint overlaps_any(bytes spans, SlotSpan span) noexcept:
    for other in (<SlotSpan*><char*>spans)[:len(spans) // sizeof(SlotSpan)]:
        if other.start < span.stop and other.stop > span.start:
            return True
    return False


cdef inline Span bare_value(Text start, Text end) noexcept:
    """Without white space, or the STX and ETX that the reader puts around a record's own values."""
    start = skip_spaces(start, end)
    while end > start and end[-1] <= 32:
        end -= 1
    return Span(start, end)


cdef inline bint reads_one_way(Text p, Text end) noexcept:
    """Whether a text has no escapes and no unusual spaces."""
    while p < end:
        if is_chinese_or_full_width(p, end):
            p += 3
        elif 32 <= p[0] < 127 and p[0] not in b'\\%&' and not (p[0] == 32 and p + 1 < end and p[1] == 32):
            p += 1
        else:
            return False
    return True


cdef inline bint has_other_escapes(Text p, Text end) noexcept:
    """Than those of a URL."""
    return memchr(p, b'\\', end - p) or find_text(p, end, b"&#")


cdef bint has_escapes_outside_addresses(Masker masker) noexcept:
    cdef Text text = masker.layout.text, end = masker.layout.end, p = text, slot
    for done in masker.replacements[:masker.count]:
        slot = masker.output + done.slot_start
        if starts_with(slot, slot + 6, b"<URL>") or starts_with(slot, slot + 6, b"<PATH>"):
            if text + done.start > p and memchr(p, b'%', text + done.start - p):
                return True
            p = text + done.stop
    return memchr(p, b'%', end - p) or has_other_escapes(text, end)


cdef inline bint is_number_mark(unsigned char c) noexcept:
    return is_digit(c) or is_upper(c) or c in b'().-+' or c >= 128


cdef bint depends_on_digits(Text text, Text end, SlotSpan span) noexcept:
    """Whether other digits could make a value part of a secret, as they could in the groups of a card or an IBAN."""
    cdef Text start = text + span.start, stop = text + span.stop, p
    while start > text:
        p = start
        while p > text and p[-1] <= 32:
            p -= 1
        if p < start and not (p > text and is_number_mark(p[-1]) and is_number_mark(start[0])):
            break
        start = p - 1
    while stop < end:
        p = skip_spaces(stop, end)
        if p > stop and not (stop > text and is_number_mark(stop[-1]) and is_number_mark(peek(p, end))):
            break
        stop = p + 1
    return may_hold_secret_number(start, stop) or may_overlap_iban(text, text + span.start, text + span.stop, end)


cdef Py_ssize_t place_in_masked(Masker masker, SlotSpan span) noexcept:
    """Where a value starts in the masked text; or -1 if it is only a piece of what a slot there stands for."""
    cdef Py_ssize_t place = span.start
    for done in masker.replacements[:masker.count]:
        if done.start < span.start < done.stop or done.start < span.stop < done.stop:
            return -1
        if done.stop <= span.start:
            place = done.slot_stop + span.start - done.stop
    return place


cdef Digest with_short_words(Masker masker, Digest masked) noexcept:
    """Adds the layouts of short ids and numbers, since `Authorization2` announces a secret and `worker2` does not."""
    cdef Text text = masker.layout.text, slot
    for done in masker.replacements[:masker.count]:
        slot = masker.output + done.slot_start
        if starts_with(slot, slot + 4, b"<ID>") or starts_with(slot, slot + 5, b"<NUM>"):
            if done.stop - done.start < SHORTEST_TOKEN:
                masked = joined(masked, digest_of(text + done.start, text + done.stop))
    return masked


@cython.final
cdef class SlotPlan:
    """What holds for all the messages that have one layout and one template."""

    def __cinit__(self, bytes spans not None, int pattern):
        self.spans, self.count, self.pattern = spans, len(spans) // sizeof(SlotSpan), pattern


@cython.final
cdef class ValueFinder:
    """`read` a message, and then ask for its slots. A field needs no `read`.

    `slot_spans(template's shape, masked text)` aligns the two. `own_mask_spans(finder, template, message)` gets the
    messages that `own_rules` passes. `own_secrets` is None if the user has none.
    """

    def __cinit__(
        self, slot_spans, own_mask_spans, find_secrets, Prefilter own_rules not None, Prefilter own_secrets,
        PinMatcher pins not None,
    ):
        self.slot_spans, self.own_mask_spans, self.find_secrets = slot_spans, own_mask_spans, find_secrets
        self.own_rules, self.own_secrets, self.pins = own_rules, own_secrets, pins
        self.masker, self.table = Masker(), CacheTable()

    def spans(self, Template template not None, str message not None, bint has_own_masks=False):
        """The place in `Pins.order` of the pattern that the message is read by, or -1; and its slots, in characters."""
        cdef bytes data = message.encode()
        cdef Text text = data, end = text + len(data)
        cdef SlotPlan plan
        if has_own_masks:
            plan = self.plan_for(template, text, end, Digest(0, 0))
        else:
            self.read(template, text, end, Digest(0, 0))
            plan = self.plan
        spans = [(span.start, span.stop) for span in (<SlotSpan*><char*>plan.spans)[:plan.count]]
        if len(data) != len(message):
            spans = [tuple([len(data[:place].decode("utf-8", "replace")) for place in pair]) for pair in spans]
        return plan.pattern, spans

    cdef int read(self, Template template, Text start, Text end, Digest layout) except -1:
        """`layout` is the reader's digest of the message's layout, or 0."""
        if template.name is None and self.own_rules.may_match(start, end):
            message = str_of(Span(start, end))
            self.plan = SlotPlan(packed_spans(message, self.own_mask_spans(self, template, message)), -1)
            self.is_laid_out = False
        else:
            self.plan = self.plan_for(template, start, end, layout)
        self.start, self.end, self.is_screened, self.secrets = start, end, False, None
        self.may_hold_own = self.may_hold_own_secret(start, end)
        return 0

    cdef Span slot_text(self, int slot) noexcept:
        """It may be a secret."""
        cdef SlotSpan span = (<SlotSpan*><char*>self.plan.spans)[slot]
        return bare_value(min(self.start + span.start, self.end), min(self.start + span.stop, self.end))

    cdef int slot_value(self, int slot, Span* value) except -1:
        """Returns a `ValueFind`."""
        if self.is_secret_slot(slot):
            return VALUE_SECRET
        value[0] = self.slot_text(slot)
        return VALUE_FOUND if value.start < value.end else VALUE_MISSING

    cdef int field_value(self, Event* event, Span path, Span* value) except -1:
        """Its key and its value say whether it is a secret; but the user's patterns get the text around them too."""
        cdef Field field
        if not find_field(event, path, &field):
            return VALUE_MISSING
        value[0] = Span(field.value.start, field.value.end)
        if field.value.form == LITERAL and value.end - value.start == 4 and not memcmp(value.start, b"null", 4):
            return VALUE_MISSING
        if field.value.form > LITERAL or value.end - value.start > LONGEST_FIELD_VALUE:
            return VALUE_UNREADABLE
        cdef Text start = field.key, end = min(value.end + 1, field.text.end)
        cdef bint may_hold_own = self.may_hold_own_secret(field.text.start, field.text.end)
        if may_hold_own:
            start -= min(start - field.text.start, FIELD_CONTEXT)
            end += min(field.text.end - end, FIELD_CONTEXT)
        if may_hold_own or may_hold_secret(start, end):
            secrets = secret_spans(self.find_secrets, start, end)
            if overlaps_any(secrets, SlotSpan(value.start - start, value.end - start)):
                return VALUE_SECRET
        if memchr(value.start, b'\\', value.end - value.start):
            self.unescaped = text_of(field.value)
            value[0] = span_of(self.unescaped)
        value[0] = bare_value(value.start, value.end)
        return VALUE_FOUND if value.start < value.end else VALUE_MISSING

    cdef bint may_show_secret(self) except -1:
        """False only if the whole message can be shown as it is."""
        if self.may_hold_own:
            return True
        cdef unsigned char* secrecy = self.secrecy(self.plan.count)
        if secrecy[0] == NOT_ASKED:
            self.lay_out(self.start, self.end)
            if may_hold_secret_number(self.masker.layout.text, self.masker.layout.end):
                secrecy[0] = SECRET_BY_DIGITS
            else:
                secrecy[0] = ALWAYS_SECRET if self.overlaps_secret(SlotSpan(0, self.end - self.start)) else NEVER_SECRET
        return secrecy[0] == ALWAYS_SECRET or secrecy[0] == SECRET_BY_DIGITS and may_hold_secret(self.start, self.end)

    cdef SlotPlan plan_for(self, Template template, Text start, Text end, Digest layout):
        """With the digest of the layout, a hit spares reading the message."""
        self.is_laid_out = not layout.low
        if self.is_laid_out:
            self.masker.layout.read(start, end)
            layout = self.masker.layout.digest
        layout.high ^= template.number
        self.masker.layout.message, self.masker.layout.digest = start, layout
        cdef CacheEntry* entry = self.table.get_by_layout(self.masker.layout)
        if entry and entry.value:
            return <SlotPlan>entry.value
        self.lay_out(start, end)
        self.masker.layout.digest = layout
        plan = self.new_plan(template)
        self.table.put_by_layout(self.masker.layout, plan)
        return plan

    cdef int lay_out(self, Text start, Text end) except -1:
        if not self.is_laid_out:
            self.masker.layout.read(start, end)
        self.is_laid_out = True
        return 0

    cdef SlotPlan new_plan(self, Template template):
        cdef int pattern = -1 if template.name is None else self.pins.locate(self.masker.layout, template.id)
        if pattern >= 0:
            return SlotPlan((<char*>self.pins.spans)[:self.pins.patterns[pattern].slots * sizeof(SlotSpan)], pattern)
        cdef bytes given = self.spans_in_masked(template)
        cdef SlotPlan plan = SlotPlan(PyBytes_FromStringAndSize(NULL, len(given)), -1)
        cdef SlotSpan* traced = <SlotSpan*><char*>plan.spans
        for span in (<SlotSpan*><char*>given)[:plan.count]:
            traced.stop = self.masker.origin(min(span.stop, self.masker.length), False)
            traced.start = min(self.masker.origin(span.start, True), traced.stop)
            traced += 1
        return plan

    cdef bytes spans_in_masked(self, Template template):
        cdef Digest key = self.masker.mask()
        key.high ^= template.number
        cdef CacheEntry* entry = self.table.get(key)
        if not (entry and entry.value):
            text = str_of(Span(self.masker.output, self.masker.output + self.masker.length))
            entry = self.table.put(key, packed_spans(text, self.slot_spans(template.shape, text)))
        return <bytes>entry.value

    cdef inline unsigned char* secrecy(self, int slot) except NULL:
        if self.plan.secrecy is None:
            self.plan.secrecy = bytearray(self.plan.count + 1)
        return <unsigned char*>self.plan.secrecy + slot

    cdef bint is_secret_slot(self, int slot) except -1:
        cdef SlotSpan span = (<SlotSpan*><char*>self.plan.spans)[slot]
        cdef unsigned char* secrecy = self.secrecy(slot)
        if not self.may_hold_own:
            if secrecy[0] == NOT_ASKED:
                secrecy[0] = self.secrecy_of(span)
            if secrecy[0] != SECRET_BY_DIGITS:
                return secrecy[0] == ALWAYS_SECRET
        return self.overlaps_secret(span)

    cdef int secrecy_of(self, SlotSpan span) except -1:
        """In all the messages that have this one's layout, and that none of the user's patterns can match."""
        cdef Masker masker = self.masker
        cdef Py_ssize_t length = self.end - self.start
        if not self.is_screened:
            self.lay_out(self.start, self.end)
            self.is_screened, self.is_suspect = True, may_hold_secret(self.start, self.end)
            self.has_escapes = memchr(self.start, b'%', length) or has_other_escapes(self.start, self.end)
            if self.is_suspect or self.has_escapes:
                self.masked = with_short_words(masker, masker.mask())
        cdef Text text = masker.layout.text, end = masker.layout.end
        cdef Py_ssize_t place = place_in_masked(masker, span) if self.is_suspect or self.has_escapes else 0
        if self.has_escapes and (place < 0 or has_escapes_outside_addresses(masker)):
            if may_hold_secret_number(text, end):  # an escape's digits decide what it stands for
                return SECRET_BY_DIGITS
        elif depends_on_digits(text, end, span):
            return SECRET_BY_DIGITS
        if not self.is_suspect:
            return NEVER_SECRET
        # The other slots hide nothing that announces a secret; templates rely on that too.
        cdef Digest key = joined(self.masked, digest_of(text + span.start, text + span.stop))
        key.high += place
        cdef CacheEntry* entry = self.table.get(key) if place >= 0 else NULL
        if entry and entry.value:
            return <object>entry.value
        cdef int secrecy = ALWAYS_SECRET if self.overlaps_secret(span) else NEVER_SECRET
        if place >= 0:
            self.table.put(key, secrecy)
        return secrecy

    cdef bint overlaps_secret(self, SlotSpan span) except -1:
        if self.secrets is None:
            is_searched = self.may_hold_own or may_hold_secret(self.start, self.end)
            self.secrets = secret_spans(self.find_secrets, self.start, self.end) if is_searched else b""
        return overlaps_any(self.secrets, span)

    cdef inline bint may_hold_own_secret(self, Text start, Text end) noexcept:
        if self.own_secrets is None:
            return False
        return self.own_secrets.may_match(start, end) or not reads_one_way(start, end)
