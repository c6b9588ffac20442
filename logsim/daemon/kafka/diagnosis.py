"""Says in plain words what librdkafka's errors mean, and which setting is likely to be wrong."""

import re
from collections.abc import Mapping

from confluent_kafka import KafkaError

from logsim.config.kafka import KafkaSettings

TOPIC_CAUSES = {
    KafkaError.UNKNOWN_TOPIC_OR_PART: "{topic} does not exist",
    KafkaError.UNKNOWN_TOPIC_ID: "{topic} does not exist",
    KafkaError._UNKNOWN_TOPIC: "{topic} does not exist",
    KafkaError._UNKNOWN_PARTITION: "{topic} does not exist",
    KafkaError.TOPIC_AUTHORIZATION_FAILED: "the broker does not allow access to {topic}",
}
_CAUSES = {
    KafkaError._TRANSPORT: "cannot reach the broker at {broker}",
    KafkaError._ALL_BROKERS_DOWN: "cannot reach the broker at {broker}",
    KafkaError._TIMED_OUT: "Kafka does not answer in time",
    KafkaError._RESOLVE: "cannot resolve the broker's name in {broker}",
    KafkaError._AUTHENTICATION: "the broker refused the credentials at {broker}; check sasl.username and sasl.password",
    KafkaError._SSL: "the TLS handshake with the broker failed at {broker}",
    KafkaError.GROUP_AUTHORIZATION_FAILED: "the broker does not allow access to the group {group}",
    **TOPIC_CAUSES,
}
# These go by the error's words, and come before its code. The first that matches is taken.
_CAUSES_IN_WORDS = {
    r"alert (bad certificate|certificate (required|unknown|expired)|unknown ca)": (
        "the broker at {broker} wants a client certificate that it trusts; "
        "check ssl.certificate.location and ssl.key.location"
    ),
    r"certificate verify failed": (
        "cannot trust the certificate of the broker at {broker}; check ssl.ca.location, and that it is for that host"
    ),
    r"Disconnected.* in state SSL_HANDSHAKE": (
        "the broker at {broker} hangs up on TLS; if it has none, security.protocol must be PLAINTEXT or SASL_PLAINTEXT"
    ),
    r"not valid in current SASL state": "the broker at {broker} has no SASL; set security.protocol to SSL or PLAINTEXT",
    r"Unsupported SASL mechanism": "the broker at {broker} does not offer this sasl.mechanism",
    r"Failed to acquire SASL OAUTHBEARER": (
        "cannot log in with OIDC; check sasl.oauthbearer.token.endpoint.url and the client's id and secret"
    ),
}
_REFUSALS = {
    r"ssl\.ca\.location failed": "ssl.ca.location must name a readable PEM file, or a folder of them",
    r"ssl\.certificate\.location failed": "ssl.certificate.location must name a readable PEM file",
    r"ssl\.key\.\w+ failed.*mismatch": "ssl.key.location does not hold the key of ssl.certificate.location",
    r"ssl\.key\.location failed.*(system lib|No such file|Permission)": "ssl.key.location must name a readable file",
    r"ssl\.key\.\w+ failed": "cannot open the private key; check ssl.key.password, and that the key is PEM",
    r"SASL mechanism GSSAPI": "set sasl.mechanism to PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER",
}
# By security.protocol: when a listener that wants more hangs up, and what it is likely to want.
_HANG_UPS = {
    "plaintext": ("APIVERSION_QUERY|UP", "SASL_SSL, SSL or SASL_PLAINTEXT"),
    "sasl_plaintext": ("APIVERSION_QUERY", "SASL_SSL"),
    "ssl": ("UP", "SASL_SSL, with sasl.mechanism and a login"),
}
_BROKER = re.compile(r"(?:\w+://)?(\S+:\d+)(?:/(?:bootstrap|-?\d+))?: ")


def _first_match(table: Mapping[str, str], words: str) -> str | None:
    return next((meaning for pattern, meaning in table.items() if re.search(pattern, words)), None)


def _broker_in(words: str, settings: KafkaSettings) -> str:
    return found[1] if (found := _BROKER.search(words)) else settings.brokers


def cause_of(error: KafkaError, settings: KafkaSettings, topic: str | None = None) -> str:
    cause = _first_match(_CAUSES_IN_WORDS, error.str()) or _CAUSES.get(error.code(), f"Kafka reports {error.name()}")
    named = f"the topic {topic}" if topic else "a topic"
    return cause.format(broker=_broker_in(error.str(), settings), group=settings.group, topic=named)


def detail_of(words: str) -> str:
    """Without the broker's address, which the cause has."""
    return _BROKER.split(words)[-1]


def cause_of_hang_up(words: str, settings: KafkaSettings) -> str | None:
    """librdkafka takes a closed connection for routine, and only logs it. One closed within a second is not."""
    protocol = settings.properties.get("security.protocol", "plaintext").lower()
    states, likely = _HANG_UPS.get(protocol, ("", ""))
    if not (states and re.search(rf"Disconnected.*after \d{{1,3}}ms in state ({states})\b", words)):
        return None
    return f"the broker at {_broker_in(words, settings)} hangs up at once; security.protocol may have to be {likely}"


def refusal_of(words: str) -> str:
    """For properties with which librdkafka makes no client."""
    return f"{advice} ({words})" if (advice := _first_match(_REFUSALS, words)) else words


def missing_token_source(properties: Mapping[str, str]) -> str | None:
    """librdkafka would wait in silence for the program to hand it a token."""
    given = {name: value.lower() for name, value in properties.items()}
    if (
        given.get("security.protocol", "").startswith("sasl")
        and "oauthbearer" in (given.get("sasl.mechanism"), given.get("sasl.mechanisms"))
        and given.get("sasl.oauthbearer.method") != "oidc"
        and given.get("enable.sasl.oauthbearer.unsecure.jwt") not in ("true", "t", "1")
    ):
        return (
            "OAUTHBEARER has no source of tokens; set sasl.oauthbearer.method to oidc, with "
            "sasl.oauthbearer.token.endpoint.url, sasl.oauthbearer.client.id and sasl.oauthbearer.client.secret"
        )
    return None
