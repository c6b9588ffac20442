// A picture of an incident's services, with arrows along which the blame passed. It flows down to the suspects.

import { plural, sum } from "./format.js";
import { element, muted, serviceName, shape } from "./parts.js";
import { linesLink, serviceOf } from "./told.js";

const [BOX, GAP] = [54, 32]; // pixels high
const [MAX_ARROWS, MAX_IN_A_ROW, MAX_OTHERS] = [7, 3, 6]; // so that it can be read on a phone
const MINOR = 0.2; // of the first suspect's score; the links to such a suspect are left out
const ARROWHEAD = { id: "arrowhead", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" };

// The weightiest first, and none that would close a circle or crowd a row.
function arrowsOf(suspects, first) {
  const arrows = [];
  const reaches = (from, to) => from === to || arrows.some(({ source, target }) => source === from && reaches(target, to));
  for (const link of suspects.filter(({ score }) => score >= MINOR * suspects[0].score).flatMap(({ links }) => links)) {
    const isDrawn = arrows.some(({ source, target }) => source === link.source && target === link.target);
    if (isDrawn || reaches(link.target, link.source) || arrows.length === MAX_ARROWS) continue;
    if (rowsOf(first, [...arrows, link]).every((row) => row.length <= MAX_IN_A_ROW)) arrows.push(link);
  }
  return arrows;
}

// Rows from the bottom up. An arrow that passes a row has a place of its own in it, so it crosses no box.
function rowsOf(first, arrows) {
  const services = [...new Set([first, ...arrows.flatMap(({ source, target }) => [target, source])])];
  const rowOf = (service) => Math.max(0, ...arrows.filter(({ source }) => source === service).map(({ target }) => rowOf(target) + 1));
  const rows = [services.filter((service) => !rowOf(service))];
  for (let row = 1; row <= Math.max(...services.map(rowOf)); row++) {
    const above = new Map(); // with the places that each leads to; in the order of those, few arrows cross
    rows.at(-1).forEach((below, place) => {
      for (const arrow of arrows.filter((arrow) => arrow === below || arrow.target === below)) {
        const held = rowOf(arrow.source) > row ? arrow : arrow.source;
        above.set(held, [...(above.get(held) ?? []), place]);
      }
    });
    const middleOf = (held) => sum(above.get(held)) / above.get(held).length;
    rows.push([...above.keys()].sort((one, other) => middleOf(one) - middleOf(other)));
  }
  return rows.reverse();
}

function arrowOf(arrow, rows) {
  const points = rows.flatMap((row, place) => {
    const column = row.findIndex((held) => [arrow, arrow.source, arrow.target].includes(held));
    const [x, top] = [(100 * (column + 0.5)) / row.length, place * (BOX + GAP)];
    return column < 0 ? [] : [[x, top], [x, top + BOX]];
  }).slice(1, -1);
  const [x, y] = points.at(-1);
  points[points.length - 1] = [x + (points.at(-2)[0] - x) / 5, y - 2]; // so that arrows into one box end apart
  const lines = points.slice(1).map(([x2, y2], n) => shape("line", { x1: `${points[n][0]}%`, y1: points[n][1], x2: `${x2}%`, y2 }));
  lines.at(-1).setAttribute("marker-end", "url(#arrowhead)");
  return shape("g", { class: arrow.is_guess ? "guess" : "" }, shape("title", {}, arrow.text), ...lines);
}

// `logging` are the services that have lines here, and `at` is the time from which a box leads to them.
export function blamePicture({ suspects, changes }, logging, at) {
  const first = suspects[0]?.service ?? changes[0].service;
  const arrows = arrowsOf(suspects, first);
  const rows = rowsOf(first, arrows);
  const linked = (service, ...children) => (logging.includes(service) ? linesLink({ at, from: service, least: "debug" }, ...children) : element("span", "", ...children));

  function boxOf(service) {
    const count = changes.filter((change) => change.service === service).length;
    const note = !logging.includes(service) ? "logs nothing here" : count ? plural(count, "change") : "no change";
    const box = linked(service, serviceOf(service), muted(note, "small"));
    return Object.assign(box, { className: service === first ? "box blamed" : "box", title: serviceName(service) });
  }

  const drawing = shape(
    "svg",
    { role: "img", "aria-label": arrows.map(({ source, target, text }) => `${source} to ${target}: ${text}`).join(". ") },
    shape("marker", ARROWHEAD, shape("path", { d: "M0,0L8,4L0,8z" })),
    ...arrows.map((arrow) => arrowOf(arrow, rows)),
  );
  const placeOf = (held) => element("div", "", typeof held === "string" && boxOf(held));
  const map = element("div", "map", drawing, ...rows.map((row) => element("div", "map-row", ...row.map(placeOf))));
  map.style.cssText = `--box: ${BOX}px; --gap: ${GAP}px`;
  const others = [...new Set(changes.map(({ service }) => service))].filter((service) => !rows.flat().includes(service));
  const named = others.slice(0, MAX_OTHERS).map((service) => linked(service, serviceOf(service)));
  const rest = others.length > MAX_OTHERS && muted(`and ${others.length - MAX_OTHERS} more`, "span");
  const key = `Each arrow points to the service that is blamed.${arrows.some(({ is_guess }) => is_guess) ? " A dashed one is a guess." : ""}`;
  return [
    map,
    others.length > 0 && element("p", "others", muted("Also changed:", "span"), ...named, rest),
    element("p", "note", arrows.length ? key : "No failure passed the blame from one service to another."),
  ];
}
