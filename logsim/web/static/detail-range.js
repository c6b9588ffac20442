// The time that a template's detail covers.

import { HOUR, MINUTE } from "./format.js";
import { rangeOfIncident } from "./incident.js";
import { overview } from "./overview.js";
import { timeRange } from "./range.js";
import { NO_LINES, view } from "./view.js";

// Beside an incident or lines it is their time, since the page's own range is hidden there.
export function rangeOfDetail() {
  const at = view().tab === "lines" && Math.floor((view().at || view().before) / MINUTE) * MINUTE;
  if (!at) return rangeOfIncident() || timeRange();
  const until = at + HOUR / 2;
  return { since: at - HOUR / 2, until: until < overview.latest.now ? until : undefined };
}

// What a link must also change to pick a range or a filter, whose controls are hidden beside an incident or lines.
export function whereControlsAre() {
  if (!["incident", "lines"].includes(view().tab)) return {};
  const { since, until = "" } = rangeOfDetail();
  return { tab: "templates", incident: "", ...NO_LINES, since, until };
}
