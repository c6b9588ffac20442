# The exact cache: from a message to its template. It only accelerates.
#
# A message is looked up by its layout, which spares masking it; failing that, by its masked text.

cdef enum:
    MAX_INVALIDATIONS = 4096
    CACHE_LOOKAHEAD = 8  # events whose entries are on their way from memory

cdef Digest UNKNOWN_LAYOUT = Digest(0, 0)

cdef struct Invalidation:
    uint64_t signature, compared_bits


cdef inline Template seen(Template template, double now):
    cdef Template current = template.resolved()
    current.hits += 1
    current.last_seen = max(current.last_seen, now)
    return template


@cython.final
cdef class TemplateCache:
    """`miner.template_for(masked text, label, now)` is asked on a miss. It also returns the text's signature, or
    None for an answer that must not be kept. `with_own_masks` gets each message that `own_rules` passes.
    `masked_with_secrets(message)` gives the text to use instead, where the masks would uncover a secret."""

    cdef Masker masker
    cdef CacheTable by_layout, by_masked  # apart, or a flood of layouts would push out the answers that cost most
    cdef Prefilter own_rules
    cdef object with_own_masks, masked_with_secrets
    cdef PinMatcher pins
    cdef public list pinned  # the template for each of their patterns
    cdef Invalidation[MAX_INVALIDATIONS] invalidations  # each entry is checked against the new ones when next used
    cdef Py_ssize_t invalidation_count
    cdef bint is_on

    def __cinit__(
        self, Prefilter own_rules not None, with_own_masks, masked_with_secrets, PinMatcher pins not None, bint is_on
    ):
        self.masker, self.own_rules, self.is_on = Masker(), own_rules, is_on
        self.by_layout, self.by_masked = CacheTable(), CacheTable()
        self.with_own_masks, self.masked_with_secrets, self.pins = with_own_masks, masked_with_secrets, pins

    def invalidate(self, uint64_t signature, bint takes_words):
        """The answer may have changed for a message that has these words, and with `takes_words` any others too."""
        if self.invalidation_count == MAX_INVALIDATIONS:  # starting again also lets go of evicted templates
            self.by_layout.clear()
            self.by_masked.clear()
            self.invalidation_count = 0
        cdef uint64_t compared_bits = signature if takes_words else ~(<uint64_t>0)
        self.invalidations[self.invalidation_count] = Invalidation(signature, compared_bits)
        self.invalidation_count += 1

    def assign(self, miner, EventBatch batch not None, double now):
        """A template for each event."""
        cdef Event* event
        cdef Py_ssize_t place
        cdef list templates = [None] * batch.count
        for place in range(batch.count):
            event = &batch.events[min(place + CACHE_LOOKAHEAD, batch.count - 1)]
            self.by_layout.prefetch(event.layout)
            prefetch(event.message)  # another core may have read it
            event = &batch.events[place]
            template = self.find(miner, event.message, event.message + event.length, event.layout, event.label, now)
            templates[place] = seen(template, now)
        return templates

    def assign_one(self, miner, bytes message not None, double now):
        return seen(self.find(miner, message, <Text>message + len(message), UNKNOWN_LAYOUT, -1, now), now)

    cdef inline Template find(self, miner, Text message, Text end, Digest known, long long label, double now):
        cdef bytes changed
        if not self.own_rules.may_match(message, end):
            return self.look_up(miner, message, end, known, label, now, True)
        if self.pins.count:
            self.masker.layout.read(message, end)
            if (pinned := self.pin_for(miner, message, end, now)) is not None:
                return pinned
        changed = (<str?>self.with_own_masks(str_of(Span(message, end)))).encode()
        return self.look_up(miner, changed, <Text>changed + len(changed), UNKNOWN_LAYOUT, label, now, False)

    cdef inline Template pin_for(self, miner, Text message, Text end, double now):
        """After the message's layout has been read."""
        cdef int number = self.pins.first_match(self.masker)
        if number < 0:
            return None
        cdef Template pinned = self.pinned[number]
        if pinned.first_seen == INFINITY:
            miner.date_pin(pinned, str_of(Span(message, end)), now)
        return pinned

    cdef Template look_up(self, miner, Text message, Text end, Digest known, long long label, double now, bint is_raw):
        """`known` is the reader's digest of the layout, if it has one. On a hit it spares reading the message.

        Pins are matched only against a message that `is_raw`, so the layouts of the others are kept apart.
        """
        cdef Template template
        if known.low:
            self.masker.layout.message, self.masker.layout.digest = message, known
        else:
            self.masker.layout.read(message, end)
            self.masker.layout.digest.high += not is_raw
        cdef CacheEntry* entry = self.by_layout.get_by_layout(self.masker.layout)
        if self.is_valid(entry):
            return <Template>entry.value
        if known.low:
            self.masker.layout.read(message, end)
            self.masker.layout.digest = known
        if self.pins.count and is_raw and (template := self.pin_for(miner, message, end, now)) is not None:
            if self.is_on:
                self.stamp(self.by_layout.put_by_layout(self.masker.layout, template), 0)
            return template
        cdef Digest masked = self.masker.mask()
        cdef uint64_t signature
        safer = self.masked_with_secrets(str_of(Span(message, end))) if may_uncover_secret(self.masker) else None
        if not safer and self.is_valid(entry := self.by_masked.get(masked)):
            template, signature = <Template>entry.value, entry.signature
        else:
            text = safer or self.masker.output[:self.masker.length].decode("utf-8", "replace")
            template, answer = miner.template_for(text, label, now)
            if answer is None or not self.is_on:
                return template
            signature = answer
            if not safer:  # other messages have this masked text, and no secret
                self.stamp(self.by_masked.put(masked, template), signature)
        self.stamp(self.by_layout.put_by_layout(self.masker.layout, template), signature)
        return template

    cdef inline void stamp(self, CacheEntry* entry, uint64_t signature) noexcept:
        if entry:
            entry.signature, entry.checked = signature, self.invalidation_count

    cdef inline bint is_valid(self, CacheEntry* entry) noexcept:
        if not (entry and entry.value):
            return False
        while entry.checked < self.invalidation_count:
            invalidation = &self.invalidations[entry.checked]
            if entry.signature & invalidation.compared_bits == invalidation.signature:
                return False
            entry.checked += 1
        return not (<Template>entry.value).removed
