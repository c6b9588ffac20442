// The menus for service, level and labels.

import { overview } from "./overview.js";
import { byId, element, fill, serviceName } from "./parts.js";
import { go, isFiltered, view } from "./view.js";

const LEVELS = ["fatal", "error", "warn", "info", "debug", "unknown"];
const byName = new Intl.Collator("en", { numeric: true }).compare;
const keyOf = (label) => label.split("=", 1)[0];

// `options` are pairs of value and text. What the address asks for is offered too, even if no event has it.
function offer(select, options, chosen, text = chosen) {
  const all = options.some(([value]) => value === chosen) ? options : [...options, [chosen, text]];
  fill(select, all, () => all.map(([value, text]) => new Option(text, value)));
  if (select.value !== chosen) select.value = chosen;
  select.classList.toggle("chosen", Boolean(chosen));
}

const named = (names) => names.map((name) => [name, name]);

function labelMenu(key) {
  const select = Object.assign(element("select"), { ariaLabel: key });
  select.addEventListener("change", () => {
    go({ label: [...view().label.filter((label) => keyOf(label) !== key), select.value].filter(Boolean) });
  });
  return select;
}

function showFilters() {
  const { services = [], labels = {} } = overview.latest?.choices ?? {};
  const { service, level, label } = view();
  offer(byId("service"), [["", "All services"], ...named(services.map(serviceName).sort(byName))], service);
  offer(byId("level"), [["", "All levels"], ["warn,error,fatal", "warn and above"], ...named(LEVELS)], level);
  const known = new Map(Object.entries(labels));
  const keys = [...new Set([...known.keys(), ...label.map(keyOf)])];
  fill(byId("labels"), keys, () => keys.map(labelMenu));
  keys.forEach((key, place) => {
    const values = (known.get(key) ?? []).filter(Boolean).sort(byName);
    const options = [["", `Any ${key}`], ...named(values.map((value) => `${key}=${value}`))];
    offer(byId("labels").children[place], options, label.filter((one) => keyOf(one) === key).join(", "));
  });
  byId("clear").hidden = !isFiltered();
}

for (const name of ["service", "level"]) byId(name).addEventListener("change", () => go({ [name]: byId(name).value }));
for (const event of ["viewchange", "overview"]) addEventListener(event, showFilters);
