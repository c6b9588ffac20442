// Says why the page may not be telling the whole truth. The notices stay in view, above everything else.

import { clock, sentence } from "./format.js";
import { byId, element, fill, link } from "./parts.js";
import { DEFAULTS } from "./view.js";

const GRAVE = ["away", "missing", "not_reading"];
const box = byId("notices");
let heardAt = null;

// While some replica's counts are left out, a count of 0 proves nothing.
export const isUnknown = (count, { notices }) => !count && notices.some(({ kind }) => kind === "missing" || kind === "partial");

// Of each kind, those of the first answer that has any: a replica may have missed only one of the requests.
function noticesIn(answers) {
  const all = answers.flatMap((answer) => (answer.notices ?? []).map((notice) => ({ ...notice, answer })));
  return all
    .filter(({ kind, answer }) => answer === all.find((first) => first.kind === kind).answer)
    .map(({ kind, text, since }) => ({ kind, text: sentence(text) + (since ? ` Since ${clock(since)}.` : "") }));
}

function noticeOf({ status, message }) {
  if (status === 400) return { kind: "address", text: `The address asks for something that cannot be shown: ${message.replace(/`(\w+)`/g, "“$1”")}.` };
  if (status === 401) return { kind: "away", text: `${sentence(message)} Reload the page to give the token.` };
  return { kind: "away", text: `${heardAt ? `Not updated since ${clock(heardAt)}` : "Nothing to show"}: ${message}. Trying again.` };
}

// `answers` are those on show, and `failure` is why they could not be renewed.
export function showNotices(answers, failure) {
  const own = failure && noticeOf(failure);
  if (!failure) heardAt = Math.max(...answers.map((answer) => answer.now ?? 0));
  const notices = own?.kind === "away" ? [own] : [own, ...noticesIn(answers)].filter(Boolean);
  document.body.classList.toggle("away", own?.kind === "away");
  fill(box, notices, () =>
    notices.map(({ kind, text }) =>
      element("p", GRAVE.includes(kind) ? "notice grave" : "notice", text, " ", kind === "address" && link(DEFAULTS, "Start afresh")),
    ),
  );
}

new ResizeObserver(() => document.documentElement.style.setProperty("--notices", `${box.offsetHeight}px`)).observe(box);
