# An HTTP request's method, route and status, wherever they stand in a message.

cdef enum:
    METHOD_WORD = 1, ROUTE_KEY, STATUS_KEY, CODE_KEY, REPLY_WORD, LINK, OTHER_SERVER, MEASURE_WORD

cdef WordTable REQUEST_WORDS = WordTable({
    METHOD_WORD: listed("http_methods"),
    ROUTE_KEY: listed("route_keys"),
    STATUS_KEY: listed("status_keys"),
    CODE_KEY: listed("code_keys"),
    REPLY_WORD: listed("before_a_status"),
    LINK: listed("after_a_status"),
    OTHER_SERVER: listed("other_servers"),
    MEASURE_WORD: listed("measure_words"),
})


cdef bint is_http_method(Text word, Text end) noexcept nogil:
    return end - word >= 3 and is_upper(word[1]) and REQUEST_WORDS.get(word, end) == METHOD_WORD


cdef bint follows_method(Text text, Text route) noexcept nogil:
    """Whether an HTTP method, and then the marks between two columns, come before `route` in the text."""
    cdef Text method_end = route
    while method_end > text and route - method_end < 24 and method_end[-1] in b' \t|;,"[]':
        method_end -= 1
    cdef Text method = method_end
    while method > text and method_end - method < 8 and is_upper(method[-1]):
        method -= 1
    return method_end < route and is_http_method(method, method_end)


cdef Text chinese_prose_start(Text p, Text stop) noexcept nogil:
    """Chinese puts no space after a route, as in `/pay失败`. But a whole segment can be Chinese: `/wiki/北京`."""
    while p < stop:
        if p[0] in (0xE3, 0xEF):  # Chinese punctuation
            break
        if is_chinese(p, stop) and p[-1] < 128 and p[-1] not in b'/=':
            break
        p += 1
    return p


cdef inline Text target_end(Text route, Text end) noexcept nogil:
    cdef Text p = route
    cdef unsigned char bits = 0
    while peek(p, end) > 32 and p[0] != b'"':
        bits |= p[0]
        p += 1
    return p if bits < 128 or starts_with(p, end, b" HTTP/") else chinese_prose_start(route, p)


cdef bint find_request(Text text, Text end, Request* request) noexcept nogil:
    """The first route or URL after a method; failing that, the first route under a key such as `path`."""
    cdef Text p = text, target, stop, route
    cdef Key key
    request.target = NULL
    while p := <Text>memchr(p, b'/', end - p):
        target = route = p
        if p - text > 8 and p[-1] == b':' and peek(p + 1, end) == b'/':
            target = p - 5 - (p[-2] == b's')
        if follows_method(text, target):
            stop = target_end(p, end)
            if target[-1] in b'|;,[':  # the mark that opened the column closes it
                stop = min(stop, next_space_or(p, end, b']' if target[-1] == b'[' else target[-1]))
            if target < p and not (route := <Text>memchr(p + 2, b'/', stop - p - 2)):
                route = stop
            request[0] = Request(target, route, stop, False)
            return True
        if not request.target and p > text and p[-1] in b'="\' ':
            key = key_before(text, p)
            if key.assigns and REQUEST_WORDS.get(key.start, key.stop) == ROUTE_KEY:
                request[0] = Request(p, p, target_end(p, end), True)
        p += 1
    return request.target != NULL


cdef bint holds_request(Text text, Text end) noexcept nogil:
    cdef Request request
    return find_request(text, end, &request)


cdef inline bint is_chinese_key(Key key) noexcept nogil:
    return key.stop - key.start == 9 and is_chinese(key.stop - 3, key.stop)


cdef inline int request_word_of(Key key) noexcept nogil:
    """A Chinese key is the last three characters before the value, and its word may be just two of them."""
    return (
        REQUEST_WORDS.get(key.start, key.stop)
        or (REQUEST_WORDS.get(key.start + 3, key.stop) if is_chinese_key(key) else 0)
    )


cdef Text status_after_version(Text route_end, Text end) noexcept nogil:
    """The three digits in ` HTTP/1.1" 200`."""
    cdef Text p = route_end + 6
    if not starts_with(route_end, end, b" HTTP/"):
        return NULL
    while is_digit(peek(p, end)) or peek(p, end) == b'.':
        p += 1
    p += peek(p, end) == b'"'
    return p + 1 if peek(p, end) == b' ' and skip_digits(p + 1, end) - p == 4 and peek(p + 4, end) <= 32 else NULL


cdef inline int status_at(Text p, Layout layout) noexcept nogil:
    if layout is not None:
        p = layout.reveal(p, p + 3)
    return (p[0] - 48) * 100 + (p[1] - 48) * 10 + p[2] - 48


cdef inline bint is_usual_status(int code) noexcept nogil:
    return 200 <= code <= 208 or 300 <= code <= 308 or 400 <= code <= 431 or 499 <= code <= 530 or code == 101


cdef inline bint follows_column(Text text, Text p) noexcept nogil:
    """After a comma, but not in `1,200` or `08:15:02,500`."""
    cdef Text q = p - 1
    while q > text and is_digit(q[-1]):
        q -= 1
    return p[-1] == b',' and (q == p - 1 or q > text and (is_alnum(q[-1]) or q[-1] in b'/-_'))


cdef Text next_three_digits(Text text, Text p, Text end) noexcept nogil:
    """A number of three digits that stands alone."""
    cdef Text stop
    while p < end:
        if not is_digit(p[0]):
            p += 1
            continue
        stop = skip_digits(p, end)
        if stop - p == 3 and (p == text or p[-1] in b' =:[(|;\t"\'' or p[-1] >= 128 or follows_column(text, p)):
            if peek(stop, end) in b' ,;])}|\t"\'\0' or stop[0] >= 128 or stop[0] == b'.' and stop + 1 == end:
                return p
        p = stop
    return NULL


cdef inline bint is_in_target(Text p, Request* request) noexcept nogil:
    """A comma or a bar ends the target where no space does: `GET /cart,status=500`."""
    if not request.target < p < request.route_end:
        return False
    return not (memchr(request.target, b',', p - request.target) or memchr(request.target, b'|', p - request.target))


cdef bint is_named_status(Text text, Text p, Request* request) noexcept nogil:
    """`status=`, `resp=`, `status code`; but not `upstream_status=`, `zip_code=` or the route `/status`."""
    cdef Key key = key_before(text, p), earlier = earlier_word(text, key)
    if is_in_target(key.start, request):
        return False
    cdef int kind = request_word_of(key), before = REQUEST_WORDS.get(earlier.start, earlier.stop)
    if kind == CODE_KEY:
        return before == STATUS_KEY or key.start == text or key.start[-1] in b' ",[({'
    return kind == STATUS_KEY and before != OTHER_SERVER


cdef bint is_column(Text text, Text p, Text end, Request* request) noexcept nogil:
    """Whether a number stands under no other name and counts nothing: not `len: 404`, `took 404` or `404 rows`."""
    cdef Key key = key_before(text, p)
    cdef Text word = skip_spaces(p + 3, end), word_end = skip_letters(word, end)
    if word > p + 3 and is_lower(peek(word, end)) and peek(word_end, end) in b' ,.)\0':
        if REQUEST_WORDS.get(word, word_end) != LINK:
            return False
    if is_chinese(word, end) and REQUEST_WORDS.get(word, word + 3) == MEASURE_WORD:
        return False
    if key.stop < request.route_end < p and request.route_end[-1] == b'=':  # a query ends with an empty value
        return True
    if key.stop == request.route_end:
        return not key.assigns
    if request_word_of(key) == REPLY_WORD:
        return True
    if is_chinese_key(key):
        return False
    cdef bint after_word = key.start < key.stop and is_lower(key.start[0]) and p[-1] == b' '
    return not (key.assigns and p[-1] != b' ' or key.assigns and key.start < key.stop or after_word and (
        key.start == text or key.start[-1] == b' '
    ))


cdef Text status_of(Text text, Text end, Request* request, Layout layout) noexcept nogil:
    """The status after `HTTP/1.1`, or else a named one, or else the first number that could be one.

    Access logs put the status in any column, but before the sizes. `layout` is None unless `text` is its text.
    """
    cdef Text p = status_after_version(request.route_end, end)
    if p and 100 <= status_at(p, layout) < 600:
        return p
    p = text
    while p := next_three_digits(text, p, end):
        if is_named_status(text, p, request) and 100 <= status_at(p, layout) < 600:
            return p
        p += 3
    if request.is_keyed:
        return NULL
    p = request.route_end + (peek(request.route_end, end) == b'"') + 1
    if next_three_digits(text, p, min(end, p + 5)) == p and is_column(text, p, end, request):
        if 100 <= status_at(p, layout) < 600:
            return p
    p = text
    while p := next_three_digits(text, p, end):
        if is_column(text, p, end, request) and is_usual_status(status_at(p, layout)):
            return p
        p += 3
    return NULL


cdef Text first_status(Text text, Text end) noexcept nogil:
    """The status of the request in a message."""
    cdef Request request
    return status_of(text, end, &request, None) if find_request(text, end, &request) else NULL


def route_span(str text not None):
    """Where the route lies that follows a method, in characters."""
    cdef bytes data = text.encode()
    cdef Text start = data
    cdef Request request
    if not find_request(start, start + len(data), &request) or request.is_keyed or request.route == request.route_end:
        return None
    return len(data[:request.route - start].decode()), len(data[:request.route_end - start].decode())
