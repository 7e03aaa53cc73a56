"""Runs the comparison, prints its table, and exits with 1 if a target is missed."""

import argparse
import re
import sys
from pathlib import Path

from .measure import ROOT, Figure, Results
from .rows import LEAST_MATCHING, MOST_TOO_HIGH, Row, batch_rows, figure_rows

PAGE = ROOT / "docs" / "fidelity.md"
HEADING = "| Job | Source | Card | Confidence | Published | Simulated | Difference |"


def advised_margin() -> float:
    source = (ROOT / "analyzer" / "process" / "fit" / "margin.h").read_text()
    return int(re.findall(r"MARGIN_PERCENT = (\d+)", source)[0]) / 100


def cells(*texts: str) -> str:
    return f"| {' | '.join(texts)} |"


def figure_text(figure: Figure | None) -> str:
    if isinstance(figure, str) or figure is None:
        return figure or "failed"
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.2f}"


def figure_line(row: Row, simulated: Figure | None) -> str:
    error = row.error(simulated)
    difference = "" if error is None else f"{round(error, 3) + 0:+.1%}"
    confidence = "NCCL" if row.confidence == "nccl" else row.confidence
    card = f"`{row.job.run.split()[1]}`"
    figures = figure_text(row.published), figure_text(simulated)
    return cells(row.what, row.source, card, confidence, *figures, difference)


def batch_line(what: str, rows: list[Row], results: Results) -> tuple[str, float, float]:
    """Also gives the shares that match, and that are too high."""
    errors = [row.error(results[row.job]) for row in rows]
    equal = sum(error == 0 for error in errors)
    high = sum(error is None or error > 0 for error in errors)
    counts = f"{len(rows)} limits", f"{equal} equal, {high} higher"
    shares = f"{equal / len(rows):.1%} equal, {high / len(rows):.1%} higher"
    line = cells(what, "timm", "`rtx4090`", "medium", *counts, shares)
    return line, equal / len(rows), high / len(rows)


def table(results: Results) -> tuple[list[str], list[str]]:
    """Its lines, and the targets that are missed."""
    lines = [HEADING, "|---" * 7 + "|"]
    lines += [figure_line(row, results[row.job]) for row in figure_rows()]
    misses = [row.what for row in figure_rows() if row.is_missed_by(results[row.job])]
    margin = advised_margin()
    for part, spare in ("studied", 0), ("held_out", 0), ("held_out", margin):
        what = f"Largest batches, {part.replace('_', ' ')}" + f", {spare:.0%} spare" * bool(spare)
        rows = [row for row in batch_rows(spare) if row.confidence == part]
        line, equal, high = batch_line(what, rows, results)
        lines.append(line)
        if part == "held_out" and equal < LEAST_MATCHING and not spare:
            misses.append(f"{what}: fewer than {LEAST_MATCHING:.0%} are equal")
        if part == "held_out" and high >= MOST_TOO_HIGH:
            misses.append(f"{what}: {MOST_TOO_HIGH:.0%} or more are higher")
    return lines, misses


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/fidelity", description=__doc__)
    parser.add_argument("python", type=Path, help="has the libraries that the jobs need")
    parser.add_argument(
        "--only",
        metavar="REGEX",
        default="",
        help="rerun the rows whose name, job or confidence matches, and reuse the others' results",
    )
    parser.add_argument("--write", action="store_true", help="put the table into docs/fidelity.md")
    options = parser.parse_args()

    spared = [row for row in batch_rows(advised_margin()) if row.confidence == "held_out"]
    rows = figure_rows() + batch_rows() + spared
    words = [(row, f"{row.what} {row.confidence} {row.job.function} {row.job.run}") for row in rows]
    results = Results(options.python)
    results.run([row.job for row, text in words if re.search(options.only, text)])

    lines, misses = table(results)
    print("\n".join(lines))
    if options.write:
        before, _, rest = PAGE.read_text().partition(HEADING)
        PAGE.write_text(before + "\n".join(lines) + rest[rest.index("\n\n") :])
    for miss in misses:
        print(f"missed: {miss}", file=sys.stderr)
    return 1 if misses else 0


sys.exit(main())
