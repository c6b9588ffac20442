// The panel for one template.

import { get, pathOf } from "./api.js";
import { toneOfChange } from "./changes.js";
import { Chart } from "./chart.js";
import { followWithExamples } from "./examples.js";
import { showFacts } from "./facts.js";
import { Feed } from "./feed.js";
import { MINUTE, clock, number, perStep, sentence } from "./format.js";
import { rangeOfDetail, whereControlsAre } from "./detail-range.js";
import { isUnknown } from "./notices.js";
import { command } from "./overview.js";
import { byId, copyable, element, fill, levelOf, link, logText, marksOf, muted, serviceName, startOf, templateLink, toneOf } from "./parts.js";
import { followWithQueries } from "./queries.js";
import { WHOLE_HISTORY, coversAll, pickRange } from "./range.js";
import { keyed, redraw } from "./redraw.js";
import { markOpenRow, rowLinks } from "./rows.js";
import { incidentLink, keyOfChange, labelsOf, linesLink, linesOfChange, remarkOn } from "./told.js";
import { followWithValues } from "./values.js";
import { NO_FILTERS, eventFilters, go, view } from "./view.js";

const [panel, heading, unfold] = ["detail", "detail-text", "unfold"].map(byId);
const chart = new Chart(byId("detail-chart"), (start, end) => {
  go(whereControlsAre());
  pickRange(start, end);
});
const isNarrow = matchMedia("(width < 960px)"); // and the panel covers the page
let shownId = "";
let opener = null;

const relative = (note, template) => element("li", "", muted(note, "span"), templateLink(template));

function showRelatives({ related, neighbours, superseded, superseded_count }) {
  const more = superseded_count - superseded.length;
  fill(byId("related"), related, () => related.map((near) => relative(near.similarity.toFixed(2), near)));
  fill(byId("neighbours"), neighbours, () => neighbours.map((near) => relative(`${near.distance} bits`, near)));
  fill(byId("superseded"), [superseded, more], () => [
    ...superseded.map((narrow) => relative(narrow.id.slice(0, 6), narrow)),
    more > 0 && muted(`and ${number(more)} more`, "li"),
  ]);
  for (const list of ["related", "neighbours", "superseded"].map(byId)) list.parentNode.hidden = !list.children.length;
}

function showWhereItWent({ id, asked }) {
  byId("moved").hidden = !asked;
  fill(byId("moved"), [id, asked], () =>
    asked
      ? [
          element("p", "", "The template ", element("code", "", asked.id), " was superseded."),
          asked.template && logText(asked.template, "p"),
          element("p", "", "Its events are now counted under ", link({ id }, element("code", "", id)), ", shown below."),
        ]
      : [],
  );
}

function story(template) {
  const { surge, count } = template;
  if (surge) return `${number(surge.per_minute)} a minute since ${startOf(template)}, against ${number(surge.usual_per_minute)} before.`;
  if (template.new) return `New since ${startOf(template)}.`;
  if (isUnknown(count, template)) return "The replicas that answer have none of its events in this view. Another replica may have some.";
  if (!count) return "It has no events in this time range and these filters.";
  return template.muted ? "It is muted: it is counted, but is never new, surging or alerting." : "";
}

function showChanges({ changes, judging }) {
  const itemOf = (change) =>
    element(
      "li",
      "",
      element("p", "labels", element("b", "", clock(change.onset, { exact: change.exact })), ...labelsOf(change), linesOfChange(change)),
      element("p", "note", remarkOn(change), ...(change.incident && change.incident !== view().incident ? [" · ", incidentLink(change.incident, "its incident")] : [])),
    );
  const items = changes.map((change) => keyed([keyOfChange(change), change.onset], itemOf(change)));
  redraw(byId("its-changes"), ...items, judging && element("li", "note", "Looking for changes…"));
}

function showTemplate(template) {
  const { lead, surge, timeline, activity, name, count } = template;
  const tone = toneOf(template);
  fill(byId("detail-marks"), [lead, tone, template.new, template.muted, name, !count], () => [
    ...marksOf(template),
    count > 0 && levelOf(lead.level),
    count > 0 && element("bdi", "", serviceName(lead.service)),
    name && element("b", "", name),
  ]);
  fill(heading, template.template, () => [logText(template.template)]);
  showWhereItWent(template);
  byId("story").className = tone;
  const widens = !count && (!coversAll() || Object.values(eventFilters()).flat().some((value) => value !== undefined));
  fill(byId("story"), [story(template), widens], () => [story(template), widens && link({ ...whereControlsAre(), ...WHOLE_HISTORY, ...NO_FILTERS }, "Show all its events")]);
  const onsets = template.changes.map((change) => ({ time: change.onset, tone: toneOfChange(change) }));
  chart.show({ timeline, surge, onsets, layers: [{ name: "events", tone, counts: activity }] });
  const outrunsBars = surge && (surge.per_minute * timeline.step) / MINUTE > template.peak;
  const bar = perStep(timeline.step);
  const peak = isUnknown(template.peak, template) ? "" : `peak ${number(template.peak)} ${bar}`;
  fill(byId("peak"), outrunsBars ? `bars: events ${bar} · band: the surge's rate` : peak);
  showChanges(template);
  showFacts(template);
  const before = Math.floor(Math.min(template.last_seen + 1, timeline.end));
  redraw(byId("its-lines"), count > 0 && linesLink({ before, of: template.id, from: eventFilters().service ?? "" }, "Its latest lines"));
  showRelatives(template);
  followWithQueries(template);
  byId("pin").hidden = !template.pin_yaml;
  fill(byId("pin-yaml"), template.pin_yaml, () => [copyable(template.pin_yaml)]);
}

function showUnknown({ error, candidates = [] }) {
  fill(byId("detail-marks"), "");
  fill(heading, sentence(error));
  byId("moved").hidden = true;
  fill(byId("unknown"), candidates, () =>
    candidates.length
      ? [element("ul", "", ...candidates.map((candidate) => relative(candidate.id.slice(0, 6), candidate)))]
      : [
          element("p", "", link({ ...whereControlsAre(), ...WHOLE_HISTORY, id: "" }, "Search the whole history"), " here, or list the templates in a terminal:"),
          ...command("templates"),
        ],
  );
}

function show(answer, { id }) {
  const isOpening = id !== shownId;
  const isWalkingRows = !panel.hidden && document.activeElement.matches("tbody a, a.stop");
  if (panel.hidden) opener = document.activeElement;
  [shownId, panel.hidden] = [id, false];
  coverPage();
  byId("detail-body").hidden = Boolean(answer.error);
  byId("unknown").hidden = !answer.error || answer.isDropped;
  (answer.error ? showUnknown : showTemplate)(answer);
  followWithExamples(answer.error ? null : answer);
  followWithValues(answer.error ? null : answer);
  markOpenRow(answer.id);
  if (!isOpening) return;
  fold(true);
  panel.scrollTop = 0;
  if (!isWalkingRows) panel.focus({ preventScroll: true });
}

// The former template must not pass for the one in the address.
function drop(asked) {
  show({ error: `the template ${asked.id} is not loaded; the notice above says why`, isDropped: true }, asked);
}

function coverPage() {
  document.querySelector("main").inert = isNarrow.matches && !panel.hidden;
}

function fold(isFolded) {
  heading.classList.toggle("folded", isFolded);
  unfold.textContent = isFolded ? "Show the whole template" : "Show less";
  unfold.hidden = isFolded && heading.scrollHeight <= heading.clientHeight + 1;
}

function close() {
  const hadFocus = panel.contains(document.activeElement);
  const row = rowLinks().find((link) => link.closest(".open"));
  [shownId, panel.hidden] = ["", true];
  coverPage();
  followWithExamples(null);
  followWithValues(null);
  markOpenRow("");
  if (hadFocus) (row ?? opener)?.focus();
}

export const detail = new Feed({
  question: () => (view().id ? { id: view().id, ...rangeOfDetail(), ...eventFilters(), incidents: true, hurry: true } : null),
  ask: ({ id, ...query }) => get(pathOf(id), query).catch((error) => (error.status === 404 ? error.body : Promise.reject(error))),
  show,
  drop,
});

isNarrow.addEventListener("change", coverPage);
new ResizeObserver(() => fold(heading.classList.contains("folded"))).observe(heading);
unfold.addEventListener("click", () => fold(!heading.classList.contains("folded")));
byId("close").addEventListener("click", () => go({ id: "" }));
addEventListener("viewchange", () => shownId && !view().id && close());
