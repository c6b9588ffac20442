"""Secrets that are known by their own form: keys, password hashes, and the credentials in an address."""

from logsim.masking.secrets.rules import EMAIL, Rule, each_pair
from logsim.masking.secrets.values import NUMBER, SLOT

# The prefixes of tokens that could pass for an id or a word, each with the fewest characters that follow it.
_PREFIXES = {
    "sk_live_|sk_test_|rk_live_|rk_test_|whsec_|github_pat_|glpat-|xoxb-|xoxp-|xoxa-|xoxr-|xoxs-|xapp-": 8,
    "ghp_|gho_|ghu_|ghs_|ghr_|hvs.|hvb.": 16,
    "sk-|glrt-|gldt-|glptt-|glsa_|dckr_pat_|AGE-SECRET-KEY-|GOCSPX-": 20,
    "AIza|shpat_|shpss_|shpca_|dop_v|doo_v|PMAK-|xkeysib-|rubygems_": 30,
}
_PREFIXED = "|".join(rf"(?:{names})[\w-]{{{fewest},}}+" for names, fewest in _PREFIXES.items()).replace(".", r"\.")
_HEX_STARTS = "key- key_ tok_ token_ secret_ live_ test_ api_ _sk_ pat_ dapi md5 *".split()
_URL_SECRETS = "sig|sign|code|sid|ticket"  # elsewhere these keys are harmless
_HASH = rf"(?:[\w./+=,$-]|{SLOT})++"

IN_WORDS = [
    Rule(
        "-----begin ",
        r"(?P<value>-----BEGIN [A-Z <>]{0,40}PRIVATE KEY(?s:.*?)(?:-----END [A-Z <>]{0,40}-----|\Z))",
    ),
    Rule(
        "|".join(("eyj|akia|asia", *_PREFIXES)),
        rf"(?<![\w-])(?P<value>(?-i:eyJ[\w-]{{8,}}+\.[\w.-]*+|A[KS]IA[A-Z0-9]{{16}}|{_PREFIXED}))",
    ),
    Rule(  # `$2b$12$...`, `$argon2id$v=19$...`, `pbkdf2_sha256$600000$...`, `scrypt:32768:8:1$...`
        "$",
        r"(?<![\w$>.-])(?P<value>(?:"
        rf"\$(?:\d[abxy]?|g?y|apr\d|sha\d|md\d|argon\w++|scrypt|pbkdf[\w-]++|bcrypt[\w-]*+|{SLOT})\$(?=[^\s$]++\$)"
        r"|(?:argon\d|bcrypt|scrypt|pbkdf\d|scram-sha-|md\d\$|sha\d++\$)[\w:<>-]{0,40}+\$?(?=[^\s$]{0,64}+\$)"
        rf"|<ID>(?::[\w:<>]{{1,40}}+\$(?=[^\s$]++\$)|\$(?:{NUMBER}[$:]|\$<HEX>\$|<ID>\$v=))|(?-i:\$[PHS]\$(?=\S{{4}}))"
        rf"){_HASH}(?::{_HASH})?)",
    ),
    Rule(  # LDAP's, and Spring Security's
        "{sha|{ssha|{md|{smd|crypt}|<id>}|{noop}|{pbkdf2|{argon2",
        rf"(?P<value>\{{(?:s?sha\d*+|s?md\d|[bs]?crypt|noop|pbkdf\w++|argon\d|<ID>)\}}(?=\S{{4}}){_HASH})",
    ),
    Rule(
        "@",
        r"(?:[\w>]:(?!//)|:thin:\w{1,64}/)(?P<value>[^\s:@\",]{1,128}+)(?<!<SECRET>)@"
        r"(?!sha\d|<ID>:<HEX>|(?:[\da-f]{5,8}|<HEX>|<NUM>)(?![\w.:])|\d++(?![\w.]))(?=[\w<(/])",
    ),
]

# The masks take these out of templates, so only values and example lines need them.
IN_VALUES = [
    Rule("@", r"://(?P<value>[^\s/:@]*+:(?:(?!://)[^\s\"])+)@", marks="://"),
    Rule("@", r"(?:https?|rediss?|nats|wss?)://(?P<value>[^\s/:@]++)@", marks="://"),  # a token in the user's place
    Rule(
        "@",
        r"(?<![\w.+%À-ɏ-])[\w.+%À-ɏ-]{1,64}+(?:'[\w.+%-]{1,64}+)?@[\wÀ-ɏ-]{1,63}+(?:\.[\w-]{1,63}){0,8}\.[a-z]{2,24}",
        marks=".",
        judge=lambda found: [(*found.span(), EMAIL)],
    ),
    Rule(
        "hooks.slack.com|/api/webhooks/|/bot",
        r"(?:hooks\.slack\.com/\w++/|/api/webhooks/\d++/|/bot\d++:)(?P<value>[\w/-]++)",
    ),
    Rule(  # whoever has such a link can use it
        "reset|invit|activat|verif|confirm|magic|hook|unsubscribe",
        r"/(?:[a-z]++[-_])?(?:reset|invite|invitations?|activate|activation|verify|confirm|magic|(?:web)?hook|unsubscribe)"
        r"(?:[-_]?(?:password|email|link|token))?/(?P<value>(?=[a-z_-]*+\d)(?=[\d_-]*+[a-z])[\w-]{10,}+)",
        marks="/",
    ),
    Rule(each_pair("?|&", _URL_SECRETS.replace("|", "=|") + "="), rf"[?&](?:{_URL_SECRETS})=(?P<value>[^\s&\"]++)"),
    Rule(  # a long hex token that says what it is: `acme_live_...`, `key-...`; MySQL's and PostgreSQL's hashes
        "|".join(start + digit for start in _HEX_STARTS for digit in "0abcdef"),
        r"(?<![\w*-])(?P<value>(?:(?:[a-z]{2,12}_)?(?:key|tok|token|secret|live|test|api|(?<=_)sk|pat)_|key-|dapi|md5|\*)"
        r"[\da-f]{32,}+)(?!\w)",
    ),
]
