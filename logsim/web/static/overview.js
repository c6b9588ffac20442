// What holds whatever the view: how far the history goes, what there is to filter by, and how the daemon is set up.

import { BASE, get } from "./api.js";
import { Feed } from "./feed.js";
import { copyable, muted } from "./parts.js";
import { view } from "./view.js";

export const overview = new Feed({
  question: () => ({ brief: true }),
  ask: (question) => get("overview", question),
  show: () => dispatchEvent(new Event("overview")),
});

// The search as the API takes it: by meaning too, if the daemon can.
export function searchTerms() {
  const { search } = view();
  return search.trim() && overview.latest?.meaning ? { like: search } : { search };
}

const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

// A command that asks this daemon, to be run as it is printed.
export function command(...words) {
  const line = ["logsim", ...words, "--url", BASE].map(quoted).join(" ");
  return [copyable(line), overview.latest.token && muted("It needs the token in LOGSIM_HTTP_TOKEN.")];
}

// For what the page does not show while `http.examples` is off.
export const withOwnAccess = (...words) => [
  muted("They are off on this server (http.examples). With your own access to Kafka, run:"),
  ...command(...words, "--brokers", overview.latest.brokers),
];
