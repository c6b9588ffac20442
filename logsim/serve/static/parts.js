// Small pieces of the page. Log text only ever becomes text nodes.

const SLOT = /(<(?:\*|[A-Z][A-Z0-9_]*)>)/;
const UNITS = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"]];
const shown = new WeakMap();

export const byId = (id) => document.getElementById(id);
export const number = (value) => value.toLocaleString("en-US", { maximumFractionDigits: value < 10 ? 1 : 0 });
export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const serviceName = (service) => service || "(none)";
export const moment = (time) => new Date(time * 1000).toLocaleString("sv-SE"); // 2025-01-31 23:59:59, local time
export const clock = (time) => moment(time).slice(11);

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

// Leaves a node alone while its data stays the same, so that a refresh keeps the focus and the selected text.
export function fill(node, data, build = () => [data]) {
  const key = JSON.stringify(data);
  if (shown.get(node) !== key) node.replaceChildren(...build());
  shown.set(node, key);
}

function duration(seconds) {
  const [size, unit] = UNITS.find(([size]) => seconds >= 2 * size) ?? UNITS.at(-1);
  return `${Math.floor(seconds / size)} ${unit}`;
}

export const ago = (time, now) => (now - time < 3 ? "now" : `${duration(now - time)} ago`);

export const withSlots = (text) => text.split(SLOT).map((piece, n) => (n % 2 ? element("span", "slot", piece) : piece));

export const levelOf = (level) => element("span", `level-name ${level}`, level);

export function marksOf(template) {
  return [
    ...(template.new ? [element("span", "mark new", "new")] : []),
    ...(template.surge ? [element("span", "mark surging", "surging")] : []),
  ];
}
