import json
import sys

import pytest

from support import PROGRAMS

RANKS = sys.executable, PROGRAMS / "simulator" / "ranks.py"
UNHANDLED_CUDA_ERROR, REMOTE_ERROR = 1, 6


def test_a_rank_does_not_wait_for_one_that_has_ended(simulate):
    printed = json.loads(simulate(*RANKS, options=["--gpus", 2]).stdout)
    assert printed == [0, "", [0, 3], [REMOTE_ERROR, 3]]


def test_a_communicator_needs_room_on_the_card(simulate):
    result = simulate(*RANKS, options=["--gpus", 2, "--capacity", "160MiB"])
    status, text, *_ = json.loads(result.stdout)
    assert status == UNHANDLED_CUDA_ERROR
    assert "out of memory" in text


@pytest.fixture
def calls(simulate):
    """calls(NAMES, size, ...) gives the MiB that each call took, and the numbers that each got."""

    def run(names, size, gpu="h100", rank=0, **env):
        program = sys.executable, PROGRAMS / "simulator" / "one_rank.py"
        options = "--world-size", size, "--rank", rank
        result = simulate(*program, *names.split(), gpu=gpu, options=options, env=env)
        return list(zip(*json.loads(result.stdout), strict=True))

    return run


def test_absent_ranks_send_what_this_one_does(calls):
    _, numbers = calls("start sum gather all_to_all exchange", 1000, rank=777)
    assert numbers[1:] == ([3000, 0, 0, 0], [3, 3, 3, 3], [3, 4, 5, 6], [3, 4, 5, 6])


def test_eight_h100s_cost_what_was_published(calls):
    """After a barrier, in modded-nanogpt's logs; and at an all-to-all, in NVIDIA/nccl#1685."""
    assert sum(calls("start sum", 8)[0]) == pytest.approx(1510 - 614, rel=0.15)
    assert calls("start all_to_all", 8)[0][1] == pytest.approx(3.28 * 1024, rel=0.15)


@pytest.mark.parametrize(("size", "published"), [(2, 544), (4, 688)])
def test_a_further_group_costs_what_was_published_of_an_older_nccl(calls, size, published):
    """NVIDIA/nccl#964, from before NCCL mapped its memory and connected on demand."""
    costs, _ = calls("start sum start sum", size, gpu="a100-80gb", NCCL_CUMEM_ENABLE=0)
    assert sum(costs[2:]) == pytest.approx(published, rel=0.02)


def test_each_connection_is_paid_for_once_and_given_back(calls):
    costs, _ = calls("start sum end start sum gather large_sum large_sum exchange exchange end", 8)
    ring, switch, three_peers = 24 * 12, 16 * 2 * 8, 3 * 32 * 12
    assert costs[4:-1] == (ring, 0, switch, 0, three_peers, 0)
    assert sum(costs[3:]) == 0


def test_the_cost_stops_growing_beyond_two_machines(calls):
    assert calls("start sum all_to_all", 16)[0] == calls("start sum all_to_all", 1024)[0]


@pytest.mark.parametrize(
    ("gpu", "env", "expected"),
    [
        ("rtx4090", {}, 0),
        ("h100", {"NCCL_P2P_DISABLE": 1}, 0),
        ("h100", {"NCCL_MAX_NCHANNELS": 4, "NCCL_NVLS_ENABLE": 0}, 4 * 12),
        ("h100", {"NCCL_BUFFSIZE": 1 << 19, "NCCL_NVLS_ENABLE": 0}, 24 * 8),
    ],
)
def test_the_buffers_follow_the_links_and_the_settings(calls, gpu, env, expected):
    costs, _ = calls("start sum start large_sum", 8, gpu=gpu, **env)
    assert costs[3] == expected
