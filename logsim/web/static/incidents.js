// The opening view: the incidents that are going on, or why there is none, and below them those that have ended.

import { get } from "./api.js";
import { Feed } from "./feed.js";
import { HOUR, MINUTE, clock, duration, number, plural } from "./format.js";
import { overview } from "./overview.js";
import { button, byId, element, logText, mark, muted } from "./parts.js";
import { timeRange } from "./range.js";
import { keyed, redraw } from "./redraw.js";
import { incidentLink, serviceOf } from "./told.js";
import { eventFilters, view } from "./view.js";

const [FEW, MOST] = [10, 50]; // incidents; each is costly to tell
const EFFECTS = 3;
const QUIET = 5 * MINUTE; // without an event, after which calm proves nothing
const BLIND = ["missing", "partial", "not_reading", "behind", "stalled", "gap"]; // kinds of notice
const panel = byId("incidents");
let limit = FEW;

// For the times in the reasons. It is an offset, since browsers have names for zones that a server may not know.
export function timezoneAt(date) {
  const minutes = -date.getTimezoneOffset() || 0;
  return (minutes < 0 ? "-" : "+") + new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16);
}

export const isBlind = ({ notices }) => notices.some(({ kind }) => BLIND.includes(kind));

const haveEventsStopped = () => overview.latest.now - overview.latest.history?.end > QUIET;

export const stateOf = ({ end }) => (end !== null ? mark("calm", "over") : haveEventsStopped() ? mark("warn", "not over") : mark("error", "going on"));

export function whenOf({ start, end }) {
  const { now, history } = overview.latest;
  if (end === null && haveEventsStopped()) return `From ${clock(start)} until the events stop, at ${clock(history.end, { near: start })}`;
  if (end === null) return `Since ${clock(start)}, for ${duration(Math.max(now - start, 0))}`;
  return end - start < 1 ? `At ${clock(start)}` : `${clock(start)} – ${clock(end, { near: start })}, for ${duration(end - start < 2 * MINUTE ? end - start : end - start + MINUTE / 2)}`;
}

function titleLink({ id, title }) {
  return Object.assign(incidentLink(id, logText(title)), { className: "stop title" });
}

function suspectOf({ suspects: [first] }) {
  return first && element("span", "", muted(first.thin ? "Perhaps " : "Look at ", "span"), element("b", "", serviceOf(first.service)));
}

function cardOf(incident) {
  const effectOf = ({ services, text }) => element("li", "", element("b", "", services.length > 2 ? plural(services.length, "service") : services.join(", ")), logText(text));
  const card = element(
    "article",
    "card incident going-on",
    element("p", "when", stateOf(incident), muted(whenOf(incident), "span"), suspectOf(incident)),
    element("h3", "", titleLink(incident)),
    element("ul", "effects", ...incident.effects.map(effectOf)),
  );
  return keyed(incident.id, card);
}

function rowOf(incident) {
  return keyed(incident.id, element("li", "incident", muted(whenOf(incident), "span"), titleLink(incident), suspectOf(incident)));
}

// A tone, a heading and a remark. Calm is claimed only where logsim could have seen trouble.
function verdictOf(answer) {
  const { judging, ongoing, total, judged_from, until, now } = answer;
  const { history, choices } = overview.latest;
  if (judging) return ["unsure", "Looking for incidents…"];
  if (!judged_from || !history) return ["unsure", "No events yet", "logsim has not read a log line, so it cannot tell."];
  if (view().until) return [total ? "unsure" : "", total ? `${plural(total, "incident")} in this time` : "No incident in this time", isBlind(answer) && "Some counts are missing."];
  if (haveEventsStopped()) return ["unsure", `No events since ${clock(history.end)}`, "With nothing to read, logsim cannot tell how things are now."];
  if (ongoing) return ["bad", `${plural(ongoing, "incident")} going on`];
  if (until < judged_from) return ["unsure", "Too early to tell", `logsim must first learn what is usual. It can find incidents in events from ${clock(judged_from, { exact: false })} on.`];
  if (isBlind(answer)) return ["unsure", "No incident in what logsim can see", "But some counts are missing, as the notice above says."];
  const { service, label } = view();
  const scope = [service, ...label].filter(Boolean).join(", ") || plural(choices.services.length, "service");
  const young = now - history.start < HOUR ? ` It has only ${duration(now - history.start)} to compare with.` : "";
  return ["good", "Nothing unusual", `logsim sees no incident going on in ${scope}.${young}`];
}

function headOf(answer) {
  const [tone, heading, remark] = verdictOf(answer);
  const asOf = !view().until && element("span", "if-still", ` at ${clock(answer.now)}`);
  return element("div", `verdict ${tone}`, element("h2", "", heading, asOf), remark && muted(remark));
}

function showMore() {
  limit = MOST;
  incidents.update();
}

function show(answer) {
  const { total, ongoing } = answer;
  const [open, ended] = [true, false].map((wanted) => answer.incidents.filter(({ end }) => (end === null) === wanted));
  const left = total - answer.incidents.length;
  const more = limit < MOST ? button(`Show ${number(Math.min(left, MOST - limit))} more`, showMore) : muted(`${number(left)} earlier ones are left out. Pick an earlier range.`);
  redraw(
    panel,
    headOf(answer),
    ...open.map(cardOf),
    ended.length > 0 && element("h3", "", "Over"),
    ended.length > 0 && element("ol", "card ended", ...ended.map(rowOf)),
    left > 0 && more,
  );
  if (open.length < ongoing) limit = MOST; // one that began long ago must not hide behind later ones
}

function question() {
  const { service, label } = eventFilters();
  return view().tab === "incidents" ? { ...timeRange(), service, label, limit, changes: EFFECTS, timezone: timezoneAt(new Date()), hurry: true } : null;
}

export const incidents = new Feed({ question, ask: (asked) => get("incidents", asked), show });
