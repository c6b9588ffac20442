// Small pieces of the page. Log text only ever becomes text nodes.

import { ago, clock, moment, number } from "./format.js";
import { NO_SERVICE, leadTo } from "./view.js";

const SLOT = /(<(?:\*|[A-Z][A-Z0-9_]*)(?::\w+)?>)/;
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;
const shown = new WeakMap();

export const byId = (id) => document.getElementById(id);
export const serviceName = (service) => service || NO_SERVICE;

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

export function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

export const muted = (text, tag = "p") => element(tag, "muted", text);
export const link = (changes, ...children) => leadTo(element("a", "link", ...children), changes);
export const button = (text, onclick) => Object.assign(element("button", "small", text), { type: "button", onclick });

// Leaves a node alone while its data stays the same, so that a refresh keeps the focus and the selected text.
export function fill(node, data, build = () => [data]) {
  const key = JSON.stringify(data);
  if (shown.get(node) !== key) node.replaceChildren(...build().filter(Boolean));
  shown.set(node, key);
}

// By most of its words: a line in Arabic often starts with a name in Latin letters.
function directionOf(text) {
  const words = text.match(/[\p{L}\p{M}]+/gu) ?? [];
  return words.length && 2 * words.filter((word) => RIGHT_TO_LEFT.test(word)).length >= words.length ? "rtl" : "ltr";
}

// A slot is a <bdi>, so that its Latin letters do not cut a right-to-left sentence in two.
export function logText(text, tag = "span") {
  const pieces = text.split(SLOT);
  const node = element(tag, "log", ...pieces.map((piece, n) => (n % 2 ? element("bdi", "slot", piece) : piece)));
  node.dir = directionOf(pieces.filter((_, n) => n % 2 === 0).join(" "));
  return node;
}

export const templateLink = ({ id, template }) => leadTo(element("a", "template", logText(template)), { id });
export const levelOf = (level) => element("span", `level-name ${level}`, level);
export const mark = (kind, text = kind) => element("span", `mark ${kind}`, text);
export const toneOf = (template) => (template.surge ? "surging" : template.new ? "new" : "calm");
export const marksOf = (template) => [template.new && mark("new"), template.surge && mark("surging"), template.muted && mark("muted")];

export function startOf({ surge, new_since }) {
  return surge ? clock(surge.since, { exact: surge.exact }) : new_since ? clock(new_since) : "";
}

export const rateOf = (surge) => `${number(surge.per_minute)} a minute, against ${number(surge.usual_per_minute)} before`;

// "now" is true only while the page is live. At other times the style sheet shows the clock's time in its place.
export function fillAge(node, time, now) {
  node.title = moment(time);
  fill(node, [ago(time, now), time], () => [element("span", "if-live", ago(time, now)), element("span", "if-still", clock(time))]);
}

// Text to paste elsewhere. Only a page on localhost or HTTPS may write to the clipboard; a click selects it on any.
export function copyable(text) {
  const copy = button("Copy", async ({ target }) => {
    await navigator.clipboard.writeText(text);
    target.textContent = "Copied";
    setTimeout(() => (target.textContent = "Copy"), 1500);
  });
  return element("div", "copyable", element("code", "", text), isSecureContext && copy);
}
