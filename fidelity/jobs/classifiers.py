"""Training of torchvision's classifiers."""

import torch
from torchvision.models import get_model

from .meters import in_use, peak


def train(name: str, classes: int, optimizer: str, images: torch.Tensor, autocast: bool) -> None:
    with torch.device("meta"):
        model = get_model(name, num_classes=classes)
    model.to_empty(device="cuda")
    update = getattr(torch.optim, optimizer)(model.parameters())
    labels = torch.zeros(len(images), dtype=torch.long)
    for _ in range(4):
        update.zero_grad()
        with torch.autocast("cuda", enabled=autocast):
            loss = torch.nn.functional.cross_entropy(model(images.cuda()), labels.cuda())
        loss.backward()
        update.step()


def footprint(name: str, batch: int, optimizer: str, classes: int = 1000) -> float | str:
    """xMem gives what NVML shows beyond the context."""
    context = in_use()
    try:
        train(name, classes, optimizer, torch.empty(batch, 3, 86, 86), autocast=False)
    except torch.OutOfMemoryError:
        return "OOM"
    return in_use() - context


def autotuned_resnet() -> float:
    torch.backends.cudnn.benchmark = True
    train("resnet50", 1000, "SGD", torch.empty(32, 3, 224, 224), autocast=True)
    return peak("allocated")
