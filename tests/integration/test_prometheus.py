"""What a real Prometheus makes of the metrics."""

from tests.support.daemon import DaemonProcess

HOLD = {"metrics": {"hold_new": "0.1s"}}  # far less than the time between two scrapes


def test_queries_give_the_lines_produced_and_a_first_event_shows_in_increase(broker, prometheus, tmp_path):
    topic = broker.create_topic()
    with DaemonProcess(broker.address, topic, tmp_path, config=HOLD) as daemon:
        server = prometheus([daemon.address], interval="4s")
        daemon.wait_for(lambda: server.query("sum_over_time(up[1m]) >= 2"), "two scrapes")
        broker.produce(topic, [*(f"INFO order {n} shipped" for n in range(5000)), "ERROR the ledger is locked"])
        daemon.wait_for(lambda: server.query("sum(logsim_template_events_total) >= 5001"), "the counts")

        by_text = "logsim_template_events_total * on(template_id) group_left(template) logsim_template_info"
        counts = {labels["template"]: value for labels, value in server.query(by_text)}
        assert counts == {"order <NUM> shipped": 5000, "the ledger is locked": 1}
        assert server.query("sum(logsim_events_total)") == [({}, 5001)]
        ((_, increase),) = server.query('increase(logsim_template_events_total{level="error"}[10m])')
        assert 1 <= increase < 2  # Prometheus extrapolates to the window's end
