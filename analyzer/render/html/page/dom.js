// Every node is made here, and a string always becomes text.

/** @typedef {import("./types").Child} Child */
/** @typedef {import("./types").Attributes} Attributes */

/** @param {Child[]} children */
function present(children) {
  return /** @type {(Node | string)[]} */ (children.filter(Boolean));
}

/**
 * @template {Element} Made
 * @param {Made} made @param {Attributes} attributes @param {Child[]} children
 */
function furnish(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...present(children));
  return made;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
  parent.replaceChildren(...present(children));
}

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the file is cut short: it lacks ${id}`);
  return found;
}

/** @param {Child | Child[]} label @param {() => void} press @param {Attributes} attributes */
export function button(label, press, attributes = {}) {
  const made = html("button", { type: "button", ...attributes }, ...[label].flat());
  made.addEventListener("click", press);
  return made;
}

/**
 * Buttons of which one is pressed, at first the first.
 * @template {string} Key
 * @param {string} name @param {[Key, string][]} options @param {(key: Key) => void} choose
 */
export function choice(name, options, choose) {
  /** @type {HTMLElement[]} */
  const buttons = options.map(([key, label], index) =>
    button(label, () => {
      pressOnly(buttons, index);
      choose(key);
    })
  );
  pressOnly(buttons, 0);
  return html("span", { class: "choice", role: "group", "aria-label": name }, ...buttons);
}

/** @param {Element[]} buttons @param {number} pressed */
export function pressOnly(buttons, pressed) {
  buttons.forEach((each, index) => each.setAttribute("aria-pressed", String(index === pressed)));
}

/** @param {string} label @param {boolean} checked @param {(checked: boolean) => void} change */
export function checkbox(label, checked, change) {
  const input = html("input", { type: "checkbox" });
  input.checked = checked;
  input.addEventListener("change", () => change(input.checked));
  return html("label", {}, input, label);
}

/** @param {string} title @param {Child[]} tools */
export function heading(title, ...tools) {
  return html("div", { class: "heading" }, html("h2", {}, title), ...tools);
}

/** @param {string} id @param {Child[]} children */
export function card(id, ...children) {
  return html("section", { id, class: "card" }, ...children);
}

/** @param {Child[]} children */
export function hint(...children) {
  return html("p", { class: "hint" }, ...children);
}

/** @param {Element} target @param {Record<string, (event: KeyboardEvent) => void>} actions */
export function onKeys(target, actions) {
  target.addEventListener("keydown", (raw) => {
    const event = /** @type {KeyboardEvent} */ (raw);
    if (!actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[event.key](event);
  });
}

/**
 * Makes many buttons one stop for Tab, with the arrow keys moving between them.
 * @param {HTMLElement[]} buttons
 */
export function rove(buttons) {
  buttons.forEach((each, index) => {
    const to = (/** @type {number} */ next) => () => buttons[next] && buttons[next].focus();
    each.tabIndex = index ? -1 : 0;
    each.addEventListener("focus", () => {
      for (const other of buttons) other.tabIndex = other === each ? 0 : -1;
    });
    onKeys(each, {
      ArrowDown: to(index + 1),
      ArrowRight: to(index + 1),
      End: to(buttons.length - 1),
      ArrowUp: to(index - 1),
      ArrowLeft: to(index - 1),
      Home: to(0),
    });
  });
}

/**
 * Draws once the element has a width, and again whenever that changes.
 * @param {HTMLElement} element @param {() => void} draw
 */
export function onWidth(element, draw) {
  let drawn = 0;
  new ResizeObserver(() =>
    requestAnimationFrame(() => {
      if (!element.clientWidth || element.clientWidth === drawn) return;
      drawn = element.clientWidth;
      draw();
    })
  ).observe(element);
}
