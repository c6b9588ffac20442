"""An Apache Kafka with TLS and SCRAM, and made-up certificates for it."""

import subprocess
from pathlib import Path

from confluent_kafka.admin import ScramCredentialInfo, ScramMechanism, UserScramCredentialUpsertion

from tests.support import require_tool
from tests.support.brokers import TIMEOUT, ApacheKafka
from tests.support.waiting import free_port

USER, PASSWORD, KEY_PASSWORD = "reader", "quince-jelly-41", "walnut-shell-92"


def _certificate(folder: Path, name: str, *options: str) -> None:
    command = [require_tool("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem", *options]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


class SecureKafka(ApacheKafka):
    """Of its `addresses`, `sasl_tls` takes SCRAM-SHA-512 and OAUTHBEARER, and `mutual` wants a client's certificate.

    `folder` holds ca.pem, client.pem and client.key, which KEY_PASSWORD opens, and stranger.pem from no known CA.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        sasl_tls, mutual = (f"127.0.0.1:{free_port()}" for _ in range(2))
        self.addresses = {"plain": self.address, "sasl_tls": sasl_tls, "mutual": mutual}
        signed = ("-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE")
        _certificate(folder, "ca", "-noenc")
        _certificate(folder, "stranger", "-noenc")
        _certificate(folder, "broker", "-noenc", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
        _certificate(folder, "client", "-passout", f"pass:{KEY_PASSWORD}", *signed)
        (folder / "keystore.pem").write_text((folder / "broker.key").read_text() + (folder / "broker.pem").read_text())
        plain = self._properties()
        self.settings = {
            "listeners": f"{plain['listeners']},SASL_SSL://{sasl_tls},SSL://{mutual}",
            "listener.security.protocol.map": f"{plain['listener.security.protocol.map']},SASL_SSL:SASL_SSL,SSL:SSL",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": folder / "keystore.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": folder / "ca.pem",
            "listener.name.ssl.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "SCRAM-SHA-512,OAUTHBEARER",
            "listener.name.sasl_ssl.oauthbearer.sasl.jaas.config": (
                "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required "
                'unsecuredLoginStringClaim_sub="broker";'
            ),
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": (
                "org.apache.kafka.common.security.scram.ScramLoginModule required;"
            ),
        }

    def add_user(self) -> None:
        admin, info = self.admin(), ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096)
        user = UserScramCredentialUpsertion(USER, info, PASSWORD.encode())
        admin.alter_user_scram_credentials([user])[USER].result(TIMEOUT)
