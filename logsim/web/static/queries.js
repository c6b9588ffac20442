// Queries that find the open template's lines in the reader's own log store.

import { get, pathOf } from "./api.js";
import { Feed } from "./feed.js";
import { sentence } from "./format.js";
import { byId, copyable, fill, muted } from "./parts.js";

const NO_WORDS = "This store searches by words, and the template has none. Use the regular expression.";
const [section, box, language] = ["queries", "query", "language"].map(byId);
let id = null;

function show({ queries, error }) {
  const query = queries?.[language.value];
  fill(box, [query, error], () => [query ? copyable(query) : muted(sentence(error ?? NO_WORDS))]);
}

const feed = new Feed({
  question: () => (section.open ? id : null),
  ask: (wanted) => get(`${pathOf(wanted)}/queries`).catch((error) => ({ error: error.message })),
  show,
});

export function followWithQueries(template) {
  if (template.id !== id) fill(box, "");
  if (template.id !== id || feed.latest?.error) feed.expire();
  id = template.id;
  feed.update();
}

section.addEventListener("toggle", () => feed.update());
language.addEventListener("change", () => feed.latest && !feed.isOutdated && show(feed.latest));
