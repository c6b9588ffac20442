"""Tells whether a pin's value is a secret, or part of one. The search costs as much as mining a hundred lines, so a
verdict is kept for the message's layout, and failing that for its masked text."""

cimport cython
from libc.string cimport memchr

from logsim.masking.secrets._numbers cimport may_overlap_iban
from logsim.masking.secrets._screen cimport may_hold_secret, may_hold_secret_number
from logsim.mining._slots cimport CLEAN, DEPENDS, SECRET, UNKNOWN, is_plain
from logsim.mining._table cimport Entry
from logsim.scan._bytes cimport *
from logsim.scan._digests cimport digest_of, joined

cdef enum:
    CONTEXT = 4096  # bytes on each side of a field, for the user's patterns
    SHORTEST_TOKEN = 24


cdef list secrets_in(find_secrets, Text start, Text end):
    """Their spans in bytes."""
    cdef str text = start[:end - start].decode("utf-8", "replace")
    found = [(first, last) for first, last, _ in find_secrets(text)]
    return found if text.isascii() else [(len(text[:first].encode()), len(text[:last].encode())) for first, last in found]


cdef bint overlaps(list secrets, Span span) except -1:
    for first, last in secrets:
        if first < span.stop and last > span.start:
            return True
    return False


cdef bint has_escapes_outside_addresses(Masker masker) noexcept:
    cdef Text text = masker.layout.text, end = masker.layout.end, p = text, slot
    for done in masker.replacements[:masker.count]:
        slot = masker.output + done.slot_start
        if starts_with(slot, slot + 6, b"<URL>") or starts_with(slot, slot + 6, b"<PATH>"):
            if text + done.start > p and memchr(p, b'%', text + done.start - p):
                return True
            p = text + done.stop
    return memchr(p, b'%', end - p) or memchr(text, b'\\', end - text)


cdef inline bint is_number_mark(unsigned char c) noexcept:
    return is_digit(c) or is_upper(c) or c in b'().-+' or c >= 128


cdef bint depends_on_digits(Text text, Text end, Span span) noexcept:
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


cdef Py_ssize_t place_in_masked(Masker masker, Span span) noexcept:
    """Where a value starts in the masked text; or -1 if it is only a piece of what a slot there stands for."""
    cdef Py_ssize_t place = span.start
    for done in masker.replacements[:masker.count]:
        if done.start < span.start < done.stop or done.start < span.stop < done.stop:
            return -1
        if done.stop <= span.start:
            place = done.slot_stop + span.start - done.stop
    return place


cdef Digest with_short_words(Masker masker, Digest masked) noexcept:
    """Adds the layouts of the short ids and numbers, since `Authorization2` announces a secret and `worker2` does not."""
    cdef Text text = masker.layout.text, slot
    for done in masker.replacements[:masker.count]:
        slot = masker.output + done.slot_start
        if done.stop - done.start < SHORTEST_TOKEN and (starts_with(slot, slot + 4, b"<ID>") or starts_with(slot, slot + 5, b"<NUM>")):
            masked = joined(masked, digest_of(text + done.start, text + done.stop))
    return masked


@cython.final
cdef class SecretTest:
    def __cinit__(self, rules):
        self.masker, self.verdicts, self.find_secrets = Masker(), Table(), rules.redactor.secrets
        self.own_secrets = rules.leaks.prefilter if rules.leaks.patterns else None

    cdef void start_message(self, Text start, Text end) noexcept:
        self.start, self.end, self.is_read, self.found = start, end, False, None
        self.may_hold_own = self.may_hold_own_secret(start, end)

    cdef bint is_secret_slot(self, Plan plan, int slot) except -1:
        cdef Span span = (<Span*><char*>plan.spans)[slot]
        if plan.slot_secrecy is None:
            plan.slot_secrecy = bytearray(len(plan.spans) // sizeof(Span))
        cdef unsigned char* secrecy = <unsigned char*>plan.slot_secrecy + slot
        if not self.may_hold_own:
            if secrecy[0] == UNKNOWN:
                secrecy[0] = self.secrecy_of(span)
            if secrecy[0] != DEPENDS:
                return secrecy[0] == SECRET
        if self.found is None:
            is_searched = self.may_hold_own or may_hold_secret(self.start, self.end)
            self.found = secrets_in(self.find_secrets, self.start, self.end) if is_searched else []
        return overlaps(self.found, span)

    cdef int secrecy_of(self, Span span) except -1:
        """In all the messages that have this one's layout, and that none of the user's patterns can match."""
        cdef Masker masker = self.masker
        if not self.is_read:
            masker.layout.read(self.start, self.end)
            self.is_read, self.is_suspect = True, may_hold_secret(self.start, self.end)
            self.has_escapes = memchr(self.start, b'%', self.end - self.start) or memchr(self.start, b'\\', self.end - self.start)
            if self.is_suspect or self.has_escapes:
                self.masked = with_short_words(masker, masker.mask())
        cdef Text text = masker.layout.text, end = masker.layout.end
        cdef Py_ssize_t place = place_in_masked(masker, span) if self.is_suspect or self.has_escapes else 0
        if self.has_escapes and (place < 0 or has_escapes_outside_addresses(masker)):
            if may_hold_secret_number(text, end):  # an escape's digits decide what it stands for
                return DEPENDS
        elif depends_on_digits(text, end, span):
            return DEPENDS
        if not self.is_suspect:
            return CLEAN
        # The other slots hide nothing that announces a secret; templates rely on that too.
        cdef Digest key = joined(self.masked, digest_of(text + span.start, text + span.stop))
        key.high += place
        cdef Entry* entry = self.verdicts.get(key) if place >= 0 else NULL
        if entry and entry.value:
            return SECRET if <object>entry.value is True else CLEAN
        if self.found is None:
            self.found = secrets_in(self.find_secrets, self.start, self.end)
        cdef bint is_secret = overlaps(self.found, span)
        if place >= 0:
            self.verdicts.put(key, is_secret)
        return SECRET if is_secret else CLEAN

    cdef bint is_secret_field(self, Field* field) except -1:
        """Its key and its value decide; but the user's patterns get the text around them, for which they were written."""
        cdef Text start = field.key, end = min(field.value.end + 1, field.text.end)
        if self.may_hold_own_secret(field.text.start, field.text.end):
            start, end = start - min(start - field.text.start, CONTEXT), end + min(field.text.end - end, CONTEXT)
        elif not may_hold_secret(start, end):
            return False
        return overlaps(secrets_in(self.find_secrets, start, end), Span(field.value.start - start, field.value.end - start))

    cdef inline bint may_hold_own_secret(self, Text start, Text end) noexcept:
        return self.own_secrets is not None and (self.own_secrets.may_match(start, end) or not is_plain(start, end))
