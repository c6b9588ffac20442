"""The wall clock is set while the daemon runs."""

from tests.support.daemon import DaemonProcess

DAY = 86400


def test_holds_end_on_time_and_nothing_expires(full_broker, tmp_path):
    patch = f"""
        import pathlib, time, logsim.daemon.loop
        real, step = time.time, pathlib.Path({str(tmp_path / "step")!r})
        time.time = lambda: real() + int(step.read_text())
        made = logsim.daemon.loop.Daemon.__init__
        def init(daemon, *given):
            made(daemon, *given)
            daemon._next_sweep, logsim.daemon.loop.SWEEP_INTERVAL = 0, 0.2
        logsim.daemon.loop.Daemon.__init__ = init
    """

    def set_clock(step: int) -> None:
        (tmp_path / "next").write_text(str(step))
        (tmp_path / "next").replace(tmp_path / "step")

    set_clock(0)
    topic, shared = full_broker.create_topic(), full_broker.create_topic(1, {"cleanup.policy": "compact"})
    config = {"metrics": {"hold_new": "3s"}, "kafka": {"sharing_topic": shared}}
    full_broker.produce(topic, ["cache warmed"] * 5)
    with DaemonProcess(full_broker.address, topic, tmp_path, config=config).patched(patch) as daemon:
        daemon.wait_for_events(5)
        set_clock(-DAY)
        daemon.wait_for(lambda: daemon.value("logsim_template_events_total") == 5, "the hold to end")
        set_clock(400 * DAY)
        daemon.wait_for_log("the clock has been set forward")
        daemon.wait_for_checkpoints(2)
        assert (daemon.value("logsim_template_events_total"), daemon.value("logsim_index_templates")) == (5, 1)
        assert daemon.status("/healthz") == 200
