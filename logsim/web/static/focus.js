// When the control that has the keyboard's focus goes away, the focus moves to the nearest one in view.

const CONTROLS = "a[href], button:enabled, input, select, summary";
let held = []; // the focused control, and then each element around it

const isThere = (node) => node.isConnected && node.checkVisibility() && !node.closest("[inert]");

function isInView(node) {
  const { x, y, width, height } = node.getBoundingClientRect();
  const middle = document.elementFromPoint(x + width / 2, y + height / 2);
  return Boolean(middle) && node.contains(middle);
}

function keepFocus() {
  const [control, ...around] = held;
  if (!control || (isThere(control) && !control.disabled)) return;
  held = [];
  if (![control, document.body].includes(document.activeElement)) return;
  for (const box of around.filter(isThere)) {
    const next = [...box.querySelectorAll(CONTROLS)].find(isInView);
    if (next) return next.focus({ preventScroll: true });
  }
}

addEventListener("focusin", ({ target }) => {
  held = [];
  // After a tap there is no focus to keep, and the search box would bring up a phone's keyboard.
  if (target.matches(":focus-visible")) for (let node = target; node; node = node.parentElement) held.push(node);
});
addEventListener("pointerdown", () => (held = []));
new MutationObserver(keepFocus).observe(document.body, { subtree: true, childList: true, attributeFilter: ["hidden", "disabled", "class"] });
