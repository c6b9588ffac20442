// The panel for one template.

import { coalesced, get } from "./api.js";
import { chart } from "./chart.js";
import { ago, byId, clock, element, fill, levelOf, marksOf, moment, number, serviceName, withSlots } from "./parts.js";
import { addressOf, view } from "./view.js";

const panel = byId("detail");
let shownId = "";

const note = (text, tag = "p") => element(tag, "muted", text);
const pathOf = (id) => `templates/${encodeURIComponent(id)}`;

function tallies(counts, name) {
  const entries = Object.entries(counts);
  return entries.map(([key, count]) => name(key) + (entries.length > 1 ? ` ${number(count)}` : "")).join(", ") || "none";
}

function showFacts(template) {
  const when = (time) => `${moment(time)} (${ago(time, template.now)})`;
  const facts = Object.entries({
    Count: number(template.count),
    "First seen": when(template.first_seen),
    "Last seen": when(template.last_seen),
    Services: tallies(template.services, serviceName),
    Levels: tallies(template.levels, String),
    Where: template.where ?? "–",
    Id: template.id,
    Fingerprint: template.fingerprint,
  });
  const list = byId("facts");
  fill(list, "terms", () => facts.flatMap(([term]) => [element("dt", "", term), element("dd")]));
  facts.forEach(([, value], place) => fill(list.children[2 * place + 1], value));
}

function neighbour({ id, template, distance }) {
  const link = element("a", "log", ...withSlots(template));
  link.href = addressOf({ id });
  return element("li", "", note(`${distance} bits`, "span"), link);
}

function show(template) {
  const { surge, neighbours, superseded } = template;
  const name = template.name ? [element("b", "", template.name)] : [];
  byId("detail-marks").replaceChildren(levelOf(template.level), ...marksOf(template), ...name);
  fill(byId("detail-text"), template.template, () => withSlots(template.template));
  byId("surge").hidden = !surge;
  if (surge) {
    const [now, usual] = [number(surge.per_minute), number(surge.usual_per_minute)];
    fill(byId("surge"), `${now} a minute since ${clock(surge.since)}, against ${usual} before.`);
  }
  byId("chart").replaceChildren(...chart(template, template.timeline));
  showFacts(template);
  fill(byId("neighbours"), [neighbours, addressOf({})], () =>
    neighbours.length ? neighbours.map(neighbour) : [note("No other template is near.", "li")],
  );
  const more = template.superseded_count - superseded.length;
  fill(byId("superseded"), [superseded, more], () => [
    ...superseded.map((narrow) => element("li", "", element("span", "log", ...withSlots(narrow.template)))),
    ...(more || !superseded.length ? [note(more ? `and ${number(more)} more` : "None.", "li")] : []),
  ]);
  byId("detail-body").hidden = false;
}

function example({ topic, partition, offset, time, message, text, problem }) {
  const place = note(`${topic} · partition ${partition} · offset ${offset}${time ? ` · ${moment(time)}` : ""}`);
  if (problem) return element("div", "example", place, element("p", "", problem));
  const whole = element("details", "", note("Whole record", "summary"), element("pre", "log", text));
  return element("div", "example", place, element("pre", "log", message), ...(text === message ? [] : [whole]));
}

export const loadExamples = coalesced(async () => {
  const id = shownId;
  if (!id) return;
  let nodes;
  try {
    const { examples } = await get(`${pathOf(id)}/examples`);
    nodes = examples.length ? examples.map(example) : [note("This instance has counted none of its events.")];
  } catch (error) {
    nodes = [note(error.message)];
  }
  if (id === shownId) byId("examples").replaceChildren(...nodes);
});

export const loadDetail = coalesced(async () => {
  const { id } = view();
  const [leaving, opening] = [shownId, id !== shownId];
  if (!id) {
    shownId = "";
    const hadFocus = panel.contains(document.activeElement);
    panel.hidden = true;
    if (hadFocus) document.querySelector(`tr[data-id="${CSS.escape(leaving)}"] a`)?.focus();
    return;
  }
  try {
    show(await get(pathOf(id)));
  } catch (error) {
    if (!opening) throw error;
    shownId = "";
    byId("detail-marks").replaceChildren();
    fill(byId("detail-text"), error.message);
    byId("detail-body").hidden = true;
    panel.hidden = false;
    return;
  }
  if (opening) {
    shownId = id;
    const walkingRows = !panel.hidden && document.activeElement.matches("tbody a");
    panel.hidden = false;
    panel.scrollTop = 0;
    if (!walkingRows) panel.focus();
    if (byId("reread").hidden) {
      byId("examples").replaceChildren(note(`Off on this server (http.examples). Run: logsim show ${id}`));
    } else {
      byId("examples").replaceChildren(note("Reading from Kafka…"));
      loadExamples();
    }
  }
});
