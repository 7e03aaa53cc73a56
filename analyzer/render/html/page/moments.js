// A look inside the card at a chosen moment: the map, the sites, and the details of what is picked.
import { highest, rowsOf } from "./data.js";
import { button, card, fill, heading, hint, html, pressOnly } from "./dom.js";
import { countText, positionText } from "./format.js";
import { askedBytes } from "./holes.js";
import { holderDetails, partDetails } from "./inspector.js";
import { briefLedger } from "./ledger.js";
import { mapView } from "./map.js";
import { modulesView } from "./modules.js";
import { siteNumber } from "./names.js";
import { culprits } from "./segments.js";
import { sitesView } from "./sites.js";

/** @typedef {import("./types").Device} Device */

/** @type {Record<string, string>} */
const MOMENT_NAMES = {
  oom: "The OOM",
  fullest: "Fullest",
  allocated_peak: "Allocated peak",
  reserved_peak: "Reserved peak",
  end: "The end",
  snapshot: "The snapshot",
};

/** @param {import("./types").Moment} moment */
function momentText({ position, time, step, kind }) {
  const when = positionText(time, position, Number(time) / 1000);
  const parts = [step !== null && `step ${countText(step)}`, when, kind === "oom" && "OOM"];
  return parts.filter(Boolean).join(", ");
}

/** @param {Device} device @param {(index: number) => void} choose */
export function momentChooser(device, choose) {
  const all = [...device.moments.entries()].filter(([, { kind }]) => kind !== "host_oom");
  const lastOom = all.filter(([, { kind }]) => kind === "oom").pop();
  const named = all.filter((entry) =>
    entry[1].kind === "oom" ? entry === lastOom : MOMENT_NAMES[entry[1].kind]
  );
  const buttons = named.map(([index, { kind }]) => button(MOMENT_NAMES[kind], () => choose(index)));
  const list = html(
    "select",
    { "aria-label": "Moment" },
    ...all
      .sort(([, left], [, right]) => left.position - right.position)
      .map(([index, moment]) => html("option", { value: index }, momentText(moment)))
  );

  list.addEventListener("change", () => choose(Number(list.value)));
  return {
    element: html(
      "nav",
      { class: "moments", "aria-label": "Moments" },
      html("h2", {}, "Inside the card at"),
      html("span", { class: "choice" }, ...buttons),
      all.length > 1 && list
    ),
    show(/** @type {number} */ index) {
      pressOnly(
        buttons,
        named.findIndex(([each]) => each === index)
      );
      list.value = String(index);
    },
  };
}

/**
 * The largest block of the worst leak, or else of all.
 * @param {Device} device @param {import("./types").Part[]} parts
 */
function mostTelling(device, parts) {
  const [leak] = device.growth.leaks;
  const blocks = parts.filter((part) => part.blocks);
  const leaked = blocks.filter(({ stack }) => leak && stack === leak.stack);
  return Math.max(parts.indexOf(highest(leaked.length ? leaked : blocks, ({ size }) => size)), 0);
}

/** @param {Device} device @param {number} index */
function insideView(device, index) {
  const moment = device.moments[index];
  const oom = device.ooms[index];
  const parts = rowsOf(moment.parts);
  const isFragmented = Boolean(oom) && oom.cause === "fragmentation";
  const inspector = html("aside", {
    id: "inspector",
    "aria-label": "Details",
    "aria-live": "polite",
  });
  const map = mapView(moment, (oom && askedBytes(oom)) || 0, select);
  const sites = sitesView(device, moment, isFragmented, (holder, grouping) => {
    map.light(holder && (({ stack }) => siteNumber(device, stack, grouping) === holder.site));
    if (!holder) return;
    map.mark(-1);
    fill(inspector, ...holderDetails(device, holder));
  });

  /** @param {number} part */
  function select(part) {
    map.mark(part);
    fill(inspector, ...partDetails(device, moment, part));
  }

  if (!parts.length) return [briefLedger(moment), hint("The input shows no block at this moment.")];
  select([...(isFragmented ? culprits(parts) : []), mostTelling(device, parts)][0]);
  return [
    briefLedger(moment),
    html(
      "div",
      { class: "inside" },
      html(
        "div",
        {},
        heading(moment.segments ? "Segments and their blocks" : "Blocks", map.buttons),
        map.figure,
        map.caption,
        sites,
        modulesView(moment)
      ),
      inspector
    ),
  ];
}

/** @param {Device} device */
export function insideCard(device) {
  const element = card("inside");
  return {
    element,
    show: (/** @type {number} */ index) => fill(element, ...insideView(device, index)),
  };
}
