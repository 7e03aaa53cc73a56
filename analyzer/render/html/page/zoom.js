// A chart that zooms and has a cursor, by pointer or by keyboard.
import { MARGINS } from "./chart.js";
import { button, fill, html, onKeys, onWidth } from "./dom.js";

const LEAST_DRAG = 5;

/**
 * @param {HTMLElement} figure @param {(column: number) => number} clamped
 * @param {{
 *   move(column: number | null, dragStart?: number): void, press(): void,
 *   drag(first: number, last: number): void,
 *   zoom(factor: number): void, pan(columns: number): void,
 * }} actions
 */
function followPointer(figure, clamped, { move, press, drag, zoom, pan }) {
  /** @type {number | undefined} */
  let dragStart;
  const columnOf = (/** @type {MouseEvent} */ event) =>
    clamped(Math.floor(event.clientX - figure.getBoundingClientRect().left - MARGINS.left));

  figure.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    dragStart = columnOf(event);
    figure.setPointerCapture(event.pointerId);
  });
  figure.addEventListener("pointermove", (event) => move(columnOf(event), dragStart));
  figure.addEventListener("pointerup", (event) => {
    if (dragStart === undefined) return;
    const [first, last] = [dragStart, columnOf(event)].sort((left, right) => left - right);
    dragStart = undefined;
    move(columnOf(event));
    if (last - first < LEAST_DRAG) press();
    else drag(first, last);
  });
  for (const leaving of ["pointerleave", "pointercancel", "blur"]) {
    figure.addEventListener(leaving, () => {
      dragStart = undefined;
      move(null);
    });
  }
  figure.addEventListener("wheel", (event) => {
    if (event.ctrlKey) zoom(event.deltaY < 0 ? 0.8 : 1.25);
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX);
    else return;
    event.preventDefault();
  });
}

/**
 * `draw` returns the chart. `point` gets the cursor's column and position, or null.
 * @param {{
 *   name: string, whole: import("./types").Range, finest: number,
 *   draw(width: number, range: import("./types").Range): Element,
 *   point(cursor: {column: number, position: number} | null): void,
 *   pick?: (position: number) => void,
 * }} options
 */
export function zoomableChart({ name, whole, finest, draw, point, pick }) {
  const canvas = html("div");
  const marker = html("div", { class: "cursor", hidden: "" });
  const figure = html(
    "div",
    {
      class: "chart",
      tabindex: 0,
      role: "application",
      "aria-label": `${name}. Arrow keys move the cursor, plus and minus zoom, and 0 shows all.`,
    },
    canvas,
    marker
  );
  let range = whole;
  /** @type {number | null} */
  let cursor = null;

  const count = () => Math.max(figure.clientWidth - MARGINS.left - MARGINS.right, 1);
  const clamped = (/** @type {number} */ column) => Math.min(Math.max(column, 0), count() - 1);
  const positionAt = (/** @type {number} */ column) =>
    range.from + (column / count()) * (range.to - range.from);

  /** @param {number | null} column @param {number} other Where a drag began. */
  const moveCursor = (column, other = Number(column)) => {
    cursor = column;
    marker.hidden = column === null;
    marker.style.left = `${MARGINS.left + Math.min(Number(column), other)}px`;
    marker.style.width = `${Math.abs(Number(column) - other)}px`;
    point(column === null ? null : { column, position: positionAt(column + 0.5) });
  };
  const redraw = () => {
    fill(canvas, draw(figure.clientWidth, range));
    moveCursor(cursor === null ? null : clamped(cursor));
  };
  const show = (/** @type {number} */ from, /** @type {number} */ wanted) => {
    const length = Math.min(Math.max(wanted, finest), whole.to - whole.from);
    const start = Math.min(Math.max(from, whole.from), whole.to - length);
    range = { from: start, to: start + length };
    redraw();
  };
  const zoom = (/** @type {number} */ factor) => () => {
    const centre = positionAt(cursor === null ? count() / 2 : cursor);
    const scale = Math.max(factor, finest / (range.to - range.from));
    show(centre - (centre - range.from) * scale, (range.to - range.from) * scale);
  };
  const showAll = () => show(whole.from, Infinity);
  const nudge = (/** @type {number} */ direction) => (/** @type {KeyboardEvent} */ event) => {
    const wanted =
      (cursor === null ? count() >> 1 : cursor) + direction * (event.shiftKey ? 1 : 20);
    cursor = clamped(wanted);
    show(positionAt(wanted - cursor), range.to - range.from);
  };
  const press = () => pick && cursor !== null && pick(positionAt(cursor + 0.5));

  followPointer(figure, clamped, {
    move: moveCursor,
    press,
    drag: (first, last) => show(positionAt(first), positionAt(last + 1) - positionAt(first)),
    zoom: (factor) => zoom(factor)(),
    pan: (columns) => show(positionAt(columns), range.to - range.from),
  });
  onKeys(figure, {
    "+": zoom(0.5),
    "=": zoom(0.5),
    "-": zoom(2),
    0: showAll,
    ArrowLeft: nudge(-1),
    ArrowRight: nudge(1),
    Enter: press,
  });
  onWidth(figure, redraw);
  const buttons = zoomButtons(zoom(0.5), zoom(2), showAll);
  return { figure, buttons, redraw: () => figure.clientWidth && redraw() };
}

/** @param {() => void} closer @param {() => void} further @param {() => void} all */
export function zoomButtons(closer, further, all) {
  return html(
    "span",
    { class: "choice" },
    button("+", closer, { "aria-label": "Zoom in" }),
    button("−", further, { "aria-label": "Zoom out" }),
    button("All", all, { "aria-label": "Show all" })
  );
}
