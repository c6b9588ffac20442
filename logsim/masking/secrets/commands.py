"""Passwords in command lines, SQL statements and the commands of network protocols."""

import re
from collections.abc import Iterable

from logsim.masking.edits import Edit
from logsim.masking.secrets.rules import SECRET, Rule
from logsim.masking.secrets.values import BARE, NUMBER, PLAIN_WORDS, QUOTE, QUOTED, SLOT, VALUE, unless_state
from logsim.scan._secret_names import key_kind
from logsim.scan.secret_names import PASSWORD_FLAGS, Kind
from logsim.vocabulary import word_set

_GAP = rf"(?:{QUOTE}?, ?|{QUOTE}? )"  # between arguments, also in a list of them
_ARGUMENTS = r"(?:(?! \| |&&|; ).){0,500}?"
_PROTOCOL_WORDS = PLAIN_WORDS | word_set("""
    command called request response user login logout service server mechanism method attempt check tls ssl succeeded
    successful successfully done sent received start started complete completed <password> cram-md5 gssapi xoauth2
""")


def _flag_rule(programs: str, flags: str) -> Rule:
    """Only the first such flag is the program's own: `sshpass -p ... ssh -p 22`."""
    names = "|".join(programs.split())
    spelled = "|".join(
        rf"{flag[:-1]}(?![\s\"'])" if flag[-1] == "+" else rf"{flag}(?:=|{_GAP})" for flag in flags.split()
    )
    return Rule(
        names,
        rf"\b(?:{names})(?:\.exe)?(?=[\s\"'\\])(?P<arguments>{_ARGUMENTS})(?<![^\s\"'])(?-i:{spelled})(?!-){VALUE}",
        marks="|".join(before + flag.rstrip("+") for flag in flags.split() for before in " \"'"),
    )


def _arguments(found: re.Match[str]) -> Iterable[Edit]:
    """A command's last one or two arguments, unless they read like a sentence about it."""
    words = [word for word in found.group("first", "second") if word]
    if words[0].lower().strip(".:") in _PROTOCOL_WORDS:
        return ()
    has_second = len(words) == 2 and words[1].lower().strip(".:") not in _PROTOCOL_WORDS
    return [(found.start("first"), found.end("second" if has_second else "first"), SECRET)]


def _setting(found: re.Match[str]) -> Iterable[Edit]:
    is_secret = key_kind(found["key"]) == Kind.SECRET and found["value"].lower() not in PLAIN_WORDS
    return unless_state(found) if is_secret else ()


RULES = [
    *(_flag_rule(programs, flags) for programs, flags in PASSWORD_FLAGS.items()),
    Rule("login", rf"\blogin(?={_GAP}){_ARGUMENTS}(?<![^\s\"'])(?-i:-p){_GAP}(?!-){VALUE}", marks=" -p |\"-p\"|'-p'"),
    Rule(  # any program: `-u amy -p ...`, but not a port or journalctl's priority
        " -u | --user | --username ",
        rf" (?:-u|--user(?:name)?) \S++ (?-i:-p) (?!-|{NUMBER}(?::|\s|$)|<IP>|(?:err|warning|info|debug)\b){VALUE}",
        marks=" -p ",
    ),
    Rule(
        "htpasswd|rabbitmqctl|net user|vault login|vault operator|mysqladmin|securestring",
        r"\b(?:htpasswd(?: -\w++)* -[a-mo-z]*b[a-mo-z]*(?: -\w++)* \S++ \S++|htpasswd -(?=\w*b)\w*n\w* \S++"
        r"|rabbitmqctl (?:add_user|change_password|authenticate_user) \S++|net user \S++(?= (?!/|<PATH>))"
        rf"|vault (?:login|operator unseal)(?= \S++$)|mysqladmin{_ARGUMENTS} password|convertto-securestring"
        rf"(?: -string)?) (?!-){VALUE}",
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
    Rule("--from-literal", rf"secret {_ARGUMENTS}(?P<value>--from-literal.*)", judge=lambda found: _literals(found)),
    Rule(  # `aws configure set aws_secret_access_key ...`, `ENV DB_PASSWORD ...`
        "config set |configure set |setx |setenv |env |requirepass |masterauth ",
        r"(?:\b(?:config(?:ure)? set|setx|setenv|(?-i:ENV)) |(?=requirepass|masterauth))"
        rf"(?P<key>[^\s=]{{2,200}}+) {VALUE}",
        marks="pass|secret|token|key|auth",
        judge=_setting,
    ),
    Rule(
        "identified ",
        rf"identified (?:with \S{{1,40}} )?(?:(?:by|as) (?:password |values )?(?={QUOTE})|(?-i:BY )){VALUE}",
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

_LITERAL = re.compile(rf"--from-literal[= ][^\s=]++=(?P<value>{QUOTED}|\S++)")


def _literals(found: re.Match[str]) -> Iterable[Edit]:
    return [(*literal.span("value"), SECRET) for literal in _LITERAL.finditer(found.string, *found.span("value"))]
