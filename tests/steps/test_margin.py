"""What `fit` advises for a real card."""

import re

import pytest

from support import MIB, built_program, vramtrace, vramtrace_json

CARD = "--simulate", "t4", "--capacity", "2000MiB"


def program(mib):
    """`mib` is an expression of the shell's, in which {} is the value."""
    return "--", "sh", "-c", f"exec {built_program('launch/allocate')} $(({mib}))"


def test_the_advised_value_is_what_a_search_on_the_smaller_card_finds():
    command = program("300 + 10 * {}")
    found = vramtrace_json("fit", *CARD, *command)
    assert (found["margin_bytes"], found["advised"]) == (100 * MIB, found["largest"] - 10)

    advice = " ".join(vramtrace("fit", *CARD, *command).stdout.split())
    value, capacity = re.search(
        r"take about (\d+)\. A search with --capacity (\S+)", advice
    ).groups()
    smaller = vramtrace_json("fit", "--simulate", "t4", "--capacity", capacity, *command)
    assert smaller["largest"] == int(value) == found["advised"]


@pytest.mark.parametrize(
    ("mib", "bounds", "advised", "words"),
    [
        ("700 * {}", [], 2, "It leaves the 5% spare"),
        ("10 * {}", ["--max", 50], 50, "It leaves the 5% spare"),
        ("10 * {}", ["--min", 186, "--max", 187], None, "spare. A search with"),
        ("1800 + 10 * {}", [], 0, "finds the value that does, if any."),
    ],
)
def test_advice_at_the_edges(mib, bounds, advised, words):
    arguments = *CARD, *bounds, *program(mib)
    assert vramtrace_json("fit", *arguments)["advised"] == advised
    assert words in " ".join(vramtrace("fit", *arguments).stdout.split())


def test_no_margin_where_nothing_fits():
    found = vramtrace_json("fit", *CARD, *program("4000 + {}"), status=1)
    assert (found["margin_bytes"], found["advised"]) == (None, None)
