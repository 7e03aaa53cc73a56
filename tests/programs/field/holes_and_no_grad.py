import runpy
from pathlib import Path

import torch
from parts import MIB

# Every other one leaves a hole, and together those would cover any of the model's requests.
kept = [torch.empty(4 * MIB, dtype=torch.uint8, device="cuda") for _ in range(200)][::2]
runpy.run_path(str(Path(__file__).with_name("missing_no_grad.py")))
