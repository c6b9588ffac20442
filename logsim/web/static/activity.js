// The chart of all the events in the view, by level.

import { get } from "./api.js";
import { changes, toneOfChange } from "./changes.js";
import { Chart, swatch } from "./chart.js";
import { Feed } from "./feed.js";
import { ago, number, perStep, period, sum, zone } from "./format.js";
import { incidents } from "./incidents.js";
import { overview, searchTerms } from "./overview.js";
import { byId, element, fill } from "./parts.js";
import { opensOnThePast, showRange, timeRange } from "./range.js";
import { eventFilters, view } from "./view.js";

const chart = new Chart(byId("activity-chart"));

function show({ now, timeline, levels }) {
  const layers = Object.entries(levels).map(([level, counts]) => ({ name: level, tone: level, counts }));
  const onsets = (changes.latest?.changes ?? []).map((change) => ({ time: change.onset, tone: toneOfChange(change) }));
  const starts = (incidents.latest?.incidents ?? []).map(({ start }) => ({ time: start, tone: "error" }));
  chart.show({ timeline, layers, onsets: [...onsets, ...starts] });
  showRange(timeline);
  const past = opensOnThePast() ? `. The last one was ${ago(overview.latest.history.end, now)}` : "";
  fill(byId("activity-title"), `Events ${perStep(timeline.step)}, ${period(timeline.start, timeline.end)} ${zone()}${past}`);
  const totals = layers.map(({ name, counts }) => [name, number(sum(counts))]);
  fill(byId("legend"), totals, () => totals.map(([level, total]) => element("span", level, swatch(level), `${level} ${total}`)));
}

function question() {
  const { tab } = view();
  if (["incident", "lines"].includes(tab)) return null;
  return { ...timeRange(), ...eventFilters(), ...(tab === "incidents" ? { level: undefined } : searchTerms()), hurry: true };
}

export const activity = new Feed({ question, ask: (asked) => get("activity", asked), show });

// The onsets come with another answer than the bars.
export const redrawActivity = () => activity.latest && show(activity.latest);
