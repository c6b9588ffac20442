// A change in words, and the way to its lines, for an incident's timeline and a template's detail.

import { toneOfChange } from "./changes.js";
import { MINUTE, clock, number, plural } from "./format.js";
import { element, levelOf, link, mark, serviceName } from "./parts.js";
import { NO_LINES } from "./view.js";

const MARGIN = 1; // seconds around an onset, for reading its lines

export const isFall = ({ change }) => change === "down" || change === "gone";
export const isLife = ({ change }) => change === "stopped" || change === "restarted";
export const isSilence = (change) => isFall(change) && change.whole_service;
export const keyOfChange = ({ change, id, service, level, field, step_to }) => [change, id, service, level, field, step_to];
export const serviceOf = (service) => element("bdi", "service-name", serviceName(service));
export const labelsOf = (change) => [mark(toneOfChange(change), change.change), levelOf(change.level), serviceOf(change.service)];

function amountOf({ change, what, after, before_rate, after_rate }) {
  if (what) return what;
  if (change === "stopped") return "it logged its shutdown";
  if (change === "restarted") return after > 1 ? `it started ${number(after)} times` : "it started";
  if (change === "new") return after > 1 ? plural(after, "event") : "once";
  return `${number(before_rate ?? 0)} → ${number(after_rate ?? 0)} a minute`;
}

export function remarkOn(change) {
  const { onset, end, where } = change;
  const ending = end === null ? "no end yet" : end - onset >= MINUTE && `until ${clock(end, { exact: false, near: onset })}`;
  return [amountOf(change), where, !isLife(change) && ending].filter(Boolean).join(" · ");
}

// Without the filters, whose controls are hidden there.
export const incidentLink = (incident, ...children) => link({ tab: "incident", incident, id: "", service: "", level: "", ...NO_LINES }, ...children);

// `wanted` has the keys of NO_LINES.
export const linesLink = (wanted, ...children) => link({ tab: "lines", id: "", ...NO_LINES, ...wanted }, ...children);

// These lines are logged all the time, so those from just before the onset would show only healthy requests.
const isOfUsualLine = ({ change }) => ["slower", "shifted", "diverged"].includes(change);
export const startOfLines = (change) => (isOfUsualLine(change) ? Math.floor(change.onset * 1000) / 1000 : Math.floor(change.onset) - MARGIN);

export function lastLinesOf(change) {
  const wanted = isSilence(change) ? { least: "debug" } : { of: change.id };
  return { ...wanted, from: change.service, before: Math.ceil(change.onset) + (change.exact ? MARGIN : MINUTE) };
}

export function linesOfChange(change) {
  if (isFall(change)) return linesLink(lastLinesOf(change), "Last lines");
  return linesLink({ at: startOfLines(change), of: change.id, from: change.service }, "Lines");
}
