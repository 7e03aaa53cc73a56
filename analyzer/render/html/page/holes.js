// The request that failed, drawn to scale beside the places where it might have gone.
import { rowsOf } from "./data.js";
import { html, svg } from "./dom.js";
import { sizeText } from "./format.js";

const SHOWN_HOLES = 3;

/** @param {import("./types").Oom} oom */
export function askedBytes(oom) {
  return oom.request_bytes === null ? oom.needed_bytes : oom.request_bytes;
}

/**
 * @param {import("./types").Strip} strip @param {import("./types").Oom} oom
 * @param {number} rank
 */
function holeName(strip, oom, rank) {
  const name = rank ? "next hole" : "largest hole";
  if (oom.direct || strip.serves) return name;
  if (strip.private_pool) return `${name}, in a private pool`;
  return `${name}, ${strip.stream ? `for stream ${strip.stream}` : "for other requests"}`;
}

/** @param {import("./types").Moment} moment @param {import("./types").Oom} oom */
export function holesView(moment, oom) {
  const parts = rowsOf(moment.parts);
  const asked = askedBytes(oom) || 0;
  const needed = oom.needed_bytes || asked;
  const free = moment.ledger.free_bytes;
  const holes = rowsOf(moment.strips)
    .flatMap((strip) =>
      parts.slice(strip.first, strip.first + strip.count).map((part) => ({ part, strip }))
    )
    .filter(({ part }) => !part.blocks && part.pieces === 1)
    .sort((left, right) => right.part.size - left.part.size)
    .slice(0, SHOWN_HOLES)
    .filter(({ part }, rank) => rank < 2 || part.size > asked / 50);
  const longest = Math.max(needed, asked, free || 0, ...holes.map(({ part }) => part.size), 1);
  const percent = (/** @type {number} */ bytes) => `${(99.8 * bytes) / longest}%`;

  /**
   * @param {import("./types").Child} name @param {string} term @param {number} bytes
   * @param {number} wanted
   */
  const row = (name, term, bytes, wanted) =>
    html(
      "li",
      {},
      html("span", {}, name),
      html("b", {}, sizeText(bytes)),
      svg(
        "svg",
        { "aria-hidden": true },
        svg("rect", { class: "wanted", x: 0.5, y: 0.5, width: percent(wanted), height: 15 }),
        svg("rect", { class: `term term-${term}`, width: percent(bytes), height: 16 })
      )
    );

  return html(
    "ul",
    { class: "holes" },
    row(html("b", { class: "bad" }, "the request"), "request", asked, asked),
    sizeText(needed) !== sizeText(asked) && row("a new segment for it", "request", needed, needed),
    free !== null && row("free on the card", "free", free, needed),
    ...holes.map(({ part, strip }, rank) =>
      row(
        holeName(strip, oom, rank),
        part.releasable > part.stranded ? "releasable" : "stranded",
        part.size,
        asked
      )
    )
  );
}
