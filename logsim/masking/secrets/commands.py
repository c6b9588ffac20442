"""Passwords in command lines, SQL statements and the commands of network protocols."""

import re
from collections.abc import Iterable

from logsim.masking.edits import Edit
from logsim.masking.secrets.rules import SECRET, Pattern, Rule, as_secret
from logsim.masking.secrets.values import (
    BARE,
    NUMBER,
    PLAIN_WORDS,
    QUOTE,
    QUOTED,
    SLOT,
    VALUE,
    unless_plain,
    unless_state,
)
from logsim.scan._secret_names import key_kind
from logsim.scan.secret_names import PASSWORD_FLAGS, Kind
from logsim.vocabulary import word_set

_GAP = rf"(?:{QUOTE}?, ?|{QUOTE}? )"  # between arguments, also in a list of them
_ARGUMENTS = r"(?:(?! \| |&&|; ).){0,500}?"
_LITERAL = Pattern(rf"--from-literal[= ][^\s=]++=(?P<value>{QUOTED}|\S++)")
_ACL_PASSWORD = re.compile(r"""(?<=[\s"']>)[^\s"']++""")
_PROTOCOL_WORDS = PLAIN_WORDS | word_set("""
    command called request response user login logout service server mechanism method attempt check tls ssl succeeded
    successful successfully done sent received start started complete completed <password> cram-md5 gssapi xoauth2
""")


def _after_flag(flags: str) -> Pattern:
    spelled = (rf"{flag[:-1]}(?![\s\"'])" if flag[-1] == "+" else rf"{flag}(?:=|{_GAP})" for flag in flags.split())
    return Pattern(rf"{_ARGUMENTS}(?<![^\s\"'])(?-i:{'|'.join(spelled)})(?!-){VALUE}")


_FLAGS = {program: _after_flag(flags) for programs, flags in PASSWORD_FLAGS.items() for program in programs.split()}


def _by_flag(program: re.Match[str]) -> Iterable[Edit]:
    """Only the first such flag is the program's own: `sshpass -p ... ssh -p 22`."""
    found = _FLAGS[program[1].lower()].compiled.match(program.string, program.end())
    return as_secret(found) if found else ()


def _literals(found: re.Match[str]) -> Iterable[Edit]:
    literals = _LITERAL.compiled.finditer(found.string, *found.span("value"))
    return [edit for literal in literals for edit in as_secret(literal)]


def _arguments(found: re.Match[str]) -> Iterable[Edit]:
    """A command's last one or two arguments, unless they read like a sentence about it."""
    words = [word for word in found.group("first", "second") if word]
    if words[0].lower().strip(".:") in _PROTOCOL_WORDS:
        return ()
    has_second = len(words) == 2 and words[1].lower().strip(".:") not in _PROTOCOL_WORDS
    return [(found.start("first"), found.end("second" if has_second else "first"), SECRET)]


def _setting(found: re.Match[str]) -> Iterable[Edit]:
    return unless_plain(found) if key_kind(found["key"]) == Kind.SECRET else ()


RULES = [
    Rule("|".join(_FLAGS), rf"\b({'|'.join(_FLAGS)})(?:\.exe)?(?=[\s\"'\\])", marks=" -|\"-|'-", judge=_by_flag),
    Rule(  # the masks take 7-Zip's name for an id
        " a | e | x ",
        rf"(?:\b\dza?|<ID>) [aex](?= ){_ARGUMENTS} (?-i:-p)(?![\s-]){VALUE}",
        marks=" -p",
    ),
    Rule(  # the configuration of network devices, and `.netrc`
        "enable |username |community|login |connect |wpa_passphrase ",
        rf"\b(?:(?:enable|(?:username|login) \S++(?: privilege {NUMBER})?|wifi connect \S++) (?:password|secret)"
        rf"(?: {NUMBER}(?= ))? (?!(?:re)?set\b|[a-z]+(?:ed|ing|tion)\b)"
        rf"|snmp-server community |wpa_passphrase \S++ ){VALUE}",
        marks=" password | secret |snmp-server |wpa_passphrase ",
        judge=unless_plain,
    ),
    Rule("login", rf"\blogin(?={_GAP}){_ARGUMENTS}(?<![^\s\"'])(?-i:-p){_GAP}(?!-){VALUE}", marks=" -p |\"-p\"|'-p'"),
    Rule(  # any program: `-u amy -p ...`, but not a port or journalctl's priority
        " -u | --user | --username ",
        rf" (?:-u|--user(?:name)?) \S++ (?-i:-p) (?!-|{NUMBER}(?::|\s|$)|<IP>|(?:err|warning|info|debug)\b){VALUE}",
        marks=" -p ",
    ),
    Rule(
        "htpasswd|rabbitmqctl|net user|vault login|vault operator|mysqladmin|securestring|alias set",
        r"\b(?:htpasswd(?: -\w++)* -[a-mo-z]*b[a-mo-z]*(?: -\w++)* \S++ \S++|htpasswd -(?=\w*b)\w*n\w* \S++"
        r"|rabbitmqctl (?:add_user|change_password|authenticate_user) \S++|net user \S++(?= (?!/|<PATH>))"
        rf"|vault (?:login|operator unseal)(?= \S++$)|mysqladmin{_ARGUMENTS} password|convertto-securestring"
        rf"(?: -string)?|mc alias set \S++ \S++ \S++) (?!-){VALUE}",
        judge=unless_state,
    ),
    Rule("sqlplus|expdp|impdp", rf"\b(?:sqlplus|expdp|impdp)(?: -\w++)* (?:\w++|{SLOT})/(?P<value>[^\s@]++)"),
    Rule("smbclient|rpcclient", rf"client {_ARGUMENTS}-U ?[^\s%]++%(?P<value>{BARE})", marks="%"),
    Rule(
        "chpasswd|sudo -s|stdin",
        rf"\b(?:echo|printf)(?: -[ne]| '%s')? {VALUE} ?\| ?"
        r"(?:(?:sudo )?\S*?chpasswd|sudo (?-i:-S)|[^|]{0,200}?--(?:password-)?stdin)",
        marks="echo |printf ",
    ),
    Rule("stdin", rf"--(?:password-)?stdin [^|<]{{0,200}}?<<< ?{VALUE}", marks="<<<"),
    Rule("--from-literal", rf"secret {_ARGUMENTS}(?P<value>--from-literal.*)", judge=_literals),
    Rule(  # `aws configure set aws_secret_access_key ...`, `ENV DB_PASSWORD ...`
        "config set |configure set |setx |setenv |env |requirepass|masterauth|bindpw|rootpw",
        r"(?:\b(?:config(?:ure)? set|setx|setenv|(?-i:ENV)) |(?=requirepass|masterauth|bindpw|rootpw))"
        rf"(?P<key>[^\s=]{{2,200}}+) {VALUE}",
        marks="pass|secret|token|key|auth|pw",
        judge=_setting,
    ),
    Rule(
        "identified ",
        rf"identified (?:with \S{{1,40}} )?(?:(?:by|as) (?:password |values )?(?={QUOTE})|(?-i:BY )){VALUE}",
    ),
    Rule("set password for ", rf"set password for \S{{1,200}}? ?= ?(?:password\()?(?={QUOTE}){VALUE}"),
    Rule(  # Redis adds a password with `>`
        "setuser",
        r"setuser\b.{0,1000}",
        marks=">",
        judge=lambda found: [(*added.span(), SECRET) for added in _ACL_PASSWORD.finditer(found.string, *found.span())],
    ),
    Rule('"auth" |"auth\\', rf'"auth\\*+" (?P<value>(?:{QUOTED})(?: \\*+"[^"]*+")?)'),
    Rule(
        "auth ",
        r"(?:(?:\b(?:sent|send|sending|got|received|ran|exec\w*|command|cmd|redis\S*|hello \S++)"
        r"|(?-i:(?<![A-Z]))>|[:=]) ?[\"'\[]?"
        r"|^(?=\S++ \S++$)|(?=auth (?:default|plain|login) ))\b(?-i:AUTH) (?:(?-i:PLAIN|LOGIN) )?+"
        rf"(?P<first>{BARE})(?: (?P<second>{BARE}))?",
        judge=_arguments,
    ),
    Rule(  # FTP and POP3
        "pass ",
        rf"(?:(?:ftp|pop|command|cmd|sent|received|(?-i:USER))\b.{{0,80}}?|(?-i:(?<![A-Z]))> ?)"
        rf"\b(?-i:PASS) (?P<first>{BARE})(?P<second>)",
        marks="ftp|pop|command|cmd|sent|received|user|>",
        judge=_arguments,
    ),
    Rule("imap", rf"imap.{{0,80}}?\b(?-i:LOGIN) \S++ (?P<first>{BARE})(?P<second>)", marks="login ", judge=_arguments),
]
