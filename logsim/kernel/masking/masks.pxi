# Replaces the values in a message with typed slots, in one pass over its layout.

cdef const char* SLOT_TEXTS = (  # eight bytes each, in the order of the kinds
    b"        <NUM>   <HEX>   <ID>    <UUID>  <IP>    <MAC>   <HOST>  "
    b"<EMAIL> <URL>   <PATH>  <KEY>   <SOME>  <TIME>  <SIZE>  <DATA>  <CUT>   "
)


cdef inline bint is_ordinary(Text word, Text stop, Text end) noexcept:
    """Most words are letters that are too few for an id, cannot start a date, and end there."""
    if peek(stop, end) not in b' ,=)]\0' and not (stop[0] == b':' and peek(stop + 1, end) == b' '):
        return False
    if stop - word >= (12 if stop - word > 1 and word[1] > b'f' else 8):  # eight could be hex
        return False
    return not (is_upper(word[0]) and timestamp_end(word, end))


cdef inline bint are_alike(int earlier, int later) noexcept:
    if NUM <= earlier <= HEX:
        return NUM <= later <= HEX
    return later != NO_SLOT and later == earlier or earlier == DATA and later == CUT


@cython.final
cdef class Masker:
    """Every digit in `text` reads 0, so a rule that needs a digit's value must have the layout reveal it."""

    def __cinit__(self):
        self.layout = Layout()

    def __dealloc__(self):
        PyMem_Free(self.output)
        PyMem_Free(self.replacements)

    def edits_for(self, str message):
        """What masking does to `message`, as (start, stop, replacement) in characters."""
        cdef bytes data = message.encode()
        self.layout.read(data, <Text>data + len(data))
        self.mask()
        result, byte, character = [], 0, 0
        for done in self.replacements[:self.count]:
            first = character + len(data[byte:done.start].decode())
            byte, character = done.stop, first + len(data[done.start:done.stop].decode())
            result.append((first, character, self.output[done.slot_start:done.slot_stop].decode()))
        return result

    cdef Digest mask(self) except *:
        """Masks the message that `layout` has read. Leaves the result in `output`, `length` bytes long."""
        self.text, self.end = self.layout.text, self.layout.end
        self.reserve(self.end - self.text)
        self.status = NULL
        if find_request(self.text, self.end, &self.request):
            self.status = status_of(self.text, self.end, &self.request, self.layout)
        self.keeps_words = self.has_dropped_words = False
        self.run()
        if self.has_dropped_words and not self.has_words():  # or unrelated messages would share a template of slots
            self.keeps_words = True
            self.run()
        if memchr(self.output, b'0', self.length):
            self.restore_digits()
        cdef Digest digest = digest_of(self.output, self.output + self.length)
        return Digest(~digest.low, digest.high)  # `exit code 0` is a layout too, and the caches hold both kinds of key

    cdef Py_ssize_t origin(self, Py_ssize_t place, bint is_start) noexcept:
        """The place in the message of a token's start or end in the masked text."""
        cdef Py_ssize_t low = 0, high = self.count, middle
        while low < high:  # finds the first replacement that is not before the place
            middle = (low + high) // 2
            if self.replacements[middle].slot_start < place + is_start:
                low = middle + 1
            else:
                high = middle
        if not low:
            return place
        cdef Replacement* last = &self.replacements[low - 1]
        if place < last.slot_stop:
            return last.start if is_start else last.stop
        return last.stop + place - last.slot_stop

    cdef int reserve(self, Py_ssize_t length) except -1:
        """Each byte can make one replacement, of up to seven bytes."""
        if length < self.room:
            return 0
        PyMem_Free(self.output)
        PyMem_Free(self.replacements)
        self.room = length + 256
        self.output = <unsigned char*>PyMem_Malloc(7 * self.room + 64)
        self.replacements = <Replacement*>PyMem_Malloc((self.room + 8) * sizeof(Replacement))
        if not (self.output and self.replacements):
            self.room = 0
            raise MemoryError
        return 0

    cdef int run(self) except -1:
        self.copied, self.count, self.may_join, self.has_open_slots = self.text, 0, False, False
        self.scan(self.text)
        if self.has_open_slots:
            self.write()
            judge_slots(self.layout, self.output, self.output + self.length, self.replacements, self.count)
        self.join_lists()
        self.write()
        return 0

    cdef int scan(self, Text p) except -1:
        cdef Text end = self.end, after
        while p < end:
            if p[0] == b' ':
                p += 1
            elif end - p >= 17 and p[2] == b' ' and p[5] == b' ' and (after := hex_dump_end(p, end)):
                p = self.replace(p, after, HEX)
            elif is_letter(p[0]):
                after = skip_letters(p, end)
                p = after if is_ordinary(p, after, end) else self.word(p, after)
            elif is_digit(p[0]) or p[0] == b'_' or is_accented(p, end):
                p = self.word(p, skip_digits(p, end))
            else:
                p = self.punctuation(p)
        return 0

    cdef void join_lists(self) noexcept:
        """A list of any length, or a value said again in brackets, is one slot. A value that is kept has none."""
        cdef Py_ssize_t place, count = 0
        cdef Replacement* last = NULL
        cdef Replacement* slot
        cdef Text start, gap
        cdef bint is_restated
        for place in range(self.count):
            slot = &self.replacements[place]
            if slot.kind == KEPT:
                continue
            if last and slot.may_join and are_alike(last.kind, slot.kind):
                start, gap = self.text + slot.start, self.text + last.stop
                is_restated = (
                    slot.kind >= TIME and start - gap == 2 and start[-1] == b'(' and self.text[slot.stop] == b')'
                )
                is_restated &= place + 1 == self.count or slot[1].start > slot.stop
                if is_restated or skip_spaces(gap + (peek(gap, start) == b','), start) == start:
                    last.stop, last.kind = slot.stop + is_restated, max(last.kind, slot.kind)
                    continue
            last = &self.replacements[count]
            last[0], count = slot[0], count + 1
        self.count = count

    cdef void write(self) noexcept:
        cdef Py_ssize_t place, copied = 0, length = 0
        cdef Replacement* slot
        cdef uint64_t slot_text
        for place in range(self.count):
            slot = &self.replacements[place]
            memcpy(self.output + length, self.text + copied, slot.start - copied)
            slot.slot_start = length + slot.start - copied
            slot_text = load(<Text>SLOT_TEXTS + 8 * slot.kind, <Text>SLOT_TEXTS + 8 * slot.kind + 8)
            memcpy(self.output + slot.slot_start, &slot_text, 8)
            slot.slot_stop = length = slot.slot_start + run_length(lanes(slot_text, 33, 127))
            copied = slot.stop
        memcpy(self.output + length, self.text + copied, self.end - self.text - copied)
        self.length = length + self.end - self.text - copied

    cdef bint has_words(self) noexcept:
        cdef Py_ssize_t place = 0, number
        for number in range(self.count + 1):
            while place < (self.replacements[number].slot_start if number < self.count else self.length):
                if is_letter(self.output[place]) or 0xC3 <= self.output[place] <= 0xED:
                    return True
                place += 1
            if number < self.count:
                place = self.replacements[number].slot_stop
        return False

    cdef void restore_digits(self) noexcept:
        """Puts back the digits, and the letters of hex ids, that no slot has replaced."""
        cdef unsigned char* p = self.output
        cdef Text end = p + self.length, source
        cdef Py_ssize_t length
        while p := <unsigned char*>memchr(p, b'0', end - p):
            length = 1
            while peek(p + length, end) in b'0a':
                length += 1
            source = self.text + self.origin(p - self.output, True)
            length = min(length, self.end - source)
            memcpy(p, self.layout.reveal(source, source + length), length)
            p += length

    cdef Text replace(self, Text start, Text stop, int slot) noexcept:
        if slot in (ID, URL, PATH) and names_secret(self.text, start, stop, self.end):
            slot = KEY  # so that the value after it is still known for a secret
        self.replacements[self.count] = Replacement(
            start - self.text, stop - self.text, 0, 0, slot, False, self.may_join
        )
        self.copied, self.count, self.may_join = stop, self.count + 1, True
        return stop

    cdef Text replace_value(self, Text start, Text stop, int slot) noexcept:
        """A number or a code. If it may say how things went, its slot is left open for the judge."""
        cdef Replacement* last = &self.replacements[self.count - 1] if self.count else NULL
        cdef bint ends_request = last and start - self.copied <= 5 and (
            last.kind == URL or last.kind == NUM and follows_protocol(self.text, self.text + last.start)
        )
        self.replace(start, stop, slot)
        if ends_request or may_tell_outcome(self.text, start, stop, self.end):
            self.replacements[self.count - 1].is_open = self.has_open_slots = True
        return stop

    cdef Text status_end(self) noexcept:
        """A request's status stays if it is bad. So does the first digit of one that is not in use."""
        cdef Text start = self.status
        if is_bad_status(self.layout, start):
            return start + 3
        return self.replace(start + (self.layout.reveal(start, start + 1)[0] >= b'4'), start + 3, NUM)

    cdef Text word(self, Text start, Text run_end) except NULL:
        """`run_end` is where the letters or the digits at `start` end."""
        cdef Text end = self.end, stop
        cdef unsigned char mark = peek(run_end, end)
        cdef int slot = NO_SLOT
        cdef Word word
        if start == self.status:
            return self.status_end()
        if run_end - start <= 4 and (mark == b':' or is_alnum(mark)) and (stop := colon_address_end(start, end, &slot)):
            return self.replace(start, stop, slot)
        if mark == b'.' and is_digit(start[0]) and (stop := ipv4_end(start, end)):
            return self.replace(start, stop, IP)
        if start[0] <= b'Z' and (stop := timestamp_end(start, end)):
            return self.replace(start, stop, TIME)
        if run_end - start == 2 and (stop := self.iban(start, mark)):
            return stop
        if mark in b'+/' and (stop := random_token_end(start, end)):
            return self.replace(start, stop, ID)
        if is_digit(start[0]) and (stop := self.number(start, start)):
            return stop
        read_word(start, end, &word)
        cdef unsigned char following = peek(word.stop, end)
        if following == b':' and starts_with(word.stop, end, b"://"):
            if self.keeps_route(start):
                return self.route()
            return self.replace(start, url_end(start, word.stop, end, start[-1] if start > self.text else 0), URL)
        if following in b'+/' and word.stop > run_end and (stop := random_token_end(start, end)):
            return self.replace(start, stop, ID)
        if following in b"@+%'" and (stop := email_end(word.stop, end)):
            return self.replace(start, stop, EMAIL)
        if following in b'/:\\' and starts_path(start, word.stop, end):
            return self.path(start)
        if following in b'([{' and (stop := dump_end(start, word.stop, end)):
            return self.payload(word.stop + 1, stop, stop == end)
        slot = word_slot(start, &word, end)
        if not slot and word.digits and starts_with(word.stop, end, b"=\2") and word.stop[-1 - word.digits] in b'_-':
            slot = ID  # JSON that is keyed by data: `user_17`
        if slot in (ID, HEX) and word.digits:
            return self.id(start, word.stop, slot)
        return self.replace(start, word.stop, slot) if slot else word.stop

    cdef inline Text iban(self, Text start, unsigned char mark) noexcept:
        """`start` is at the country in `GB82 WEST ...`, and at the check digits in `GB 82 WEST ...`."""
        cdef Text country = start if is_digit(mark) else NULL, stop
        if mark == b' ' and is_digit(start[0]) and start - self.copied >= 3 and is_upper(start[-3]):
            country = country_before(self.text, start)
        if not country or country < self.copied or not (stop := lettered_iban_end(country, self.end)):
            return NULL
        if holds_bad_word(country, stop):
            return NULL
        return self.replace(country, stop, ID)

    cdef Text id(self, Text start, Text stop, int slot) noexcept:
        """A word with digits in it."""
        cdef Text p, digits
        cdef bint is_code = looks_like_code(start, stop)
        if is_known_name(self.layout, start, stop) or is_code and has_code_prefix(start, stop):
            return stop
        if slot == ID and (p := failure_ending(start, stop)):
            self.replace(start, p, slot)
            return stop
        self.has_dropped_words |= slot == ID
        if slot == HEX or not ((self.keeps_words or holds_failure(start, stop)) and is_numbered_name(start, stop)):
            return self.replace_value(start, stop, slot) if is_code else self.replace(start, stop, slot)
        p = start
        while digits := <Text>memchr(p, b'0', stop - p):
            p = self.replace(digits, skip_digits(digits, stop), NUM)
        return stop

    cdef Text number(self, Text start, Text first_digit) noexcept:
        cdef int slot = NUM
        cdef Text stop = quantity_end(first_digit, self.end, &slot)
        if not stop:
            return NULL
        if slot == NUM or slot == SIZE and start[0] == b'-' or slot == TIME and is_digit(stop[-1]):  # `42S02` is a code
            return self.replace_value(start, stop, slot)
        return self.replace(start, stop, slot)

    cdef Text path(self, Text start) noexcept:
        if self.keeps_route(start):
            return self.route()
        cdef Text stop = path_end(start, self.end), program = program_start(start, stop, self.end)
        if program:
            self.replace(start, program, PATH)
            return stop
        return self.replace(start, stop, PATH) if stop - start > 1 or follows_method(self.text, start) else start + 1

    cdef bint keeps_route(self, Text start) noexcept:
        """An access log's line does. A message that names the status does not, nor does a client's URL."""
        if start != self.request.target or self.request.is_keyed or self.request.route_end > self.end:
            return False
        if start != self.request.route and not starts_with(self.request.route_end, self.end, b" HTTP/"):
            return False
        if self.status:
            return not is_named_status(self.text, self.status, &self.request)
        return self.end - self.request.route_end <= 1

    cdef Text route(self) noexcept:
        """Keeps the route, and nothing else that the client chose."""
        cdef Text p = self.request.route, stop = self.request.route_end, end = self.end, segment, name_end
        if self.request.target < p:
            self.replace(self.request.target, p, URL)
        while p < stop and p[0] == b'/':
            segment = p = p + 1
            while p < stop and p[0] not in b'/?#;':
                p += 1
            name_end = action_start(segment, p)
            if not is_route_name(self.layout, segment, name_end):
                self.replace(segment, name_end, ID)
        if p < stop:
            self.replace(p, stop, NO_SLOT)
        if not starts_with(stop, end, b" HTTP/"):
            return stop
        p = stop + 6
        while peek(p, end) in b'0.':
            p += 1
        if p > stop + 6:
            self.replace(stop + 6, p, NUM)
        self.may_join = False
        if peek(p, end) != b'"':
            return p
        if self.status and self.status == status_after_version(stop, end):
            p = self.status_end()
        elif starts_with(p, end, b'" "') and self.status < p:
            p += 1
        else:
            return p
        self.may_join = False
        return self.replace(p + 1, end, DATA) if end - p > 1 else p  # the size, the referrer, the browser

    cdef Text payload(self, Text start, Text stop, bint is_cut) except NULL:
        """One slot; or, if it states a failure, the pairs that do so with a slot on each side."""
        cdef Text ellipsis = last_ellipsis_end(start, stop) if is_cut else NULL
        if ellipsis:  # the logger cut the payload, and the message goes on
            stop = ellipsis
        cdef ReplyOutcome outcome = reply_outcome(self.layout, start, stop)
        cdef Pair first = outcome.verdict, second = outcome.cause
        if second.start and (not first.start or second.start < first.start):
            first, second = second, first
        self.has_dropped_words = True
        if self.keeps_words and not first.start:
            first = first_key(start, stop)
        if first.start:
            start = self.up_to_pair(start, first)
        if second.start and second.start >= start:
            start = self.up_to_pair(start, second)
        return self.replace(start, stop, CUT if is_cut and ellipsis in (NULL, self.end) else DATA)

    cdef Text up_to_pair(self, Text start, Pair pair) except NULL:
        """A slot, and then the pair with its value masked like any text."""
        cdef Text end = self.end
        self.replace(start, pair.start, DATA)
        self.end = pair.value_end
        self.scan(pair.start)
        self.end, self.may_join = end, False
        return max(pair.stop, self.copied)

    cdef Text punctuation(self, Text p) except NULL:
        cdef Text end = self.end, stop
        cdef unsigned char c = p[0], following = peek(p + 1, end)
        cdef bint apart = p == self.text or not (is_alnum(p[-1]) or p == self.copied)
        cdef int slot = NO_SLOT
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
            return self.payload(p, min(stop + 1, end), stop == end)
        if c == 2:  # the decoder puts a record's own values between STX and ETX
            stop = <Text>memchr(p, 3, end - p)
            stop = stop + 1 if stop else end
            return self.payload(p, stop, False) if following in b'{[' else self.replace(p, stop, DATA)
        if c == 0xEF and is_wide_digit(p, end):
            return self.replace(p, p + 3, NUM)
        return p + 1
