// Events over time as stacked bars, drawn by uPlot, with the counts on hover. Dragging across it picks a window.

import { DAY, compact, dateOf, moment, number, period, sum } from "./format.js";
import { element } from "./parts.js";
import { pickRange } from "./range.js";

const { uPlot } = globalThis;
const MAX_LAYERS = 6;
const MIN_HEIGHT = 0.025; // of the chart, so that one error shows among a million other events
const MIN_DRAG = 6; // pixels
const FONT = "11px system-ui, sans-serif";
const WHOLE_NUMBERS = [...Array(13).keys()].flatMap((power) => [1, 2, 5].map((digit) => digit * 10 ** power));

// A canvas cannot read the style sheet's variables.
function colour(name) {
  const probe = document.body.appendChild(element("i"));
  probe.style.color = `var(--${name})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

function timeTicks(plot, times, axis, space, step) {
  return times.map((time, n) => {
    const [date, hour] = [dateOf(time), moment(time).slice(11, step < 60 ? 19 : 16)];
    return step >= DAY || (n > 0 && date !== dateOf(times[n - 1])) ? date.slice(step >= 28 * DAY ? 0 : 5) : hour;
  });
}

// One step in WHOLE_NUMBERS is up to 2.5 times the last, so with more space a low chart could have no tick but 0.
const countSpace = (plot, axis, least, most, height) => Math.min(26, height / 2.5);

export function swatch(tone) {
  const node = element("i", "swatch");
  node.style.background = `var(--bar-${tone})`;
  return node;
}

export class Chart {
  #box;
  #onDrag;
  #plot;
  #tip = element("div", "tip");
  #data;

  // `box` has its size from the style sheet.
  constructor(box, onDrag = pickRange) {
    [this.#box, this.#onDrag] = [box, onDrag];
    new ResizeObserver(() => box.clientWidth && this.#plot?.setSize(this.#size())).observe(box);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#plot?.redraw());
  }

  // `layers`, from the bottom up, have a `name`, a `tone` and `counts`. `onsets` have a `time` and a `tone`.
  show({ timeline, layers, onsets = [], surge = null }) {
    const { start, step } = timeline;
    const bins = Math.max(Math.ceil((timeline.end - start) / step), 1);
    const peak = Math.max(...Array.from({ length: bins }, (_, bin) => sum(layers.map(({ counts }) => counts[bin] ?? 0))));
    const top = Math.max(peak, surge ? (surge.per_minute * step) / 60 : 1);
    let heights = Array(bins).fill(0);
    const stacked = Array.from({ length: MAX_LAYERS }, (_, n) => {
      const counts = layers[n]?.counts ?? [];
      heights = heights.map((below, bin) => below + (counts[bin] ? Math.max(counts[bin], MIN_HEIGHT * top) : 0));
      return [...heights.map((height, bin) => (counts[bin] ? height : null)), null];
    });
    const endsLower = heights.at(-1) < heights.at(-2); // an unfinished bar is paled where it would look like a drop
    this.#data = { timeline, layers, onsets, surge, bins, endsLower, top: Math.max(top, ...heights) };
    this.#plot ??= this.#create();
    // The tallest bars are drawn first, and each lower layer over them.
    this.#plot.setData([Array.from({ length: bins + 1 }, (_, bin) => start + bin * step), ...stacked.reverse()]);
  }

  #size() {
    return { width: this.#box.clientWidth, height: this.#box.clientHeight };
  }

  #create() {
    const axis = { font: FONT, stroke: () => colour("muted"), grid: { stroke: () => colour("line"), width: 1 } };
    const bars = Array.from({ length: MAX_LAYERS }, (_, n) => ({
      paths: uPlot.paths.bars({ align: 1, size: [0.86, Infinity] }),
      fill: () => colour(`bar-${this.#data.layers[MAX_LAYERS - 1 - n]?.tone ?? "calm"}`),
      width: 0,
      points: { show: false },
    }));
    const options = {
      ...this.#size(),
      padding: [10, 16, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, bind: { mousedown: () => null, dblclick: () => null } },
      scales: { y: { range: () => [0, 1.05 * this.#data.top] } },
      axes: [
        { ...axis, size: 24, gap: 2, space: 64, values: timeTicks, grid: { show: false }, ticks: { ...axis.grid, size: 4 } },
        { ...axis, size: 44, space: countSpace, incrs: WHOLE_NUMBERS, values: (_, counts) => counts.map(compact), ticks: { show: false } },
      ],
      series: [{}, ...bars],
      hooks: { draw: [(plot) => this.#annotate(plot)], setCursor: [(plot) => this.#showTip(plot)] },
    };
    const plot = new uPlot(options, [[], ...bars.map(() => [])], this.#box);
    this.#tip.hidden = true;
    plot.over.append(this.#tip);
    this.#followDrags(plot);
    return plot;
  }

  #annotate(plot) {
    const { timeline, onsets, surge, bins, endsLower } = this.#data;
    const { ctx, bbox } = plot;
    const [edge, bottom, unit] = [timeline.start + bins * timeline.step, bbox.top + bbox.height, uPlot.pxRatio];
    const x = (time) => plot.valToPos(Math.min(Math.max(time, timeline.start), edge), "x", true);
    const paint = (tone, alpha, left, right, top = bbox.top) => {
      Object.assign(ctx, { fillStyle: colour(tone), globalAlpha: alpha }).fillRect(left, top, right - left, bottom - top);
    };
    ctx.save();
    for (const [left, right] of this.#unknownTimes().map((times) => times.map(x))) {
      paint("muted", 0.13, left, right);
      Object.assign(ctx, { globalAlpha: 1, textAlign: "center", textBaseline: "middle" });
      if (right - left > 70 * unit) ctx.fillText("not known", (left + right) / 2, bottom - bbox.height / 2);
    }
    if (timeline.end < edge && endsLower) paint("paper", 0.45, x(edge - timeline.step), x(edge));
    if (surge) {
      // Its true rate, which the bar of an unfinished minute falls short of.
      const [right, level] = [x(timeline.end), plot.valToPos((surge.per_minute * timeline.step) / 60, "y", true)];
      const left = Math.min(x(surge.since), right - 5 * unit);
      paint("surging", 0.25, left, right, level);
      Object.assign(ctx, { globalAlpha: 1 }).fillRect(left, level - unit, right - left, 2 * unit);
    }
    for (const { time, tone } of onsets.filter(({ time }) => time >= timeline.start)) {
      paint(tone, 0.7, x(time), x(time) + unit);
      ctx.globalAlpha = 1;
      ctx.fill(new Path2D(`M${x(time) + unit / 2},${bbox.top} l${-4 * unit},${-7 * unit} h${8 * unit} z`));
    }
    ctx.restore();
  }

  // Before the history starts, and since Kafka was last read. No bar there does not mean no events.
  #unknownTimes() {
    const { start, end, known_from, known_until } = this.#data.timeline;
    return [[start, known_from ?? start], [known_until ?? end, end]].filter(([from, to]) => to > from);
  }

  #showTip(plot) {
    const { timeline, layers, bins } = this.#data;
    const { left } = plot.cursor;
    this.#tip.hidden = !(left >= 0);
    if (this.#tip.hidden) return;
    const bin = Math.min(Math.floor((plot.posToVal(left, "x") - timeline.start) / timeline.step), bins - 1);
    const [from, to] = [bin, bin + 1].map((edge) => timeline.start + edge * timeline.step);
    const rows = layers.filter(({ counts }) => counts[bin]).reverse();
    const isUnknown = this.#unknownTimes().some(([start, end]) => start < to && from < end);
    this.#tip.replaceChildren(
      element("p", "muted", period(from, to), to > timeline.end && ", so far"),
      ...rows.map(({ name, tone, counts }) => element("p", "", swatch(tone), name, " ", element("b", "", number(counts[bin])))),
      ...(rows.length ? [] : [element("p", "", isUnknown ? "not known" : "no events")]),
    );
    const fitsRight = left + 12 + this.#tip.offsetWidth < plot.over.clientWidth;
    this.#tip.style.left = `${fitsRight ? left + 12 : Math.max(left - 12 - this.#tip.offsetWidth, 0)}px`;
  }

  // uPlot's own selection follows a mouse, but not a finger.
  #followDrags(plot) {
    const { over } = plot;
    let anchor = null;
    const place = (event) => Math.min(Math.max(event.clientX - over.getBoundingClientRect().left, 0), over.clientWidth);
    const select = (left, right) => plot.setSelect({ left, width: right - left, top: 0, height: over.clientHeight }, false);
    const span = (event) => [anchor, place(event)].sort((a, b) => a - b);
    over.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      anchor = place(event);
      over.setPointerCapture(event.pointerId);
    });
    over.addEventListener("pointermove", (event) => anchor !== null && select(...span(event)));
    over.addEventListener("pointerup", (event) => {
      const [left, right] = span(event);
      if (anchor !== null && right - left >= MIN_DRAG) this.#onDrag(plot.posToVal(left, "x"), plot.posToVal(right, "x"));
    });
    over.addEventListener("lostpointercapture", () => {
      anchor = null;
      select(0, 0);
    });
  }
}
