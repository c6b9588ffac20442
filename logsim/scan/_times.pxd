from logsim.scan._bytes cimport Text

cdef struct Stamp:  # a timestamp's parts as they are written; nothing has checked their ranges
    int[3] date
    const char* orders  # the ways to read `date`, the usual one first: "mdy dmy". NULL if there is no date
    bint has_year, has_clock, has_offset
    int hour, offset  # the offset is in seconds east of UTC
    double seconds  # past the hour
    Text zone, zone_end  # a name such as Asia/Shanghai, or NULL

cdef Text read_timestamp(Text p, Text end, Stamp* stamp) noexcept
cdef Text timestamp_end(Text p, Text end) noexcept
