from logsim.scan._blur cimport Layout
from logsim.scan._bytes cimport Text
from logsim.scan._keys cimport Key

cdef struct Request:
    Text target  # a route, or a URL
    Text route, route_end
    bint is_keyed  # written as `path=/cart`, not after a method


cdef bint is_http_method(Text word, Text end) noexcept
cdef bint follows_method(Text text, Text route) noexcept
cdef bint find_request(Text text, Text end, Request* request) noexcept
cdef bint holds_request(Text text, Text end) noexcept
cdef bint names_status(Text text, Key key) noexcept
cdef Text status_after_version(Text route_end, Text end) noexcept
cdef bint is_named_status(Text text, Text p, Request* request) noexcept
cdef Text status_of(Text text, Text end, Request* request, Layout layout) noexcept
cdef Text first_status(Text text, Text end) noexcept
