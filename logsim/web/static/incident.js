// The incident that an alert's link leads to: its title, its suspects and its changes.

import { get } from "./api.js";
import { toneOfChange } from "./changes.js";
import { Feed } from "./feed.js";
import { clock, period } from "./format.js";
import { byId, element, fill, logText, mark, muted, serviceName, templateLink } from "./parts.js";
import { view } from "./view.js";

function question() {
  const { tab, incident, label } = view();
  return tab === "incident" ? { incident, label } : null;
}

function suspectOf({ service, reasons }) {
  const listed = element("ul", "", ...reasons.map((reason) => element("li", "", logText(reason))));
  return element("li", "", element("b", "", element("bdi", "", serviceName(service))), listed);
}

function changeOf(change) {
  const { onset, exact, service, what } = change;
  const parts = [clock(onset, { exact }), mark(toneOfChange(change), change.change), element("bdi", "", serviceName(service))];
  return element("li", "", ...parts.flatMap((part) => [part, " "]), templateLink(change), what && muted(` ${what}`, "span"));
}

function storyOf({ title, start, end, suspects, changes }) {
  return [
    element("h2", "", logText(title)),
    muted(end ? `${period(start, end)}, and over` : `Since ${clock(start)}, and still going on`),
    element("h3", "", "Suspects"),
    element("ol", "", ...suspects.map(suspectOf)),
    element("h3", "", "Changes"),
    element("ul", "", ...changes.map(changeOf)),
  ];
}

function show({ incidents: [found] }, asked) {
  const unknown = `There is no incident ${asked.incident}. Its minutes may no longer be kept.`;
  fill(byId("incident"), found ?? unknown, () => (found ? storyOf(found) : [muted(unknown)]));
}

export const incident = new Feed({ question, ask: (asked) => get("incidents", asked), show });
