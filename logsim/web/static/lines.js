// Log lines, read from Kafka: those from a moment on, or one request's in all services.

import { get } from "./api.js";
import { Feed } from "./feed.js";
import { MINUTE, clock, duration, moment, plural, seconds, sentence, zone } from "./format.js";
import { command, overview } from "./overview.js";
import { button, byId, element, levelOf, link, logText, muted, serviceName } from "./parts.js";
import { keyed, redraw } from "./redraw.js";
import { serviceOf } from "./told.js";
import { NO_LINES, go, view } from "./view.js";

const [LIMIT, LENGTH] = [200, 10 * MINUTE]; // of one read
const MOST_LINES = 10000; // that the server gives
const [NEAR, FAR] = [20, 5 * MINUTE]; // seconds on each side of a line in which its request is sought
const LAST_TIME = 4e9; // an address can hold any number, and a Date cannot
const INSTANT = 1e-6; // seconds
const LEVELS = new Map([["debug", []], ["warn", ["warn", "error", "fatal"]]]); // from the least one up; none means all
const panel = byId("lines");
let farRequest = "";
let listed = null; // the last list, so that coming back from a request need not read it again
let followed = null; // the line whose request was opened

const timeOf = (text) => Math.min(Math.max(Number(text), 0), LAST_TIME) || undefined;
const isoOf = (time) => new Date(Math.round(time * 1000)).toISOString().replace(".000", "");
const exactly = (time) => moment(time).slice(11) + new Date(1000 * (time + INSTANT)).toISOString().slice(19, 23);
const keyOf = ({ topic, partition, offset, time, message }) => [topic, partition, offset, time, message];
const styled = (className, node) => Object.assign(node, { className });

function question() {
  const { tab, at, before, of, from, request, least, label } = view();
  if (tab !== "lines" || !overview.latest) return null;
  const time = timeOf(at);
  if (request) {
    const reach = request === farRequest ? FAR : NEAR;
    return { request, since: time && Math.floor(time - reach), until: time && Math.ceil(time + reach) };
  }
  const wanted = least ? { level: LEVELS.get(least) ?? [least] } : { id: of.split(",").filter(Boolean) };
  // With a start the limit leaves the first lines, and without one the last.
  return { ...wanted, service: from || undefined, label, since: time, until: time ? Math.ceil(time + LENGTH) : timeOf(before) };
}

// The next page starts at a time, so an instant that fills a page is given whole, as a busy second of an access log is.
async function read(asked) {
  const answer = await get("lines", { ...asked, limit: LIMIT });
  const since = answer.lines[0]?.time;
  if (asked.request || !answer.is_cut || !since || answer.lines.at(-1).time - since > INSTANT) return answer;
  const instant = await get("lines", { ...asked, since, until: since + INSTANT, limit: MOST_LINES });
  return { ...instant, complete: false, is_cut: false }; // if even that is cut, its notice shows
}

async function ask(asked) {
  const key = JSON.stringify(asked);
  if (!overview.latest.examples) return { isOff: true };
  if (listed?.key === key && followed) return listed.answer;
  draw({ isReading: true }, asked);
  const answer = await read(asked).catch((error) => ({ error: error.message }));
  if (!asked.request) [listed, followed] = [{ key, answer, times: { at: view().at, before: view().before } }, null];
  return answer;
}

function readAgain() {
  followed = null;
  feed.expire();
  feed.update();
}

function backLink({ request }) {
  const { incident, of } = view();
  if (request) return link({ ...listed?.times, request: "", id: "" }, "← The lines");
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
  const { request, since, until } = asked;
  const name = since ? `Lines from ${clock(since)}` : until ? `Lines before ${clock(until)}` : "The latest lines";
  const title = request ? ["Request ", element("code", "", request)] : [name, muted(` ${zone()}`, "span")];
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
  const toRequest = request && !isOfRequest && styled("link stop", link({ at: time, before: "", request, id: "" }, "Request"));
  const toTemplate = template_id && styled(toRequest ? "link" : "link stop", link({ id: template_id }, "Template"));
  if (toRequest) toRequest.onclick = () => void (followed = JSON.stringify(keyOf(line)));
  return element("p", "links", toRequest, toTemplate);
}

const stampOf = ({ time, is_coarse }) => (is_coarse ? moment(time).slice(11) : exactly(time));
const between = (one, other) => seconds(Number((other.time - one.time).toFixed(6)));

// How long after the line before it, with a bar that shows where in the request that time was spent.
function waitOf(line, timed) {
  const before = timed[timed.indexOf(line) - 1];
  if (!before) return element("p");
  const placeOf = ({ time }) => `${(100 * (time - timed[0].time)) / (timed.at(-1).time - timed[0].time || 1)}%`;
  const wait = element("p", "wait", `+${between(before, line)}`);
  wait.style.cssText = `--from: ${placeOf(before)}; --to: ${placeOf(line)}`;
  return wait;
}

function listOf(lines, { request }) {
  const timed = lines.filter(({ is_coarse }) => !is_coarse);
  const rowOf = (line) =>
    element(
      "li",
      `line ${line.level}`,
      element("time", "muted", stampOf(line)),
      request && waitOf(line, timed),
      levelOf(line.level),
      serviceOf(line.service),
      element("div", "message", messageOf(line)),
      linksOf(line, Boolean(request)),
    );
  const services = [...new Set(lines.map(({ service }) => serviceName(service)))].join(", ");
  const summary = request ? `in ${services}` : `from ${stampOf(lines[0])} to ${stampOf(lines.at(-1))}`;
  return [
    muted(`${plural(lines.length, "line")} ${summary}.`),
    element("ol", request ? "card of-request" : "card", ...lines.map((line) => keyed(keyOf(line), rowOf(line)))),
  ];
}

const noneFound = ({ since, until }) => muted(`No such line was found${since ? ` between ${clock(since)} and ${clock(until, { near: since })}` : ""}.`);

function footOf({ lines, complete }, { request, since, until }) {
  const again = button("Read again", readAgain);
  if (request) {
    const widen = () => {
      farRequest = request;
      feed.update();
    };
    return element("footer", "", since && request !== farRequest && button(`Look ${duration(FAR)} each way`, widen), again);
  }
  // A list that was cut goes on from the instant at which it was, so that no line of that instant is passed over.
  const isCut = lines.length >= LIMIT || !complete;
  const [first, last] = [lines[0]?.time, lines.at(-1)?.time];
  const before = since ?? (first + INSTANT < (until ?? Infinity) ? first + INSTANT : first);
  const at = since && isCut && last ? Math.max(last, since + INSTANT) : until;
  const earlier = before > 0 && button("Earlier", () => go({ at: "", before }));
  const later = at < overview.latest.now && button("Later", () => go({ at, before: "" }));
  return element("footer", "", earlier, later, again);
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
  const atTheTop = overview.latest.notices.map(({ text }) => sentence(text));
  const pages = answer.is_cut && !asked.request; // the first notice's advice is for a command; here Earlier and Later go on
  const notices = answer.notices.slice(pages ? 1 : 0).map(sentence).filter((notice) => !atTheTop.includes(notice));
  return [
    ...notices.map((notice) => element("p", "notice", notice)),
    ...(answer.lines.length ? listOf(answer.lines, asked) : [noneFound(asked)]),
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
  else if (view().before) panel.lastChild.scrollIntoView({ block: "end" }); // the last lines are the ones that matter
}

// It is not renewed by itself, since each answer is a read from Kafka.
const feed = new Feed({ question, ask, show });
for (const event of ["viewchange", "overview"]) addEventListener(event, () => feed.update());
