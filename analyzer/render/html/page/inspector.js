// What is known of one block, hole or site.
import { rowsOf } from "./data.js";
import { checkbox, fill, hint, html } from "./dom.js";
import { counted, countText, durationText, keyText, sizeText } from "./format.js";
import { framesOf, siteName, siteNumber } from "./names.js";
import { termOfPart } from "./segments.js";
import { swatch } from "./terms.js";

/** @typedef {import("./types").Device} Device */
/** @typedef {import("./types").Part} Part */
/** @typedef {[string, import("./types").Child | 0]} Fact */

/**
 * Leaves out the facts with nothing to say.
 * @param {Fact[]} facts
 */
function factList(facts) {
  return html(
    "dl",
    {},
    ...facts.flatMap(([name, value]) =>
      value ? [html("dt", {}, name), html("dd", {}, value)] : []
    )
  );
}

/** @param {Device} device @param {number} stack */
function stackView(device, stack) {
  const frames = framesOf(device, stack);
  const main = frames.filter(({ python, own }) => python || own);
  const hasMain = main.some(({ place }) => place);
  const list = html("ol", { class: "stack" });
  const draw = (/** @type {boolean} */ all) =>
    fill(
      list,
      ...(all ? frames : main).map(({ place, name, path, own }) =>
        html(
          "li",
          { class: own ? "own" : "", title: path },
          html("bdi", {}, place),
          " ",
          html("bdi", {}, name)
        )
      )
    );

  if (!frames.length) return hint("The input has no stack for this.");
  draw(!hasMain);
  return html(
    "div",
    { class: "calls" },
    html(
      "h4",
      {},
      "Stack, innermost first",
      hasMain && main.length < frames.length && checkbox("all frames", false, draw)
    ),
    html("div", { class: "scroller", tabindex: 0, role: "group", "aria-label": "Stack" }, list)
  );
}

/** @param {import("./types").Strip} strip */
function stripText({ kind, size, idle, stream, private_pool: pool }) {
  if (kind !== "segment") return kind === "outside" ? "none" : "one of the small ones";
  return [
    sizeText(size),
    idle && `${sizeText(idle)} idle`,
    stream && `stream ${stream}`,
    pool && `private pool ${pool}`,
  ]
    .filter(Boolean)
    .join(", ");
}

/** @param {import("./types").Labels} row @returns {Fact[]} */
function labelFacts({ category, module, operator, tensor }) {
  return [
    ["Category", keyText(category)],
    ["Module", module && html("bdi", {}, module)],
    ["Operator", operator],
    ["Tensor", tensor],
  ];
}

/** @param {Device} device @param {Part} part @returns {Fact[]} */
function blockFacts(device, part) {
  const age = part.age === null ? "unknown" : durationText(part.age);
  const made = part.step === null ? "" : `, made in step ${countText(part.step)}`;
  return [
    ["Site", siteName(device, siteNumber(device, part.stack))],
    ...labelFacts(part),
    ["Requested", `${countText(part.requested)} bytes`],
    ["Age", `${age}${made}${part.freed ? "" : "; never freed"}`],
    ["Strands", part.strands && html("b", { class: "bad" }, sizeText(part.strands))],
  ];
}

/** @param {Device} device @param {import("./types").Moment} moment @param {number} index */
export function partDetails(device, moment, index) {
  const part = rowsOf(moment.parts)[index];
  const strip = rowsOf(moment.strips).find(({ first, count }) => index < first + count);
  const term = termOfPart(part);
  const single = part.blocks ? "block" : "hole";
  const isRun = part.pieces > 1;
  return [
    html(
      "h3",
      {},
      swatch(term),
      `${sizeText(part.size)} ${isRun ? "of small pieces" : single}`,
      html("span", { class: "totals" }, keyText(term))
    ),
    isRun &&
      part.blocks > 0 &&
      hint(
        `${counted(part.blocks, "block")}, merged to keep the page small. The largest is below.`
      ),
    factList([
      ...(part.blocks ? blockFacts(device, part) : []),
      ["Stranded", part.stranded && sizeText(part.stranded)],
      ["Releasable", part.releasable && sizeText(part.releasable)],
      ["Segment", strip ? stripText(strip) : null],
      ["Address", part.address],
    ]),
    part.blocks
      ? stackView(device, part.stack)
      : !part.releasable &&
        hint(
          strip && strip.private_pool
            ? "A private pool keeps this segment."
            : "The blocks beside it keep its segment from being released."
        ),
  ];
}

/** @param {Device} device @param {import("./types").Holder} holder */
export function holderDetails(device, holder) {
  return [
    html("h3", {}, siteName(device, holder.site)),
    factList([
      ...labelFacts(holder),
      ["Allocated", holder.allocated && sizeText(holder.allocated)],
      ["Direct", holder.direct && sizeText(holder.direct)],
      ["Blocks", countText(holder.blocks)],
      ["Strands", holder.stranded && sizeText(holder.stranded)],
    ]),
    hint("Its blocks are lit on the map. This stack has the most of its bytes."),
    stackView(device, holder.stack),
  ];
}
