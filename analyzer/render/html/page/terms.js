// The kinds of memory. colours.css gives each its colour or pattern, as the class term-KEY.
import { html, svg } from "./dom.js";
import { keyText, sizeText } from "./format.js";

/** From the longest-lived, which is the order in which they are stacked. */
export const CATEGORIES = [
  "weights",
  "workspace",
  "communication",
  "other",
  "optimizer_state",
  "gradients",
  "kv_cache",
  "activations",
  "temporaries",
];

/** @type {Record<string, string>} */
export const MEANINGS = {
  pending_free: "freed, but waiting on another stream",
  stranded: "idle, but emptying the cache cannot return it",
  releasable: "idle; emptying the cache would return it",
  idle: "reserved by the pool; its layout is not known",
  closed_pool: "reserved by a pool whose use is not known",
  direct: "allocated outside the pool",
  untracked: "context and kernels; an estimate",
  outside: "context, libraries and other processes; an estimate",
  managed: "apart: it moves between host and card",
  imported: "apart: it is charged to its owner",
  unmapped: "reserved by the pool, and off the card for now",
  oversubscribed: "beyond the card's capacity",
};

/**
 * A size that gives its exact bytes when pointed at.
 * @param {import("./types").Figure} bytes
 */
export function exactSize(bytes) {
  return html("b", { title: bytes === null ? "" : `${bytes} bytes` }, sizeText(bytes));
}

/** @param {string} term */
export function swatch(term) {
  return svg(
    "svg",
    { class: "swatch", "aria-hidden": true },
    svg("rect", { class: `term term-${term}`, width: "100%", height: "100%" })
  );
}

/** @param {string} term @param {import("./types").Child[]} rest */
export function termLabel(term, ...rest) {
  return html(
    "span",
    { class: "key", title: MEANINGS[term] || "" },
    swatch(term),
    keyText(term),
    ...rest
  );
}

/** @param {string} style @param {string} label @param {import("./types").Child[]} rest */
export function lineLabel(style, label, ...rest) {
  const sample = svg(
    "svg",
    { class: "swatch wide", "aria-hidden": true },
    svg("path", { class: `line ${style}`, d: "M0 6H26" })
  );
  return html("span", { class: "key" }, sample, label, ...rest);
}

/** @param {import("./types").Child[]} keys */
export function legend(...keys) {
  return html("div", { class: "legend" }, ...keys);
}
