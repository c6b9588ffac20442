# Reads a number, a duration as seconds, or a size as bytes.

KINDS = ("number", "seconds", "bytes")  # in the order of QuantityKind

_UNITS = [(KINDS.index(kind), unit) for kind, units in UNITS_BY_KIND.items() for unit in units]
cdef WordTable UNIT_NAMES = WordTable({place: unit.names for place, (_, unit) in enumerate(_UNITS, 1)})
cdef Unit* UNITS = <Unit*>PyMem_Calloc(len(_UNITS) + 1, sizeof(Unit))  # the first stands for none
if not UNITS:
    raise MemoryError

for place, (kind, unit) in enumerate(_UNITS, 1):
    UNITS[<int>place] = Unit(kind, unit.times, unit.over)

cdef double LARGEST = 1e30  # so that no sum overflows

cdef struct Decimal:
    double digits
    int exponent


cdef Unit unit_named(Text p, Text end) noexcept nogil:
    """`times` is 0 for a word that is no unit."""
    if end - p == 1 and p[0] in b'KMG':
        return Unit(BYTES, 1 << (10 if p[0] == b'K' else 20 if p[0] == b'M' else 30), 1)
    return UNITS[UNIT_NAMES.get(p, end) if 0 < end - p <= 12 else 0]


cdef inline Text add_digits(Text p, Text end, Decimal* number) noexcept nogil:
    while p < end and is_digit(p[0]):
        number.digits, p = number.digits * 10 + (p[0] - 48), p + 1
    return p


cdef Text read_decimal(Text p, Text end, Decimal* number) noexcept nogil:
    """`12`, `1,234.5`, `1.5e-3`"""
    cdef Text start = p, fraction
    cdef Decimal power = Decimal(0, 0)
    number[0] = Decimal(0, 0)
    p = add_digits(p, end, number)
    if 0 < p - start <= 3:
        while peek(p, end) == b',' and skip_digits(p + 1, end) == p + 4:
            p = add_digits(p + 1, end, number)
    if peek(p, end) == b'.' and is_digit(peek(p + 1, end)):
        fraction, p = p + 1, add_digits(p + 1, end, number)
        number.exponent = fraction - p
    if p == start:
        return NULL
    if peek(p, end) in b'eE':
        start = p + 1 + (peek(p + 1, end) in b'+-')
        if is_digit(peek(start, end)) and skip_digits(start, end) - start <= 3:
            p = add_digits(start, end, &power)
            number.exponent += <int>(-power.digits if start[-1] == b'-' else power.digits)
    return p


cdef inline double scaled(Decimal number, Unit unit) noexcept nogil:
    """With one rounding in the usual case, so that a value on a bucket's bound stays on it."""
    if -16 < number.exponent <= 0:
        return number.digits * unit.times / (unit.over * POWERS_OF_TEN[-number.exponent])
    return number.digits * unit.times * pow(10, number.exponent) / unit.over


cdef Text read_unit(Text p, Text end, Unit* unit) noexcept nogil:
    cdef Text start = p + (peek(p, end) == b' ')
    cdef int length
    if peek(start, end) >= 0xE4:  # Chinese, in which no space ends a word
        for length in range(9, 0, -3):
            if end - start >= length:
                unit[0] = unit_named(start, start + length)
                if unit.times:
                    return start + length
        return NULL
    p = skip_letters(start + 2 * (peek(start, end) in (0xC2, 0xCE) and end - start > 2), end)
    unit[0] = unit_named(start, p)
    return p if unit.times else NULL


cdef Text read_iso_duration(Text p, Text end, Quantity* found) noexcept nogil:
    """What follows the `PT` of `PT1M3.5S`, as Java prints a duration."""
    cdef Decimal number
    cdef Text stop, last = NULL
    found[0] = Quantity(SECONDS, 0)
    while (stop := read_decimal(p, end, &number)) and peek(stop, end) in b'HMS':
        found.value += scaled(number, Unit(SECONDS, 3600 if stop[0] == b'H' else 60 if stop[0] == b'M' else 1, 1))
        p = last = stop + 1
    return last if found.value < LARGEST else NULL


cdef Text read_quantity(Text p, Text end, Quantity* found) noexcept nogil:
    """The end of the longest one at `p`, or NULL. A duration's parts add up: `1m3s`, `1 h 30 min`, `1分30秒`."""
    cdef Decimal number
    cdef Unit unit, smaller
    cdef Text stop
    if starts_with(p, end, b"PT"):
        return read_iso_duration(p + 2, end, found)
    cdef bint is_negative = peek(p, end) == b'-'
    if not (p := read_decimal(p + (peek(p, end) in b'+-<~'), end, &number)):
        return NULL
    if p < end and (stop := read_unit(p, end, &unit)):
        p = stop
    else:
        unit = Unit(UNITLESS, 1, 1)
    found[0] = Quantity(unit.kind, scaled(number, unit))
    while unit.kind == SECONDS and p < end and (stop := read_decimal(p + (p[0] == b' '), end, &number)):
        stop = read_unit(stop, end, &smaller)
        if not stop or smaller.kind != SECONDS or smaller.times * unit.over >= unit.times * smaller.over:
            break
        p, unit = stop, smaller
        found.value += scaled(number, unit)
    if not found.value < LARGEST:
        return NULL
    if is_negative:
        found.value = -found.value
    if unit.kind != UNITLESS and starts_with(p, end, b" (") and (stop := read_decimal(p + 2, end, &number)):
        if (stop := read_unit(stop, end, &smaller)) and smaller.kind == unit.kind and peek(stop, end) == b')':
            return stop + 1  # said again, as in `2048 bytes (2 KB)`
    return p


cdef Text read_clock_span(Text p, Text end, Quantity* found) noexcept nogil:
    """`0:01:03.5`, as Python and .NET print a duration. Only its context tells it from a time of day."""
    cdef Decimal number
    cdef int part
    found[0] = Quantity(SECONDS, 0)
    for part in range(3):
        if not (p := read_decimal(p, end, &number)) or part < 2 and peek(p, end) != b':':
            return NULL
        found.value, p = found.value * 60 + scaled(number, Unit(SECONDS, 1, 1)), p + (part < 2)
    return p if found.value < LARGEST else NULL


def quantity(str text not None):
    """The kind and the value of a text that is one quantity and nothing else; or None."""
    cdef bytes data = text.strip().encode(errors="replace")
    cdef Text start = data, end = start + len(data)
    cdef Quantity found
    return (KINDS[found.kind], found.value) if read_quantity(start, end, &found) == end else None
