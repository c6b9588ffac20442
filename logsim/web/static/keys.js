// The keyboard.

import { byId } from "./parts.js";
import { rowLinks } from "./rows.js";
import { NO_LINES, go, view } from "./view.js";

const MOVES = { j: 1, k: -1, ArrowDown: 1, ArrowUp: -1 };

// From the current row while it is in view. After the reader has scrolled away from it, from the first row that is.
function move(by) {
  const links = rowLinks();
  if (!links.length) return;
  const covered = Math.max(document.querySelector(`#${view().tab} th`)?.getBoundingClientRect().bottom ?? 0, byId("notices").offsetHeight);
  const inView = links.filter((link) => link.getBoundingClientRect().bottom > covered && link.getBoundingClientRect().top < innerHeight);
  const current = inView.find((link) => link === document.activeElement) ?? inView.find((link) => link.closest(".open"));
  const next = current ? links[links.indexOf(current) + by] : (inView[0] ?? links[0]);
  if (!next) return;
  next.focus({ preventScroll: true });
  next.scrollIntoView({ block: "nearest" });
  const id = next.closest("[data-id]")?.dataset.id;
  if (view().id && id) go({ id }, { replace: true });
}

function leave() {
  if (view().id) go({ id: "" });
  else document.querySelector(`#${view().tab} a.back`)?.click();
}

function startSearch() {
  const box = byId("search");
  if (box.closest("[inert]")) go({ id: "" });
  if (!box.checkVisibility()) go({ tab: "templates", incident: "", ...NO_LINES });
  box.select();
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || target.closest("dialog")) return;
  const inField = target.matches("input, select");
  const moves = key.length === 1 ? !inField : target.matches("tbody a, a.stop") || (key === "ArrowDown" && target.id === "search");
  if (key === "Escape" && inField) target.blur();
  else if (key === "Escape") leave();
  else if (key === "/" && !inField) startSearch();
  else if (key in MOVES && moves) move(MOVES[key]);
  else return;
  event.preventDefault();
});
