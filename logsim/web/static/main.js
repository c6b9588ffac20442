// Starts the page, and keeps it fresh.

import { activity, redrawActivity } from "./activity.js";
import { ApiError } from "./api.js";
import { changes } from "./changes.js";
import { detail } from "./detail.js";
import "./filters.js";
import "./focus.js";
import { incident } from "./incident.js";
import { incidents } from "./incidents.js";
import "./keys.js";
import "./lines.js";
import { list } from "./list.js";
import { showNotices } from "./notices.js";
import { overview } from "./overview.js";
import { byId } from "./parts.js";
import "./search.js";
import { NO_FILTERS, NO_LINES, TABS, go, leadTo, view } from "./view.js";

const REFRESH = 2000;
const MAX_REFRESH = 30_000;
const REST_PER_WORK = 10; // a large state is asked less often, so that an open tab costs the daemon little
const SLOW = 5000; // after so long without an answer, the page says that it is not up to date
const MENU = ["incidents", "templates", "changes"];
const PANELS = { incidents, incident, templates: list, changes, activity, detail }; // by the id of their element
const feeds = [overview, ...Object.values(PANELS)];
let timer;

// Rows of the former filter must not pass for those of the new one while a slow answer is on its way, or when none comes.
function markOutdated() {
  for (const [id, feed] of Object.entries(PANELS)) {
    byId(id).ariaBusy = feed.isOutdated && !feed.isUnanswered;
    byId(id).classList.toggle("unanswered", feed.isUnanswered);
  }
}

// Returns whether every part has its answer.
async function update() {
  let failure;
  const slow = setTimeout(showNotices, SLOW, [], new ApiError("logsim is slow to answer"));
  markOutdated();
  try {
    if (!overview.latest) await overview.update(); // the time range depends on it
    overview.update().then(() => clearTimeout(slow), () => {}); // others, such as the lines, may rightly take longer
    const results = await Promise.allSettled(feeds.map((feed) => feed.update().finally(markOutdated)));
    failure = results.find(({ reason }) => reason)?.reason;
  } catch (error) {
    failure = error;
  }
  clearTimeout(slow);
  if (failure && !(failure instanceof ApiError)) reportError(failure);
  redrawActivity();
  showNotices(feeds.map((feed) => feed.latest).filter(Boolean), failure);
  return !failure;
}

async function refresh() {
  const started = performance.now();
  if (!document.hidden) for (const feed of feeds) feed.expire();
  const work = (await update()) ? performance.now() - started : 0;
  clearTimeout(timer);
  timer = setTimeout(refresh, Math.min(Math.max(REFRESH, REST_PER_WORK * work), MAX_REFRESH));
}

for (const tab of MENU) leadTo(byId(`${tab}-tab`), { tab, incident: "", ...NO_LINES });
byId("clear").addEventListener("click", () => go(NO_FILTERS));
document.addEventListener("visibilitychange", () => document.hidden || refresh());
addEventListener("viewchange", () => {
  const current = view().incident ? "incidents" : view().tab;
  document.body.dataset.tab = view().tab;
  for (const tab of TABS) byId(tab).hidden = tab !== view().tab;
  for (const tab of MENU) byId(`${tab}-tab`).ariaCurrent = tab === current ? "page" : null;
  update();
});
dispatchEvent(new Event("viewchange"));
timer = setTimeout(refresh, REFRESH);
