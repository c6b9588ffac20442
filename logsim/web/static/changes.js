// The table of what changed in the time range.

import { get } from "./api.js";
import { Feed } from "./feed.js";
import { HOUR, MINUTE, clock, delay, number, period, plural, sentence } from "./format.js";
import { searchTerms } from "./overview.js";
import { byId, element, fill, levelOf, link, mark, muted, serviceName, templateLink } from "./parts.js";
import { WHOLE_HISTORY, coversAll, timeRange } from "./range.js";
import { fillText, showEmpty, showRows } from "./rows.js";
import { fillSparkline } from "./sparkline.js";
import { eventFilters, go, isFiltered, view } from "./view.js";

const TONES = { new: "new", up: "surging", down: "fallen", gone: "fallen", faster: "fallen", stopped: "fallen" };
const CAUSES_WITHIN = 10 * MINUTE;
const LOOK_BACK = 30 * MINUTE; // at least
const SLIGHT = 0.3; // of the most important change
const panel = byId("changes");

export const toneOfChange = ({ change }) => TONES[change] ?? "surging";

function question() {
  const { tab, order } = view();
  return tab === "changes" ? { ...timeRange(), ...eventFilters(), ...searchTerms(), sort: order, hurry: true } : null;
}

const earliestOf = (changes) => changes.reduce((first, other) => (other.onset < first.onset ? other : first), changes[0]);

// What began before the window is part of its baseline, so only a wider window can show it.
async function beganEarlier(asked, { since }) {
  const wider = await get("changes", { ...asked, since: Math.floor((since - LOOK_BACK) / HOUR) * HOUR });
  const near = wider.changes.filter(({ end }) => !end || end > since - CAUSES_WITHIN);
  const least = SLIGHT * Math.max(...near.map(({ importance }) => importance));
  return { earlier: earliestOf(near.filter(({ onset, importance }) => onset < since && importance >= least)), isUnsure: wider.judging };
}

async function ask(asked) {
  const answer = await get("changes", asked);
  if (answer.judging || coversAll()) return answer;
  const before = answer.window && asked.since !== "all" && (await beganEarlier(asked, answer.window));
  const whole = !answer.total && !before?.earlier && (await get("changes", { ...asked, ...WHOLE_HISTORY, limit: 0 }));
  return { ...answer, ...before, isElsewhere: whole?.total > 0 };
}

function amountOf({ change, after, before_rate, after_rate }) {
  if (change === "new") return [plural(after, "event")];
  if (before_rate === null || after_rate === null) return []; // a change between a request's lines has no rate
  return [`${number(before_rate)} → ${number(after_rate)} `, muted("a minute", "span")];
}

function updateRow(cells, change, { timeline, changes, earlier, isUnsure }) {
  const { onset, exact, end, level, service, rank } = change;
  const [start, after] = [clock(onset, { exact }), delay(earliestOf(changes), change)];
  fill(cells.onset, [start, after], () => [element("b", "", start), after && muted(after, "span")]);
  fill(cells.kind, change.change, () => [mark(toneOfChange(change), change.change)]);
  fill(cells.level, level, () => [levelOf(level)]);
  fill(cells.service, service, () => [element("div", "", element("bdi", "", serviceName(service)))]);
  const until = end - onset >= MINUTE && `until ${clock(end, { exact: false, near: onset })}`;
  const rewording = change.rewording_of && `may be a rewording of: ${change.rewording_of.template}`;
  const remark = [change.what, change.where, until, rewording].filter(Boolean).join(" · ");
  fillText(cells.text, change.template, () => [templateLink(change)], remark);
  fillSparkline(cells.trend, change.activity, timeline, toneOfChange(change));
  fill(cells.amount, [change.after, change.before_rate, change.after_rate], () => amountOf(change));
  const isFirst = rank === 1 && changes.length > 1 && !earlier && !isUnsure;
  fill(cells.rank, [rank, isFirst], () => [isFirst ? mark("first-rank", "look first") : muted(`#${rank}`, "span")]);
}

function showEarlier(change) {
  byId("earlier").hidden = !change;
  if (!change) return;
  const { onset, exact, service } = change;
  const text = `A change in ${serviceName(service)} began at ${clock(onset, { exact })}, before this time range. What changed since may be its effect. `;
  fill(byId("earlier"), text, () => [text, link({ since: (Math.floor(onset / MINUTE) - 2) * MINUTE }, "Widen the range")]);
}

function whyEmpty({ judging, problem }) {
  if (judging) return "Looking for changes…";
  return problem ? sentence(problem) : isFiltered() ? "No change matches in this time range." : "Nothing changed in this time range.";
}

function show(answer) {
  const { changes, total, window } = answer;
  const keyOf = ({ change, id, service, level, field, step_to, onset }) =>
    JSON.stringify([change, id, service, level, field, step_to, field && onset]); // a field can have several spells
  showRows(panel.querySelector("table"), changes, keyOf, (cells, change) => updateRow(cells, change, answer));
  showEmpty(byId("no-changes"), !changes.length && whyEmpty(answer), answer.isElsewhere);
  showEarlier(answer.earlier);
  const counted = total > changes.length ? `The ${number(changes.length)} most important of ${plural(total, "change")}` : plural(total, "change");
  const compared = window && `in ${period(window.since, window.until)}, against ${period(window.baseline_since, window.since)}`;
  fill(byId("compared"), window ? `${counted} ${compared}` : "");
}

export const changes = new Feed({ question, ask, show });

panel.addEventListener("click", ({ target }) => target.dataset.order && go({ order: target.dataset.order }));
addEventListener("viewchange", () => {
  for (const button of panel.querySelectorAll("[data-order]")) {
    button.parentNode.ariaSort = button.dataset.order === view().order ? "ascending" : null;
  }
});
