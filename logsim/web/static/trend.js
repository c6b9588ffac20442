// A small chart of counts, durations or shares. Plain SVG, since an incident has dozens of them on one time axis.

import { DAY, HOUR, MINUTE, clock, dateOf, number } from "./format.js";
import { element, shape } from "./parts.js";

const TICKS = [...[1, 2, 5, 10, 15, 30].map((n) => n * MINUTE), ...[1, 2, 3, 6, 12].map((n) => n * HOUR), ...[1, 2, 7, 28].map((n) => n * DAY)];
const MAX_TICKS = 5;
const LEAST_HEIGHT = 0.05; // so that one event shows beside a flood

export const percent = (share) => `${number(100 * share)}%`;

const binsOf = ({ start, end, step }) => Math.max(Math.ceil((end - start) / step), 1);
// From 0 to 1 across the chart.
const placeOf = (time, timeline) => Math.min(Math.max((time - timeline.start) / (binsOf(timeline) * timeline.step), 0), 1);

export function timeAxis(timeline) {
  const { start, step } = timeline;
  const length = binsOf(timeline) * step;
  const every = TICKS.find((tick) => length / tick <= MAX_TICKS) ?? length;
  const ahead = -new Date(start * 1000).getTimezoneOffset() * MINUTE;
  const first = Math.ceil((start + ahead) / every) * every - ahead;
  const times = Array.from({ length: MAX_TICKS + 1 }, (_, n) => first + n * every).filter((time) => time < start + 0.9 * length);
  const ticks = times.map((time) => {
    const tick = element("span", "", every < DAY ? clock(time, { exact: false, near: time }) : dateOf(time).slice(5));
    tick.style.left = `${100 * placeOf(time, timeline)}%`;
    return tick;
  });
  return element("div", "axis", ...ticks);
}

const barsOf = (values, top) => values.map((value, bin) => (value ? `M${bin + 0.08},0h.84v${-Math.max(value / top, LEAST_HEIGHT)}h-.84z` : ""));

// It has a gap where a bin has no value.
function outlineOf(values, top) {
  return values.map((value, bin) => (value === null ? "" : `${(values[bin - 1] ?? null) === null ? "M" : "L"}${bin},${-value / top}h1`));
}

// Each of `series` has `values`, a `tone`, and a `name` if there are several. `format` words a value.
// `spell` is the time to shade, and `usual` a value to rule a line at. A `legend` is shown in place of the caption.
export function trendChart({ timeline, series, format, asBars = false, spell, usual, caption, legend }) {
  const bins = binsOf(timeline);
  const peak = Math.max(...series.flatMap(({ values }) => values));
  const top = Math.max(peak, usual ?? 0) || 1;
  const [onset, end] = [spell?.onset ?? timeline.start, spell?.end ?? timeline.known_until];
  const isInSpell = (bin) => timeline.start + (bin + 1) * timeline.step > onset && timeline.start + bin * timeline.step < Math.max(end, onset + 1);
  const pathsOf = ({ values, tone }) => {
    if (!asBars) return [shape("path", { class: `curve ${tone}`, d: outlineOf(values, top).join("") })];
    const part = (isOwn) => barsOf(values, top).filter((_, bin) => isInSpell(bin) === isOwn).join("");
    return [shape("path", { class: "bars outside", d: part(false) }), shape("path", { class: `bars ${tone}`, d: part(true) })];
  };
  const band = (kind, from, to) => {
    const node = element("i", kind);
    node.style.cssText = `left: ${100 * placeOf(from, timeline)}%; right: ${100 - 100 * placeOf(to, timeline)}%`;
    return to > from && node;
  };
  const plot = element(
    "div",
    "plot",
    band("unknown", timeline.start, timeline.known_from),
    band("unknown", timeline.known_until, timeline.end),
    spell && band(`spell ${series[0].tone}`, onset, end),
    shape(
      "svg",
      { viewBox: `0 -1 ${bins} 1`, preserveAspectRatio: "none", role: "img", "aria-label": `${caption}, up to ${format(peak)}` },
      usual !== undefined && shape("path", { class: "usual", d: `M0,${-usual / top}H${bins}` }),
      ...series.flatMap(pathsOf),
    ),
  );
  const scale = element("figcaption", "", element("span", "legend", ...(legend ?? [caption])), element("span", "", `peak ${format(peak)}`));
  const chart = element("figure", "small-chart", scale, plot);

  function readOut({ currentTarget, clientX }) {
    const { left, width } = currentTarget.getBoundingClientRect();
    const bin = Math.min(Math.max(Math.floor((bins * (clientX - left)) / width), 0), bins - 1);
    const time = timeline.start + bin * timeline.step;
    const held = series.filter(({ values }) => values[bin] !== null).map(({ name, values }) => [name, format(values[bin])].join(" ").trim());
    const text = `${clock(time, { exact: false })}${time + timeline.step > timeline.end ? ", so far" : ""}: ${held.join(", ") || "no value"}`;
    currentTarget.dataset.pointed = text;
  }
  return Object.assign(chart, {
    onpointermove: readOut,
    onpointerdown: readOut,
    onpointerleave: ({ currentTarget, pointerType }) => pointerType === "touch" || delete currentTarget.dataset.pointed,
  });
}
