// What the tables of templates and of changes share.

import { WHOLE_HISTORY } from "./range.js";
import { element, fill, link } from "./parts.js";
import { NO_FILTERS, go, isFiltered, view } from "./view.js";

let openId = "";

// Keeps each item's row from one refresh to the next, and with it the focus and the selected text.
// `update` gets the row's cells by the class of their column.
export function showRows(table, items, keyOf, update) {
  const [body, focused] = [table.tBodies[0], document.activeElement];
  const columns = [...table.tHead.rows[0].cells].map((heading) => heading.className);
  const known = new Map([...body.rows].map((row) => [row.dataset.key, row]));
  items.forEach((item, place) => {
    const row = known.get(keyOf(item)) ?? element("tr", "", ...columns.map((name) => element("td", name)));
    Object.assign(row.dataset, { key: keyOf(item), id: item.id });
    update(Object.fromEntries(columns.map((name, n) => [name, row.cells[n]])), item);
    if (body.rows[place] !== row) body.insertBefore(row, body.rows[place] ?? null);
  });
  while (body.rows.length > items.length) body.lastChild.remove();
  if (body.contains(focused)) focused.focus({ preventScroll: true }); // moving a row drops its focus
  markOpenRow(openId);
}

// The text stays put while the remark under it changes.
export function fillText(cell, data, build, remark) {
  fill(cell, data, () => [...build(), element("p", "remark")]);
  fill(cell.lastChild, remark);
}

export function markOpenRow(id) {
  openId = id;
  for (const row of document.querySelectorAll("tr[data-id]")) row.classList.toggle("open", row.dataset.id === id);
}

export const rowLinks = () => [...document.querySelectorAll(`#${view().tab} :is(tbody a.template, a.stop)`)];

// Says why a table is empty, and how to see more. With no `text` it is hidden. `widens` says that the whole history has more.
// `request` is a search that may be the id of one.
export function showEmpty(node, text, widens, request) {
  const clears = isFiltered();
  node.hidden = !text;
  fill(node, [text, widens, clears, request], () => [
    element("p", "", text),
    widens && link(WHOLE_HISTORY, "Look in the whole history"),
    request && link({ tab: "lines", request, search: "" }, "Find the lines of this request"),
    clears && link(NO_FILTERS, "Clear the filters"),
  ]);
}

addEventListener("click", ({ target }) => {
  const id = target.closest("tr[data-id]")?.dataset.id;
  if (id && !target.closest("a") && getSelection().isCollapsed) go({ id });
});
