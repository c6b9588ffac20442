"""A failure never shares a template with success. The lines are made up and model-labelled."""

import random

import pytest

from logsim import Miner
from tests.support.templates import NAMES, each, made_up_word, sentences, templates_of

STANDARD = [200, 400, 404, 429, 500, 503]
# Right after the route or a key, a number can only be the status, so a server's own codes count too.
SURE_OF_THE_STATUS = [
    "GET /trays @",
    "GET /trays bytes=404 took_ms=503 status=@",
    '"served" verb="GET" URI="/trays/4" latency="503ms" resp=@',
    "GET https://shop.example.com/trays @ in 3 milliseconds",
]
OTHER_REQUESTS = [
    '"GET /trays HTTP/1.1" @ 512 "-" "probe/1.0"',
    "GET /trays -> @ (3ms)",
    "GET /trays size: 429 code: @",
    '0.000 0.001 @ 34 366 "GET http://shop.example.com:80/trays HTTP/1.1" "probe/1.0" - -',
    'edge pool/web1 10/0/30 @ 512 - - ---- 0/0 "GET /trays HTTP/1.1"',
]


@pytest.mark.parametrize(
    ("line", "statuses"),
    [*((line, [*STANDARD, 477]) for line in SURE_OF_THE_STATUS), *((line, STANDARD) for line in OTHER_REQUESTS)],
)
def test_each_bad_status_of_a_request_is_its_own_template_and_sets_the_level(line, statuses):
    miner = Miner()
    matches = [miner.learn(f"2027-01-04 08:15:02 INFO saw {text}") for text in each(line, statuses)]
    assert len(miner.templates) == len(statuses)
    assert [match.level for match in matches] == [{2: "info", 4: "warn", 5: "error"}[code // 100] for code in statuses]
    templates = {code: match.template for code, match in zip(statuses, matches, strict=True)}
    assert all(str(code) in templates[code] for code in STANDARD if code >= 400)


@pytest.mark.parametrize(
    "line",
    ["GET /trays duration_ms=@ status=200", "GET /trays took @ ms", "sent @ rows for GET /trays", "GET /trays 200 @"],
)
def test_a_number_that_only_looks_like_a_status_is_masked(line):
    miner = Miner()
    assert {miner.learn(f"INFO {text}").level for text in each(line, [7, 404, 503])} == {"info"}
    assert len(miner.templates) == 1


def test_the_route_stays_when_the_status_comes_first():
    lines = each('saw 0.001 502 34 "GET http://shop.example.com:80/trays/@?a=b HTTP/1.1" "probe (@)"', [4, 17])
    assert templates_of(lines) == ['saw <NUM> 502 <NUM> "GET <URL>/trays/<ID> HTTP/<NUM>" <DATA>']


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("lookup 4 raised @", ["ORA-00060", "ORA-12541", "PLS-00201", "E11000"]),
        ("insert 4 gave SQLSTATE[@]", ["23000", "42S02", "HY000"]),
        ("insert 4 ended (SQLSTATE @)", ["00000", "23505", "42P01"]),
        ("open 4 gave HRESULT: @", ["0x00000000", "0x80070005", "0x80004005"]),
        ("open 4 failed with @", ["0x80070002", "0xC0000022"]),
        ("helper 4 exited with code @", ["0x0", "0x1", "0xC0000409", "-1073741819"]),
        ("call 4 over, grpc-status: @", [0, 4, 14]),
        ("call 4 over, grpc_code=@", ["OK", "NotFound", "DEADLINE_EXCEEDED", "Internal"]),
        ("call 4 over, errorCode=@", [0, 1045, "AUTH_401", "E2201"]),
        ("call 4 over code=@", [0, 7, 40001]),
        ("query 4: Error @ from the server", [1062, 1213]),
        ("调用4结束，错误码：@", [0, 40001, 50002]),
        *((text, [0, 1, 2, 137]) for text in ("退出代码 @", "进程退出码为@", "退出状态：@", "进程已退出，代码为 @")),
        *((text, [0, 1, 2, 137]) for text in ("the exit code was @", "got a return code of @", "exit code 为 @")),
        ("调用4结束，响应码：@", ["0000", "9999", "E1001"]),
        ("the gateway returned @ after 3 tries", [404, 503]),
        ("the gateway said @", ["404 Not Found", "429 Too Many Requests"]),
    ],
)
def test_error_codes_are_constants(text, codes):
    found = templates_of(each(text, codes))
    assert len(found) == len(codes)
    assert all(any(str(code) in template for template in found) for code in codes)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("parcel @ was sent", ["ORD-12345", "ORD-12346"]),
        ("mapped the page at @", ["0xc0001234", "0x80000000"]),
        ("texted the guest, code=@", [4821, 731904]),
        ("pressed keyCode=@", [4, 24]),
    ],
)
def test_ids_are_no_error_codes(text, values):
    assert len(templates_of(each(text, values))) == 1


def test_codes_past_a_cap_share_a_template_but_not_with_success():
    found = templates_of(each("job over, error_code=@", [*range(1000, 1200), 0]))
    assert len(found) == 52
    assert {"job over, error_code=1000", "job over, error_code=<CODE>", "job over, error_code=0"} <= set(found)


def test_statuses_and_other_codes_of_success_stay_apart_past_the_cap():
    kept = each("job over, error_code=@", [404, 503, 200, 20000, "0x0"])
    found = templates_of(each("job over, error_code=@", range(1000, 1200)) + kept)
    assert (len(found), set(kept) - set(found)) == (56, set())


def test_a_line_with_many_statuses_keeps_its_first_past_the_cap():
    pairs = [(first, second) for second in range(400, 430) for first in (404, 503, 429)]
    found = templates_of([f"retried, error_code={first} and then error_code={second}" for first, second in pairs] * 2)
    assert len(found) == len(pairs)
    flood = [f"retried, error_code={first} and then error_code={n}" for n in range(400, 600) for first in (404, 503)]
    shared = [text for text in templates_of(flood) if "<CODE>" in text]
    assert shared == [f"retried, error_code={first} and then error_code=<CODE>" for first in (404, 503)]


@pytest.mark.parametrize(
    "text",
    [
        *("command returned @", "the hook returned: @, moving on", "the hook returned @ after a pause"),
        *("flush over ret=@", "flush over, return value @", "命令返回值：@"),
        *("命令返回 @", "返回@", "命令返回了 @", "脚本返回@后退出", "命令返回【@】", "返回值为@，继续", "返回值 -> @"),
        *("执行结果：@", "进程以状态 @ 退出", "校验返回 @ 条件检查结束", "flush over, the result is @"),
    ],
)
def test_a_result_of_zero_and_any_other_are_two_templates(text):
    assert templates_of(each(text, [0, 1, 2, 127, 0])) == sorted([text.replace("@", "0"), text.replace("@", "<NUM>")])


@pytest.mark.parametrize(
    ("text", "zero", "other", "slot"),
    [("接口返回 @", "0000", "0009", "<NUM>"), ("the hook returned @", "0x00000000", "0x00000005", "<HEX>")],
)
def test_a_zero_of_any_width_is_told_from_other_results(text, zero, other, slot):
    for order in ([zero, other], [other, zero]):  # the second has the first one's layout, which is cached
        assert templates_of(each(text, order)) == each(text, [zero, slot])


@pytest.mark.parametrize("text", ["the read returned @", "read over ret=@", "读取返回 @", "返回值为@"])
def test_a_negative_result_is_an_error_code(text):
    assert templates_of(each(text, [5, -1, 12, -22, -2])) == each(text, [-1, -2, -22, "<NUM>"])


@pytest.mark.parametrize(
    "text",
    [
        *("flush over ret=@", "flush over, result @", "the hook returned @ today", "the read returned @ bytes"),
        *("flush over, result: [@]", "flush over, ret=>@", "读取结果：@"),
    ],
)
@pytest.mark.parametrize("negative", ["-1001", "-2147024891", "-9223372036854775807", "-1.5", "-0x7780"])
def test_no_slot_takes_the_sign_of_a_result(text, negative):
    good = each(text, [4096, 1001, "x77y", "10.0.0.7", *NAMES, *(made_up_word(random.Random(n)) for n in range(40))])
    bad = text.replace("@", negative)
    for lines in ([bad, *good], [*good, bad]):
        miner = Miner()
        for line in lines:
            miner.learn(line)
        assert miner.learn(bad).template not in {miner.learn(line).template for line in good}


def test_a_payload_keeps_the_sign_of_its_result():
    found = templates_of(each('the oven answered {"ret":@,"n":1}', [4096, -1001]))
    assert found == each('the oven answered <DATA>"ret":@<DATA>', ["-<NUM>", "<NUM>"])


def test_a_dash_is_no_sign():
    assert len(templates_of(["sum over, result - 4096", "sum over, result - x77y", "sum over, result -4096"])) == 2
    assert templates_of(each("moved by offset=@", [4096, -1001])) == ["moved by offset=<NUM>"]
    assert templates_of(each("read pages=@", ["(4)", "4-7"])) == ["read pages=<*>"]


def test_folded_pairs_keep_a_negative_result():
    orders = ("bake over oven=1 rack=2 ret=@", "bake over ret=@ rack=2 oven=1")
    found = templates_of(line for text in orders for line in each(text, [4096, -1001]))
    assert found == ["bake over <PAIRS>", "bake over <PAIRS> ret=-<NUM> <PAIRS>"]


def test_folded_text_keeps_a_negative_result():
    miner = Miner()
    templates_of(each("passed on to the hall @", sentences(60)), miner)
    good, bad = (miner.learn(line) for line in each("passed on to the hall and got ret=@ back", [4096, -1001]))
    assert good.template == "passed on to the hall <TEXT>"
    assert bad.template == "passed on to the hall <TEXT> -<NUM> <TEXT>"


@pytest.mark.parametrize(
    "text", ["接口返回 @", "接口返回@，稍后继续", "响应码：@", "HTTP状态码为@", "the status was @"]
)
def test_a_bad_status_stays_after_a_verb_or_a_word_for_is(text):
    assert templates_of(each(text, [200, 503, 204, 404])) == each(text, [404, 503, "<NUM>"])


@pytest.mark.parametrize(
    "text",
    [
        *("the query returned @ rows", "返回 @ 条记录", "返回@字节", "返回@字节数据", "查询返回了@行", "返回 @ 位用户"),
        *("返回条数：@", "返回第@页", "查询结果 @ 条", "响应 @ 毫秒", "股票代码 @", "the size is @"),
    ],
)
def test_a_count_that_is_returned_is_an_ordinary_number(text):
    assert len(templates_of(each(text, [0, 1, 20, 404, 500, 2048]))) == 1


@pytest.mark.parametrize(
    ("good", "bad", "shown"),
    [
        ('{"status":"ok","rows":@}', '{"rows":@,"status":"failed"}', '"status":"failed"'),
        ('{"error":null,"n":@}', '{"error":"tray jammed","n":@}', "tray jammed"),
        ('{"error":"","n":@}', '{"error":{"id":@}}', '"error":'),
        ('{"errors":[],"n":@}', '{"errors":[{"id":@}]}', '"errors":'),
        ("{'success': True, 'n': @}", "{'success': False, 'n': @}", "False"),
        ('{"data":{"state":"DONE","n":@}}', '{"data":{"state":"TIMED_OUT","n":@}}', "TIMED_OUT"),
        ('{"code":200,"msg":"fine","n":@}', '{"code":500,"msg":"系统异常","n":@}', "系统异常"),
        ('{"errcode":0,"n":@}', '{"errcode":40001,"n":@}', "40001"),
        ('{"failed":0,"n":@}', '{"failed":@}', '"failed":'),
        ('{"状态":"成功","n":@}', '{"状态":"失败","n":@}', "失败"),
        ('"{\\"result\\":\\"ok\\",\\"n\\":@}"', '"{\\"result\\":\\"error\\",\\"n\\":@}"', "error"),
        ("Reply(ok=true, n=@)", "Reply(ok=false, n=@)", "ok=false"),
        ("{Name:a@ Phase:Running N:1}", "{Name:a@ Phase:Failed N:1}", "Phase:Failed"),
        ("<r><status>OK</status><n>@</n></r>", "<r><status>FAILED</status><n>@</n></r>", "FAILED"),
        ("<r><status>200</status><n>@</n></r>", "<r><status>503</status><n>@</n></r>", "503"),
        ("<s:Body><n>@</n></s:Body>", "<s:Body><s:Fault><n>@</n></s:Fault></s:Body>", "Fault"),
    ],
)
def test_a_payloads_failure_stays_and_the_rest_collapses(good, bad, shown):
    [success] = templates_of(each(f"the oven answered {good}", [3, 48, 512]))
    [failure] = templates_of(each(f"the oven answered {bad}", [3, 48, 512]))
    assert shown in failure and shown not in success
    assert len(templates_of(each(f"the oven answered {good}", [3]) + each(f"the oven answered {bad}", [3]))) == 2


def test_a_persons_message_in_a_payload_states_no_outcome():
    assert templates_of(['relayed {"to":4,"message":"I failed my exam"}']) == ["relayed <DATA>"]


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("saw task_7_done", "saw task_7_failed"),
        ("[payment-sent-7] order closed", "[payment-failed-7] order closed"),
        ("caught org.h2.Result", "caught org.h2.JdbcTimeoutException"),
        ("write gave ret=22", "write gave ret=-22"),
        ("begin " + "word " * 300 + "end", "begin " + "word " * 300 + "refused end"),
    ],
)
def test_no_mask_hides_a_failure(good, bad):
    assert len(templates_of([good, bad])) == 2


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("{trays=1, loaves=2}", "trays"),
        ("{'baker': 4}", "baker"),
        ('{\\"crust\\":4}', "crust"),
        ("mixer1_started", "_started"),
        ("<order><id>3</id></order>", "order"),
    ],
)
def test_a_message_with_words_keeps_one(line, word):
    assert word in Miner().learn(f"INFO {line}").template


@pytest.mark.parametrize("text", ["@: 4", "@=4", '"@"', '"@" logger="oven" tray=4'])
def test_widening_leaves_a_message_its_last_word(text):
    assert len(templates_of(each(text, NAMES))) == len(NAMES)


@pytest.mark.parametrize(
    "text",
    [
        "bake over: 9 ok, @ failed",
        "bake over: ok=9 skipped=3 failed=@",
        "bake over, Failures: @, Skipped: 3",
        "bake over error_count=@",
        "bake over failedTrays=@",
        "烘焙结束，成功9条，失败@条",
        "烘焙结束，失败数量：@",
        "烘焙结束，@条失败",
    ],
)
def test_no_failures_and_some_failures_are_two_templates(text):
    templates = templates_of(each(text, [0, 2, 7, 31, 0]))
    assert len(templates) == 2
    assert sum("0" in template for template in templates) == 1


def test_a_count_before_the_key_failed_is_an_ordinary_number():
    assert len(templates_of(each("bake over: skipped=@ failed=0", [0, 3]))) == 1


@pytest.mark.parametrize(
    "text",
    [
        '"-" @ 0 "-" "-"',
        '"PROPFIND /trays HTTP/1.1" @ 0 "-" "-"',
        '"CONNECT shop.example.com:443 HTTP/1.1" @ 0 "-" "-"',
        "hook sent to https://shop.example.com/in -> @",
        "fetched https://shop.example.com/in [@] in 3 ms",
    ],
)
def test_the_status_of_an_unusual_request_stays(text):
    assert len(templates_of(each(text, [200, 204, 400, 502]))) == 3


def test_a_size_after_a_url_is_no_status():
    assert len(templates_of(each("fetched https://shop.example.com/in @ rows", [200, 404, 502]))) == 1


@pytest.mark.parametrize(
    ("line", "template"),
    [
        ("GET /oven/status 200", "GET /oven/status <NUM>"),
        ("GET /oven/code 502", "GET /oven/code 502"),
        ("GET /trays?status=404 200", "GET /trays <NUM>"),
        ("GET /apis/bake/v1beta1/trays 200", "GET /apis/bake/v1beta1/trays <NUM>"),
        ("GET /-/healthy 200", "GET /-/healthy <NUM>"),
        ("POST /v1.2/trays/47:cancel 200", "POST /v1.2/trays/<ID>:cancel <NUM>"),
    ],
)
def test_a_route_keeps_its_own_words(line, template):
    assert templates_of([line]) == [template]


@pytest.mark.parametrize(
    ("success", "failures"),
    [
        (
            '{"Code":"OK","Message":"OK"}',
            ['{"Code":"sms.QUOTA","Message":"稍后再试"}', '{"Code":"Cold","Message":"x"}'],
        ),
        ('{"code":"0000","msg":"好"}', ['{"code":1001,"msg":"稍后再试"}', '{"respCode":"9999","respMsg":"稍后再试"}']),
        ('{"status":"green"}', ['{"status":"red"}', '{"status":"RATE_LIMITED"}', '{"status":"未发货"}']),
        ('{"ok":1,"ret":0}', ['{"ok":0,"ret":0}', '{"ok":1,"ret":-2}', '{"allowed":false}', '{"type":"error"}']),
        ('{"message":"stored"}', ['{"message":"Internal Server Error"}', '{"flag":false,"msg":"操作失败"}']),
        ("rc=0 failed over", ["rc=1 failed over", "rc=2 failed over"]),
        ("Done(args=[], returncode=0)", ["Done(args=[], returncode=2)"]),
        ('{"failedCount":0,"total":5}', ['{"failedCount":2,"total":5}', '{"error_count":2}', '{"ready":false}']),
        ('<r status="ok"><n>4</n></r>', ['<r status="failed"><n>4</n></r>', "<r success='false'><n>4</n></r>"]),
        ('{"ret":0}', ['{"ret":1}', '{"ret":-1.5}', '{"ret":"-0x7780"}']),
        ("<r><result>7</result></r>", ["<r><result>-22</result></r>", "<r><result>-2201</result></r>"]),
        ("<r><result>7</result></r>", ["<r><result>支付失败</result></r>", '<r result="-22"><n>4</n></r>']),
        ("<r><code>0000</code></r>", ["<r><code>9999</code></r>", "<r><errcode>40001</errcode></r>"]),
        ("<r><ret>0</ret></r>", ["<r><ret>1</ret></r>", "<r><ret>-1</ret></r>"]),
        ("<r><state><![CDATA[SUCCESS]]></state></r>", ["<r><state><![CDATA[FAIL]]></state></r>"]),
        ("<r><code>7</code><msg>sent</msg></r>", ["<r><code>7</code><msg>sending failed</msg></r>"]),
        ('{"返回值":0,"退出代码":0}', ['{"返回值":1,"退出代码":0}', '{"返回值":0,"退出代码":1}']),
        ("success=1", ["success=0"]),
        ("lock acquired: true", ["lock acquired: false"]),
        ("回调验签：true", ["回调验签：false"]),
        ("是否成功：是", ["是否成功：否"]),
        ("resultCode=0", ["resultCode=1001", "resultCode=2004"]),
        ("finished, code 0", ["finished, code 1", "finished, code 2"]),
    ],
)
def test_replies_that_tell_of_failure_in_their_own_way(success, failures):
    assert len(templates_of(each("the oven sent @", [success, *failures]))) == 1 + len(failures)


def test_a_payload_that_is_no_reply_shows_only_its_word_of_failure():
    assert templates_of(['got {"message":"why has my loaf failed again"}']) == ["got <DATA>failed<DATA>"]
    assert templates_of(['got {"code":"RYE","price":4}', 'got {"zipCode":"AB","message":"hi"}']) == ["got <DATA>"]


def test_a_random_id_that_spells_a_short_failure_is_only_an_id():
    ids = ["pBsb7xuFfoJYNmErrTkKP", "GvOom4ShcAvd", "erbnu4err7", "qOGZGeNotAtkiXq", "EWM702"]
    assert templates_of(each("socket @ joined the room", [*NAMES, *ids])) == ["socket <*> joined the room"]
    failures = ["job-7-oom", "ErrImagePull", "sqlErrMsg", "NodeIsNotReady"]
    assert len(templates_of(each("socket @ joined the room", [*NAMES, *failures]))) == 1 + len(failures)


@pytest.mark.parametrize(
    "text",
    [
        *("glazing stopped. Code: @. Ask the potter", "[code:@] glazing over", "glazing over, Code = @"),
        *("glazing failed (code @)", "glazing over, reason code: @", "上釉中止，代码：@", "上釉结束，code：@"),
    ],
)
def test_a_code_after_any_mark_stays(text):
    assert templates_of(each(text, [159, 241, 60])) == each(text, [159, 241, 60])


def test_a_code_in_a_list_of_numbers_stays():
    assert templates_of(["glazing over, rc=2, 7, 9, 0 errors"]) == ["glazing over, rc=2, <NUM>, 0 errors"]


@pytest.mark.parametrize(
    "line",
    [
        *("saw | @ | 7ms | GET | /pots | -", "saw|POST|/pots|@|7ms", "saw\tGET\t/pots\t@", "saw;GET;/pots;@;7"),
        *("saw,GET,/pots,@,7", "saw [GET] [/pots] [@]", "GET /pots?page=7&glaze= @", "GET /pots?q= @ 4ms"),
    ],
)
def test_a_request_in_columns_or_with_an_empty_query_keeps_its_route_and_status(line):
    miner = Miner()
    good, bad = (miner.learn(text) for text in each(line, [200, 500]))
    assert (good.level, bad.level) == ("info", "error")
    assert "/pots" in good.template and "500" in bad.template
