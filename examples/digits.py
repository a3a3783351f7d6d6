"""Trains a small network on scikit-learn's images of digits, with tensors and autograd alone."""

import argparse

import ndloom as nl
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from tqdm import trange

PIXELS, HIDDEN, CLASSES = 64, 128, 10
EPOCHS, BATCH, RATE = 60, 64, 0.3


def new_layer(inputs: int, outputs: int, device: str) -> list[nl.Tensor]:
    spread = (2 / inputs) ** 0.5
    weights = nl.random.normal((inputs, outputs), std=spread, device=device, requires_grad=True)
    return [weights, nl.zeros(outputs, device=device, requires_grad=True)]


def predict(images: nl.Tensor, parameters: list[nl.Tensor]) -> nl.Tensor:
    w1, b1, w2, b2 = parameters
    return nl.maximum(images @ w1 + b1, 0) @ w2 + b2


def cross_entropy(logits: nl.Tensor, labels: nl.Tensor) -> nl.Tensor:
    shifted = logits - logits.detach().max(1, keepdims=True)
    log_probabilities = shifted - shifted.exp().sum(1, keepdims=True).log()
    is_label = labels[:, None] == nl.arange(CLASSES, device=labels.device)
    return -nl.where(is_label, log_probabilities, 0).sum(1).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu", help="cpu, gpu or gpu:<index>")
    device = parser.parse_args().device

    pixels, digits = load_digits(return_X_y=True)
    split = train_test_split((pixels / 16).astype("float32"), digits, random_state=0)
    images, held_images, labels, held_labels = (nl.tensor(part, device=device) for part in split)

    nl.random.seed(0)
    parameters = new_layer(PIXELS, HIDDEN, device) + new_layer(HIDDEN, CLASSES, device)
    progress = trange(EPOCHS, unit="epoch")
    for _ in progress:
        for start in range(0, len(images) - BATCH + 1, BATCH):
            batch = slice(start, start + BATCH)
            loss = cross_entropy(predict(images[batch], parameters), labels[batch])
            gradients = nl.gradients(loss, parameters)
            with nl.no_grad():
                for parameter, gradient in zip(parameters, gradients, strict=True):
                    parameter -= RATE * gradient
        progress.set_postfix(loss=f"{loss:.4f}")

    correct = predict(held_images, parameters).argmax(1) == held_labels
    print(f"held-out accuracy: {correct.mean():.1%}")


if __name__ == "__main__":
    main()
