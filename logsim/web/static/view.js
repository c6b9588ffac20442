// What the reader is looking at. It lives in the address, so that a link shows the same to a colleague.

import { queryOf } from "./api.js";

// Which lines: those from a time on or before one, of one template, one service, one request, or only from a level up.
export const NO_LINES = { at: "", before: "", of: "", from: "", request: "", least: "" };
export const DEFAULTS = {
  tab: "incidents",
  since: "",
  until: "",
  search: "",
  service: "",
  level: "",
  label: [],
  only: "",
  sort: "notable",
  reverse: "",
  order: "onset",
  rows: "50",
  id: "",
  incident: "",
  ...NO_LINES,
};
export const TABS = ["incidents", "incident", "lines", "templates", "changes"];
export const NO_FILTERS = { search: "", service: "", level: "", label: [], only: "" };
export const NO_SERVICE = "(none)";

// An address that names no tab is about templates, as `#id=06876f` is, unless it names nothing at all.
const impliedTab = (given) => (given.size ? "templates" : DEFAULTS.tab);

export function view() {
  const given = new URLSearchParams(location.hash.slice(1));
  const [label, level] = [given.getAll("label"), given.getAll("level").join().toLowerCase()];
  return { ...DEFAULTS, ...Object.fromEntries(given), label, level, tab: TABS.find((tab) => tab === given.get("tab")) ?? impliedTab(given) };
}

export const isFiltered = () => Object.keys(NO_FILTERS).some((key) => view()[key].length);

// The filters on events, as the API takes them.
export function eventFilters() {
  const { service, level, label } = view();
  return { service: service === NO_SERVICE ? "" : service || undefined, level: level.split(",").filter(Boolean), label };
}

// Any change but that of the open template shortens the list again, unless it gives `rows` itself.
function addressOf(changes) {
  const rows = Object.keys(changes).some((key) => key !== "id") ? DEFAULTS.rows : view().rows;
  const { tab, ...wanted } = { ...view(), rows, ...changes };
  const own = Object.fromEntries(Object.entries(wanted).filter(([key, value]) => key in DEFAULTS && String(value) !== String(DEFAULTS[key])));
  return `#${queryOf(tab === impliedTab(queryOf(own)) ? own : { tab, ...own })}`;
}

export function go(changes, { replace = false } = {}) {
  const address = addressOf(changes);
  if (address === addressOf({})) return;
  history[replace ? "replaceState" : "pushState"](null, "", address);
  dispatchEvent(new Event("viewchange"));
}

// Makes `link` lead to the present view with these changes, whatever the view becomes.
export function leadTo(link, changes) {
  link.dataset.go = JSON.stringify(changes);
  link.href = addressOf(changes);
  return link;
}

addEventListener("hashchange", () => dispatchEvent(new Event("viewchange")));
addEventListener("viewchange", () => {
  for (const link of document.querySelectorAll("a[data-go]")) link.href = addressOf(JSON.parse(link.dataset.go));
});
addEventListener("click", (event) => {
  const link = event.target.closest("a[data-go]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault(); // following a bare "#" would scroll to the top
  go(JSON.parse(link.dataset.go));
});
