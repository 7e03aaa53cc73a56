// The map of segments: selecting a block, lighting up a site's, and zoom.
import { rowsOf } from "./data.js";
import { fill, hint, html, onKeys, onWidth, svg } from "./dom.js";
import { counted, keyText, sizeText } from "./format.js";
import { culprits, drawMap, ROW_PITCH, termOfPart } from "./segments.js";
import { zoomButtons } from "./zoom.js";

/** @typedef {import("./types").Part} Part */

const MOST_MAP_ZOOM = 64;

/** @param {import("./types").Moment} moment @param {number} rowBytes */
function mapCaption({ segments, parts }, rowBytes) {
  return [
    segments > 0 && `${counted(segments, "segment")}, the idlest first. `,
    `A row is ${sizeText(Math.round(rowBytes))}.`,
    culprits(rowsOf(parts)).length > 0 && " ▼ marks the blocks that strand the most.",
  ];
}

/**
 * The next part in reading order, or the first of the next strip.
 * @param {ReturnType<typeof drawMap>} drawn @param {number} part
 * @param {number} direction @param {boolean} byStrip
 * @returns {number | undefined}
 */
function neighbourOf({ shapes, firsts }, part, direction, byStrip) {
  const order = [...shapes.keys()];
  let at = order.indexOf(part) + direction;
  while (byStrip && at in order && !firsts.has(order[at])) at += direction;
  return order[at];
}

/** @param {HTMLElement} figure @param {Part[]} parts @param {(part: number) => void} select */
function followParts(figure, parts, select) {
  const indexAt = (/** @type {Event} */ event) =>
    Number(/** @type {SVGElement} */ (event.target).dataset.part);
  figure.addEventListener("click", (event) => parts[indexAt(event)] && select(indexAt(event)));
  figure.addEventListener("pointerover", (event) => {
    const part = parts[indexAt(event)];
    figure.title = part ? `${keyText(termOfPart(part))} ${sizeText(part.size)}` : "";
  });
}

/**
 * @param {import("./types").Moment} moment @param {number} asked The failed request, or 0.
 * @param {(part: number) => void} select
 */
export function mapView(moment, asked, select) {
  const parts = rowsOf(moment.parts);
  const caption = hint();
  const outline = svg("path", { class: "selection" });
  const figure = html("div", {
    class: "map",
    tabindex: 0,
    role: "application",
    "aria-label": "Segments. Left and right choose a block, and up and down a segment.",
  });
  /** @type {ReturnType<typeof drawMap> | null} */
  let drawn = null;
  /** @type {((part: Part) => boolean) | null} */
  let isLit = null;
  let [zoom, selected] = [1, -1];

  const decorate = () => {
    if (!drawn) return;
    const shape = drawn.shapes.get(selected);
    outline.setAttribute("d", (shape && shape.getAttribute("d")) || "");
    figure.classList.toggle("lighting", isLit !== null);
    drawn.shapes.forEach((each, index) => {
      each.classList.toggle(
        "lit",
        isLit !== null && parts[index].blocks > 0 && isLit(parts[index])
      );
    });
  };
  const reveal = () => {
    const offset = outline.getBoundingClientRect().top - figure.getBoundingClientRect().top;
    if (offset < 0 || offset > figure.clientHeight - ROW_PITCH)
      figure.scrollTop += offset - figure.clientHeight / 2;
  };
  const redraw = () => {
    drawn = drawMap(moment, asked, Math.max(figure.clientWidth - 12, 1), zoom);
    drawn.root.insertBefore(outline, drawn.root.lastChild);
    fill(figure, drawn.root);
    fill(caption, ...mapCaption(moment, drawn.rowBytes));
    decorate();
  };
  const zoomBy = (/** @type {number} */ factor) => () => {
    zoom = Math.min(Math.max(zoom * factor, 1), MOST_MAP_ZOOM);
    redraw();
    reveal();
  };
  /** @param {number} direction */
  const step =
    (direction, byStrip = false) =>
    () => {
      const next = drawn ? neighbourOf(drawn, selected, direction, byStrip) : undefined;
      if (next !== undefined) select(next);
    };

  followParts(figure, parts, select);
  onKeys(figure, {
    ArrowRight: step(1),
    ArrowLeft: step(-1),
    ArrowDown: step(1, true),
    ArrowUp: step(-1, true),
    "+": zoomBy(2),
    "=": zoomBy(2),
    "-": zoomBy(0.5),
    0: zoomBy(0),
  });
  onWidth(figure, redraw);
  return {
    figure,
    caption,
    buttons: zoomButtons(zoomBy(2), zoomBy(0.5), zoomBy(0)),
    mark(/** @type {number} */ index) {
      selected = index;
      decorate();
      if (drawn) reveal();
    },
    light(/** @type {((part: Part) => boolean) | null} */ wanted) {
      isLit = wanted;
      decorate();
    },
  };
}
