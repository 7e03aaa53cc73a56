import json
import sys

from support import PROGRAMS

RANKS = sys.executable, PROGRAMS / "simulator" / "ranks.py"
UNHANDLED_CUDA_ERROR, REMOTE_ERROR = 1, 6


def test_a_rank_does_not_wait_for_one_that_has_ended(simulate):
    printed = json.loads(simulate(*RANKS, options=["--gpus", 2]).stdout)
    assert printed == [0, "", [0, 3], [REMOTE_ERROR, 3]]


def test_a_communicator_needs_room_on_the_card(simulate):
    result = simulate(*RANKS, options=["--gpus", 2, "--capacity", "256MiB"])
    status, text, *_ = json.loads(result.stdout)
    assert status == UNHANDLED_CUDA_ERROR
    assert "out of memory" in text
