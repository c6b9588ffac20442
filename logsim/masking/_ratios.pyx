"""Tells a ratio of ready to wanted (`2/3 up`) from a counter of progress (`step 2/3`) by the words around it.

When in doubt it is readiness: that mistake costs a template or two, and the other hides a failure.
"""

from libc.string cimport memcmp

from logsim.masking._outcomes cimport chinese_ending, counts_something, number_key
from logsim.scan._bytes cimport *
from logsim.scan._keys cimport Key, earlier_word, key_before, part_start
from logsim.scan._word_table cimport WordTable

from logsim import vocabulary as words

cdef enum:
    CONTEXT = 32  # bytes on each side of a ratio, in which a READY word counts
    PAIR_CONTEXT = 64  # bytes on each side of `ready=2`, in which `desired=3` is looked for
    MAX_WORDS = 4  # after a ratio, up to its state: `2/3 kafka brokers are up`
    MAX_CHINESE = 18  # the same, in bytes
    MAX_DIGITS = 4  # of a count that stands apart from its total

cdef enum:  # what a word says of a ratio
    READY = 1  # it is readiness, if the word is near
    STATE  # it is, if the word is in the same phrase
    MEMBER_STATE  # it is, if members are counted: `2/3 nodes active`, but not a pool's `2/3 connections active`
    PHASE  # a pod's, if it has a capital and follows the ratio
    REPLICAS, MEMBERS
    MEMBER  # the number after it is a name: `worker 2 ready`
    FAILED  # only 0 is success
    STEP, TRIES  # it is progress, a date or a name: `step 2/3`, `port 0/1`; `retries 2/3` or `2/3 retries`
    PHRASE_END

MEMBER_NOUNS = "pod container node instance member broker peer server host backend upstream endpoint target worker " \
               "agent shard service"

cdef WordTable WORDS = WordTable({
    READY: " ".join(words.READINESS),
    STATE: "up running live connected synced insync responding responded serving operational ok success "
           "successful 运行中 正常 成功 已连接",
    MEMBER_STATE: "active started registered joined reporting",
    PHASE: "pending terminating containercreating podinitializing init unknown",
    REPLICAS: "replicas replicated isr quorum 副本",
    MEMBERS: " ".join(f"{noun}s" for noun in MEMBER_NOUNS.split()),
    MEMBER: f"{MEMBER_NOUNS} replica",
    FAILED: " ".join(words.COUNTED_FAILURES) + " failing down offline unhealthy unavailable unreachable 离线",
    STEP: "step stage phase round iteration epoch batch chunk part page item file task attempt try retry retrying "
          "progress since until date port interface ethernet 第 步骤 阶段 批次 进度 重试 尝试 日期",
    TRIES: "attempts tries retries",
    PHRASE_END: " ".join(
        word for word in words.FUNCTION_WORDS - words.word_set("in is are was were be been has have") if word.isascii()
    ),
})
cdef WordTable WORKLOADS = WordTable({1: "pod deployment statefulset daemonset replicaset service container app"})
cdef WordTable PHRASAL_VERBS = WordTable({  # `up` after one of these is no state
    1: "back backed backing catch catching caught clean cleaned cleaning look looked looking pick picked picking "
       "scale scaled scaling set setting spin spinning start starting warm warmed warming",
})
cdef WordTable CHINESE_NOUNS = WordTable({1: "数", 2: "数量 副本 实例 节点"})  # each with its length in characters
cdef WordTable PREPOSITIONS = WordTable({1: "on to with"})

cdef enum:  # the keys in `ready=2 desired=3`
    COUNT = 1, WANTED
    NOUN  # the word before it decides: `readyCount`, `期望副本数`

cdef WordTable COUNT_KEYS = WordTable({
    COUNT: " ".join(words.READINESS) + " running up 运行",
    WANTED: "desired wanted want expected required replicas total 期望 预期 总",
    NOUN: "count pods nodes instances",
})


cdef int chinese_key(WordTable table, Text text, Text stop) noexcept:
    """Looks past the nouns that end a key: `就绪` in `就绪副本数`."""
    cdef int value = chinese_ending(table, text, stop), length
    for _ in range(2):
        if value or not (length := chinese_ending(CHINESE_NOUNS, text, stop)):
            break
        stop -= 3 * length
        value = chinese_ending(table, text, stop)
    return value


cdef int meaning(Text text, Key word) noexcept:
    if word.stop > text and word.stop[-1] >= 128:
        return chinese_key(WORDS, text, word.stop)
    if ends_with(text, word.stop, b"in sync"):
        return STATE
    cdef Key earlier = earlier_word(text, word)
    if word.stop - word.start == 2 and PHRASAL_VERBS.get(earlier.start, earlier.stop):
        return 0
    return WORDS.get(word.start, word.stop)


cdef bint mentions_readiness(Text start, Text stop) noexcept:
    cdef Text part
    while stop > start:
        part = max(start, stop - 6) if stop[-1] >= 128 else part_start(start, stop)
        if part < stop and WORDS.get(part, stop) == READY:
            return True
        stop = stop - 1 if stop[-1] >= 128 else min(part, stop - 1)
    return False


cdef bint is_progress(Text text, Key key, Text stop, Text end) noexcept:
    """Whether the ratio from `key` to `stop` is labelled as a step or a date."""
    cdef Text following = skip_spaces(stop, end), following_end = skip_letters(following, end)
    cdef Key earlier = earlier_word(text, key)
    cdef int kind = WORDS.get(following, following_end)
    if kind in (MEMBERS, REPLICAS) or kind == READY and not ends_with(following, following_end, b"ed"):
        return False  # `progress: 2/3 ready`, unlike `attempt 2/3 succeeded`
    if key.start > text and key.start[-1] in b'-/' or WORKLOADS.get(earlier.start, earlier.stop):
        return False  # the key is a name: `pod nightly-batch 0/1`
    if ends_with(text, key.stop, b" on") and not is_letter(peek(following, end)):
        return True
    if meaning(text, key) in (STEP, TRIES):
        return True
    return kind == TRIES and not counts_next(following, end)


cdef inline bint counts_next(Text word, Text end) noexcept:
    """Whether a word is the key of the next value: `retries=4`, `errors 4`."""
    cdef Text p = skip_letters(word, end)
    return peek(p, end) in b'=_' or is_digit(peek(skip_spaces(p + (peek(p, end) == b':'), end), end))


cdef int chinese_state_after(Text p, Text end) noexcept:
    cdef Text start = p
    cdef int kind
    while is_chinese(p, end) and p - start < MAX_CHINESE:
        p += 3
        if (kind := chinese_ending(WORDS, start, p)) in (STATE, REPLICAS, FAILED):
            return FAILED if kind == FAILED else STATE
    return 0


cdef int state_after(Text text, Text start, Text stop, Text end) noexcept:
    """STATE or FAILED, if the phrase after the ratio ends in one."""
    cdef Text word, p = stop + (peek(stop, end) in b')],')
    cdef bint may_number_step = p > stop or start == text, has_members = False
    cdef int kind, place
    for place in range(MAX_WORDS):
        word = skip_spaces(p, end)
        word = skip_spaces(word + (peek(word, end) in b'|(=-'), end)
        if is_chinese(word, end):
            return chinese_state_after(word, end)
        if (p := skip_letters(word, end)) == word:
            break
        kind = meaning(text, Key(word, p, False))
        if kind == PHRASE_END or place == 0 and may_number_step and kind == STATE and has_object(p, end):
            break  # `[2/3] Running migrations`
        if kind == FAILED and not counts_next(word, end):
            return FAILED
        if kind == STATE and peek(p, end) != b'=' or kind == REPLICAS or kind == MEMBER_STATE and has_members:
            return STATE
        if kind == PHASE and place == 0 and is_upper(word[0]):
            return STATE
        has_members |= kind == MEMBERS
        p += 3 * starts_with(p, end, b"(s)")
    return 0


cdef inline bint has_object(Text verb_end, Text end) noexcept:
    cdef bint has_name = peek(verb_end, end) == b' ' and is_upper(peek(verb_end + 1, end))
    if not ends_with(verb_end - 2, verb_end, b"ng") or counts_next(skip_spaces(verb_end, end), end):
        return False
    return has_name or counts_something(verb_end, end)


cdef int state_before(Text text, Key key, Text stop, Text end) noexcept:
    """STATE or FAILED, if the ratio's key is one."""
    cdef Text noun = skip_spaces(stop, end)
    cdef bint has_members = WORDS.get(noun, skip_letters(noun, end)) == MEMBERS
    if has_members and PREPOSITIONS.get(key.start, key.stop):  # `connected to 2/3 peers`
        key = earlier_word(text, key)
    cdef Key earlier = earlier_word(text, key)
    cdef int kind = meaning(text, key)
    if kind == MEMBERS:  # `nodes 2/3` and `connected nodes 2/3`, but not `draining nodes 2/3`
        if meaning(text, earlier) in (STATE, MEMBER_STATE):
            return STATE
        return 0 if ends_with(text, earlier.stop, b"ing") or ends_with(text, earlier.stop, b"ed") else STATE
    if kind == STATE and ends_with(text, key.stop, b"ing") and not (key.assigns or has_members):
        if key.start == text or counts_something(stop, end) and not counts_next(noun, end):
            return 0  # `running 2/3 migrations`
    if kind in (STATE, REPLICAS) or kind == MEMBER_STATE and has_members:
        return STATE
    return FAILED if kind == FAILED else 0


cdef Text total_after(Text stop, Text end) noexcept:
    """Where the second number of `2/3`, `2 / 3`, `2 of 3` or `2 out of 3` would start."""
    if peek(stop, end) != b' ':
        return stop + 1 if peek(stop, end) == b'/' else NULL
    if starts_with(stop, end, b" / "):
        return stop + 3
    if starts_with(stop, end, b" of "):
        return stop + 4
    return stop + 8 if starts_with(stop, end, b" out of ") else NULL


cdef int role_of_count(Text text, Text start, Text stop, Text end) noexcept:
    """COUNT for `ready=2`, `readyReplicas: 2` and `2 ready`; WANTED for `desired=3` and `3 desired`."""
    cdef Key key = key_before(text, start), earlier
    cdef int role
    if key.stop > text and key.stop[-1] >= 128:
        return chinese_key(COUNT_KEYS, text, number_key(text, start).stop)
    role = COUNT_KEYS.get(key.start, key.stop)
    if not (role and key.assigns) and peek(stop, end) == b' ' and not counts_next(stop + 1, end):
        role = COUNT_KEYS.get(stop + 1, skip_letters(stop + 1, end))
        return role if role and (key.assigns or WORDS.get(key.start, key.stop) not in (MEMBER, STEP)) else 0
    if role not in (WANTED, NOUN):
        return role
    earlier = earlier_word(text, key)
    cdef int earlier_role = COUNT_KEYS.get(earlier.start, earlier.stop)
    cdef bint is_one_key = earlier.start < earlier.stop and (earlier.stop == key.start or key.start[-1] == b'_')
    return earlier_role if earlier_role or is_one_key else role  # `failedTotal` is not what is wanted


cdef Text wanted_near(Text text, Text start, Text end) noexcept:
    """The number that says how many are wanted."""
    cdef Text p = max(text, start - PAIR_CONTEXT), stop, limit = min(end, start + PAIR_CONTEXT)
    while p < limit:
        stop = skip_digits(p, end)
        if 0 < stop - p <= MAX_DIGITS and not (p > text and is_alnum(p[-1])):
            if role_of_count(text, p, stop, end) == WANTED:
                return p
        p = max(stop, p + 1)
    return NULL


cdef Readiness compare(Layout layout, Text start, Text stop, Text total) noexcept:
    cdef Py_ssize_t length = stop - start, total_length = skip_digits(total, layout.end) - total
    cdef Text ready = layout.reveal(start, stop)
    if length > total_length:
        return ALL_READY
    if length == total_length and memcmp(ready, layout.reveal(total, total + length), length) >= 0:
        return ALL_READY
    if ready[0] == b'0':
        return NONE_READY if length == 1 else NO_RATIO  # `01/04` is a date
    return SOME_READY


cdef Readiness readiness_of(Layout layout, Text start, Text stop) noexcept:
    """What the first number of `2/3 up`, `2 of 3 replicas are available` or `ready=2 desired=3` says.

    Of a ratio of failures, such as `0/3 down`, only a 0 is told apart, as NONE_READY.
    """
    cdef Text text = layout.text, end = layout.end, total = total_after(stop, end)
    if skip_digits(start, stop) != stop or start > text and start[-1] == b'/':
        return NO_RATIO
    if not total:
        if stop - start > MAX_DIGITS or role_of_count(text, start, stop, end) != COUNT:
            return NO_RATIO
        return compare(layout, start, stop, total) if (total := wanted_near(text, start, end)) else NO_RATIO
    cdef Text total_end = skip_digits(total, end)
    if total_end == total or peek(total_end, end) == b'/':
        return NO_RATIO
    cdef Key key = number_key(text, start - (start > text and start[-1] == b'#'))
    if is_progress(text, key, total_end, end):
        return NO_RATIO
    if mentions_readiness(max(text, start - CONTEXT), min(end, total_end + CONTEXT)):
        return compare(layout, start, stop, total)
    cdef int before = state_before(text, key, total_end, end), after = state_after(text, start, total_end, end)
    if before == STATE or after == STATE:
        return compare(layout, start, stop, total)
    if (before or after) and stop - start == 1 and layout.reveal(start, stop)[0] == b'0':
        return NONE_READY
    return NO_RATIO
