from logsim.scan._bytes cimport Text

cdef enum Level:
    UNKNOWN, DEBUG, INFO, WARN, ERROR, FATAL

cdef struct Header:
    Text message  # where the message starts; it runs to the end of the line
    Level level
    Text service, service_end  # a syslog tag or application name, or NULL
    bint timestamped

cdef Header find_header(Text line, Text end) noexcept
