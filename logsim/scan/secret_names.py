"""The keys that announce a secret, or a person's text, name or address.

A key is looked up by its longest known ending, without regard to case, digits, spaces, `_`, `-` or `.`. So `fullname`
stands for `user.full_name` and `Full Name`, and `cachekey` overrules `key`. An ending must start a part of the key
(`userPin`, not `spin`), unless it is written with a leading `*`. With a leading `^` it must be the whole key, or
its last part after a dot.
"""

from enum import IntEnum


class Kind(IntEnum):
    """What a key says of its value."""

    NOTHING = 0
    FILLER = 1  # adds nothing to the word before it: `password_hash`, `api key provided`
    SECRET = 2  # also when other parts follow it: `API_KEY_PROD`
    SECRET_IF_LAST = 3
    TEXT = 4
    QUERY = 5  # a person's text, or a program's statement
    NAME = 6  # of a person
    PERSONAL = 7  # a postal address, a date of birth, an identity number
    PHONE = 8  # or a card
    # These also have technical uses, so the value decides.
    TEXT_IF_PROSE = 9
    ADDRESS_IF_POSTAL = 10
    NAME_IF_FULL = 11
    PLACE = 12


def _joined(firsts: str, lasts: str) -> str:
    return " ".join(first + last for first in firsts.split() for last in lasts.split())


CHINESE_SECRETS = "密码 密碼 口令 密钥 密鑰 秘钥 金鑰 私钥 私鑰 令牌 權杖 凭证 憑證 凭据 验证码 驗證碼 授权码 助记词"

ENDINGS = {
    Kind.FILLER: "value values val hash header string str data hex base b provided supplied given entered like ilike",
    Kind.SECRET: f"""
        *password *passwords *passwd *passwrd *passphrase *passcode *secret *secrets *credential *credentials *creds
        *token *tokens *apikey *accesskey *privatekey *secretkey *secretid *accesskeyid *clientassertion *requirepass
        {_joined("gh git github gitlab azure ado", "pat")} bindpw rootpw
        masterauth mnemonic seedphrase recoveryphrase samlresponse {CHINESE_SECRETS}
        *passwort kennwort contraseña contrasena senha motdepasse wachtwoord hasło lösenord şifre
        пароль パスワード 비밀번호
    """,
    Kind.SECRET_IF_LAST: f"""
        *key *keys *pass *pw *pwd *psw *pswd *psk *jwt *cookie *cookies *authorization *signature *sessionid *sessid
        ^ak ^sk auth pin otp totp cvv cvc csrf xsrf bearer hmac pepper keymaterial securityanswer codeverifier
        snmpcommunity
        {_joined("pin otp totp auth authorization verification security recovery backup reset mfa sms", "code codes")}
    """,
    Kind.TEXT: f"""
        searchquery userquery keyword keywords comment feedback prompt completion question utterance
        transcript bio caption memo remark
        remarks diagnosis symptoms userinput usersaid usersays userasked userwrote searched searchedfor
        searchingfor resultsfor resultsfoundfor {_joined("search query", "term terms phrase word words input")}
        {_joined("chat user customer sms gift direct private", "message msg")}
        {_joined("delivery special", "instructions")} {_joined("llm assistant bot", "response reply answer output")}
        {_joined("order customer delivery user gift patient", "note notes")}
        {_joined("chat comment review post sms email mail note ticket", "body content subject")}
        {_joined("收到 接收 接收到 收到的 发送 发送的 用户 聊天 群 回复", "消息")} 收到訊息 收到短信 发送短信
        内容 內容 正文 文本 评论 評論 评价 留言 备注 備註 反馈 投诉 私信 弹幕 提问 提示词
        用户问题 用户输入 用户说 个性签名 简介
        搜索 搜尋 搜索词 查询词 关键词 关键字 關鍵字 關鍵詞 诊断结果 病情 症状 主诉
    """,
    Kind.QUERY: "query ^q search text",
    Kind.NAME: f"""
        {_joined("full first last middle given family sur fore maiden real true legal nick person", "name")} fname lname
        {_joined("customer patient employee student recipient contact contacts passenger guest buyer payer", "name")}
        {_joined("payee holder cardholder beneficiary consignee applicant billing shipping", "name")}
        cardholder accountholder nameoncard consignee
        姓名 名字 昵称 暱稱 收件人 收货人 收貨人 寄件人 发件人 联系人 聯絡人 聯繫人 持卡人
        收款人 付款人 申请人 负责人 乘车人 户名 患者
    """,
    Kind.PERSONAL: f"""
        street streetname addressline addrline housenumber postcode postalcode zipcode
        {_joined("street home postal mailing billing shipping delivery residential", "address addr")}
        dob dateofbirth birthdate birthday ssn socialsecuritynumber iban
        {_joined("passport idcard identity nationalid driverslicense driverlicense bankaccount", "number no")}
        passport idcard nationalid taxid
        住址 街道 门牌号 生日 出生日期 身份证 身份证号 身份证号码 身分證 证件号 证件号码 护照号 车牌号
        {_joined("收货 收貨 收件 家庭 详细 配送 联系 居住 户籍", "地址")}
    """,
    Kind.PHONE: f"""
        *phone mobile msisdn tel fax card pan {_joined("*phone mobile tel card cc", "number num no")}
        电话 電話 手机 手機 手机号 手機號 号码 號碼 卡号 卡號 银行卡 联系方式
    """,
    Kind.TEXT_IF_PROSE: f"""
        {_joined("model ai gpt", "response reply answer output")}
        subject title note notes review answer body content messagereceived receivedmessage incomingmessage
        标题 標題 主题 问题 查询 查詢 回复 回答
    """,
    Kind.ADDRESS_IF_POSTAL: "address addr shipto billto deliverto 地址",
    Kind.NAME_IF_FULL: """
        ^name displayname username user customer patient employee student recipient sender author contact passenger
        guest buyer owner 客户 客户名 客户名称
    """,
    Kind.PLACE: "city town zip 城市",
    Kind.NOTHING: f"""
        monkey donkey turkey hockey jockey whiskey hotkey lackey mickey turnkey malarkey latchkey lowkey smokey hickey
        pkey fkey flunkey pokey hokey valkey sankey monkeys donkeys turkeys hotkeys
        bypass compass encompass surpass overpass underpass trespass lowpass highpass bandpass multipass askpass
        {_joined("proxy fastcgi uwsgi render first second gc compiler test tests", "pass")}
        {_joined("cache partition primary foreign unique duplicate dup sort row shard routing range group", "key keys")}
        {_joined("idempotency dedup dedupe public pub host object lock config index lookup join label", "key keys")}
        {_joined("tag metric message record redis bucket file issue project flag feature translation", "key keys")}
        {_joined("topology taint queue job task business correlation property setting missing unknown", "key keys")}
        {_joined("url urlstring code domain version name type error constraint", "key keys")}
        {_joined("page nextpage next continuation pagination cancellation lock fencing", "token")}
        {_joined("unexpected unrecognized expected illegal near end", "token")}
        {_joined("method function type", "signature")} nopassword
        {_joined("for on upon after before at to until of job task batch request operation", "completion")}
        pullsecret pullsecrets tlssecret existingsecret gpiopin
        {_joined("error err status reason exception sql statement help log response", "text")}
        {_joined("error response request http", "body content title")}
        {_joined("错误 异常 请求 响应 返回 配置 文件 日志 报文 告警 任务", "内容")}
    """,
}

# After one of these the key is about a secret, and holds none: `password_file`, `secretName`, `TokenService`.
ABOUT_A_SECRET = """
    name names namespace ref id ids uid arn alias version file path dir url uri endpoint stdin env source location
    policy type kind format scope issuer audience algorithm method mode status state result reason error strength
    len length size count total num index rate usage used limit remaining budget cost bucket attempts
    ttl age time timeout lifetime duration interval period at in exp expiry expires expired expiration
    required enabled valid present found changed updated rotation refresh validation verification check
    provider store service manager controller handler filter helper util utils cache client resolver encoder review
    volume mount go py java rs js ts rb cc cpp
"""

# Programs that take a password after a short flag. A flag that ends in `+` has the password joined to it.
PASSWORD_FLAGS = {
    "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlbinlog mysqlsh mariadb mariadb-dump rar unrar": "-p+",
    "sshpass": "-p -p+",
    "mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell beeline useradd usermod": "-p",
    "sqlcmd osql isql bcp ipmitool mosquitto_pub mosquitto_sub zip unzip": "-P",
    "redis-cli valkey-cli keydb-cli redis-benchmark": "-a",
    "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd": "-w",
    "curl": "-u -u+ --user -U --proxy-user",
    "etcdctl": "--user",
    "openssl": "-k -K -passin -passout",
    "ssh-keygen": "-N -P",
    "snmpget snmpwalk snmpset snmpbulkwalk": "-c -A -X",
}
# Programs whose password is known by its place among the arguments. See `masking/secrets/commands.py`.
OTHER_PROGRAMS = "htpasswd rabbitmqctl sqlplus expdp impdp smbclient chpasswd vault wpa_passphrase nmcli"
