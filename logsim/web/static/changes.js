// The table of what changed in the time range.

import { get } from "./api.js";
import { Feed } from "./feed.js";
import { MINUTE, clock, duration, number, period, plural, sentence } from "./format.js";
import { searchTerms } from "./overview.js";
import { byId, element, fill, levelOf, mark, muted, serviceName, templateLink } from "./parts.js";
import { timeRange } from "./range.js";
import { fillText, showEmpty, showRows } from "./rows.js";
import { fillSparkline } from "./sparkline.js";
import { eventFilters, go, isFiltered, view } from "./view.js";

const TONES = { new: "new", up: "surging", down: "fallen", gone: "fallen", faster: "fallen", stopped: "fallen" };
const panel = byId("changes");

export const toneOfChange = ({ change }) => TONES[change] ?? "surging";

function question() {
  const { tab, order } = view();
  return tab === "changes" ? { ...timeRange(), ...eventFilters(), ...searchTerms(), sort: order, hurry: true } : null;
}

function amountOf({ change, after, before_rate, after_rate }) {
  return change === "new" ? [plural(after, "event")] : [`${number(before_rate)} → ${number(after_rate)} `, muted("a minute", "span")];
}

// The time since the first change. It is in whole minutes unless both onsets are known to the second.
function delayOf({ onset, exact }, changes) {
  const first = changes.reduce((earliest, other) => (other.onset < earliest.onset ? other : earliest));
  const [delay, unit] = [onset - first.onset, exact && first.exact ? 1 : MINUTE];
  return delay >= unit && `+${duration(delay, unit)}`;
}

function updateRow(cells, change, { timeline, changes }) {
  const { onset, exact, end, level, service, rank } = change;
  const [start, delay] = [clock(onset, { exact }), delayOf(change, changes)];
  fill(cells.onset, [start, delay], () => [element("b", "", start), delay && muted(delay, "span")]);
  fill(cells.kind, change.change, () => [mark(toneOfChange(change), change.change)]);
  fill(cells.level, level, () => [levelOf(level)]);
  fill(cells.service, service, () => [element("div", "", element("bdi", "", serviceName(service)))]);
  const until = end - onset >= MINUTE && `until ${clock(end, { exact: false, near: onset })}`;
  const rewording = change.rewording_of && `may be a rewording of: ${change.rewording_of.template}`;
  const remark = [change.what, change.where, until, rewording].filter(Boolean).join(" · ");
  fillText(cells.text, change.template, () => [templateLink(change)], remark);
  fillSparkline(cells.trend, change.activity, timeline, toneOfChange(change));
  fill(cells.amount, [change.after, change.before_rate, change.after_rate], () => amountOf(change));
  const isFirst = rank === 1 && changes.length > 1;
  fill(cells.rank, [rank, isFirst], () => [isFirst ? mark("first-rank", "look first") : muted(`#${rank}`, "span")]);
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
  showEmpty(byId("no-changes"), changes.length ? "" : whyEmpty(answer), { canWiden: !answer.judging });
  const counted = total > changes.length ? `The ${number(changes.length)} most important of ${plural(total, "change")}` : plural(total, "change");
  const compared = window && `in ${period(window.since, window.until)}, against ${period(window.baseline_since, window.since)}`;
  fill(byId("compared"), window ? `${counted} ${compared}` : "");
}

export const changes = new Feed({ question, ask: (asked) => get("changes", asked), show });

panel.addEventListener("click", ({ target }) => target.dataset.order && go({ order: target.dataset.order }));
addEventListener("viewchange", () => {
  for (const button of panel.querySelectorAll("[data-order]")) {
    button.parentNode.ariaSort = button.dataset.order === view().order ? "ascending" : null;
  }
});
