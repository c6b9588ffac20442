"""Recognises the values that say how things went: statuses, error codes, counts and words of failure.

They stay in the template.
"""

from libc.string cimport memchr

from logsim.scan._bytes cimport *
from logsim.scan._keys cimport Key, earlier_word, key_before, part_start
from logsim.scan._requests cimport names_status
from logsim.scan._word_table cimport WordTable

from logsim import vocabulary as words

cdef enum:  # what a key says of the number after it
    CODE = 1, SMALL_CODE, SIGNAL, ERROR, GENERAL, RESULT, REPLY_VERB, HEX_CODE, REPLY

cdef enum:
    MAX_CHINESE_WORD = 15  # bytes
    OTHER_WORD = 2  # it only starts like a measure word

cdef WordTable NUMBER_KEYS = WordTable({
    CODE: "exitcode exitstatus returncode retcode errcode errorcode errno rc hresult ntstatus sqlstate sqlcode",
    SMALL_CODE: "exit exited",
    SIGNAL: "signal",
    ERROR: "error err",
    GENERAL: "code status state value number no",  # the word before decides
    RESULT: "result ret retval res return returns",
    REPLY_VERB: "returned responded with completed got received",
    HEX_CODE: "hr raised threw failed exception",
})
cdef WordTable CHINESE_NUMBER_KEYS = WordTable({  # the longest that ends the text before the number counts
    CODE: "退出码 退出代码 退出状态 退出状态码 退出值 返回码 返回代码 错误码 错误代码 错误编码 错误号 异常码 异常代码 "
          "故障码 故障代码 失败码 退出碼 返回碼 錯誤碼 錯誤代碼",
    GENERAL: "代码",
    RESULT: "返回值 结果 状态 退出",
    REPLY: "状态码 状态代码 响应码 响应代码 结果码 结果代码 应答码 业务码",
    REPLY_VERB: "返回 返回结果 响应 响应结果",
})
cdef WordTable CHINESE_LINKS = WordTable({1: "为 是 了 ＝ （ 【 「 “", 2: "等于"})  # each with its length in characters
cdef WordTable CHINESE_ENDS = WordTable({1: "退出 结束 终止"})
cdef WordTable CHINESE_COUNTED = WordTable({  # after a number
    True: f"{words.MEASURE_WORDS} 张 位 名 份 台 页 组 批 篇 家 人 种 款 封 段 块 帧 列 字 万 元 记录 结果 数据",
    OTHER_WORD: "条件 项目 行为 位置 名称 页面 组件 批量 批次 人工 列表 字段 段错误 数据库",
})
cdef WordTable QUALIFIERS = WordTable({
    CODE: "exit return ret error err errno grpc sql failure fault",
    RESULT: "with",
    REPLY: "result resp response reply res rsp biz",
})
cdef WordTable COUNTED_FAILURES = WordTable({1: " ".join(words.COUNTED_FAILURES)})
cdef WordTable SUCCESS_KEYS = WordTable({1: " ".join(words.SUCCESS_KEYS)})
cdef WordTable CHINESE_COUNTERS = WordTable({1: f"数 量 总 {words.MEASURE_WORDS}"})
cdef WordTable CLAUSE_STARTS = WordTable({1: " ".join(words.FUNCTION_WORDS - {"of", "or", "than"})})
cdef WordTable PRIVATE_CODES = WordTable({
    1: "verification verify confirmation sms otp mfa auth login security pin access reset invite promo coupon zip "
       "postal area country sent send your with",
})
cdef WordTable REASONS = WordTable({  # the first words of the statuses' reason phrases
    1: "bad unauthorized payment forbidden not method request conflict gone precondition payload unsupported too "
       "unprocessable locked internal service gateway client server",
})
cdef WordTable CODE_PREFIXES = WordTable({  # each is followed by three digits or more
    1: "ora pls tns rman dpi dpy aadsts sql sqlstate my err error wflyctl wflysrv hhh amq iap dss pgrst",
})

cdef WordTable BAD_WORDS = WordTable({FAILURE: " ".join(words.FAILURES), BAD_STATE: " ".join(words.BAD_STATES)})
cdef WordTable CHINESE_BAD_WORDS = WordTable({1: " ".join(words.CHINESE_FAILURES | words.CHINESE_NEGATIONS)})


cdef Key last_failure(Text start, Text stop, int worst) noexcept:
    """The last word of the text, or part of a name in it, that is a failure; or, if `worst` allows, a bad state."""
    cdef Text part
    while stop > start:
        part = part_start(start, stop)
        if part < stop and 0 < BAD_WORDS.get(part, stop) <= worst:
            return Key(part, stop, False)
        if stop[-1] >= 128 and stop - start >= 6 and CHINESE_BAD_WORDS.get(stop - 6, stop):
            return Key(stop - 6, stop, False)
        stop = min(part, stop - 1)
    return Key(NULL, NULL, False)


cdef bint states_failure(Text start, Text stop, int worst) noexcept:
    return last_failure(start, stop, worst).start != NULL


cdef bint starts_with_negation(Text start, Text stop) noexcept:
    """`未支付`"""
    return stop - start >= 6 and CHINESE_BAD_WORDS.get(start, start + 3)


cdef bint holds_failure(Text start, Text stop) noexcept:
    """`payment-failed-7`. A random id spells `Err` or `not` by chance, so a short word needs marks around it."""
    cdef Text part, p = stop
    while stop - start > 6 and p > start:
        part = part_start(start, p)
        if part < p and BAD_WORDS.get(part, p) == FAILURE:
            if p - part > 4 or not (part > start and is_alnum(part[-1]) or is_alnum(peek(p, stop))):
                return True
        p = min(part, p - 1)
    return False


cdef int chinese_ending(WordTable table, Text text, Text stop) noexcept:
    """The table's value for the longest word that ends at `stop`. Chinese has no spaces to show where one starts."""
    cdef Text start = stop
    cdef int value = 0
    while start - text >= 3 and stop - start < MAX_CHINESE_WORD and start[-3] >= 0xE0:
        start -= 3
        value = table.get(start, stop) or value
    return value


cdef inline int link_length(Text text, Text stop) noexcept:
    """Of a word or mark that ends at `stop` and stands for `=`."""
    if stop - text < 4:
        return 0
    if stop[-1] >= 128:
        return 3 * chinese_ending(CHINESE_LINKS, text, stop)
    if stop[-1] == b's':
        return 3 if ends_with(text, stop, b" is") else 4 * ends_with(text, stop, b" was")
    if stop[-1] == b'f':
        return 3 * (ends_with(text, stop, b"code of") or ends_with(text, stop, b"value of"))
    return stop[-1] == b'-' and stop[0] == b'>'


cdef Key number_key(Text text, Text start) noexcept:
    """The key of a number, also in `exit code was 1` and `退出码为【1】`."""
    cdef Key key = key_before(text, start)
    cdef int link
    for _ in range(2):
        if not (link := link_length(text, key.stop)):
            break
        key = key_before(text, key.stop - link)
        key.assigns = True
    return key


cdef int chinese_kind_of(Text text, Key key) noexcept:
    cdef int kind = chinese_ending(CHINESE_NUMBER_KEYS, text, key.stop)
    if kind == GENERAL:  # `进程已退出，代码 1`, but not `股票代码 600000`
        return SMALL_CODE if not is_chinese(max(text, key.stop - 9), key.stop - 6) and follows_end(text, key.stop) else 0
    return kind


cdef int kind_of(Text text, Key key) noexcept:
    """What a key says of the number after it, or 0."""
    if key.stop > text and key.stop[-1] >= 128:
        return chinese_kind_of(text, key)
    cdef int kind = NUMBER_KEYS.get(key.start, key.stop), qualifier
    if kind != GENERAL:
        return kind
    cdef Key earlier = earlier_word(text, key)
    qualifier = QUALIFIERS.get(earlier.start, earlier.stop)
    if key.start[0] | 32 == b'c' or key.stop[-1] | 32 == b's':  # `code` or `status`
        if qualifier == RESULT and follows_end(text, earlier.start):
            return CODE
        return CODE if qualifier == CODE else RESULT
    cdef bint is_sql = earlier.stop - earlier.start == 3 and earlier.start[1] | 32 == b'q'
    if qualifier != CODE:
        return 0
    return CODE if is_sql or key.stop[-1] | 32 != b'e' or earlier.start[1] | 32 == b'x' else RESULT  # `return value`


cdef bint follows_end(Text text, Text p) noexcept:
    """Whether an exit or a failure is told just before: `exited with`, `failed to bind with`."""
    cdef Text start = max(text, p - 40), q = start
    while q < p and not (starts_with(q, p, b"xit") or starts_with(q, p, b"erminated") or starts_with(q, p, b"inished")):
        q += 1
        if q - start >= 6 and q[-1] >= 128 and CHINESE_ENDS.get(q - 6, q):
            return True
    return q < p or states_failure(start, p, FAILURE)


cdef bint starts_with_measure(Text start, Text end) noexcept:
    """`条记录`, but not `条件不符`."""
    cdef Text p = start
    cdef int kind = 0
    while p - start < 9 and is_chinese(p, end):
        p += 3
        kind = CHINESE_COUNTED.get(start, p) or kind
    return kind != 0 and kind != OTHER_WORD


cdef bint counts_something(Text stop, Text end) noexcept:
    """`512 rows`, `512 条` and `512/1000`, but not `503 in 4 ms` or `503 from the gateway`."""
    cdef Text following = stop + (peek(stop, end) == b' ')
    if is_chinese(following, end):
        return starts_with_measure(following, end)
    if peek(stop, end) != b' ' or not is_lower(peek(stop + 1, end)):
        return peek(stop, end) == b'/'
    cdef Text word_end = skip_letters(stop + 1, end)
    if peek(word_end, end) in b'=_':  # the next pair
        return False
    return not (peek(word_end, end) == b' ' and CLAUSE_STARTS.get(stop + 1, word_end))


cdef bint is_bad_status(Layout layout, Text start) noexcept:
    """A 4xx or 5xx status that is in use."""
    cdef Text digits = layout.reveal(start, start + 3)
    cdef int code = (digits[0] - 48) * 100 + (digits[1] - 48) * 10 + digits[2] - 48
    return 400 <= code <= 431 or code in (444, 451, 460, 463, 464, 561) or 494 <= code <= 511 or 520 <= code <= 530


cdef inline bint names_result(int kind, Key key) noexcept:
    """`ret=`, `status`, `returned`, `返回`"""
    return kind in (RESULT, REPLY) or kind == REPLY_VERB and (key.stop[-1] == b'd' or key.stop[-1] >= 128)


cdef bint is_zero(Layout layout, Text start, Text stop) noexcept:
    """`0`, `0000`. It reveals no digit after the first other one, so that few layouts are cached."""
    while start < stop and layout.reveal(start, start + 1)[0] == b'0':
        start += 1
    return start == stop


cdef bint is_negative_result(Text text, Text start) noexcept:
    """`ret=-22`, `returned -1`: the sign says that it failed."""
    cdef Key key = number_key(text, start)
    cdef int kind = kind_of(text, key)
    return start[0] == b'-' and (kind == ERROR or names_result(kind, key))


cdef bint is_reply_code(Text text, Key key) noexcept:
    """A field that is just called `code`: `code=40001`, `"code": 7`."""
    if key.start[0] != b'c' or key.stop[0] not in b'="\'\\' or not key.assigns:
        return False
    cdef Key earlier = earlier_word(text, key)
    return (key.start == text or key.start[-1] not in b'_-.') and not PRIVATE_CODES.get(earlier.start, earlier.stop)


cdef bint is_result_code(Text text, Key key) noexcept:
    """`resultCode=1001`, `resp_code: 9999`"""
    cdef Key earlier = earlier_word(text, key)
    return key.start[0] | 32 == b'c' and QUALIFIERS.get(earlier.start, earlier.stop) == REPLY


cdef bint counts_failures(Text text, Key key, Text stop, Text end) noexcept:
    """Whether the number that ends at `stop` does: `0 errors`, `failed=0`, `error_count: 0`, `0条失败`, `失败数：0`."""
    cdef Text p = stop + (peek(stop, end) == b' ')
    if starts_with(stop, end, b" fail") or starts_with(stop, end, b" error"):
        if peek(skip_letters(p, end), end) not in b'=_':  # or that is the next pair's key
            return True
    if peek(p, end) >= 128 and end - p >= 6:
        p += 3 * (end - p >= 9 and CHINESE_COUNTERS.get(p, p + 3))
        if COUNTED_FAILURES.get(p, p + 6):
            return True
    if key.stop > text and key.stop[-1] >= 128:
        p = key.stop
        while p - text >= 9 and key.stop - p < 6 and CHINESE_COUNTERS.get(p - 3, p):
            p -= 3
        return p - text >= 6 and COUNTED_FAILURES.get(p - 6, p)
    if not key.assigns:
        return False
    cdef Key earlier = earlier_word(text, key)
    cdef bint is_one_key = earlier.stop == key.start or key.start[-1] != b' ' or is_lower(key.start[0])
    return COUNTED_FAILURES.get(key.start, key.stop) or is_one_key and COUNTED_FAILURES.get(earlier.start, earlier.stop)


cdef bint follows_request(Text text, Text start, Text stop, Text end) noexcept:
    """A status after a request that has no route: `"-" 408 0`, `HTTP/1.1" 500`, `https://a.example -> 502`."""
    cdef Text p = start
    if start - text >= 9 and starts_with(start - 9, end, b"HTTP/"):
        return True
    cdef bint follows_version = start - text >= 10 and starts_with(start - 10, end, b"HTTP/")
    if ends_with(text, start, b'" ') and (text[0] == b'"' or follows_version):
        return peek(stop, end) == b' ' and (is_digit(peek(stop + 1, end)) or peek(stop + 1, end) == b'-')
    while p > text and start - p < 5 and p[-1] in b' -=>:[(':
        p -= 1
    if not memchr(p, b' ', start - p) or counts_something(stop, end):
        return False
    while p > text and p[-1] > 32 and start - p < 500:
        p -= 1
    return starts_with(p, end, b"http://") or starts_with(p, end, b"https://")


cdef bint is_sql_state(Text text, Text start, Text end) noexcept:
    """One such as `42S02`, which would pass for 42 seconds."""
    if end - start < 5 or skip_digits(start + 3, end) != start + 5 or is_alnum(peek(start + 5, end)):
        return False
    return kind_of(text, number_key(text, start)) == CODE


cdef bint is_outcome_number(Layout layout, Text start, Text stop) noexcept:
    """An exit or error code, a 4xx or 5xx status, "returned -1", or the 0 of "0 errors" and "returned 0"."""
    cdef Text text = layout.text, end = layout.end
    cdef Py_ssize_t length = stop - start
    if length > 11 or skip_digits(start + 1, stop) != stop:
        return False
    cdef Key key = number_key(text, start)
    cdef int kind = kind_of(text, key)
    if length == 1 and kind != CODE and (kind in (0, HEX_CODE) or counts_something(stop, end)):
        if counts_failures(text, key, stop, end) or key.assigns and SUCCESS_KEYS.get(key.start, key.stop):
            return layout.reveal(start, stop)[0] == b'0'
    if kind == CODE:
        return True
    if kind == SMALL_CODE:
        return length < 3 or length == 3 and layout.reveal(start, start + 1)[0] <= b'2'
    if kind == SIGNAL:  # the one that ended a process, not one that it received
        return length < 3 and (
            ends_with(text, key.start, b" by ") or ends_with(text, key.start, b" with ")
            or ends_with(text, key.start, b" on ")
        )
    if kind == ERROR and not counts_something(stop, end):  # a long number may be an id, but not in `Error 1062`
        if length - (start[0] == b'-') <= 2 or length <= 5 and is_upper(key.start[0]) and key.stop + 1 == start:
            return True
    if length != 3 and kind == RESULT and is_result_code(text, key):
        return length <= 6
    if length != 3 and kind == REPLY and not counts_something(stop, end):  # `响应码：9999`
        return length <= 6
    if length < 3 and kind == RESULT and key.start[0] == b'c' and follows_end(text, key.start):  # `finished, code 1`
        return True
    if length != 3 and kind == RESULT and is_reply_code(text, key):
        return length in (1, 2, 5) and is_digit(start[0])  # those sent to people have four or six digits
    if names_result(kind, key) and not counts_something(stop, end):
        if start[0] == b'-':  # a negated errno; a long `result` may be a sum
            return length <= 4 or kind == REPLY_VERB
        if is_zero(layout, start, stop):
            return True
    if length != 3 or start[0] == b'-':
        return False
    cdef bint has_phrase = peek(stop, end) in b' ,' and is_upper(peek(stop + 1, end))
    if has_phrase and REASONS.get(stop + 1, skip_letters(stop + 1, end)):
        return is_bad_status(layout, start)
    if kind == REPLY_VERB:
        return not counts_something(stop, end) and is_bad_status(layout, start)
    cdef bint is_http = starts_with(stop, end, b" http") or follows_request(text, start, stop, end)
    return (is_http or kind in (ERROR, REPLY) or names_status(text, key)) and is_bad_status(layout, start)


cdef bint is_error_code(Layout layout, Text start, Text stop) noexcept:
    """Whether a word that looks like an id is a code: `ORA-00942`, `E11000`, `SQLSTATE[42S02]`, `hr=0x80070005`."""
    if stop - start > 18:
        return False
    cdef Text digits = skip_letters(start, stop), p = start
    cdef bint is_hex_number = stop - start > 2 and start[1] | 32 == b'x' and is_digit(start[0])
    while p < stop and not is_hex_number:
        if is_lower(p[0]) or p[0] == b'.':
            return False
        p += 1
    cdef bint has_prefix = start < digits and CODE_PREFIXES.get(start, digits)
    has_prefix |= start[0] == b'E' and digits == start + 1 and stop - start == 6
    digits += peek(digits, stop) in b'-_'
    if has_prefix and skip_digits(digits, stop) - digits >= (3 if digits > start + 1 else 5):
        return stop - skip_digits(digits, stop) <= 1 and stop - digits <= 7
    if is_hex_number and start > layout.text and start[-1] == b'-' and is_negative_result(layout.text, start - 1):
        return True
    cdef Key key = number_key(layout.text, start)
    cdef int kind = kind_of(layout.text, key)
    if kind in (CODE, REPLY):
        return True
    if not is_hex_number:
        return kind in (ERROR, HEX_CODE) and not key.assigns and digits - start > 2 and skip_digits(digits, stop) == stop
    if names_result(kind, key) and is_zero(layout, start + 2, stop):
        return True
    if kind in (0, SIGNAL) or kind == REPLY_VERB and key.stop[-1] < 128 and not follows_end(layout.text, key.start):
        return False
    if stop - start != 10:
        return kind in (ERROR, SMALL_CODE) and stop - start < 10
    p = layout.reveal(start + 2, start + 4)
    return p[0] in b'8cC' and p[1] == b'0'  # an HRESULT's or NTSTATUS's bits of severity


cdef Text failure_ending(Text start, Text stop) noexcept:
    """Where the words start that end an id and tell a failure: `_failed` in `task_7_failed`, an exception's class."""
    cdef Text last = part_start(start, stop), p = last
    if stop - last < 4 or BAD_WORDS.get(last, stop) != FAILURE:
        return NULL
    while p > start and is_letter(p[-1]):
        p -= 1
    return p - (p[-1] in b'._-') if p - start > 1 else NULL
