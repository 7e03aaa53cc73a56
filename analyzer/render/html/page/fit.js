// The page of `fit`: memory against the value, with the card's limit.
import { drawLimit, drawTicks, plotOf, topWith } from "./chart.js";
import { highest } from "./data.js";
import { byId, card, fill, heading, html, onWidth, svg } from "./dom.js";
import { counted, countText, keyText, peaksText, sizeText } from "./format.js";
import { notesCard, showSubject } from "./frame.js";
import { mostHeld, peakColumns, sortableTable } from "./table.js";
import { legend, lineLabel } from "./terms.js";

/** @typedef {import("./types").Trial} Trial */
/** @typedef {import("./types").Peaks & {value: number, fits: boolean}} Sized */

/** @type {[`peak_${"footprint" | "reserved" | "allocated"}_bytes`, string, string][]} */
const PEAK_LINES = [
  ["peak_footprint_bytes", "run-2", "peak held"],
  ["peak_reserved_bytes", "run-1", "peak reserved"],
  ["peak_allocated_bytes", "run-0", "peak allocated"],
];

/** @param {Sized[]} runs */
function peakLines(runs) {
  return PEAK_LINES.slice(runs.some(({ mixed }) => mixed) ? 0 : 1);
}

/** @param {import("./types").Plot} plot @param {Sized[]} runs */
function drawPeaks(plot, runs) {
  for (const [key, style, name] of peakLines(runs)) {
    const known = runs.filter((run) => run[key] !== null);
    const at = (/** @type {Sized} */ run) => `${plot.x(run.value)} ${plot.y(Number(run[key]))}`;
    const line = known
      .filter(({ fits }) => fits)
      .map((run, index) => `${index ? "L" : "M"}${at(run)}`);
    plot.root.append(
      svg("path", { class: `line ${style}`, d: line.join("") }),
      ...known.map((run) =>
        svg(
          "path",
          run.fits
            ? { class: `dot ${style}`, d: `M${at(run)}h0` }
            : { class: "oom", d: `M${at(run)}m-5 -5l10 10m0 -10l-10 10` },
          svg("title", {}, `${countText(run.value)}: ${name} ${sizeText(run[key])}`)
        )
      )
    );
  }
}

/**
 * @param {Sized[]} runs In rising order.
 * @param {import("./types").Figure} capacity @param {import("./types").Figure} largest
 */
export function sizesCard(runs, capacity, largest) {
  const figure = html("div", {
    role: "img",
    "aria-label": "Peak memory against batch size. The table has the figures.",
  });
  const range = { from: 0, to: runs[runs.length - 1].value * 1.06 || 1 };
  const most = Math.max(...runs.map(mostHeld));
  onWidth(figure, () => {
    const plot = plotOf(
      figure.clientWidth,
      340,
      range,
      largest === null ? topWith(most, capacity) : Math.max(most, capacity || 0)
    );
    if (largest !== null) {
      const x = plot.x(largest);
      plot.area.append(
        svg("rect", {
          class: "fitting",
          x: plot.left,
          y: plot.top,
          width: x - plot.left,
          height: plot.bottom - plot.top,
        }),
        svg("path", { class: "line chosen", d: `M${x} ${plot.top}V${plot.bottom}` })
      );
      plot.root.append(
        svg("text", { class: "label middle", x, y: plot.top - 7 }, `${countText(largest)} fits`)
      );
    }
    drawTicks(plot, range, countText);
    drawLimit(plot, capacity, "capacity");
    drawPeaks(plot, runs);
    fill(figure, plot.root);
  });
  return card(
    "sizes",
    heading("Memory against batch size"),
    figure,
    legend(
      ...peakLines(runs).map(([, style, name]) => lineLabel(style, name)),
      runs.some(({ fits }) => !fits) &&
        html(
          "span",
          { class: "key" },
          html("b", { class: "bad" }, "✕"),
          "out of memory: the peaks until then, so less than the run needs"
        )
    )
  );
}

/** @param {Trial} trial */
function outcomeText({ fits, oom_step: step, cause }) {
  return fits
    ? "fits"
    : `out of memory${step === null ? "" : ` in step ${step}`} (${keyText(String(cause))})`;
}

/** @param {import("./types").Fit} fit */
function fitVerdict({ ending, largest, steps, trials }) {
  const best = trials.find(({ value }) => value === largest);
  /** @type {Record<string, string>} */
  const headlines = {
    found: `The largest that fits is ${countText(largest)}`,
    at_most: `${countText(largest)} fits, and nothing larger was tried`,
    nothing_fits: "Nothing fits",
    flat: "GPU memory does not grow with {}: check that the program uses that argument",
  };
  const isAnswer = ending === "found" || ending === "at_most";
  const next = best && trials.find(({ value }) => value > best.value);
  return card(
    "verdict",
    html(
      "h1",
      { class: isAnswer ? "" : "bad" },
      headlines[ending] || "The search stopped early, after these runs"
    ),
    isAnswer && best
      ? html(
          "p",
          { class: "cause" },
          `It peaks at ${peaksText(best)}. `,
          next ? `${countText(next.value)} runs ${outcomeText(next)}. ` : null,
          best.step_count < steps
            ? "That holds for the whole program, which ended after " +
                `${counted(best.step_count, "step")}.`
            : `That holds for the first ${counted(steps, "step")}; later ones can need more.`
        )
      : null
  );
}

/** @param {import("./types").Fit} fit */
export function showFit(fit) {
  const trials = [...fit.trials].sort((left, right) => left.value - right.value);
  const capacity = trials.length
    ? highest(trials, (trial) => trial.capacity_bytes || 0).capacity_bytes
    : null;
  /** @type {import("./types").TableColumn<Trial>[]} */
  const columns = [
    {
      title: "Value",
      value: ({ value }) => value,
      cell: ({ value }) => countText(value),
      numeric: true,
    },
    ...peakColumns(trials, capacity || 0),
    {
      title: "Outcome",
      value: outcomeText,
      cell: (trial) => html("span", { class: trial.fits ? "" : "bad" }, outcomeText(trial)),
    },
  ];
  showSubject(fit.command.join(" "), null, fit.simulated);
  fill(
    byId("view"),
    fitVerdict(fit),
    trials.length > 0 && sizesCard(trials, capacity, fit.largest),
    card(
      "trials",
      heading("What was tried"),
      sortableTable(columns, trials, { sortedBy: 0, rising: true })
    ),
    notesCard(fit.notes)
  );
}
