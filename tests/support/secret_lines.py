"""Made-up lines for the tests of secrets: the samples of secrets.toml, and each name in each way to give its value."""

from logsim.rules.secrets import TABLE

_ENTRIES = [
    *TABLE.names.values(),
    *TABLE.harmless.values(),
    *TABLE.patterns.values(),
    TABLE.random_tokens,
    TABLE.repeats,
]
_IN_WORDS = [sample for entry in _ENTRIES for sample in entry.samples]
_OF_NUMBERS = [sample for entry in TABLE.numbers.values() for sample in entry.samples]

SECRETS = [sample for sample in (*_IN_WORDS, *_OF_NUMBERS) if sample.secret]
HARMLESS = [sample.line for sample in (*_IN_WORDS, *_OF_NUMBERS) if not sample.secret]
NUMBER_SAMPLES = [sample for sample in SECRETS if sum(map(str.isdigit, sample.secret)) >= 7]
NUMBERS = [sample.secret for sample in _OF_NUMBERS if sample.line == f"charged {sample.secret} today"]

NAMES = """
    password PASSWORD Passwd pwd pass passphrase pass_code db_password db.password dbPassword DBPASS rootpw pswd
    newPassword2 password_confirmation secret client_secret clientSecret SECRET_KEY_BASE aws_secret_access_key token
    access_token refreshToken X-Auth-Token TOKEN_CI api_key apiKey api-key APIKEY API_KEY_PROD x-api-key key masterkey
    AccountKey private_key credentials creds auth Authorization cookie sessionId JSESSIONID pin userPin otp cvv
    密码 登录密码 新密碼 口令 密钥 令牌 验证码
""".split()
FORMS = [
    "2027-03-09 11:20:45 INFO [{}]:marzipan",
    "login {}=marzipan done",
    "login {}: marzipan",
    "Incorrect {} provided: marzipan",
    "set environ['{}'] = 'rye marzipan'",
    "2027-03-09 11:20:45 INFO [{}]: marzipan",
    "login {}           = marzipan",
    "login {}：marzipan，完成",
    'login {}="rye marzipan" done',
    "login '{}' => 'rye marzipan'",
    'login "{}":"a\\" marzipan", done',
    'login {{"{}": ["rye", "marzipan"]}}',
    'login {{"{}": {{"user": "rye", "value": "marzipan"}}}}',
    "login Form(user=rye, {}=marzipan)",
    "login <{0}>rye marzipan</{0}>",
    "login GET /in?user=rye&{}=marzipan&next=1",
    "login Server=db;{}=r,y&e!marzipan;Pool=1",
    'login {{"name":"{}","value":"rye marzipan"}}',
]
