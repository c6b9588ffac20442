"""Panels whose answers take hours of history, which `promtool test rules` makes up."""

from tests.support.grafana import PANELS, filled
from tests.support.scenario import NEVER, Replica, Series, answers, check


def query(title: str, place: int = 0, dashboard: str = "templates", **chosen: str) -> str:
    return filled(dashboard, PANELS[dashboard, title]["targets"][place]["expr"], chosen)


def row(text: str) -> dict[str, str]:
    return {"template_id": text.split()[0], "template": text, "service": "shop", "level": "info"}


def has_only_a_hint(title: str, minute: float):
    marked = f'label_replace({query(title)}, "hinted", "yes", "hint", ".+")'
    return answers(f"count without (hint) ({marked})", minute, ({"hinted": "yes"}, 1))


def test_a_surge_is_measured_against_its_own_past_in_its_own_deployment(tmp_path):
    series = [Series("pool exhausted", {0: 10, 60: 400}), Series("served <PATH>", {0: 6000}), Series("late", {72: 900})]
    series.append(Series("muted", {0: 10, 60: 400}, muted=0))
    replicas = [Replica(series), Replica(series, "b"), Replica(series, job="staging")]
    check(
        tmp_path,
        replicas,
        has_only_a_hint("Surging templates", 59),
        *(
            answers(query("Surging templates", column), 80, (row("pool exhausted"), value))
            for column, value in enumerate([40, 4000, 100])
        ),
    )


def test_a_widened_template_is_not_new_and_the_old_one_keeps_its_text(tmp_path):
    series = [
        Series("amy is locked", {0: 10, 40: 0}, superseded=40, leaves=55),
        Series("<*> is locked", {40: 10}),
        Series("yesterday's news", {5: 0}, first_seen=5),
        Series("fresh", {50: 10}, first_seen=50),
        Series("muted", {50: 10}, first_seen=50, muted=0),
    ]
    old = {"template_id": "amy", "template": "amy is locked"}
    check(
        tmp_path,
        [Replica(series)],
        answers(query("New templates"), 80, (row("fresh"), 300)),
        answers(query("Selected template", 1, template="amy"), 80, (old, 1)),
        answers(f"({query('Top templates', template='amy')}) > bool 0", 80, (row("amy is locked"), 1)),
    )


def test_labels_filter_the_panels(tmp_path):
    series = [
        Series("served <PATH>", {0: 10}, labels={"environment": "staging", "team": "web"}),
        Series("served <PATH>", {0: 100}, labels={"environment": "production", "team": "web"}),
        Series("served <PATH>", {0: 1000}, labels={"environment": "production"}),
    ]
    check(
        tmp_path,
        [Replica(series)],
        answers(query("Top templates"), 70, (row("served <PATH>"), 60 * 1110)),
        answers(query("Events", environment="production"), 70, ({}, 60 * 1100)),
        answers(query("Events", environment="production", matchers='team="web"'), 70, ({}, 60 * 100)),
    )


def test_an_empty_table_has_one_row_that_says_why(tmp_path):
    tables = [title for (_, title), panel in PANELS.items() if panel["type"] == "table"]
    assert tables
    check(tmp_path, [Replica([])], *(has_only_a_hint(title, 5) for title in tables))


def test_lag_is_summed_over_the_replicas_that_are_there(tmp_path):
    replicas = [Replica([], lag={0: 70}), Replica([], "b", lag={0: 5}, away=(5, NEVER), stalls=1)]
    check(
        tmp_path,
        replicas,
        *(
            answers(query("Lag", dashboard=dashboard), minute, ({}, lag))
            for dashboard in ("templates", "health")
            for minute, lag in ((4, 75), (6, 70))
        ),
        answers(query("Oldest checkpoint", dashboard="health"), 4, ({}, 180)),
    )
