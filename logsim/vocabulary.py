"""Words that more than one stage must know. The lists are about language, not about any one system."""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Words of outcome. No slot takes one, so messages that differ in one stay apart.
FAILURES = word_set("""
    fail fails failed failing failure failures error errors errored err exception fault fatal panic crash crashed
    crashing denied deny refused refusing reject rejected rejecting declined timeout timedout unreachable unavailable
    unresponsive unreadable unhandled uncaught invalid illegal unauthorized unauthorised forbidden abort aborted
    aborting killed corrupt corrupted broken lost missing unable cannot expired revoked exceeded exhausted overflow
    deadlock unhealthy unsuccessful unexpected unsupported insufficient incomplete mismatch violation oom segfault
    backoff throttled stalled stuck hung died dead degraded not
""")
FAILING_PHRASES = ("timed out", "is down", "are down", "went down", "is offline", "went offline")
BAD_STATES = word_set("""
    down offline bad wrong critical dropped cancelled canceled disconnected blocked evicted interrupted timed nok
    unauthenticated unimplemented unschedulable conflict
""")
OTHER_OUTCOMES = BAD_STATES | word_set("""
    no never without unknown warning terminated skipped retrying eof full reset stopped started
    ok success successful successfully succeeded accepted passed approved done complete completed healthy ready
    up online connected granted allowed valid
""")
DECISIONS = word_set("pass allow accept block drop skip start stop hit miss")  # outcomes only as a tag: `[DROP]`
CHINESE_FAILURES = word_set("失败 错误 出错 异常 超时 拒绝 崩溃 故障 丢失 损坏 过期 非法 溢出 耗尽 宕机")
CHINESE_NEGATIONS = word_set("""
    不能 不可 不足 不到 不通 不存 不正 不允 不支 不合 不一 不匹 不成 不符 不够 不对 不再 不予 不是 不会
    无法 无效 无权 无响 未 没
""")  # the beginnings of words
CHINESE_OUTCOMES = word_set("成功 完成 正常 取消 断开 中断 终止 警告 告警 离线 重试 驳回 同意 否决 撤回 退回 退出 注销")
# Patterns for the words that say that a process, a disk or data has been lost.
DISASTERS = (
    *("panic(?:ked)?", "fatal", "segfault", "segmentation fault", "sig(?:segv|abrt|kill)", "core dumped"),
    *(
        "crash(?:ed)?",
        r"oom-?kill\w*",
        r"out ?of ?memory\w*",
        "no space left",
        "disk (?:is )?full",
        "corrupt(?:ed|ion)?",
    ),
)
CHINESE_DISASTERS = ("崩溃", "宕机", "内存溢出", "磁盘已满", "磁盘空间不足")

# The last words of keys whose values say how things went.
STATE_KEYS = word_set("status state result outcome reason verdict health errno 状态 结果 原因")
ERROR_KEYS = word_set("error errors err errmsg exception cause fault failure")
SUCCESS_KEYS = word_set("success successful succeeded ok healthy passed valid")
# After one of these, true or false says whether an attempt worked.
ATTEMPTS = word_set("""
    acquired verified validated matched authenticated authorized acknowledged sent delivered saved committed applied
    reachable alive available 验签 校验 验证 认证 鉴权 通过 加锁
""")
# A count of these says how things went: 0 is success.
COUNTED_FAILURES = word_set("fail fails failed failure failures error errors errored exceptions 失败 错误 异常")
# Beside one of these, a ratio says how things went: `ready 2/3`.
READINESS = word_set("ready available healthy alive online reachable passed passing succeeded 就绪 可用 健康 存活 在线")

FUNCTION_WORDS = word_set("""
    a an the to of in on at by for from with into as and or but is are was were be been has have had will can via
    after before while when if than that this it until since 的 了 在 从 到 向 由 已 被 和 与 为 通过 正在
""")
NAMES_WITH_DIGITS = word_set("""
    s3 ec2 k8s ssh2 ipv4 ipv6 http2 socks4 socks5 utf8 utf16 md5 sha1 sha256 sha512 base64 x509 oauth2 log4j slf4j
    ext3 ext4 x86_64 amd64 arm64 i18n
""")
MEASURE_WORDS = "条 个 次 笔 项 行 件"  # a number before one of these is a count
HTTP_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "CONNECT", "PROPFIND", "MKCOL")
