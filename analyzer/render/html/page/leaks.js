// What grows from step to step.
import { card, heading, hint, html } from "./dom.js";
import { counted, sizeText } from "./format.js";
import { keepersView, tensorText } from "./keepers.js";
import { siteName, siteNumber } from "./names.js";

/** @param {import("./types").Device} device */
export function leaksCard(device) {
  const { growth } = device;
  const { leaks, count, creeping_fragmentation: creep } = growth;
  const how = growth.filling.length ? "without a bound" : "from step to step";
  const none = growth.enough_steps
    ? `None: no site keeps growing ${how}.`
    : "There are too few steps to tell a leak from warm-up.";
  return card(
    "leaks",
    heading("Leaks", !count && html("p", {}, none)),
    count > 0 &&
      html(
        "ul",
        {},
        ...leaks.map((leak, index) =>
          html(
            "li",
            {},
            html("b", { class: "bad" }, `${sizeText(leak.bytes_per_step)} a step`),
            html(
              "div",
              {},
              siteName(device, siteNumber(device, leak.stack)),
              tensorText(leak) && html("p", {}, html("bdi", {}, tensorText(leak))),
              keepersView(leak.kept_by, "Kept by"),
              html("p", {}, leak.evidence.text),
              (!index || leak.remedy !== leaks[index - 1].remedy) && hint(leak.remedy)
            )
          )
        )
      ),
    count > leaks.length &&
      hint(`\`vramtrace leaks --top 0\` lists all ${counted(count, "leak")}.`),
    ...growth.filling.map(({ kept_by: [{ text }], final_bytes: bytes }) =>
      html("p", {}, `Still filling: ${text} has a bound, at an estimated ${sizeText(bytes)}.`)
    ),
    keepersView(growth.kept_by, "Kept now by"),
    creep && html("p", { class: "warning" }, creep.text),
    creep && hint(creep.remedy)
  );
}
