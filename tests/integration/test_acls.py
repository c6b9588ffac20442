from confluent_kafka.admin import AclBinding, AclOperation, AclPermissionType, ResourcePatternType, ResourceType

from tests.support.brokers import TIMEOUT
from tests.support.daemon import DaemonProcess

LOGIN = {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "PLAIN", "sasl.username": "a", "sasl.password": "b"}


def test_each_missing_acl_is_named_and_those_in_the_manual_are_enough(own_kafka, tmp_path):
    own_kafka.sasl_users = {"a": "b"}
    own_kafka.settings = {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
    }
    own_kafka.produce(own_kafka.start().create_topic(name="logs"), ["cache warmed"] * 25)
    own_kafka.create_topic(name="out")
    admin = own_kafka.admin()

    def allow(kind: ResourceType, name: str, *operations: AclOperation) -> None:
        acls = [
            AclBinding(kind, name, ResourcePatternType.LITERAL, "User:a", "*", operation, AclPermissionType.ALLOW)
            for operation in operations
        ]
        for answer in admin.create_acls(acls).values():
            answer.result(TIMEOUT)

    config = {"kafka": {"properties": LOGIN, "sharing_topic": "shared"}, "output": {"topic": "out"}}
    with DaemonProcess(own_kafka.sasl_address, "logs", tmp_path, "readers", config=config) as daemon:
        daemon.wait_for_log("cannot use the sharing topic shared")
        daemon.wait_for_log("does not allow access to the group readers")
        allow(ResourceType.GROUP, "readers", AclOperation.READ)
        daemon.wait_for_log("does not allow access to the topic logs")
        allow(ResourceType.TOPIC, "logs", AclOperation.READ)
        daemon.wait_for_log("does not allow access to the topic out")
        daemon.wait_for_log("cannot write to the output topic out: the broker does not allow writing")
        allow(ResourceType.TOPIC, "out", AclOperation.WRITE)
        daemon.wait_for_events(25)
        allow(ResourceType.TOPIC, "shared", AclOperation.READ, AclOperation.WRITE, AclOperation.CREATE)
        daemon.wait_for_log("sharing 1 templates through shared")
        daemon.wait_for(lambda: own_kafka.committed("readers", "logs") == 25, "the commit")
        daemon.wait_for_checkpoints(6)  # idle, so that it pings
    denials = "".join(line for line in own_kafka.log.read_text().splitlines() if "is Denied" in line)
    assert ("Topic:LITERAL:out" in denials, "__consumer_offsets" in denials) == (True, False)
    assert len(list(own_kafka.records("out"))) == 25
