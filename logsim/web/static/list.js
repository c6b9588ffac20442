// The table of templates.

import { Feed } from "./feed.js";
import { bytes, number, plural } from "./format.js";
import { isUnknown } from "./notices.js";
import { overview, searchTerms } from "./overview.js";
import { PAGE_SIZE, getPage, pageNumber, rememberShown } from "./paging.js";
import { byId, element, fill, fillAge, levelOf, marksOf, muted, rateOf, serviceName, startOf, templateLink, toneOf } from "./parts.js";
import { coversAll, timeRange } from "./range.js";
import { fillText, showEmpty, showRows } from "./rows.js";
import { fillSparkline } from "./sparkline.js";
import { DEFAULTS, eventFilters, go, isFiltered, view } from "./view.js";

const panel = byId("templates");

// A search by meaning lists the nearest first, until the reader picks another order.
const isByRelevance = () => "like" in searchTerms() && view().sort === DEFAULTS.sort && !view().reverse;

function question() {
  const { tab, only, sort, reverse } = view();
  const marked = ["new", "surging"].includes(only) && { [only]: true };
  if (tab !== "templates") return null;
  const order = { sort: isByRelevance() ? "relevance" : sort, reverse: Boolean(reverse) };
  return { ...timeRange(), ...eventFilters(), ...marked, ...searchTerms(), ...order, page: pageNumber(), hurry: true };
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
  const unknown = isUnknown(template.count, answer) && "unknown";
  fill(cells.count, unknown || number(template.count));
  fill(cells.bytes, unknown || bytes(template.bytes));
  fillAge(cells.first, template.first_seen, now);
  fillAge(cells.last, template.last_seen, now);
}

function showTallies({ tallies, judging, now }) {
  const { baseline } = overview.latest;
  const isLearning = tallies.events > 0 && !judging && (baseline ?? Infinity) > now;
  const totals = [plural(tallies.templates, "template"), plural(tallies.events, "event")];
  fill(byId("totals"), [...totals, judging && "looking for changes…", isLearning && "learning what is usual"].filter(Boolean).join(" · "));
  for (const mark of ["new", "surging"]) {
    fill(byId(`${mark}-count`), judging ? "…" : number(tallies[mark]));
    byId(`${mark}-count`).classList.toggle(mark, tallies[mark] > 0);
  }
}

function whyEmpty() {
  if (!overview.latest.events) return "No events have been counted yet.";
  return `${isFiltered() ? "No template matches" : "There are no events"}${coversAll() ? "" : " in this time range"}.`;
}

function show(answer, { page }) {
  const { total, templates, order } = answer;
  const before = (page - 1) * PAGE_SIZE;
  rememberShown(order);
  if (before && before >= total) return go({ page: Math.ceil(total / PAGE_SIZE) || 1 }, { replace: true });
  showRows(panel.querySelector("table"), templates, ({ id }) => id, (cells, template) => updateRow(cells, template, answer));
  showTallies(answer);
  // A search by meaning nearly always finds something, which would hide that the words occur at another time.
  const lacksWords = total > 0 && !coversAll() && templates.length === total && templates.every(({ match }) => match === "meaning");
  showEmpty(byId("no-words"), lacksWords ? "No template has these words in this time range. Those below are similar in meaning." : "");
  showEmpty(byId("no-templates"), total ? "" : whyEmpty(), { canWiden: overview.latest.events > 0 });
  fill(byId("shown"), total ? `${number(before + 1)}–${number(Math.min(before + PAGE_SIZE, total))} of ${number(total)}` : "");
  byId("held").hidden = page === 1;
  byId("previous").disabled = page === 1;
  byId("next").disabled = before + PAGE_SIZE >= total;
}

export const list = new Feed({ question, ask: getPage, show });

function showControls() {
  const { only, sort, reverse } = view();
  const ascending = ["service", "template"].includes(sort) !== Boolean(reverse);
  for (const button of panel.querySelectorAll("[data-only]")) button.ariaPressed = button.dataset.only === only;
  for (const button of panel.querySelectorAll("[data-sort]")) {
    button.parentNode.ariaSort = button.dataset.sort !== sort || isByRelevance() ? null : ascending ? "ascending" : "descending";
  }
}

function turnPage(by) {
  go({ page: pageNumber() + by });
  scrollTo(0, 0);
}

panel.addEventListener("click", ({ target }) => {
  const { sort, only } = target.closest("[data-sort], [data-only]")?.dataset ?? {};
  if (sort) go({ sort, reverse: sort === view().sort && !view().reverse ? "1" : "" });
  else if (only !== undefined) go({ only });
});
byId("previous").addEventListener("click", () => turnPage(-1));
byId("next").addEventListener("click", () => turnPage(1));
for (const event of ["viewchange", "overview"]) addEventListener(event, showControls);
