// The time range, and its controls.

import { DAY, HOUR, MINUTE, clock, moment, period, zone } from "./format.js";
import { overview } from "./overview.js";
import { byId, fill } from "./parts.js";
import { go, view } from "./view.js";

const PRESETS = {
  "15m": "Last 15 minutes",
  "1h": "Last hour",
  "6h": "Last 6 hours",
  "24h": "Last 24 hours",
  "7d": "Last 7 days",
  all: "Whole history",
};
const LENGTHS = { "15m": 15 * MINUTE, "1h": HOUR, "6h": 6 * HOUR, "24h": DAY, "7d": 7 * DAY };
const SETTLING = 5; // seconds that a minute's last events take to be counted
export const WHOLE_HISTORY = { since: "all", until: "" };
const [select, dialog] = [byId("range"), byId("range-dialog")];
let timeline; // what the daemon made of the range

// With no range in the address and no event in the last hour, the page shows the time that has events.
export function opensOnThePast() {
  const { now, history } = overview.latest ?? {};
  return !view().since && !view().until && Boolean(history) && history.end < now - HOUR;
}

// The range, as the API takes it.
export function timeRange() {
  if (opensOnThePast()) return { since: "all", until: Math.floor(overview.latest.history.end) + 1 };
  const { since, until } = view();
  return { since: since || (until ? "all" : usualStart()), until: until || undefined };
}

function usualStart() {
  const { now, history } = overview.latest ?? {};
  return view().tab !== "incidents" ? "1h" : history?.start < now - DAY ? "24h" : "all";
}

// A paused view is one whose address gives an end, so a sort, a reload or a colleague gets the same data.
export const isFixed = () => Boolean(view().until);

// Counts are kept by the minute, and the present one is still filling. It is left out, unless it is all that there is.
function pause() {
  const { since } = timeRange();
  const { now = Date.now() / 1000, history } = overview.latest ?? {};
  const until = Math.floor(Math.max(now - SETTLING, (history?.start ?? 0) + MINUTE) / MINUTE) * MINUTE;
  const start = since in LENGTHS ? until - LENGTHS[since] : since === "all" ? since : Math.min(timeline?.start ?? until, until - MINUTE);
  go({ since: start, until, rows: view().rows });
}

function resume() {
  const { since, until, rows } = view();
  go({ since: Object.keys(LENGTHS).find((key) => LENGTHS[key] === until - since) ?? (since || "all"), until: "", rows });
}

function showPause() {
  const end = Number(view().until);
  document.body.classList.toggle("paused", isFixed());
  fill(byId("live"), isFixed() ? "Resume" : "Pause");
  fill(byId("paused-at"), end > 0 && `${end > overview.latest?.now ? "Live until" : "Paused at"} ${clock(end)}`);
}

export const coversAll = () => timeRange().since === "all" && !view().until;

function nameOf({ since, until }) {
  if (opensOnThePast()) return PRESETS.all;
  if (!until) return PRESETS[since] ?? `Since ${Number(since) ? clock(Number(since), { exact: false }) : since}`;
  if (since === "all" && Number(until)) return `Until ${clock(Number(until), { exact: false })}`;
  return Number(since) && Number(until) ? period(Number(since), Number(until)) : `${since} – ${until}`;
}

export function showRange(latest = timeline) {
  timeline = latest;
  const name = nameOf(timeRange());
  const preset = Object.keys(PRESETS).find((key) => PRESETS[key] === name);
  const options = Object.entries({ ...(!preset && { chosen: name }), ...PRESETS, other: "From and to…" });
  fill(select, options, () => options.map(([value, text]) => new Option(text, value)));
  if (select.value !== (preset ?? "chosen")) select.value = preset ?? "chosen";
  byId("zoom-out").hidden = Boolean(preset) || !timeline;
  showPause();
}

// A window that reaches the present stays live.
export function pickRange(start, end) {
  const until = end < overview.latest.now ? Math.ceil(end / MINUTE) * MINUTE : "";
  go({ since: Math.floor(start / MINUTE) * MINUTE, until });
}

function checkTimes() {
  const isAhead = Date.parse(byId("from").value) / 1000 > (overview.latest?.now ?? Infinity);
  fill(byId("range-problem"), isAhead && "From is in the future. Pick a time that has passed.");
  byId("from").setCustomValidity(byId("range-problem").textContent);
  byId("to").min = byId("from").value;
}

function askForTimes() {
  const { start, end } = timeline ?? { start: Date.now() / 1000 - HOUR };
  const asField = (time) => moment(time).slice(0, 16).replace(" ", "T");
  byId("from").value = asField(start);
  byId("to").value = timeRange().until && end ? asField(end) : "";
  checkTimes();
  fill(byId("zone"), zone());
  dialog.showModal();
  showRange();
}

select.addEventListener("change", () => (select.value === "other" ? askForTimes() : go({ since: select.value, until: "" })));
byId("from").addEventListener("input", checkTimes);
byId("live").addEventListener("click", () => (isFixed() ? resume() : pause()));
byId("range-cancel").addEventListener("click", () => dialog.close());
dialog.addEventListener("submit", () => {
  const [start, end] = ["from", "to"].map((id) => Date.parse(byId(id).value) / 1000);
  pickRange(start, Math.max(end || Infinity, start + MINUTE));
});
byId("zoom-out").addEventListener("click", () => {
  const { start, end } = timeline;
  const [wider, later] = [start - (end - start), end + (end - start)];
  const { history } = overview.latest;
  if (!history || (wider <= history.start && later >= history.end)) go(WHOLE_HISTORY);
  else pickRange(wider, later);
});
for (const event of ["viewchange", "overview"]) addEventListener(event, () => showRange());
