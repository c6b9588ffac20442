// A row's events over time. Plain SVG, since a page has fifty of them.

import { number, perStep } from "./format.js";
import { fill, shape } from "./parts.js";

// The outline stops at a last bin that is still filling, or whose counts are not known, since it would look like a drop.
export function fillSparkline(node, activity, { start, step, end, known_until }, tone) {
  const peak = Math.max(...activity);
  const whole = Math.max(Math.floor((Math.min(end, known_until ?? end) - start) / step), 0);
  const outlined = activity.findLastIndex((count, bin) => bin < whole || count > (activity[bin - 1] ?? 0)) + 1;
  const steps = (counts) => counts.map((count, bin) => `${bin},${-count / (peak || 1)} ${bin + 1},${-count / (peak || 1)}`).join(" ");
  fill(node, [activity, outlined, step, tone], () => [
    shape(
      "svg",
      { class: `spark ${tone}`, viewBox: `0 -1 ${activity.length} 1`, preserveAspectRatio: "none", role: "img" },
      shape("title", {}, `peak ${number(peak)} ${perStep(step)}`),
      shape("polygon", { points: `0,0 ${steps(activity)} ${activity.length},0` }),
      shape("polyline", { points: steps(activity.slice(0, outlined)) }),
    ),
  ]);
}
