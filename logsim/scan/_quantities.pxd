from logsim.scan._bytes cimport Text

cdef enum Kind:
    NUMBER, SECONDS, BYTES

cdef struct Unit:
    Kind kind
    double times, over  # apart, so that `250 ms` is exactly 0.25

cdef struct Quantity:
    Kind kind  # NUMBER where it has no unit
    double value


cdef Text read_quantity(Text p, Text end, Quantity* found) noexcept
cdef Text read_clock_span(Text p, Text end, Quantity* found) noexcept
cdef Unit unit_named(Text p, Text end) noexcept
