"""Leaks for a few steps, and then waits for its input to end. With an argument it never stops."""

import itertools
import sys
import time

import torch


def main():
    history = []
    for _ in itertools.count() if sys.argv[1:] else range(11):
        history.append(torch.empty(1 << 18, device="cuda"))
        torch.cuda.nvtx.mark("step")
        time.sleep(0.02)
    print("waiting", flush=True)
    sys.stdin.read()


main()
