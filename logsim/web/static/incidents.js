// The incidents of the time range.

import { get } from "./api.js";
import { Feed } from "./feed.js";
import { byId, element, fill, link, logText, muted } from "./parts.js";
import { timeRange } from "./range.js";
import { eventFilters, view } from "./view.js";

const rowOf = ({ id, title }) => element("p", "", link({ tab: "incident", incident: id }, logText(title)));

export const incidents = new Feed({
  question: () => (view().tab === "incidents" ? { ...timeRange(), ...eventFilters(), level: undefined } : null),
  ask: (asked) => get("incidents", asked),
  show: ({ incidents }) => fill(byId("incidents"), incidents, () => (incidents.length ? incidents.map(rowOf) : [muted("No incident.")])),
});
