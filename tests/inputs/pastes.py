"""What the tests of logs share."""

import textwrap

from support import vramtrace_json


def ooms(content, *words):
    return vramtrace_json("explain", "-", *words, stdin=content)["ooms"]


def only_oom(content):
    (oom,) = ooms(content)
    return oom


def wrapped(text, width):
    lines = (textwrap.fill(line, width, break_long_words=False) for line in text.splitlines())
    return "\n".join(lines)


def chopped(text, width):
    lines = text.splitlines()
    return "\n".join(line[at : at + width] for line in lines for at in range(0, len(line), width))
