// The open template's examples, read from Kafka.

import { get, pathOf } from "./api.js";
import { rangeOfDetail } from "./detail-range.js";
import { Feed } from "./feed.js";
import { moment, sentence } from "./format.js";
import { command, overview, withOwnAccess } from "./overview.js";
import { byId, element, fill, logText, muted } from "./parts.js";
import { eventFilters } from "./view.js";

const REST = 5000; // milliseconds between reads that nobody asked for
const box = byId("examples");
let template = null;
let read = { at: 0, lastSeen: null, isLacking: false };

function example({ topic, partition, offset, time, message, text, problem }) {
  const place = topic && muted(`${topic} · partition ${partition} · offset ${offset}${time ? ` · ${moment(time)}` : ""}`);
  if (problem) return element("div", "example", place, element("p", "", sentence(problem)));
  const whole = element("details", "", muted("Whole record", "summary"), element("pre", "log", text));
  return element("div", "example", place, logText(message, "pre"), text !== message && whole);
}

function contents({ examples, error }, id) {
  if (error) return [muted(`${sentence(error)} Press “Read again” to retry.`)];
  if (!examples.length) return [muted("None of its events matches the filters yet. The first one will be shown here.")];
  if (examples.some(({ problem }) => !problem)) return examples.map(example);
  const advice = muted("Its next event will be shown here. For a query that finds older ones in your log store, see below, or run:");
  return [...examples.map(example), advice, ...command("show", id, "--query", "regex")];
}

const feed = new Feed({
  question: () => (template && overview.latest.examples ? { id: template.id, ...rangeOfDetail(), ...eventFilters() } : null),
  ask({ id, ...filters }) {
    read = { at: performance.now(), lastSeen: template.last_seen, isLacking: false };
    return get(`${pathOf(id)}/examples`, filters).catch((error) => ({ error: error.message }));
  },
  show(answer, { id }) {
    read.isLacking = (answer.examples ?? []).every(({ problem }) => problem);
    fill(box, [id, answer], () => contents(answer, id));
  },
});

// Call it with each answer about the open template, and with null when none is open.
export function followWithExamples(latest) {
  const isOther = latest?.id !== template?.id;
  template = latest;
  const areOn = overview.latest.examples;
  byId("reread").hidden = !areOn;
  if (template && !areOn) {
    fill(box, ["off", template.id], () => withOwnAccess("show", template.id));
  } else if (isOther) {
    fill(box, "reading", () => [muted("Reading from Kafka…")]);
  }
  const mayHaveCome = read.isLacking && template?.last_seen !== read.lastSeen && performance.now() - read.at > REST;
  if (isOther || mayHaveCome) feed.expire();
  feed.update();
}

byId("reread").addEventListener("click", () => {
  feed.expire();
  feed.update();
});
