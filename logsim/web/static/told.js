// A change in words, and the way to its lines, for an incident's timeline and a template's detail.

import { toneOfChange } from "./changes.js";
import { MINUTE, clock, number, plural } from "./format.js";
import { element, levelOf, link, mark, serviceName } from "./parts.js";
import { NO_LINES } from "./view.js";

const [LEAD, LAST_WORDS] = [1, 15]; // seconds before an onset from which lines are read

export const isFall = ({ change }) => change === "down" || change === "gone";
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
  const isLife = change.change === "stopped" || change.change === "restarted";
  return [amountOf(change), where, !isLife && ending].filter(Boolean).join(" · ");
}

// `wanted` has the keys of NO_LINES.
export const linesLink = (wanted, ...children) => link({ tab: "lines", id: "", ...NO_LINES, ...wanted }, ...children);

// The lines of a change that is a silence are the last ones before it.
export const startOfLines = (change) => Math.floor(change.onset - (isFall(change) ? LAST_WORDS : LEAD));

export function linesOfChange(change) {
  return linesLink({ at: startOfLines(change), of: change.id, from: change.service }, isFall(change) ? "Last lines" : "Lines");
}
