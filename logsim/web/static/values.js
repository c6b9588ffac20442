// What the open template's slots and fields held in the chosen range, from the sample.

import { get, pathOf } from "./api.js";
import { Feed } from "./feed.js";
import { bytes, number, plural, seconds, sentence } from "./format.js";
import { byId, element, fill, logText, muted } from "./parts.js";
import { timeRange } from "./range.js";
import { eventFilters } from "./view.js";

const UNITS = { seconds, bytes };
const REST = 60_000; // milliseconds between reads that nobody asked for
const box = byId("values");
let template = null;
let read = { at: 0, lastSeen: null };

function quantilesOf({ quantiles, unit }) {
  const amount = UNITS[unit] ?? ((value) => value.toLocaleString("en-US", { maximumSignificantDigits: 15 }));
  const cells = Object.entries(quantiles).map(([name, value]) => element("div", "", muted(name), element("b", "", amount(value))));
  return element("div", "quantiles", ...cells);
}

function share(label, count, events) {
  const percent = (100 * count) / events;
  const bar = element("li", "share", label, muted(`${number(count)} · ${number(percent)}%`, "span"));
  bar.style.setProperty("--share", `${percent}%`);
  return bar;
}

// Amounts that hardly repeat say nothing that their quantiles do not.
function heldBy(title, held, events) {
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
    shares.length > 0 && element("ul", "", ...shares),
  );
}

const slotTitle = ({ slot, name }, place) => [`${place + 1}. `, element("bdi", "slot", name ? `${slot.slice(0, -1)}:${name}>` : slot)];

function contents({ records, events, slots, fields, problem }) {
  if (problem) return [muted(sentence(problem))];
  if (!records) return [muted("It has no events in this time range and these filters.")];
  if (!slots.length && !fields.length) return [muted("It has no slots, and its events have no other fields.")];
  return [
    muted(`Of ${plural(events, "event")} in this time range${records < events ? `, by a sample of ${number(records)}` : ""}.`),
    ...slots.map((slot, place) => heldBy(slotTitle(slot, place), slot, events)),
    ...fields.map((field) => heldBy([element("bdi", "", field.name)], field, events)),
  ];
}

const feed = new Feed({
  question: () => template && { id: template.id, ...timeRange(), ...eventFilters() },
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
