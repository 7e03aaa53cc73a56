// What every page has: the header, the choice of light or dark, and the notes.
import { byId, card, fill, heading, html } from "./dom.js";

/** @param {string} subject @param {string | null} gpu @param {boolean} simulated */
export function showSubject(subject, gpu, simulated) {
  document.title = `vramtrace: ${subject}`;
  byId("subject").title = subject;
  fill(byId("subject"), subject);
  fill(
    byId("tools"),
    gpu && html("bdi", {}, gpu),
    simulated &&
      html(
        "span",
        {
          class: "badge",
          title: "No kernel ran. See the notes at the end of the page.",
        },
        "simulated"
      )
  );
}

/** @param {string[]} notes */
export function notesCard(notes) {
  return (
    notes.length > 0 &&
    card(
      "notes",
      heading("Notes"),
      html("ul", {}, ...[...new Set(notes)].map((note) => html("li", {}, note)))
    )
  );
}

/** Follows the system's choice, and the button's. */
export function followTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const apply = (/** @type {boolean} */ isDark) => {
    root.classList.toggle("dark", isDark);
    fill(byId("theme"), isDark ? "Light" : "Dark");
  };
  apply(system.matches);
  system.addEventListener("change", () => apply(system.matches));
  byId("theme").addEventListener("click", () => apply(!root.classList.contains("dark")));
}
