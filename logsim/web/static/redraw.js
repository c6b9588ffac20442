// Changes only what differs, so that a live answer keeps the focus, the selected text and a click that is under way.

const HANDLERS = ["onclick", "onchange", "onpointermove", "onpointerdown", "onpointerleave"];
const READERS_OWN = ["open", "data-pointed"]; // attributes that only the reader changes

const areAlike = (one, other) => one.nodeName === other.nodeName && one.dataset?.key === other.dataset?.key;

// Among its siblings, a node with a key is only ever redrawn as one with the same key.
export function keyed(key, node) {
  node.dataset.key = JSON.stringify(key);
  return node;
}

function patch(node, wanted) {
  if (node instanceof Text) {
    if (node.data !== wanted.data) node.data = wanted.data;
    return node;
  }
  for (const name of new Set([...node.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (value === node.getAttribute(name) || READERS_OWN.includes(name)) continue;
    if (name === "style") node.style.cssText = value ?? ""; // the content security policy forbids the attribute
    else if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  for (const name of HANDLERS) node[name] = wanted[name];
  patchChildren(node, [...wanted.childNodes]);
  return node;
}

function patchChildren(parent, children) {
  let next = parent.firstChild;
  for (const wanted of children) {
    let found = next;
    while (found && !areAlike(found, wanted)) found = found.nextSibling;
    const node = found ? patch(found, wanted) : wanted;
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

export function redraw(parent, ...children) {
  const focused = document.activeElement;
  patchChildren(parent, children.filter(Boolean));
  if (parent.contains(focused)) focused.focus({ preventScroll: true }); // moving a node drops its focus
}
