"""Logs as tools deliver them: behind prefixes, wrapped, and with several writers at once."""

import itertools
import json
import textwrap

import pytest

from inputs.made_messages import ASYNC, BFC_WARNING, FRAGMENTED, MESSAGES, bfc_totals
from inputs.pastes import chopped, only_oom, ooms, wrapped
from support import GIB, MIB

NEIGHBOUR = MESSAGES["neighbour"][0]
NAMES = ["alpha", "beta", "gamma"]
# Each is given the writer's number, its name, the line's number and a time.
PREFIXES = {
    "containerd": "2031-05-06T07:{time}.{line:09}Z stderr F node{writer} ",
    "kubectl": "[pod/train-{name}7c9-x2{writer}/main] ",
    "stern": "train-{name} main ",
    "journald": "May 06 07:{time} box python[41{writer}]: ",
    "ray": "\x1b[36m(Actor pid=81{writer}, ip=10.0.0.2)\x1b[0m ",
    "airflow": "[2031-05-06, 07:{time} UTC] {{pod.py:471}} INFO - [{name}] ",
    "actions": "build ({name})\tRun the long tests on a card\t2031-05-06T07:{time}.{line:07}Z ",
    "pdsh": "gpu{writer}: [rank{writer}]: ",
    "pdsh by name": "{name}: ",
    "pdsh by address": "10.0.0.{writer}: ",
    "compose": "{name:<6} | ",
    "buildkit": "#1{writer} {line}.25 ",
    "dmesg": "[{line:5}.{line:06}] job{writer}: ",
    "numbered": "{line:6}\t<{name}> ",
    "epoch": "19358{line:08} w{writer} ",
    "request ids": "{line:x}f3a9 worker-{writer} ~ ",
    "grep": "logs/{name}.err:",
    "cloudwatch": "19358{line:08},algo-{writer}-17357,",
    "sagemaker": "[1,mpirank:{writer},algo-1]<stderr>:",
    "logfmt": "ts=07:{time} level=info host=h{writer} msg=",
    "semicolons": "{name};07:{time},{line:03};",
    "dotted time": "07.08.{line:02} n{writer} ",
    "not ascii": "[{sign}] ",
    "never seen": "=={name}== @{time} ** ",
}


def failure(file, line, message):
    return (
        f'Traceback (most recent call last):\n  File "/a/{file}", line {line}, in main\n    f()\n'
        f'  File "/env/site-packages/torch/x.py", line 9, in f\n    g()\n{message}'
    )


def interleaved(prefix, texts):
    turns = itertools.zip_longest(*(text.splitlines() for text in texts))
    lines = [(writer, text) for turn in turns for writer, text in enumerate(turn) if text]
    return "".join(
        prefix.format(
            writer=writer,
            name=NAMES[writer],
            sign="甲乙丙"[writer],
            line=line,
            time=f"08:{line // 3:02}",
        )
        + f"{text}\n"
        for line, (writer, text) in enumerate(lines, 1)
    )


def facts(oom):
    return oom["site"]["file"], oom["site"]["line"], oom["needed_bytes"], oom["ledger"]


@pytest.mark.parametrize("prefix", PREFIXES)
def test_each_writer_keeps_its_own_figures_and_site(prefix):
    plain = [("a.py", 42, NEIGHBOUR), ("b.py", 7, FRAGMENTED), ("c.py", 11, ASYNC)]
    expected = [facts(only_oom(failure(*parts))) for parts in plain]
    for fold, width in (wrapped, 400), (wrapped, 50), (chopped, 80), (chopped, 67):
        texts = [failure(file, line, fold(text, width)) for file, line, text in plain]
        for count in 1, 3:
            found = ooms(interleaved(PREFIXES[prefix], texts[:count]))
            assert sorted(map(facts, found), key=str) == expected[:count], (width, count)


@pytest.mark.parametrize(
    "prefix",
    [
        "[rank5]: ",
        "w1: [rank5]: ",
        "[default5]:",
        "[1,5]<stderr>:",
        "[1,mpirank:5,a]<stderr>:",
        " 5: ",
        "(W rank=5 pid=1) ",
    ],
)
def test_a_prefix_gives_the_rank(prefix):
    oom = only_oom(textwrap.indent(failure("a.py", 3, FRAGMENTED), prefix))
    assert (oom["rank"], oom["site"]["line"]) == (5, 3)


def test_a_terminal_wraps_lines_after_they_got_their_prefix():
    sizes = ["1.25 GiB", "900.00 MiB", "1.50 GiB", "2.00 GiB", "768.00 MiB"]
    texts = [FRAGMENTED.replace("1.25 GiB", size) for size in sizes]
    log = "\n".join(f"[rank{rank}]: {text}" for rank, text in enumerate(texts))
    expected = [only_oom(text)["ledger"] for text in texts]
    for fold, width in itertools.product((wrapped, chopped), (60, 80, 100, 132)):
        assert [oom["ledger"] for oom in ooms(fold(log, width))] == expected, width


def test_docker_json_lines():
    lines = failure("a.py", 3, chopped(NEIGHBOUR, 70)).splitlines()
    for ending in "\n", "":
        records = (
            json.dumps({"log": line + ending, "stream": "stderr", "time": f"07:08:{at:02}"})
            for at, line in enumerate(lines)
        )
        assert facts(only_oom("\n".join(records))) == facts(only_oom(failure("a.py", 3, NEIGHBOUR)))


def test_a_writer_without_a_traceback_does_not_get_anothers():
    other = failure("a.py", 3, "KeyError: 'x'")
    for text in (
        interleaved("(W pid={writer}) ", [other, "a\nb\nc\nd\n" + FRAGMENTED]),
        f"{other}\n{FRAGMENTED}",
    ):
        assert only_oom(text)["site"]["line"] is None


def test_equal_messages_from_two_lines_keep_their_sites():
    texts = [failure("a.py", 3, FRAGMENTED), failure("b.py", 4, FRAGMENTED)]
    assert [oom["site"]["line"] for oom in ooms(interleaved("(W pid={writer}) ", texts))] == [3, 4]


def test_writers_that_nothing_tells_apart_give_no_wrong_figure():
    texts = [ASYNC, ASYNC.replace("768", "600").replace("7.25", "5.00")]
    for oom in ooms(interleaved("", texts)):
        pair = oom["needed_bytes"], oom["ledger"]["allocated_bytes"]
        assert pair == (None, None)


def test_tracebacks_that_nothing_tells_apart_give_no_site():
    texts = [failure("a.py", 3, FRAGMENTED), failure("b.py", 4, NEIGHBOUR)]
    assert [oom["site"]["line"] for oom in ooms(interleaved("", texts))] == [None, None]
    assert [oom["site"]["line"] for oom in ooms("\n".join(texts))] == [3, 4]
    handled = failure("a.py", 3, "StopIteration\n\nDuring handling of the above exception:\n\n")
    assert only_oom(handled + texts[1])["site"]["line"] == 4


def test_tensorflows_totals_go_to_their_own_writer():
    texts = [
        BFC_WARNING + bfc_totals(7_900_000_000),
        BFC_WARNING.replace("256.00M", "1.00G").replace("268435456", str(GIB))
        + bfc_totals(5_000_000_000),
    ]
    found = ooms(interleaved("(W pid={writer}) ", texts))
    assert [(oom["needed_bytes"], oom["ledger"]["allocated_bytes"]) for oom in found] == [
        (256 * MIB, 7_900_000_000),
        (GIB, 5_000_000_000),
    ]


def test_a_bare_number_that_may_go_on_in_the_next_line():
    start = "Failed to allocate memory for requested buffer of size 7549"
    assert only_oom(f"{start}\n74720")["needed_bytes"] == 754974720
    assert only_oom(f"{start}\n2031-05-06 next")["needed_bytes"] == 7549
    assert only_oom(f"{start}\n74720 or not")["needed_bytes"] is None


def test_a_cut_message_does_not_take_its_own_process_for_a_neighbour():
    oom = only_oom(
        "CUDA out of memory. Tried to allocate 1.00 GiB. GPU 0 has a total capacity of 16.00 GiB "
        "of which 90.00 MiB is free. Process 77 has 15.90 GiB memory in use. Of the alloc"
    )
    assert oom["ledger"]["other_processes_bytes"] is None
