"""An HTTP request's method, route and status."""

from libc.string cimport memchr

from logsim.scan._bytes cimport *
from logsim.scan._word_table cimport WordTable

from logsim.vocabulary import HTTP_METHODS

cdef WordTable METHODS = WordTable({1: " ".join(HTTP_METHODS)})


cdef bint is_http_method(Text word, Text end) noexcept:
    return end - word >= 3 and is_upper(word[1]) and METHODS.get(word, end) != 0


cdef Text http_status_after(Text route_end, Text end) noexcept:
    """The status that follows the route in an access log: ` HTTP/1.1" 200`, ` 200`."""
    cdef Text p = route_end
    if starts_with(p, end, b" HTTP/"):
        p += 6
        while is_digit(peek(p, end)) or peek(p, end) == b'.':
            p += 1
    p += peek(p, end) == b'"'
    if peek(p, end) != b' ' or skip_digits(p + 1, end) - p != 4 or not b'1' <= p[1] <= b'5':
        return NULL
    return p + 1 if peek(p + 4, end) <= 32 else NULL


cdef bint follows_method(Text text, Text route) noexcept:
    """Whether an HTTP method, and then spaces or a quote, come before `route` in the text."""
    cdef Text method_end = route - (route > text and route[-1] == b'"')
    while method_end > text and method_end[-1] == b' ':
        method_end -= 1
    cdef Text method = method_end
    while method > text and method_end - method < 8 and is_upper(method[-1]):
        method -= 1
    return method_end < route and is_http_method(method, method_end)


cdef bint holds_request(Text text, Text end) noexcept:
    """A method and then a route, anywhere in the text."""
    cdef Text p = text
    while (p := <Text>memchr(p, b'/', end - p)) and not follows_method(text, p):
        p += 1
    return p != NULL


cdef Text first_status(Text p, Text end) noexcept:
    """Access logs put the status in any column, but before the sizes: it is the first number that could be one."""
    cdef Text start = p, stop
    cdef int code
    while p < end:
        stop = skip_digits(p, end)
        if stop - p == 3 and (p == start or p[-1] in b' =[(|\t') and peek(stop, end) in b' ,])|\t\0':
            code = (p[0] - 48) * 100 + (p[1] - 48) * 10 + p[2] - 48
            if 200 <= code <= 208 or 300 <= code <= 308 or 400 <= code <= 431 or 499 <= code <= 530 or code == 101:
                if not (starts_with(stop, end, b" ms") or starts_with(stop, end, b" bytes")):
                    return p
        p = min(stop + 1, end)
        while p < end and not (is_digit(p[0]) and p[-1] in b' =[(|\t'):
            p += 1
    return NULL
