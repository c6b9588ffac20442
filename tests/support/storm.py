"""An exception storm: one long stack trace again and again, which zstd shrinks about 400 times."""

from tests.support.brokers import Broker

TRACE = "ERROR Request failed\njava.lang.IllegalStateException: pool exhausted\n" + "".join(
    f"\tat com.example.shop.layer{n % 17}.Handler{n}.invoke{n % 7}(Handler{n}.java:{n * 37 % 900})\n"
    for n in range(252)
)


def storm_topic(broker: Broker, records: int) -> str:
    topic = broker.create_topic(partitions=8)
    for partition in range(8):
        broker.produce(topic, [TRACE] * (records // 8), partition, {"compression.type": "zstd", "linger.ms": 200})
    return topic
