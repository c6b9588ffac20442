"""Replaces the values in a message with typed slots, in one pass over its UTF-8."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from libc.string cimport memchr, memcpy

from logsim.masking._values cimport *
from logsim.scan._bytes cimport *
from logsim.scan._digests cimport Digest, digest_of, is_same
from logsim.scan._hex_ids cimport with_even_ids
from logsim.scan._requests cimport follows_method, holds_request, http_status_after
from logsim.scan._times cimport timestamp_end

cdef const char* SLOT_TEXTS = (  # eight bytes each, in the order of the kinds
    b"        <NUM>   <HEX>   <ID>    <UUID>  <IP>    <MAC>   <HOST>  "
    b"<EMAIL> <URL>   <PATH>  <KEY>   <TIME>  <SIZE>  <DATA>  "
)


cdef inline bint is_ordinary(Text word, Text stop, Text end) noexcept:
    """Most words are letters that are too few for an id, cannot start a date, and end there."""
    if peek(stop, end) not in b' ,=)]\0' and not (stop[0] == b':' and peek(stop + 1, end) == b' '):
        return False
    if stop - word >= (12 if stop - word > 1 and word[1] > b'f' else 8):  # eight could be hex
        return False
    return not (is_upper(word[0]) and timestamp_end(word, end))


@cython.final
cdef class Masker:
    def __dealloc__(self):
        PyMem_Free(self.output)

    def edits_for(self, str message):
        """What masking does to `message`, as (start, stop, replacement) in characters."""
        cdef bytes data = message.encode()
        self.edits = edits = []
        try:
            self.mask(data, <Text>data + len(data))
        finally:
            self.edits = None
        result, byte, character = [], 0, 0
        for start, stop, slot in edits:
            first = character + len(data[byte:start].decode())
            byte, character = stop, first + len(data[start:stop].decode())
            result.append((first, character, SLOT_TEXTS[8 * <int>slot:8 * <int>slot + 8].decode().strip()))
        return result

    cdef Digest masked_digest(self, Text text, Text end) except *:
        self.mask(text, end)
        return digest_of(self.output, self.output + self.length, False)

    cdef bint depends_on_digits(self, Text text, Text end, Digest masked) except -1:
        """Whether the text, with other digits in place of its own, could be masked otherwise.

        A rule that looks at a digit's value must show with all digits 0, or with each number starting 50,
        or else be named here.
        """
        if holds_request(text, end) or may_hold_known_name(text, end):
            return True
        cdef bytearray copy = bytearray(text[:end - text])
        cdef unsigned char* probe = copy
        cdef Py_ssize_t place
        cdef unsigned char first_digit
        for first_digit in b'05':
            for place in range(end - text):
                if is_digit(text[place]):
                    probe[place] = b'0' if place and is_digit(text[place - 1]) else first_digit
            if not is_same(masked, self.masked_digest(probe, probe + (end - text))):
                return True
        return False

    cdef int mask(self, Text text, Text end) except -1:
        """Leaves the masked text in `output`, `length` bytes long."""
        cdef bytes evened = with_even_ids(text, end)
        if evened is not None:
            text, end = evened, <Text>evened + len(evened)
        cdef Text p = text, after
        cdef Py_ssize_t needed = 7 * (end - text) + 8  # no slot is longer than 7 bytes
        if needed > self.room:
            grown = <unsigned char*>PyMem_Realloc(self.output, needed)
            if not grown:
                raise MemoryError
            self.output, self.room = grown, needed
        self.text, self.end, self.copied, self.length, self.last_slot = text, end, text, 0, NOTHING
        while p < end:
            if p[0] == b' ':
                p += 1
            elif end - p >= 17 and p[2] == b' ' and p[5] == b' ' and (after := self.hex_dump(p)):
                p = after
            elif is_letter(p[0]):
                after = skip_letters(p, end)
                p = after if is_ordinary(p, after, end) else self.word(p, after)
            elif is_digit(p[0]) or p[0] == b'_' or is_accented(p, end):
                p = self.word(p, skip_digits(p, end))
            else:
                p = self.punctuation(p)
        memcpy(self.output + self.length, self.copied, end - self.copied)
        self.length += end - self.copied
        return 0

    cdef Text replace(self, Text start, Text stop, int slot) except NULL:
        if slot in (ID, URL, PATH) and names_secret(self.text, start, stop, self.end):
            slot = KEY  # so that the value after it is still known for a secret
        cdef Text gap = self.copied + (peek(self.copied, start) == b',')
        cdef bint listed = slot == self.last_slot or NUM <= slot <= HEX and NUM <= self.last_slot <= HEX
        cdef bint in_brackets = start - self.copied == 2 and start[-1] == b'(' and peek(stop, self.end) == b')'
        cdef bint restated = in_brackets and slot >= TIME
        cdef Py_ssize_t first = start - self.text
        if slot and listed and (restated or skip_spaces(gap, start) == start):
            # A list of any length, or a value said again in brackets, is one slot.
            stop += restated
            slot = max(slot, self.last_slot)
            self.length = self.last_slot_at
            if self.edits is not None:
                first = self.edits.pop()[0]
        else:
            memcpy(self.output + self.length, self.copied, start - self.copied)
            self.length += start - self.copied
        self.last_slot, self.last_slot_at, self.copied = slot, self.length, stop
        cdef uint64_t slot_text = load(<Text>SLOT_TEXTS + 8 * slot, <Text>SLOT_TEXTS + 8 * slot + 8)
        memcpy(self.output + self.length, &slot_text, 8)
        self.length += run_length(lanes(slot_text, 33, 127))
        if self.edits is not None:
            self.edits.append((first, stop - self.text, slot))
        return stop

    cdef Text word(self, Text start, Text run_end) except NULL:
        """`run_end` is where the letters or the digits at `start` end."""
        cdef Text end = self.end, stop
        cdef unsigned char mark = peek(run_end, end)
        cdef int slot = NOTHING
        cdef Word word
        if run_end - start <= 4 and (mark == b':' or is_alnum(mark)) and (stop := colon_address_end(start, end, &slot)):
            return self.replace(start, stop, slot)
        if mark == b'.' and is_digit(start[0]) and (stop := ipv4_end(start, end)):
            return self.replace(start, stop, IP)
        if start[0] <= b'Z' and (stop := timestamp_end(start, end)):
            return self.replace(start, stop, TIME)
        if is_digit(start[0]) and (stop := self.number(start, start)):
            return stop
        read_word(start, end, &word)
        cdef unsigned char following = peek(word.stop, end)
        if following == b':' and starts_with(word.stop, end, b"://"):
            return self.replace(start, url_end(start, word.stop, end, start[-1] if start > self.text else 0), URL)
        if following in b"@+%'" and (stop := email_end(word.stop, end)):
            return self.replace(start, stop, EMAIL)
        if following in b'/:\\' and starts_path(start, word.stop, end):
            return self.path(start)
        if following in b'([{' and (stop := dump_end(start, word.stop, end)):
            return self.replace(word.stop + 1, stop, DATA)
        slot = word_slot(start, &word, end)
        return self.replace(start, word.stop, slot) if slot else word.stop

    cdef Text hex_dump(self, Text start) except? NULL:
        cdef Text stop = hex_dump_end(start, self.end)
        return self.replace(start, stop, HEX) if stop else NULL

    cdef Text number(self, Text start, Text first_digit) except? NULL:
        cdef int slot = NUM
        cdef Text stop = quantity_end(first_digit, self.end, &slot)
        if not stop:
            return NULL
        if slot == NUM and is_outcome_code(self.text, start, stop, self.end):
            return stop
        return self.replace(start, stop, slot)

    cdef Text path(self, Text start) except NULL:
        cdef Text stop = start, status
        cdef bint is_requested = start[0] == b'/' and follows_method(self.text, start)
        if is_requested:
            while peek(stop, self.end) > 32 and stop[0] != b'"':
                stop += 1
            status = http_status_after(stop, self.end)
            if status or self.end - stop <= 1:
                return self.route(start, stop, status)
        stop = path_end(start, self.end)
        return self.replace(start, stop, PATH) if is_requested or stop - start > 1 else start + 1

    cdef Text route(self, Text start, Text stop, Text status) except NULL:
        """An access log keeps its route and a 5xx status, and nothing else that the client chose."""
        cdef Text segment, p = start
        while p < stop and p[0] == b'/':
            segment = p = p + 1
            while p < stop and p[0] not in b'/?#;':
                p += 1
            if not is_route_name(segment, p):
                self.replace(segment, p, ID)
        if p < stop:
            self.replace(p, stop, NOTHING)
        if not status:
            return stop
        cdef bint quoted = status[-2] == b'"'
        if starts_with(stop, self.end, b" HTTP/") and status - stop > 7 + quoted:
            self.replace(stop + 6, status - 1 - quoted, NUM)
        self.last_slot = NOTHING
        if status[0] != b'5':
            self.replace(status, status + 3, NUM)
        self.last_slot = NOTHING
        return self.replace(status + 4, self.end, DATA) if quoted and self.end - status > 4 else status + 3

    cdef Text punctuation(self, Text p) except NULL:
        cdef Text end = self.end, stop
        cdef unsigned char c = p[0], following = peek(p + 1, end)
        cdef bint apart = p == self.text or not (is_alnum(p[-1]) or p == self.copied)
        cdef int slot = NOTHING
        if following == b' ' and c not in b'{[/\2':
            return p + 2
        if c >= 128 and c != 0xEF:
            p += 1
            while peek(p, end) >= 128 and p[0] != 0xEF and not is_accented(p, end):
                p += 1
            return p
        if c in b'-+' and apart and is_digit(following) and (stop := self.number(p, p + 1)):
            return stop
        if c in b'<~' and apart and is_digit(following) and (stop := quantity_end(p + 1, end, &slot)) and slot >= TIME:
            return self.replace(p, stop, slot)
        if c == b'<' and starts_with(p, end, b"<*>"):  # as text it would make a template that takes anything
            return self.replace(p, p + 3, ID)
        if c in b'/.~\\' and apart and not (p > self.text and p[-1] == b'<') and starts_path(p, p, end):
            return self.path(p)
        if c == b':' and apart and (stop := colon_address_end(p, end, &slot)):
            return self.replace(p, stop, slot)
        if c in b'{[' and not (p == self.text and following == b'"') and (stop := payload_end(p, end)):
            return self.replace(p, stop, DATA)
        if c == 2:  # the decoder puts a record's own values between STX and ETX
            stop = <Text>memchr(p, 3, end - p)
            return self.replace(p, stop + 1 if stop else end, DATA)
        if c == 0xEF and is_wide_digit(p, end):
            return self.replace(p, p + 3, NUM)
        return p + 1
