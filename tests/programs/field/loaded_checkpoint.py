import io

import torch
from parts import mlp

model = mlp(1024, 8)
saved = io.BytesIO()
torch.save(model.state_dict(), saved)
saved.seek(0)
checkpoint = torch.load(saved)  # mark: load
model.load_state_dict(checkpoint)
