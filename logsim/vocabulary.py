"""Words that more than one stage must know. The lists are about language, not about any one system."""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


FAILURES = word_set("""
    fail fails failed failing failure failures error errors errored err exception fault fatal panic crash crashed
    crashing denied deny refused refusing reject rejected rejecting declined timeout timedout unreachable unavailable
    unresponsive unreadable unhandled uncaught invalid illegal unauthorized unauthorised forbidden abort aborted
    aborting killed corrupt corrupted broken lost missing unable cannot expired revoked exceeded exhausted overflow
    deadlock unhealthy unsuccessful unexpected unsupported insufficient incomplete mismatch violation oom segfault
    backoff throttled stalled stuck hung died dead degraded not
""")
OTHER_OUTCOMES = word_set("""
    no never without unknown down offline bad wrong critical warning dropped cancelled canceled disconnected blocked
    evicted interrupted terminated skipped retrying eof timed full reset stopped started
    ok success successful successfully succeeded accepted passed approved done complete completed healthy ready
    up online connected granted allowed valid
""")
FUNCTION_WORDS = word_set("""
    a an the to of in on at by for from with into as and or but is are was were be been has have had will can via
    after before while when if than that this it until since 的 了 在 从 到 向 由 已 被 和 与 为 通过 正在
""")
NAMES_WITH_DIGITS = word_set("""
    s3 ec2 k8s ssh2 ipv4 ipv6 http2 socks4 socks5 utf8 utf16 md5 sha1 sha256 sha512 base64 x509 oauth2 log4j slf4j
    ext3 ext4 x86_64 amd64 arm64 i18n
""")
HTTP_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "CONNECT")
