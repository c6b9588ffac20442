// What the open template's slots and fields held in the chosen range, from the sample.

import { get, pathOf } from "./api.js";
import { rangeOfDetail } from "./detail-range.js";
import { Feed } from "./feed.js";
import { bytes, number, plural, seconds, sentence } from "./format.js";
import { byId, element, fill, logText, muted } from "./parts.js";
import { percent, timeAxis, trendChart } from "./trend.js";
import { eventFilters } from "./view.js";

const UNITS = { seconds, bytes };
const REST = 60_000; // milliseconds between reads that nobody asked for
const box = byId("values");
let template = null;
let read = { at: 0, lastSeen: null };

const formatOf = (unit) => UNITS[unit] ?? ((value) => value.toLocaleString("en-US", { maximumSignificantDigits: 15 }));

function quantilesOf({ quantiles, unit }) {
  const cells = Object.entries(quantiles).map(([name, value]) => element("div", "", muted(name), element("b", "", formatOf(unit)(value))));
  return element("div", "quantiles", ...cells);
}

// Each curve is named in the caption, in its own colour.
function overTime({ curves, unit, values }, timeline) {
  const series = Object.entries(curves).map(([name, values], place) => ({ name, values, tone: `curve-${place}` }));
  const areShares = values.some(({ value }) => value in curves);
  const names = series.map(({ name, tone }) => element("bdi", tone, name));
  const caption = areShares ? "share of events" : "quantiles";
  return element("div", "", trendChart({ timeline, series, format: areShares ? percent : formatOf(unit), caption, legend: names }), timeAxis(timeline));
}

function share(label, count, events) {
  const bar = element("li", "share", label, muted(`${number(count)} · ${percent(count / events)}`, "span"));
  bar.style.setProperty("--share", `${(100 * count) / events}%`);
  return bar;
}

// Amounts that hardly repeat say nothing that their quantiles do not.
function heldBy(title, held, { events, timeline }) {
  const { values, distinct, others } = held;
  const hasSpread = held.quantiles && distinct > 1;
  const repeats = distinct <= values.length || values[0].count > events / values.length;
  const shares = (!hasSpread || repeats ? values : []).map(({ value, count }) => share(logText(value), count, events));
  if (others) shares.push(share(muted("some other value", "span"), others, events));
  return element(
    "div",
    "example",
    element("p", "log", ...title, muted(distinct ? ` ${number(distinct)} distinct` : " no value is kept", "span")),
    held.pattern && element("p", "", muted("in ", "span"), logText(held.pattern)),
    hasSpread && quantilesOf(held),
    held.curves && overTime(held, timeline),
    shares.length > 0 && element("ul", "", ...shares),
  );
}

const slotTitle = ({ slot, name }, place) => [`${place + 1}. `, element("bdi", "slot", name ? `${slot.slice(0, -1)}:${name}>` : slot)];

function contents(answer) {
  const { records, events, slots, fields, problem } = answer;
  if (problem) return [muted(sentence(problem))];
  if (!records) return [muted("It has no events in this time range and these filters.")];
  if (!slots.length && !fields.length) return [muted("It has no slots, and its events have no other fields.")];
  return [
    muted(`Of ${plural(events, "event")} in this time range${records < events ? `, by a sample of ${number(records)}` : ""}.`),
    ...slots.map((slot, place) => heldBy(slotTitle(slot, place), slot, answer)),
    ...fields.map((field) => heldBy([element("bdi", "", field.name)], field, answer)),
  ];
}

const feed = new Feed({
  question: () => template && { id: template.id, ...rangeOfDetail(), ...eventFilters(), charts: true },
  ask({ id, ...query }) {
    read = { at: performance.now(), lastSeen: template.last_seen };
    return get(`${pathOf(id)}/values`, query).catch((error) => ({ problem: error.message }));
  },
  show: (answer) => fill(box, answer, () => contents(answer)),
});

// Call it with each answer about the open template, and with null when none is open.
export function followWithValues(latest) {
  const isOther = latest?.id !== template?.id;
  template = latest;
  if (isOther) fill(box, "reading", () => [muted("Reading…")]);
  const mayDiffer = template?.last_seen !== read.lastSeen || feed.latest?.problem;
  if (isOther || (mayDiffer && performance.now() - read.at > REST)) feed.expire();
  feed.update();
}

byId("read-values").addEventListener("click", () => {
  feed.expire();
  feed.update();
});
