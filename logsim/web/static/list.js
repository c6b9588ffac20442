// The table of templates.

import { get } from "./api.js";
import { Feed } from "./feed.js";
import { bytes, number, plural } from "./format.js";
import { overview, searchTerms } from "./overview.js";
import { byId, element, fill, fillAge, levelOf, marksOf, muted, rateOf, serviceName, startOf, templateLink, toneOf } from "./parts.js";
import { WHOLE_HISTORY, coversAll, isFixed, timeRange } from "./range.js";
import { fillText, rowLinks, showEmpty, showRows } from "./rows.js";
import { fillSparkline } from "./sparkline.js";
import { DEFAULTS, eventFilters, go, isFiltered, view } from "./view.js";

const MAX_ROWS = 2000; // the API's limit
const LIKE_AN_ID = /^(?=.*\d)[\w.:-]{8,}$/; // templates hold no ids
const panel = byId("templates");
let rowsShown = 0;

const rowsWanted = () => Math.min(Math.max(parseInt(view().rows) || 0, DEFAULTS.rows), MAX_ROWS);

// A search by meaning lists the nearest first, until the reader picks another order.
const isByRelevance = () => "like" in searchTerms() && view().sort === DEFAULTS.sort && !view().reverse;

function question() {
  const { tab, only, sort, reverse } = view();
  const marked = ["new", "surging"].includes(only) && { [only]: true };
  if (tab !== "templates") return null;
  const order = { sort: isByRelevance() ? "relevance" : sort, reverse: Boolean(reverse) };
  return { ...timeRange(), ...eventFilters(), ...marked, ...searchTerms(), ...order, limit: rowsWanted(), hurry: true, brief: true };
}

// A search by meaning nearly always finds something, which would hide that the words occur at another time.
const lacksWords = ({ total, templates }) => templates.length === total && templates.every(({ match }) => match === "meaning");

// All the rows come in one answer, so none can be missed or repeated. `isElsewhere` says that the whole history has what they lack.
async function ask(asked) {
  const answer = await get("templates", asked);
  if (!lacksWords(answer) || coversAll()) return answer;
  const byWords = answer.total > 0 && { like: undefined, search: asked.like };
  const whole = await get("templates", { ...asked, ...WHOLE_HISTORY, ...byWords, limit: 0 });
  return { ...answer, isElsewhere: whole.total > 0 };
}

function updateRow(cells, template, answer) {
  const { timeline, now } = answer;
  const { lead, surge, name, owner } = template;
  const services = Object.keys(template.services).map(serviceName);
  const [start, others] = [startOf(template), services.length - 1];
  fill(cells.marks, [template.new, !surge, template.muted, start], () => [...marksOf(template), start && muted(`since ${start}`, "span")]);
  fill(cells.level, lead.level, () => [levelOf(lead.level)]);
  fill(cells.service, [lead.service, others], () => [
    element("div", "", element("bdi", "", serviceName(lead.service)), others > 0 && muted(` +${others}`, "span")),
  ]);
  cells.service.title = services.join(", ");
  const alike = template.match === "meaning" && "similar in meaning";
  const remark = [alike, surge && rateOf(surge), (surge || template.new) && template.where, owner && `owner: ${owner}`].filter(Boolean).join(" · ");
  fillText(cells.text, [template.template, name], () => [name && element("b", "", name), templateLink(template)], remark);
  fillSparkline(cells.trend, template.activity, timeline, toneOf(template));
  fill(cells.count, number(template.count));
  fill(cells.bytes, bytes(template.bytes));
  fillAge(cells.first, template.first_seen, now);
  if (isFixed() && timeline.end < now && template.last_seen >= timeline.end) fill(cells.last, "later");
  else fillAge(cells.last, template.last_seen, now);
}

function showTallies({ tallies, judging, baseline, now }) {
  const isLearning = tallies.events > 0 && !judging && (baseline ?? Infinity) > now;
  const totals = [plural(tallies.templates, "template"), plural(tallies.events, "event")];
  fill(byId("totals"), [...totals, judging && "looking for changes…", isLearning && "learning what is usual"].filter(Boolean).join(" · "));
  for (const mark of ["new", "surging"]) {
    fill(byId(`${mark}-count`), judging ? "…" : number(tallies[mark]));
    byId(`${mark}-count`).classList.toggle(mark, tallies[mark] > 0);
  }
}

function whyEmpty({ isElsewhere, judging }) {
  if (!overview.latest.choices.services.length) return "No events have been counted yet.";
  if (judging && view().only) return "Looking for changes…";
  return `${isFiltered() ? "No template matches" : "There are no events"}${isElsewhere ? " in this time range" : ""}.`;
}

function show(answer) {
  const { total, templates, isElsewhere } = answer;
  const firstAdded = document.activeElement === byId("more") && rowLinks().length;
  showRows(panel.querySelector("table"), templates, ({ id }) => id, (cells, template) => updateRow(cells, template, answer));
  if (firstAdded && rowsWanted() > rowsShown) rowLinks()[firstAdded]?.focus();
  rowsShown = rowsWanted();
  showTallies(answer);
  const noWords = total > 0 && isElsewhere && "No template has these words in this time range. Those below are similar in meaning.";
  showEmpty(byId("no-words"), noWords, isElsewhere);
  const request = view().search.trim();
  showEmpty(byId("no-templates"), !total && whyEmpty(answer), isElsewhere, LIKE_AN_ID.test(request) && request);
  const [isCut, isFull] = [total > templates.length, rowsShown === MAX_ROWS];
  fill(byId("shown"), isCut && `The first ${number(templates.length)} of ${number(total)}${isFull ? ". Search or filter to see the others." : ""}`);
  byId("more").hidden = !isCut || isFull;
}

export const list = new Feed({ question, ask, show });

function showControls() {
  const { only, sort, reverse } = view();
  const ascending = ["service", "template"].includes(sort) !== Boolean(reverse);
  for (const button of panel.querySelectorAll("[data-only]")) button.ariaPressed = button.dataset.only === only;
  for (const button of panel.querySelectorAll("[data-sort]")) {
    button.parentNode.ariaSort = button.dataset.sort !== sort || isByRelevance() ? null : ascending ? "ascending" : "descending";
  }
}

panel.addEventListener("click", ({ target }) => {
  const { sort, only } = target.closest("[data-sort], [data-only]")?.dataset ?? {};
  if (sort) go({ sort, reverse: sort === view().sort && !view().reverse ? "1" : "" });
  else if (only !== undefined) go({ only });
});
byId("more").addEventListener("click", () => go({ rows: Math.min(2 * rowsShown, MAX_ROWS) }, { replace: true }));
for (const event of ["viewchange", "overview"]) addEventListener(event, showControls);
