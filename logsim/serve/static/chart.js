// Events over time, as a sparkline or as the detail's chart.

import { clock, element, number } from "./parts.js";

function shape(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

// The last minute is still filling, and would otherwise always look like a drop.
function rates(activity, { start, step, end }) {
  const [whole, last] = [activity.slice(0, -1), activity.at(-1)];
  const filled = ((end - start) % step) / step;
  return filled < 0.5 && (whole.at(-1) || !last) ? whole : [...whole, last / Math.max(filled, 0.5)];
}

export function sparkline(template, timeline) {
  const points = rates(template.activity, timeline);
  const peak = Math.max(...points);
  const line = points.map((rate, n) => `${(100 * n) / (points.length - 1)},${100 - (94 * rate) / (peak || 1)}`).join(" ");
  const svg = shape("svg", {
    class: `spark ${template.surge ? "surging" : template.new ? "new" : ""}`,
    viewBox: "0 0 100 100",
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": `at most ${number(peak)} a minute`,
  });
  svg.append(shape("polygon", { points: `0,100 ${line} 100,100` }), shape("polyline", { points: line }));
  return svg;
}

export function chart(template, timeline) {
  const peak = Math.max(...rates(template.activity, timeline));
  const captions = [clock(timeline.start), `peak ${number(peak)} a minute`, clock(timeline.end)];
  return [sparkline(template, timeline), element("figcaption", "", ...captions.map((text) => element("span", "", text)))];
}
