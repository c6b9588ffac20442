// The open template's counts, times and names.

import { whereControlsAre } from "./detail-range.js";
import { ago, bytes, moment, number } from "./format.js";
import { isUnknown } from "./notices.js";
import { button, byId, element, fill, link, logText, muted, serviceName } from "./parts.js";
import { coversAll } from "./range.js";

const MAX_UNFOLDED = 5; // services; more would push the examples out of sight
const list = byId("facts");
let unfoldedId = "";

// Each name filters by itself.
function tallies(counts, filter, most = Infinity) {
  const shown = counts.slice(0, most);
  return shown.map(([name, count]) =>
    element("span", "tallied", link({ ...whereControlsAre(), [filter]: name }, element("bdi", "", name)), counts.length > 1 && muted(` ${number(count)}`, "span")),
  );
}

// The service that the template is marked for comes first, however few its events.
function services(template) {
  const isLead = ([service]) => service === template.lead.service;
  const counts = Object.entries(template.services).sort((a, b) => isLead(b) - isLead(a) || b[1] - a[1]);
  const isFolded = unfoldedId !== template.id;
  const toggle = button(isFolded ? `${counts.length - MAX_UNFOLDED} more` : "Show less", () => {
    unfoldedId = isFolded ? template.id : "";
    showFacts(template);
    list.querySelector("button").focus();
  });
  const named = counts.map(([service, count]) => [serviceName(service), count]);
  return [...tallies(named, "service", isFolded ? MAX_UNFOLDED : Infinity), counts.length > MAX_UNFOLDED && toggle];
}

// It is free text, so only a web address becomes a link.
function runbookOf(text) {
  if (!/^https?:\/\/\S+$/i.test(text)) return text;
  return Object.assign(element("a", "link", text), { href: text, target: "_blank", rel: "noopener" });
}

export function showFacts(template) {
  const { count, levels, where, owner, runbook, patterns, now } = template;
  const when = (time) => [moment(time), element("span", "if-live muted", ` (${ago(time, now)})`)];
  const facts = Object.entries({
    Owner: owner && [owner],
    Runbook: runbook && [runbookOf(runbook)],
    "Also matches": patterns?.length > 1 && patterns.slice(1).map((pattern) => logText(pattern)),
    Count: [isUnknown(count, template) ? "unknown" : number(count)],
    Bytes: count > 0 && [`${coversAll() ? "" : "about "}${bytes(template.bytes)}`, muted(` (${bytes(template.bytes / count)} an event)`, "span")],
    "First seen": when(template.first_seen),
    "Last seen": when(template.last_seen),
    Services: count > 0 && services(template),
    Levels: count > 0 && tallies(Object.entries(levels), "level"),
    Where: where && [where],
    Id: [element("code", "", template.id)],
    Fingerprint: [element("code", "", template.fingerprint)],
  }).filter(([, nodes]) => nodes);
  fill(list, [template.id, whereControlsAre(), facts.map(([term]) => term)], () => facts.flatMap(([term]) => [element("dt", "", term), element("dd")]));
  facts.forEach(([, nodes], place) => {
    fill(list.children[2 * place + 1], nodes.map((node) => node.textContent ?? node), () => nodes);
  });
}
