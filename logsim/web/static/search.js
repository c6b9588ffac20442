// The search box. One search is one step in the browser's history, however many keys it took.

import { byId } from "./parts.js";
import { go, view } from "./view.js";

const PAUSE = 150; // milliseconds without a key, after which the search follows the box
const box = byId("search");
let timer;
let hasOwnStep = false;
let isCommitting = false;

function commit() {
  clearTimeout(timer);
  if (box.value === view().search) return;
  isCommitting = true;
  const listed = view().tab !== "changes" && { tab: "templates", incident: "" };
  go({ search: box.value, ...listed }, { replace: hasOwnStep });
  [isCommitting, hasOwnStep] = [false, true];
}

function onInput({ isComposing }) {
  if (isComposing) return; // an input method has not yet chosen its characters
  clearTimeout(timer);
  if (hasOwnStep) timer = setTimeout(commit, PAUSE);
  else commit(); // at once, so that Back always has a step to undo
}

function finish() {
  commit();
  hasOwnStep = false;
}

box.addEventListener("input", onInput);
box.addEventListener("compositionend", onInput);
box.addEventListener("change", finish);
box.addEventListener("blur", finish);
addEventListener("viewchange", () => {
  if (isCommitting) return;
  clearTimeout(timer);
  hasOwnStep = false;
  box.value = view().search;
});
