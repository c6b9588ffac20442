// Log lines, read from Kafka: those from a moment on, or one request's in all services.

import { get } from "./api.js";
import { Feed } from "./feed.js";
import { MINUTE, clock, duration, moment, plural, seconds, sentence, zone } from "./format.js";
import { command, overview } from "./overview.js";
import { button, byId, element, levelOf, link, logText, muted, serviceName } from "./parts.js";
import { keyed, redraw } from "./redraw.js";
import { serviceOf } from "./told.js";
import { NO_LINES, go, view } from "./view.js";

const [LIMIT, LENGTH] = [200, MINUTE]; // of one read
const [NEAR, FAR] = [20, 5 * MINUTE]; // seconds on each side of a line in which its request is sought
const LEVELS = ["debug", "info", "warn", "error", "fatal"];
const panel = byId("lines");
let farRequest = "";
let listed = null; // the last list, so that coming back from a request need not read it again
let followed = null; // the line whose request was opened

const isoOf = (time) => new Date(time * 1000).toISOString().replace(".000", "");
const exactly = (time) => `${moment(time).slice(11)}.${isoOf(time + 5e-4).match(/\.(\d+)/)?.[1] ?? "000"}`;
const keyOf = ({ topic, partition, offset, time, message }) => [topic, partition, offset, time, message];
const styled = (className, node) => Object.assign(node, { className });

function question() {
  const { tab, at, of, from, request, least, label } = view();
  if (tab !== "lines" || !overview.latest) return null;
  const time = Number(at) || undefined;
  if (request) {
    const reach = request === farRequest ? FAR : NEAR;
    return { request, since: time && Math.floor(time - reach), until: time && Math.ceil(time + reach) };
  }
  const wanted = least ? { level: least === "debug" ? [] : LEVELS.slice(LEVELS.indexOf(least)) } : { id: of.split(",").filter(Boolean) };
  return { ...wanted, service: from || undefined, label, since: time, until: time && Math.ceil(time + LENGTH) };
}

async function ask(asked) {
  const key = JSON.stringify(asked);
  if (!overview.latest.examples) return { isOff: true };
  if (listed?.key === key && followed) return listed.answer;
  draw({ isReading: true }, asked);
  const answer = await get("lines", { ...asked, limit: LIMIT }).catch((error) => ({ error: error.message }));
  if (!asked.request) [listed, followed] = [{ key, answer, view: view() }, null];
  return answer;
}

function readAgain() {
  followed = null;
  feed.expire();
  feed.update();
}

function backLink({ request }) {
  const { incident, of } = view();
  if (request) return link({ at: listed?.view.at ?? view().at, request: "", id: "" }, "← The lines");
  if (incident) return link({ tab: "incident", id: "", ...NO_LINES }, "← The incident");
  return link({ tab: "templates", id: of.split(",")[0], ...NO_LINES }, of ? "← The template" : "← Templates");
}

function choices() {
  const { of, from, least } = view();
  const ownName = of.includes(",") ? "The changed templates" : "This template";
  const kinds = [of && [ownName, ""], ["Warnings and errors", "warn"], ["Everything", "debug"]].filter(Boolean);
  const kindOf = ([name, value]) => Object.assign(button(name, () => go({ least: value })), { className: "", ariaPressed: value === (least || (of ? "" : "debug")) });
  const services = [...new Set(["", ...overview.latest.choices.services, from])].sort();
  const menu = element("select", from && "chosen", ...services.map((name) => new Option(name || "All services", name, name === from, name === from)));
  Object.assign(menu, { ariaLabel: "Lines of service", onchange: ({ target }) => go({ from: target.value }) });
  return element("div", "choices", ...kinds.map(kindOf), keyed(from, menu));
}

function headOf(asked) {
  const { request, since } = asked;
  const title = request ? ["Request ", element("code", "", request)] : [since ? `Lines from ${clock(since)}` : "The latest lines", muted(` ${zone()}`, "span")];
  return element("header", "", element("h2", "", ...title), !request && choices());
}

function messageOf({ message, text }) {
  const [first, ...trace] = message.split("\n");
  const hidden = [trace.length > 0 && logText(trace.join("\n"), "pre"), text !== message && element("pre", "log whole", text)];
  if (!hidden.some(Boolean)) return logText(first);
  return element("details", "", element("summary", "", logText(first), trace.length > 0 && muted(plural(trace.length, "more line"), "small")), ...hidden);
}

function linksOf(line, isOfRequest) {
  const { time, request, template_id } = line;
  const toRequest = request && !isOfRequest && styled("link stop", link({ at: time, request, id: "" }, "Request"));
  const toTemplate = template_id && styled(toRequest ? "link" : "link stop", link({ id: template_id }, "Template"));
  if (toRequest) toRequest.onclick = () => void (followed = JSON.stringify(keyOf(line)));
  return element("p", "links", toRequest, toTemplate);
}

// How long after the request's line before it, with a bar that shows where in the request that time was spent.
function waitOf(lines, place) {
  const [first, whole] = [lines[0].time, lines.at(-1).time - lines[0].time || 1];
  const [before, time] = [lines[Math.max(place - 1, 0)].time, lines[place].time];
  const wait = element("p", "wait", place > 0 && `+${seconds(Number((time - before).toFixed(6)))}`);
  wait.style.cssText = `--from: ${(100 * (before - first)) / whole}%; --to: ${(100 * (time - first)) / whole}%`;
  return wait;
}

function listOf(lines, isOfRequest) {
  const rowOf = (line, place) =>
    element(
      "li",
      `line ${line.level}`,
      element("time", "muted", exactly(line.time)),
      isOfRequest && waitOf(lines, place),
      levelOf(line.level),
      serviceOf(line.service),
      element("div", "message", messageOf(line)),
      linksOf(line, isOfRequest),
    );
  return element("ol", isOfRequest ? "card of-request" : "card", ...lines.map((line, place) => keyed(keyOf(line), rowOf(line, place))));
}

function summaryOf(lines, { request, since, until }) {
  const services = [...new Set(lines.map(({ service }) => serviceName(service)))];
  const range = since ? ` between ${clock(since)} and ${clock(until, { near: since })}` : "";
  if (!lines.length) return `No such line was found${range}.`;
  if (request) return `${plural(lines.length, "line")} in ${seconds(lines.at(-1).time - lines[0].time)}, through ${services.join(", ")}.`;
  return lines.length < LIMIT ? `${plural(lines.length, "line")}${range}.` : `${plural(LIMIT, "line")}, up to ${exactly(lines.at(-1).time)}.`;
}

function footOf({ lines }, { request, since, until }) {
  const again = button("Read again", readAgain);
  if (!since) return element("footer", "", again);
  if (request) {
    const widen = () => {
      farRequest = request;
      feed.update();
    };
    return element("footer", "", request !== farRequest && button(`Look ${duration(FAR)} each way`, widen), again);
  }
  // From the last line's own time, so that none of that instant is passed over.
  const next = lines.length < LIMIT ? until : Math.max(lines.at(-1).time, since + 1e-3);
  const later = next < overview.latest.now && button("Later", () => go({ at: next }));
  return element("footer", "", button("10 s earlier", () => go({ at: Math.floor(since) - 10 })), later, again);
}

function commandsFor({ id = [], request, since, until, service, level = [], label = [] }) {
  const options = Object.entries({ request, since: since && isoOf(since), until: until && isoOf(until), service, level, label });
  const words = options.flatMap(([name, values]) => [values ?? []].flat().flatMap((value) => [`--${name}`, value]));
  return command("lines", ...id, ...words, "--brokers", overview.latest.brokers);
}

function bodyOf(answer, asked) {
  if (answer.isReading) return [element("p", "empty", "Reading from Kafka…")];
  if (answer.isOff) return [element("p", "", "This server shows no log lines, since http.examples is off. With your own access to Kafka, run:"), ...commandsFor(asked)];
  if (answer.error) return [element("p", "notice", sentence(answer.error)), element("footer", "", button("Read again", readAgain))];
  return [
    ...answer.notices.map((notice) => element("p", "notice", sentence(notice))),
    muted(summaryOf(answer.lines, asked)),
    answer.lines.length > 0 && listOf(answer.lines, Boolean(asked.request)),
    footOf(answer, asked),
  ];
}

function draw(answer, asked) {
  redraw(panel, styled("link back", backLink(asked)), headOf(asked), ...bodyOf(answer, asked));
}

function show(answer, asked) {
  draw(answer, asked);
  const row = !asked.request && [...panel.querySelectorAll("li")].find(({ dataset }) => dataset.key === followed);
  if (row) row.querySelector("a").focus();
}

// It is not renewed by itself, since each answer is a read from Kafka.
const feed = new Feed({ question, ask, show });
for (const event of ["viewchange", "overview"]) addEventListener(event, () => feed.update());
