// Sites and stacks, which the data gives by number.
import { rowsOf } from "./data.js";
import { html } from "./dom.js";

/** @typedef {import("./types").Device} Device */

/** @param {Device} device @param {number} stack @param {import("./types").Grouping} grouping */
export function siteNumber(device, stack, grouping = "site") {
  return rowsOf(device.stacks)[stack][grouping];
}

/**
 * The site's name, and its line of code where that is known.
 * @param {Device} device @param {number} number
 */
export function siteName(device, number) {
  const { label, source } = rowsOf(device.sites)[number];
  return html(
    "span",
    { class: "site", title: `${label}\n${source}` },
    html("bdi", {}, label),
    source && " ",
    source && html("code", {}, source)
  );
}

/**
 * Innermost first.
 * @param {Device} device @param {number} stack
 */
export function framesOf(device, stack) {
  const calls = rowsOf(device.calls);
  const frames = [];
  for (let { call } = rowsOf(device.stacks)[stack]; call !== null; call = calls[call].caller) {
    frames.push(rowsOf(device.frames)[calls[call].frame]);
  }
  return frames;
}
