// The table of templates, with the totals and filters above it.

import { coalesced, get } from "./api.js";
import { sparkline } from "./chart.js";
import { ago, byId, element, fill, levelOf, marksOf, moment, number, plural, serviceName, withSlots } from "./parts.js";
import { addressOf, go, view } from "./view.js";

const PAGE_SIZE = 50;
const LEVELS = ["fatal", "error", "warn", "info", "debug", "unknown"];
const COLUMNS = ["marks", "level", "service", "text", "trend", "count", "first", "last"];
const body = document.querySelector("#templates tbody");

export const pageNumber = () => Math.max(parseInt(view().page) || 1, 1);

function parameters() {
  const { search, service, level, only, sort, reverse } = view();
  return {
    search,
    sort,
    limit: PAGE_SIZE,
    offset: (pageNumber() - 1) * PAGE_SIZE,
    ...(service && { service: service === serviceName("") ? "" : service }),
    ...(level && { level }),
    ...(reverse && { reverse: true }),
    ...(only === "new" && { new_since: "1h" }),
    ...(only === "surging" && { surging: true }),
  };
}

function newRow(template) {
  const row = element("tr", "", ...COLUMNS.map((name) => element("td", name)));
  const name = template.name ? [element("b", "", `${template.name}: `)] : [];
  row.dataset.id = template.id;
  row.querySelector(".text").append(element("a", "log", ...name, ...withSlots(template.template)));
  return row;
}

function updateRow(row, template, timeline, now) {
  const [marks, level, service, , trend, count, first, last] = row.cells;
  const services = Object.keys(template.services).map(serviceName);
  fill(marks, [template.new, !template.surge], () => marksOf(template));
  fill(level, template.level, () => [levelOf(template.level)]);
  fill(service, services[0] + (services.length > 1 ? ` +${services.length - 1}` : ""));
  trend.replaceChildren(sparkline(template, timeline));
  fill(count, number(template.count));
  fill(first, ago(template.first_seen, now));
  fill(last, ago(template.last_seen, now));
  service.title = services.join(", ");
  first.title = moment(template.first_seen);
  last.title = moment(template.last_seen);
}

function showRows({ now, total, timeline, templates }) {
  const focused = document.activeElement;
  const known = new Map([...body.rows].map((row) => [row.dataset.id, row]));
  templates.forEach((template, place) => {
    const row = known.get(template.id) ?? newRow(template);
    updateRow(row, template, timeline, now);
    if (body.rows[place] !== row) body.insertBefore(row, body.rows[place] ?? null);
  });
  while (body.rows.length > templates.length) body.lastChild.remove();
  if (body.contains(focused)) focused.focus({ preventScroll: true }); // moving a row drops its focus

  const before = (pageNumber() - 1) * PAGE_SIZE;
  const { search, service, level, only } = view();
  fill(byId("range"), total ? `${number(before + 1)}–${number(before + templates.length)} of ${number(total)}` : "");
  fill(byId("empty"), search || service || level || only ? "No template matches." : "No events have been counted yet.");
  byId("empty").hidden = total > 0;
  byId("previous").disabled = before === 0;
  byId("next").disabled = before + PAGE_SIZE >= total;
  showView();
}

function offer(select, everything, names, chosen) {
  const options = [...new Set([...names, chosen])].filter(Boolean);
  fill(select, options, () => [new Option(everything, ""), ...options.map((name) => new Option(name))]);
  if (select.value !== chosen) select.value = chosen;
}

// Makes the controls agree with the address.
export function showView() {
  const { search, level, only, sort, reverse, id } = view();
  if (document.activeElement !== byId("search")) byId("search").value = search;
  offer(byId("level"), "All levels", LEVELS, level);
  for (const button of document.querySelectorAll("[data-only]")) button.ariaPressed = button.dataset.only === only;
  for (const button of document.querySelectorAll("[data-sort]")) {
    const ascending = ["service", "template"].includes(sort) !== Boolean(reverse);
    button.parentNode.ariaSort = button.dataset.sort !== sort ? null : ascending ? "ascending" : "descending";
  }
  for (const row of body.rows) {
    row.querySelector("a").href = addressOf({ id: row.dataset.id });
    row.classList.toggle("open", row.dataset.id === id);
  }
}

export function showOverview(overview) {
  const totals = [plural(overview.templates, "template"), plural(overview.events, "event")];
  if (overview.last_event && overview.now - overview.last_event > 60) {
    totals.push(`last event ${ago(overview.last_event, overview.now)}`);
  }
  if (overview.events && (overview.baseline ?? Infinity) > overview.now) totals.push("learning what is usual");
  fill(byId("totals"), totals.join(" · "));
  for (const mark of ["new", "surging"]) {
    fill(byId(`${mark}-count`), number(overview[mark]));
    byId(`${mark}-count`).classList.toggle(mark, overview[mark] > 0);
  }
  offer(byId("service"), "All services", Object.keys(overview.services).map(serviceName).sort(), view().service);
}

export const loadList = coalesced(async () => {
  const asked = parameters();
  const answer = await get("templates", asked);
  if (JSON.stringify(asked) !== JSON.stringify(parameters())) return;
  if (asked.offset && !answer.templates.length) go({ page: Math.ceil(answer.total / PAGE_SIZE) || 1 }, { replace: true });
  else showRows(answer);
});
