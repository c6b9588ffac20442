"""`input.labels`, where an event came from, and the caps."""

import json

import pytest

from logsim.config.load import load_config
from tests.support.events import Reader

SOURCE = {"namespace": "shop", "version": "1.5.0", "pod": "mill-0", "host": "node-4"}
SHIPPED = {
    "fluent-bit": {
        "kubernetes": {
            "namespace_name": "shop",
            "pod_name": "mill-0",
            "host": "node-4",
            "container_image": "registry.example:5000/shop/mill:1.5.0@sha256:5b0e",
        }
    },
    "filebeat": {
        "kubernetes": {
            "namespace": "shop",
            "pod": {"name": "mill-0"},
            "node": {"name": "node-4"},
            "labels": {"app_kubernetes_io/version": "1.5.0"},
        },
        "host": {"name": "filebeat-x2k4q"},
    },
    "opentelemetry": {
        "k8s.namespace.name": "shop",
        "k8s.pod.name": "mill-0",
        "host.name": "node-4",
        "service.version": "1.5.0",
    },
}


@pytest.mark.parametrize("shipper", SHIPPED)
def test_known_labels_are_found_and_the_shipper_beats_the_line(shipper):
    reader = Reader(labels=("namespace", "version", "cluster"))
    reader.records(json.dumps({"message": '{"msg":"evicted","namespace":"other","pod":"other"}', **SHIPPED[shipper]}))
    assert reader.labels == [{"namespace": "shop", "version": "1.5.0"}]
    assert reader.sources == [SOURCE]


def test_there_are_none_by_default_but_the_source_is_known():
    reader = Reader()
    reader.records("Mar  9 11:20:45 node-4 mill[3]: ground", '{"short_message":"ground","version":"1.1"}')
    assert (reader.labels, reader.sources) == ([{}, {}], [{"host": "node-4"}, {}])


def test_a_path_is_named_after_its_last_key_or_by_the_user(tmp_path):
    (tmp_path / "logsim.yaml").write_text("input:\n  labels: [meta.cost-centre, {shift: meta.n}, {host: meta.box}]\n")
    reader = Reader(labels=load_config(tmp_path / "logsim.yaml", {}, {}).input.labels)
    reader.records('{"msg":"a","host":"no","meta":{"cost-centre":"c7","n":2,"box":"b1"}}')
    assert reader.labels == [{"cost_centre": "c7", "shift": "2", "host": "b1"}]
    assert load_config(None, {}, {"LOGSIM_INPUT_LABELS": "pod, host"}).input.label_paths == {"pod": "", "host": ""}


@pytest.mark.parametrize("labels", [("a.level",), ({"9": "a"},), ('a"b',), tuple("abcdefghi")])
def test_a_label_that_prometheus_could_not_take_is_refused(labels):
    with pytest.raises(ValueError, match=r"^labels: "):
        Reader(labels=labels)


def test_values_are_cleaned_masked_and_capped():
    reader = Reader(labels=("user",), max_label_values=3)
    users = ["amy@example.org", "\x1b[1mbob\n", "长" * 900, "dara", "bob"]
    reader.records(*(json.dumps({"msg": "a", "user": user}) for user in users))
    assert [labels["user"] for labels in reader.labels] == ["<EMAIL>", "bob", "长" * 64, "other", "bob"]


def test_places_are_freed_for_new_values():
    reader = Reader(labels=("pod",), max_label_values=2)
    reader.records(*(f'{{"msg":"a","pod":"{pod}"}}' for pod in "abc"))
    assert reader.decoder.labels.is_full
    reader.decoder.labels.keep_only({("the-topic", "b")})
    reader.records(*(f'{{"msg":"a","pod":"{pod}"}}' for pod in "cab"))
    assert [labels["pod"] for labels in reader.labels] == ["a", "b", "other", "c", "other", "b"]


def test_one_container_cannot_take_every_services_place():
    def shipped(container, service):
        return json.dumps({"container_name": container, "log": json.dumps({"msg": "a", "service": service})})

    events = Reader(max_services=60).records(*(shipped("noisy", f"s{n}") for n in range(200)), shipped("mill", "flour"))
    assert [event.service for event in events[49:]] == ["s49", *["noisy"] * 150, "flour"]
