// One incident: who is suspected and why, how the blame passed, and a timeline of its changes.

import { get } from "./api.js";
import { blamePicture } from "./blame.js";
import { toneOfChange } from "./changes.js";
import { Feed } from "./feed.js";
import { MINUTE, clock, delay, number, perStep, plural, seconds, sentence, zone } from "./format.js";
import { isBlind, stateOf, timezoneAt, whenOf } from "./incidents.js";
import { overview } from "./overview.js";
import { button, byId, element, link, logText, mark, muted, templateLink } from "./parts.js";
import { keyed, redraw } from "./redraw.js";
import { isFall, isLife, isSilence, keyOfChange, labelsOf, lastLinesOf, linesLink, linesOfChange, remarkOn, serviceOf, startOfLines } from "./told.js";
import { percent, timeAxis, trendChart } from "./trend.js";
import { view } from "./view.js";

const [FEW, MOST] = [8, 100]; // changes
const MAX_TEMPLATES = 10; // whose lines are read at once
const [RIVALS, NEGLIGIBLE] = [3, 0.1]; // other suspects, and the part of the first one's score that they need
const panel = byId("incident");
let [shownId, unfoldedId] = ["", ""];

const back = () => Object.assign(link({ tab: "incidents", incident: "", id: "" }, "← All incidents"), { className: "link back" });

// The time that an incident's charts cover, as a range of the address.
function rangeOf({ timeline, end }) {
  return { since: timeline.start, until: end === null ? "" : Math.ceil(timeline.end / MINUTE) * MINUTE };
}

export function rangeOfIncident() {
  const found = view().tab === "incident" && incident.latest?.incidents[0];
  return found && { ...rangeOf(found), until: rangeOf(found).until || undefined };
}

const isFailure = ({ change, level }) => (change === "new" || change === "up") && level !== "info" && level !== "debug";

// Failures say most, with any stop or start. Routine lines are many, and would crowd them out.
function linesAtStart({ changes, suspects }) {
  const hasFailures = changes.some(isFailure);
  const silence = changes.find((change) => isSilence(change) && change.service === suspects[0]?.service);
  if (changes.every(isFall) || (silence && !hasFailures)) return lastLinesOf(silence ?? changes[0]);
  const tests = [(change) => isLife(change) || isFailure(change), ({ change }) => change === "slower", (change) => !isFall(change)];
  const telling = changes.filter(tests.find((test) => changes.some(test))).slice(0, MAX_TEMPLATES);
  return { at: Math.min(...telling.map(startOfLines)), of: [...new Set(telling.map(({ id }) => id))].join() };
}

function headOf(found) {
  const range = { ...rangeOf(found), incident: "", id: "" };
  return element(
    "header",
    "",
    element("p", "when", stateOf(found), muted(`${whenOf(found)} (${zone()})`, "span")),
    element("h2", "", logText(found.title)),
    element(
      "p",
      "actions",
      Object.assign(linesLink(linesAtStart(found), "Lines at its start"), { className: "stop action" }),
      link({ tab: "changes", ...range }, "All changes then"),
      link({ tab: "templates", ...range }, "All templates then"),
    ),
  );
}

// Log text stands in quotation marks in a reason.
function reasonOf(text) {
  const [, words, quoted] = text.match(/^(.*?)(?:“(.*)”)?$/s);
  return element("li", "", words.replace(/^./, (first) => first.toUpperCase()), quoted && logText(quoted, "q"));
}

function suspectsOf({ suspects: [first, ...others] }) {
  if (!first) return [element("h3", "", "Suspect"), muted("Nothing points to one service.")];
  const reasons = (suspect) => element("ul", "reasons", ...suspect.reasons.map(reasonOf));
  const rivalOf = (suspect) => keyed(suspect.service, element("details", "", element("summary", "", "Or else ", element("b", "", serviceOf(suspect.service))), reasons(suspect)));
  return [
    element("h3", "", "Look first at"),
    element("p", "suspect", serviceOf(first.service), first.thin && mark("warn", "thin evidence")),
    reasons(first),
    ...others.filter(({ score }) => score >= NEGLIGIBLE * first.score).slice(0, RIVALS).map(rivalOf),
  ];
}

function chartOf(change, timeline) {
  const { measure, values, activity, unit, shares, before_value } = change;
  const [tone, spell] = [toneOfChange(change), change];
  if (!values?.some((value) => value !== null)) {
    const caption = `${isSilence(change) ? "all of the service's " : ""}events ${perStep(timeline.step)}`;
    return trendChart({ timeline, spell, series: [{ values: activity, tone }], asBars: true, format: number, caption });
  }
  const series = [{ values, tone }];
  if (measure === "share") {
    const caption = shares.length ? "events with that value" : "requests that go the usual way";
    return trendChart({ timeline, spell, series, format: percent, usual: shares[0]?.before ?? before_value, caption });
  }
  const caption = measure === "tail" ? "duration, slowest 5%" : "median duration";
  return trendChart({ timeline, spell, series, format: unit ? seconds : number, usual: before_value, caption });
}

function stepOf(change, first, timeline) {
  const template = templateLink(change);
  template.classList.add("stop");
  template.dataset.id = change.id;
  const step = element(
    "li",
    "",
    element("div", "onset", element("b", "", clock(change.onset, { exact: change.exact, near: first.onset })), muted(delay(first, change), "span")),
    element("div", "told", element("p", "labels", ...labelsOf(change), linesOfChange(change)), template, element("p", "note", remarkOn(change))),
    chartOf(change, timeline),
  );
  return keyed([keyOfChange(change), change.onset], step);
}

// An onset that is only good to the minute comes after the exact ones in that minute.
const latestOnset = ({ onset, exact }) => (exact ? Math.floor(onset) : (Math.floor(onset / MINUTE) + 1) * MINUTE - 1e-3);

function timelineOf({ id, changes, suspects, total_changes, timeline }) {
  const isFolded = unfoldedId !== id && changes.length > FEW + 2;
  // The suspect's own are not left out for a flood of effects, and come first within a second.
  const own = changes.filter(({ service }) => service === suspects[0]?.service).slice(0, FEW / 2);
  const shown = [...new Set([...own, ...changes])].slice(0, isFolded ? FEW : MOST);
  shown.sort((one, other) => latestOnset(one) - latestOnset(other));
  const unfold = () => {
    unfoldedId = id;
    show(incident.latest, view());
  };
  const counted = shown.length < total_changes ? `the ${shown.length} most important of ${plural(total_changes, "change")}` : plural(total_changes, "change");
  return element(
    "div",
    "card timeline",
    element("header", "", element("h3", "", "Timeline ", muted(counted, "span")), timeAxis(timeline)),
    element("ol", "", ...shown.map((change) => stepOf(change, shown[0], timeline))),
    isFolded && button(`Show ${changes.length - FEW} more`, unfold),
  );
}

function whyNone(answer, asked) {
  if (answer.judging) return "Working out what happened…";
  const cause = isBlind(answer) ? "It may be in the counts that are missing" : "Its minutes may no longer be kept";
  return sentence(`There is no incident ${asked.incident}. ${cause}`);
}

function show(answer, asked) {
  const [found] = answer.incidents;
  if (asked.incident !== shownId) scrollTo(0, 0);
  shownId = asked.incident;
  if (!found) return redraw(panel, back(), element("p", "empty", whyNone(answer, asked)));
  const picture = blamePicture(found, overview.latest.choices.services, startOfLines({ onset: found.start }));
  const cards = [element("div", "card", ...suspectsOf(found)), element("div", "card", element("h3", "", "How the blame passed"), ...picture)];
  redraw(panel, back(), keyed(asked.incident, element("article", "", headOf(found), element("div", "cards", ...cards), timelineOf(found))));
}

function question() {
  const { tab, incident, label } = view();
  const timezone = timezoneAt(new Date(incident.replace(/^(\d{4})(\d\d)(\d\d)-(\d\d)(\d\d).*/, "$1-$2-$3T$4:$5Z")));
  return tab === "incident" ? { incident, label, limit: 1, changes: MOST, charts: true, timezone, hurry: true } : null;
}

export const incident = new Feed({ question, ask: (asked) => get("incidents", asked), show });
