// What the open template's slots hold, read from Kafka on request.

import { get, pathOf } from "./api.js";
import { bytes, number, plural, seconds, sentence } from "./format.js";
import { overview, withOwnAccess } from "./overview.js";
import { byId, element, fill, hasSlots, logText, muted } from "./parts.js";
import { eventFilters } from "./view.js";

const SAMPLES = 2; // of values that do not repeat, if there are too many to list
const UNITS = { seconds, bytes };
const [box, read] = [byId("values"), byId("read-values")];
let subject = null; // the template and the filters that the box is about

function quantilesOf({ quantiles, unit }) {
  const amount = UNITS[unit] ?? ((value) => value.toLocaleString("en-US", { maximumSignificantDigits: 15 }));
  const cells = Object.entries(quantiles).map(([name, value]) => element("div", "", muted(name), element("b", "", amount(value))));
  return element("div", "quantiles", ...cells);
}

const shown = (value) => (value ? logText(value) : muted("(empty)", "span"));

function share({ value, count }, events) {
  const percent = (100 * count) / events;
  const bar = element("li", "share", shown(value), muted(`${number(count)} · ${number(percent)}%`, "span"));
  bar.style.setProperty("--share", `${percent}%`);
  return bar;
}

// Values that occur once get no counts, unless they complete a list of others that repeat.
function commonestOf({ values, distinct }, events) {
  const isWhole = distinct === values.length;
  const once = isWhole && (distinct === 1 || values[0].count > 1) ? [] : values.filter(({ count }) => count === 1);
  const counted = values.slice(0, values.length - once.length);
  const samples = (isWhole ? once : once.slice(0, SAMPLES)).map(({ value }) => element("li", "", shown(value)));
  const remark = `${counted.length ? "The rest are all" : "All"} distinct${isWhole ? "" : ", such as"}:`;
  return [
    counted.length > 0 && element("ul", "", ...counted.map((value) => share(value, events))),
    ...(once.length ? [muted(remark), element("ul", "", ...samples)] : []),
  ];
}

// Amounts that hardly repeat say nothing that their quantiles do not.
function slotOf(slot, place, events) {
  const { values, distinct } = slot;
  const hasSpread = slot.quantiles && distinct > 1;
  const repeats = distinct <= values.length || values[0].count > events / values.length;
  const title = element("bdi", "slot", slot.name ? `${slot.slot.slice(0, -1)}:${slot.name}>` : slot.slot);
  return element(
    "div",
    "example",
    element("p", "log", `${place + 1}. `, title, muted(` ${number(distinct)} distinct`, "span")),
    slot.pattern && element("p", "", muted("in ", "span"), logText(slot.pattern)),
    hasSpread && quantilesOf(slot),
    ...(!hasSpread || repeats ? commonestOf(slot, events) : []),
  );
}

function contents({ records, events, slots = [], problem }) {
  return [
    records > 0 && muted(`From ${plural(events, "event")} of this template, among ${plural(records, "record")} read.`),
    problem && element("p", "", sentence(problem)),
    !records && !problem && muted("None of its events matches the filters yet."),
    ...slots.map((slot, place) => slotOf(slot, place, events)),
  ];
}

export function followWithValues({ id, template }) {
  const areOn = overview.latest.examples;
  box.parentNode.hidden = !hasSlots(template);
  read.hidden = !areOn;
  const latest = { id, areOn, filters: eventFilters() };
  if (JSON.stringify(latest) === JSON.stringify(subject)) return;
  subject = latest;
  fill(box, subject, () => (areOn ? [] : withOwnAccess("show", id, "--values")));
}

read.addEventListener("click", async () => {
  const asked = subject;
  read.disabled = true;
  fill(box, "reading", () => [muted("Reading from Kafka…")]);
  const answer = await get(`${pathOf(asked.id)}/values`, asked.filters).catch((error) => ({ problem: error.message }));
  read.disabled = false;
  if (asked === subject) fill(box, answer, () => contents(answer));
});
