// Building and updating elements. Whatever is not a node becomes a text node, never markup.

export const byId = (id) => document.getElementById(id);

function fill(element, { style, ...attributes }, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null) element.setAttribute(name, value);
  }
  for (const [name, value] of Object.entries(style ?? {})) element.style.setProperty(name, value);
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Give an element these children, changing only what differs: focus, selection and scroll stay. */
export function show(id, ...children) {
  matchChildren(byId(id), html("div", {}, children));
}

function matchChildren(element, model) {
  const wanted = [...model.childNodes];
  while (element.childNodes.length > wanted.length) element.lastChild.remove();
  wanted.forEach((node, at) => {
    const old = element.childNodes[at];
    if (!old) element.append(node);
    else if (old.isEqualNode(node)) return;
    else if (old.nodeName !== node.nodeName || !(node instanceof Element)) old.replaceWith(node);
    else match(old, node);
  });
}

function match(element, model) {
  for (const name of element.getAttributeNames()) {
    if (!model.hasAttribute(name)) element.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (name === "style") element.style.cssText = value; // the page's policy forbids the attribute
    else element.setAttribute(name, value);
  }
  matchChildren(element, model);
}

/** Call `act` with the value of a data attribute, when an element that has it is clicked. */
export function onPick(id, name, act) {
  byId(id).addEventListener("click", (event) => {
    const picked = event.target.closest(`[data-${name}]`);
    if (picked) act(picked.dataset[name]);
  });
}

// Reading a width makes the browser lay the page out, so each is read once until it changes.
const widths = new Map();

export function widthOf(id) {
  if (!widths.has(id)) widths.set(id, byId(id).clientWidth);
  return widths.get(id);
}

export function onNewWidth(act) {
  let known;
  new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width === known) return;
    known = contentRect.width;
    widths.clear();
    requestAnimationFrame(act);
  }).observe(document.body);
}
