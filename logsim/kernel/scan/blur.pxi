# A message's layout: its text with each digit made 0 and its hex ids normalised.
#
# The masker reads only the layout, and must call `reveal` to see what was blurred. So two messages are masked alike if
# they have the same layout and the same bytes in the windows that were revealed.

cdef extern from *:
    """
    /* In C for its vector types. Copies sixteen bytes, with each digit made 0. */
    static inline void copy_blurred(unsigned char* to, const unsigned char* from) {
        typedef unsigned char __attribute__((vector_size(16))) Bytes;
        Bytes bytes;
        memcpy(&bytes, from, 16);
        bytes &= ~((Bytes)(bytes - '0' < 10) & 15);
        memcpy(to, &bytes, 16);
    }
    """
    void copy_blurred(unsigned char*, Text) noexcept nogil


cdef Text blur(Text text, Text end, unsigned char* layout) noexcept nogil:
    """Writes the text's layout, and returns its end."""
    cdef Py_ssize_t length = end - text, place
    if length < 16:
        for place in range(length):
            layout[place] = b'0' if is_digit(text[place]) else text[place]
    else:
        for place in range(0, length, 16):
            place = min(place, length - 16)
            copy_blurred(layout + place, text + place)
    normalise_ids(text, end, layout)
    return layout + length


def layout_of(bytes text not None):
    cdef bytearray layout = bytearray(len(text))
    blur(text, <Text>text + len(text), layout)
    return bytes(layout)


cdef void add_window(Windows* windows, Window added) noexcept nogil:
    """Joins windows that touch. If there are too many, the nearest two become one that spans both."""
    cdef Window[MAX_WINDOWS + 1] merged
    cdef Window window
    cdef int count = 0, place, nearest = 1
    for window in windows.each:
        if window.stop and window.stop < added.start:
            merged[count] = window
            count += 1
        elif window.stop and window.start <= added.stop:
            added = Window(min(window.start, added.start), max(window.stop, added.stop))
    merged[count] = added
    count += 1
    for window in windows.each:
        if window.start > added.stop:
            merged[count] = window
            count += 1
    if count > MAX_WINDOWS:
        for place in range(2, count):
            if merged[place].start - merged[place - 1].stop < merged[nearest].start - merged[nearest - 1].stop:
                nearest = place
        merged[nearest].start, count = merged[nearest - 1].start, count - 1
        for place in range(nearest, count + 1):
            merged[place - 1] = merged[place]
    for place in range(MAX_WINDOWS):
        windows.each[place] = merged[place] if place < count else Window(0, 0)


@cython.final
cdef class Layout:
    def __dealloc__(self):
        PyMem_Free(self.text)

    cdef int read(self, Text message, Text end) except -1:
        """The message must outlive its layout's use."""
        cdef Py_ssize_t length = end - message
        if length >= self.room:
            grown = <unsigned char*>PyMem_Realloc(self.text, 2 * length + 256)
            if not grown:
                raise MemoryError
            self.text, self.room = grown, 2 * length + 256
        self.message, self.end = message, blur(message, end, self.text)
        self.text[length] = 0
        self.digest = digest_of(self.text, self.end)
        memset(&self.revealed, 0, sizeof(Windows))
        return 0

    cdef Text reveal(self, Text start, Text stop) noexcept nogil:
        """The message's own bytes for a piece of the layout."""
        if start < stop and stop - self.text <= LONGEST_LAYOUT:
            add_window(&self.revealed, Window(start - self.text, stop - self.text))
        return self.message + (start - self.text)

    cdef Digest digest_with(self, Windows* windows) noexcept nogil:
        """Stands for the layout together with what the message has in these windows."""
        cdef Digest digest = self.digest
        cdef Window window
        for window in windows.each:
            if not window.stop:
                break
            digest = joined(digest, digest_of(self.message + window.start, self.message + window.stop))
            digest.high += window.start
        return digest
