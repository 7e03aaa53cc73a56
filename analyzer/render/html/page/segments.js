// Every segment with its blocks and holes, all to one scale, set in rows like words on a page.
import { rowsOf } from "./data.js";
import { svg } from "./dom.js";
import { sizeText } from "./format.js";

/** @typedef {import("./types").Strip} Strip */
/** @typedef {import("./types").Part} Part */

export const ROW_PITCH = 22;
const ROW_HEIGHT = 17;
const STRIP_GAP = 3;
const FLAGGED_BLOCKS = 5;

/** @param {Part} part */
export function termOfPart(part) {
  if (!part.blocks || 2 * (part.stranded + part.releasable) > part.size) {
    return part.releasable > part.stranded ? "releasable" : "stranded";
  }
  return part.term === "allocated" ? part.category : part.term;
}

/**
 * The blocks that strand the most, as indexes.
 * @param {Part[]} parts
 */
export function culprits(parts) {
  const sorted = [...parts.keys()].sort(
    (left, right) => parts[right].strands - parts[left].strands
  );
  return sorted
    .slice(0, FLAGGED_BLOCKS)
    .filter((index) => parts[index].strands > parts[sorted[0]].strands / 10);
}

/**
 * The idlest come first, and each goes into the first row with room. A start counts pixels along
 * all the rows, so a strip longer than a row runs on into the next.
 * @param {Strip[]} strips @param {number} scale @param {number} width @param {number} firstRow
 */
function placeStrips(strips, scale, width, firstRow) {
  const used = new Array(firstRow).fill(width);
  const sorted = [...strips].sort(
    (left, right) => right.idle - left.idle || right.size - left.size
  );
  const placed = sorted.map((strip) => {
    const length = Math.max(strip.size * scale, 1);
    let row = used.findIndex((taken) => taken + length <= width);
    if (row < 0) row = used.push(0) - 1;
    const start = row * width + used[row];
    used[row] += length + STRIP_GAP;
    while (used[row] > width + STRIP_GAP) used.push(used[row++] - width);
    return { strip, start };
  });
  return { placed: placed.sort((left, right) => left.start - right.start), rows: used.length };
}

/** @param {number} start @param {number} length @param {number} width */
function wrappedPath(start, length, width) {
  let path = "";
  for (let row = Math.floor(start / width); row * width < start + length - 0.01; row++) {
    const from = Math.max(start - row * width, 0).toFixed(2);
    const to = Math.min(start + length - row * width, width).toFixed(2);
    path += `M${from} ${(row + 1) * ROW_PITCH}H${to}v${-ROW_HEIGHT}H${from}z`;
  }
  return path;
}

/**
 * @param {import("./types").Moment} moment @param {number} asked @param {number} width
 * @param {number} zoom
 */
export function drawMap(moment, asked, width, zoom) {
  const strips = rowsOf(moment.strips);
  const parts = rowsOf(moment.parts);
  const total = strips.reduce((sum, { size }) => sum + size, 0);
  const longest = strips.reduce((most, { size }) => Math.max(most, size), asked);
  const rowBytes =
    Math.max(total / 12, Math.min(longest, Math.max(total / 6, Math.min(asked, total)))) / zoom;
  const scale = width / Math.max(rowBytes, 1);
  // A request larger than everything else is cut short here. The verdict has it whole.
  const request = Math.max(Math.min(asked, total) * scale, 2);
  const requestRows = asked ? Math.ceil(request / width - 0.001) : 0;
  const { placed, rows } = placeStrips(strips, scale, width, requestRows);
  const flagged = culprits(parts);
  const [wide, thin, marks] = [svg("g"), svg("g"), svg("g", { class: "marks" })];
  /** @type {Map<number, SVGElement>} In reading order. */
  const shapes = new Map();

  for (const { strip, start } of placed) {
    for (let index = strip.first, at = start; index < strip.first + strip.count; index++) {
      const part = parts[index];
      const length = part.size * scale;
      const least = flagged.includes(index) ? 3 : Number(part.blocks > 0);
      const shape = svg("path", {
        class: `part term term-${termOfPart(part)}${part.blocks && length > 4 ? " edged" : ""}`,
        d: wrappedPath(at, Math.max(length, least), width),
        "data-part": index,
      });
      shapes.set(index, shape);
      (length < least ? thin : wide).append(shape);
      if (flagged.includes(index)) {
        const middle = at + Math.max(Math.min(length, 12), least) / 2;
        const y = Math.floor(middle / width) * ROW_PITCH + ROW_PITCH - ROW_HEIGHT;
        marks.append(svg("path", { class: "flag", d: `M${middle % width} ${y + 4}l5 -8h-10z` }));
      }
      at += length;
    }
  }
  if (asked) marks.append(...requestShapes(asked, request, width, asked > total));
  const root = svg(
    "svg",
    { width, height: rows * ROW_PITCH + 4, "aria-hidden": true },
    wide,
    thin,
    marks
  );
  return { root, shapes, rowBytes, firsts: new Set(strips.map(({ first }) => first)) };
}

/** @param {number} asked @param {number} length @param {number} width @param {boolean} isCut */
function requestShapes(asked, length, width, isCut) {
  const place =
    length > 280 ? { class: "ink term-request", x: 8 } : { class: "label bad", x: length + 8 };
  return [
    svg("path", { class: "term term-request", d: wrappedPath(0, length, width) }),
    svg(
      "text",
      { ...place, y: ROW_PITCH - 4 },
      `the request, ${sizeText(asked)}${isCut ? ", which is longer than this" : ""}`
    ),
  ];
}
