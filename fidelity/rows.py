"""The published figures, and how the simulated ones are judged against them."""

import csv
from dataclasses import dataclass
from pathlib import Path

import tomllib

from .measure import Figure, Job

FOLDER = Path(__file__).parent
TOLERANCES = {"high": 0.02, "nccl": 0.15}
LEAST_MATCHING, MOST_TOO_HIGH = 0.85, 0.05
# What drivers from 2025 on give as an RTX 4090's total. The benchmark's own log is not published.
TIMM_CARD_MIB = 24084


@dataclass(frozen=True)
class Row:
    what: str
    source: str
    confidence: str
    published: Figure
    job: Job

    def error(self, simulated: Figure | None) -> float | None:
        if isinstance(self.published, str) or not isinstance(simulated, int | float):
            return None
        return simulated / self.published - 1

    def is_missed_by(self, simulated: Figure | None) -> bool:
        error = self.error(simulated)
        if error is None:
            return simulated != self.published
        return abs(error) > TOLERANCES.get(self.confidence, float("inf"))


def figure_rows() -> list[Row]:
    return [
        Row(
            row["what"],
            row["source"],
            row["confidence"],
            row["published"],
            Job(row["run"], row.get("env", {}), row["job"], row.get("arguments", {})),
        )
        for row in tomllib.loads((FOLDER / "published.toml").read_text())["row"]
    ]


def batch_rows(margin: float = 0) -> list[Row]:
    """Their `confidence` is the set that they are in. `margin` is a share of the card."""
    lines = (FOLDER / "timm_batches.tsv").read_text().splitlines()
    run = f"--simulate rtx4090 --capacity {round(TIMM_CARD_MIB * (1 - margin))}MiB"
    return [
        Row(
            f"{row['model']} at {row['side']}",
            "timm",
            row["set"],
            int(row["batch"]),
            Job(
                run,
                {},
                "batch_limits.largest_batch",
                {"name": row["model"], "side": int(row["side"])},
            ),
        )
        for row in csv.DictReader((line for line in lines if line[0] != "#"), delimiter="\t")
    ]
