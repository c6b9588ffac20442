import pytest

from tests.support.events import Reader

MESSAGE = "disk 3 is nearly full"

# (header, level, service)
HEADERS = [
    ("2027-01-04 08:15:02,117 INFO [main] org.shop.Cart: ", "info", ""),
    ("2027-01-04 08:15:02,117 WARN [pool 2 worker] org.shop.Cart - ", "warn", ""),
    ("2027-01-04 08:15:02.117 [http-nio-8080-exec-3] ERROR c.s.Cart - ", "error", ""),
    ("08:15:02.117 [main] DEBUG CartStore -- ", "debug", ""),
    ("2027-01-04 08:15:02,117 - WARN  [Peer[id=1]/0:0:0:0:0:0:0:1:2181:Vote$Sender@77] - ", "warn", ""),
    ("2027-01-04T08:15:02.117+01:00  INFO 4120 --- [shop] [           main] c.s.Cart    : ", "info", ""),
    ("[2027-01-04 08:15:02,117] INFO ", "info", ""),
    ("[2027-01-04T08:15:02,117][WARN ][o.s.c.Watch     ] [node-one] ", "warn", ""),
    ("04-Jan-2027 08:15:02.117 SEVERE [main] ", "error", ""),
    ("27/01/04 08:15:02 INFO store.Blocks: ", "info", ""),
    ("270104 081502 148 INFO store.Node$Sender: ", "info", ""),
    ("INFO  [main] 2027-01-04 08:15:02,117 Gossip.java:412 - ", "info", ""),
    ("2027-01-04 08:15:02,117 - shop.cart - ERROR - ", "error", ""),
    ("2027-01-04 08:15:02,117 - cart - WARNING - ", "warn", ""),
    ("WARNING:shop.cart:", "warn", ""),
    ("INFO:     ", "info", ""),
    ("2027-01-04 08:15:02.117 | INFO     | shop.cart:save:41 - ", "info", ""),
    ("[2027-01-04 08:15:02,117: WARNING/ForkPoolWorker-2] ", "warn", ""),
    ("[2027-01-04 08:15:02 +0000] [17] [CRITICAL] ", "fatal", ""),
    ("[2027-01-04 08:15:02] production.ERROR: ", "error", ""),
    ("I, [2027-01-04T08:15:02.117203 #4120]  INFO -- : ", "info", ""),
    ("E0104 08:15:02.117000       1 sync.go:88] ", "error", ""),
    ("2027-01-04T08:15:02.117Z\tINFO\tcontroller\tcart/save.go:41\t", "info", ""),
    ("2027/01/04 08:15:02 ", "unknown", ""),
    ("2027/01/04 08:15:02 save.go:41: ", "unknown", ""),
    ("2027/01/04 08:15:02 [error] 29#29: *1041 ", "error", ""),
    ("2027-01-04T08:15:02.117203Z  INFO shop::cart: ", "info", ""),
    ("[2027-01-04T08:15:02Z WARN  shop::cart] ", "warn", ""),
    ("[08:15:02 INF] ", "info", ""),
    ("2027-01-04 08:15:02.1170|WARN|Shop.Cart|", "warn", ""),
    ("20270104-8:15:2:117|Cart_Saver|4120|", "unknown", ""),
    ("2027-01-04 08:15:02, Info                  CART   ", "info", ""),
    ("01-04 08:15:02.117  1702  2395 W CartService: ", "warn", ""),
    ("01-04 08:15:02.117  1702 17020 I cart    : ", "info", ""),
    ("W/CartService( 1702): ", "warn", ""),
    ("[Mon Jan 04 08:15:02.117203 2027] [core:warn] [pid 29:tid 1400] [client 192.0.2.8:50112] ", "warn", ""),
    ("2027-01-04 08:15:02.117 UTC [4120] LOG:  ", "info", ""),
    ("2027-01-04T08:15:02.117203Z 0 [Warning] [MY-010068] [Server] ", "warn", ""),
    ("1:M 04 Jan 2027 08:15:02.117 ", "unknown", ""),
    ("[  104.117203] ", "unknown", ""),
    ("1799050502.117 ", "unknown", ""),
    ("Jan  4 08:15:02 gate sshd[811]: ", "unknown", "sshd"),
    ("Jan  4 08:15:02 gate kernel: [  104.117203] ", "unknown", "kernel"),
    ("Jan 14 08:15:02 db-03.example.org postfix/smtpd[811]: ", "unknown", "postfix/smtpd"),
    ("Jan 14 08:15:02 gate su(pam_unix)[811]: ", "unknown", "su"),
    ("Jan 14 08:15:02 gate /usr/sbin/cron[811]: ", "unknown", "cron"),
    ("Jan 14 08:15:02 laptop Photo Viewer[811]: ", "unknown", "Photo Viewer"),
    ("Jan 14 08:15:02 db-03 ", "unknown", ""),
    ("2027-01-04T08:15:02.117203+00:00 gate sudo: ", "unknown", "sudo"),
    ("Jan  4 08:15:02 gate cart[811]: 2027-01-04 08:15:02 ERROR ", "error", "cart"),
    ("<11>Jan  4 08:15:02 gate cart: ", "error", "cart"),
    ('<12>1 2027-01-04T08:15:02Z gate cart 811 ID7 [origin ip="192.0.2.8" note="a\\]b"] ', "warn", "cart"),
    ("2027-01-04T08:15:02.117Z %{host} ", "unknown", ""),
    ("2027-01-04T08:15:02.117Z gate 2027-01-04 08:15:02 WARN ", "warn", ""),
    ("web-1  | 2027-01-04 08:15:02 INFO ", "info", "web"),
    ("2027年01月04日 08:15:02 [错误] ", "error", ""),
    ("[main] INFO org.shop.Cart - ", "info", ""),
    ("4120 [pool 2] WARN org.shop.Cart - ", "warn", ""),
    ("2027-01-04 08:15:02 info ", "info", ""),
    ("4410 node-7 disk status 1799050502 - ", "unknown", ""),
    ("2027-01-04 08:15:02 INFO auth.token.SecretStore: ", "info", ""),
    ("2027-01-04 08:15:02,117 [main] [WARN ] ", "warn", ""),
    ("2027-01-04 08:15:02; WARN; Shop.Cart; 41; 77] ", "warn", ""),
    ("2027-01-04 08:15:02,WARN,Shop.Cart,", "warn", ""),
    ('"2027-01-04 08:15:02","Warning",', "warn", ""),
    ("2027-01-04 08:15:02-WARN-", "warn", ""),
    ("2027-01-04 08:15:02.117 *WARN* [pool-3] ", "warn", ""),
    ("[2027-01-04][08:15:02][cart.exe][E] ", "error", ""),
    ("[cart:warn,2027-01-04T08:15:02.117Z,db@192.0.2.1:<0.4.0>]", "warn", ""),
    ("[08:15:02] [Server thread/WARN]: ", "warn", ""),
    ("2027-01-04 08:15:02 cart INFO ", "info", ""),
    ("2027-01-04 08:15:02 【警告】", "warn", ""),
    ("2027-01-04 08:15:02 INFO [shop,5b0e71c290aa4c1d,8e570c6f1d2ab344] ", "info", ""),
    ("2027-01-04 08:15:02 INFO trace_id=5b0e71c2 span_id= c.s.Cart - ", "info", ""),
    ("2027-01-04 08:15:02 5b0e71c290aa4c1d8e570c6f1d2ab344 INFO ", "info", ""),
    ("2027-01-04 08:15:02 INFO [TID:N/A] [main] ", "info", ""),
    ("2027-01-04 08:15:02,117 - alert - INFO - ", "info", ""),
    ("2027-01-04 08:15:02 [error] INFO c.s.Cart - ", "info", ""),
    ("[W 270104 08:15:02 web:1798] ", "warn", ""),
    ("2027-01-04 08:15:02 错误 ", "error", ""),
    ("[01.04 08:15:02] cart.exe *64 - ", "unknown", ""),
    ("2027-01-04 08:15:02.117 41 INFO shop.cart.api [-] ", "info", ""),
    ("[ERROR] ", "error", ""),
    ("WARN[0012] ", "warn", ""),
]


def header_of(line):
    [event] = Reader(format="json").file(line)
    return event


@pytest.mark.parametrize(("header", "level", "service"), HEADERS)
def test_a_header_is_cut_off(header, level, service):
    assert header_of(header + MESSAGE) == (MESSAGE, level, service)


@pytest.mark.parametrize(
    "message",
    [
        "connection failed: timed out",
        "12 files were removed",
        "4410923817 rows were read",
        "config.yaml was loaded",
        "java.io.IOException: broken pipe",
        "ValueError: bad input",
        "cache: ready",
        "no error was found",
        "lease renewed until 2027-01-05 08:15:02",
        "retrying - attempt 3",
        "[FAILED] nightly import",
        "stepCount : 4120",
        "[Connection refused] job 5",
        "(not authorized) job 5",
        "[失败] job 5",
        "PaymentFailed - order 5",
        "payment.succeeded: order 5",
        "Error connecting to the store",
        "Alert sent to the pager",
        "3 replicas failed at 2027-01-05 08:15:02 in zone a",
        "db1 failed [2027-01-05 08:15:02] job nightly",
        "CACHE_MISS - shelf 4",
        "DENY    192.0.2.8",
        "checkout|refund|amy|declined",
        "用户登录成功",
        "订单7删除失败,用时: 3ms",
        "[job 7 failed] see the report",
        "[job 7 queued] see the report",
        "[login][Find the user] amy",
        "[ORA-00942] no table",
        "Failed login: user 7",
        "created user: amy",
        "retry.limit: 5",
        "config.yaml: not found",
        "[payment-failed-7] order closed",
        "SERVICE ALERT: web1 is fine",
        "cache error: full",
        "3120553571: removed",
        "db.example:5432 error : refused",
        "(C) 2027 the shop",
        "[-] probe 7",
        "got ERROR from the till",
        "user info saved",
    ],
)
@pytest.mark.parametrize(
    "header", ["", "2027-01-04 08:15:02 ", "2027-01-04T08:15:02.117203+00:00 ", "2027-01-04T08:15:02Z INFO "]
)
def test_the_start_of_a_message_is_not_taken_for_header(header, message):
    assert header_of(header + message)[0] == message


def test_a_sentences_first_word_is_a_level_only_if_it_names_trouble():
    assert [header_of(f"2027-01-04 08:15:02 {word} in it")[1] for word in ("Error", "Alert")] == ["error", "unknown"]


@pytest.mark.parametrize(
    ("message", "level"),
    [
        ("got ERROR from the till", "error"),
        ("[job failed] WARN again", "warn"),
        ("W tray is warm", "warn"),
        ("general: error: no zone", "error"),
        ("no error: all well", "unknown"),
        ("HOST ALERT: web1 is up", "unknown"),
    ],
)
def test_a_level_that_cannot_be_cut_off_still_counts(message, level):
    assert header_of(f"2027-01-04 08:15:02 {message}") == (message, level, "")


@pytest.mark.parametrize("length", range(20, 300, 7))
def test_a_header_of_any_length(length):
    line = f"2027-01-04 08:15:02 [pool-{'x' * min(length, 240)}-1] WARN {'org.' * (length // 8)}shop.Cart - {MESSAGE}"
    assert header_of(line + " and" * 99) == (MESSAGE + " and" * 99, "warn", "")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            "3 backups failed at 2027-01-04 08:15:02 - see the log",
            "3 backups failed at 2027-01-04 08:15:02 - see the log",
        ),
        ("[2027-01-04 08:15:02] Failed plan A trying B", "Failed plan A trying B"),
        ("2027-01-04 08:15:02 INFO [c.s.Job] (failed) backup", "(failed) backup"),
        ("2027-01-04 08:15:02 [INFO][55] failed 3: backup", "failed 3: backup"),
    ],
)
def test_a_line_that_only_resembles_a_named_layout_keeps_its_words(line, message):
    assert header_of(line)[0] == message


@pytest.mark.parametrize("start", ["=> SpanId:", '2027-01-04 08:15:02 UTC,,,,,,,,,,,LOG,0,"'])
@pytest.mark.parametrize("padding", ["", "a", "ab"])
def test_a_field_that_outlasts_the_search_is_cut_between_characters_and_counted(start, padding):
    reader = Reader()
    assert reader.records(start + padding + "错" * 20_000)[0].message.endswith("错")
    assert reader.cut == 1


def test_json_after_a_host_is_no_tag():
    assert header_of('Mar  9 11:20:45 node-1 {"level": "warn", "msg": "a"}') == ("a", "warn", "")


def test_a_level_in_lower_case_stays_in_the_sentence():
    assert header_of("error: cannot bind") == ("error: cannot bind", "error", "")


def test_a_line_that_is_all_header_keeps_its_text():
    assert header_of("2027-01-04 08:15:02 INFO")[0] == "2027-01-04 08:15:02 INFO"


@pytest.mark.parametrize(("letter", "level"), [("I", "info"), ("W", "warn"), ("E", "error"), ("F", "fatal")])
@pytest.mark.parametrize("date", ["0104", "20270104"])
def test_glog(letter, level, date):
    assert header_of(f"{letter}{date} 08:15:02.117203 12 store.cc:88] disk is full") == ("disk is full", level, "")


@pytest.mark.parametrize(
    "header",
    [
        *("{} ##[error]", "##[error]", "{} ::error::", "{} *** ERROR *** ", "{} [!] ERROR ", "{} ❌ ERROR "),
        *("{} --> ERROR: ", "{} #ERROR# ", "{} ERROR! ", "till-2 ERROR {} ", "[till] error {} ", "till:error:{}:"),
        *("till-2--ERROR--{}--", "{} ERROR c.s.Till - [sell,71] - ", "{} ERROR c.s.Till - [onError:71] "),
        *(
            "{} ERROR c.s.Till sell:71 - ",
            "{} ERROR c.s.Till : [Till.kt:71] ",
            "{} - a.till - ERROR - sell_one - 71 - ",
        ),
    ],
)
def test_signs_marks_and_places_in_the_code(header):
    assert header_of(header.format("2027-01-04 08:15:02") + MESSAGE) == (MESSAGE, "error", "")


@pytest.mark.parametrize(
    "message", ["--debug is on", "[errorCode:42] - no sale", "[orderId:42] sold", "[exit:3] - done"]
)
def test_what_only_looks_like_a_sign_or_a_place_stays(message):
    assert header_of(f"2027-01-04 08:15:02 INFO c.s.Till - {message}")[0] == message
    assert header_of(f"2027-01-04 08:15:02 {message}")[1] == "unknown"


@pytest.mark.parametrize("quote", ['"', '\\"'])
def test_an_access_log_whose_quotes_are_escaped(quote):
    request = '"GET /a HTTP/1.1" 503 9 "-" "curl/8"'
    line = "192.0.2.8 - - [04/Jan/2027:08:15:02 +0000] " + request.replace('"', quote)
    assert header_of(line) == (request, "error", "")


OWN_LEVELS = {"audit": "info", "SEV1": "fatal", "sev2": "error", 35: "warn", "notice": "warn"}


@pytest.mark.parametrize("cached", [True, False])
def test_the_sites_own_levels(cached):
    expected = {
        "AUDIT sold": ("sold", "info"),
        "[SEV1] sold": ("sold", "fatal"),
        "[SEV2] sold": ("sold", "error"),
        "35 sold": ("sold", "warn"),
        "36 sold": ("36 sold", "unknown"),
        "[35] INFO sold": ("sold", "info"),
        "INFO 35 sold": ("35 sold", "info"),
        "[notice] 1#1: sold": ("sold", "warn"),
        "audit trail saved": ("audit trail saved", "info"),
        "the audit ran": ("the audit ran", "unknown"),
    }
    events = Reader(cached, levels=OWN_LEVELS).file("".join(f"2027-01-04 08:15:02 {line}\n" for line in expected) * 2)
    assert [event[:2] for event in events] == [*expected.values()] * 2


@pytest.mark.parametrize("levels", [{"audit": "loud"}, {"two words": "info"}, dict.fromkeys(range(201), "info")])
def test_bad_names_for_levels_are_refused(levels):
    with pytest.raises(ValueError, match="levels: "):
        Reader(levels=levels)
