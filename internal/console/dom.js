// Everything on the page is built here from nodes, so no text is ever parsed as markup.

// visible spells out what would not show, or would move other text.
export const visible = (text) =>
  String(text).replace(/[^\P{C}\n]|[\p{Zl}\p{Zp}]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined && value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child) node.append(child instanceof Node ? child : visible(child));
  }
  return node;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const byId = (id) => document.getElementById(id);

// list returns a part of the page with a method show(items), which redraws only the
// items whose key has changed. So typing, ticks in boxes and the focus survive the polling.
export function list(id, draw, empty, key = JSON.stringify) {
  const parent = html("div", { id, class: "list", tabindex: -1 });
  const none = html("p", { class: "quiet" }, empty);
  let drawn = new Map();
  const show = (items) => keepingFocus(parent, () => {
    drawn = new Map(items.map((item) => [key(item), drawn.get(key(item)) ?? draw(item)]));
    const nodes = new Set(drawn.size ? drawn.values() : [none]);
    for (const child of [...parent.children]) if (!nodes.has(child)) child.remove();
    [...nodes].forEach((node, i) => parent.children[i] === node || parent.insertBefore(node, parent.children[i] ?? null));
  });
  return Object.assign(parent, { show });
}

// keepingFocus gives the focus back to the same control of the same call. If that has
// gone it goes to the parent, and never to a neighbour, where a key would act on another call.
export function keepingFocus(parent, redraw) {
  const label = (node) => node.ariaLabel ?? node.textContent;
  const name = (node) => JSON.stringify([node.closest("[data-call]")?.dataset.call, node.tagName, node.name, label(node)]);
  const had = parent.contains(document.activeElement) && name(document.activeElement);
  redraw();
  if (!had || parent.contains(document.activeElement)) return;
  const same = [...parent.querySelectorAll("a, button, input, select")].find((node) => name(node) === had);
  (same ?? parent).focus({ preventScroll: true });
}
