"""Trains a small convolutional network on scikit-learn's images of digits."""

import argparse
import sys

import ndloom as nl
from ndloom import data, nn, optim
from sklearn.datasets import load_digits
from tqdm import trange

EPOCHS, BATCH, RATE = 12, 64, 5e-3


class Classifier(nn.Module):
    def __init__(self) -> None:
        self.features = nn.Sequential(
            nn.Conv2d(1, 16, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(16, 32, 3, padding=1),
            nn.ReLU(),
            nn.MaxPool2d(2),
            nn.Flatten(),
        )
        self.head = nn.Linear(32 * 4 * 4, 10)

    def forward(self, images: nl.Tensor) -> nl.Tensor:
        return self.head(self.features(images))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu", help="cpu, gpu or gpu:<index>")
    device = parser.parse_args().device

    nl.random.seed(0)
    pixels, digits = load_digits(return_X_y=True)
    samples = data.TensorDataset(nl.tensor(pixels / 16, "float32").reshape(-1, 1, 8, 8), digits)
    training, held_out = data.random_split(samples, [0.75, 0.25])
    loader = data.DataLoader(training, BATCH, shuffle=True, drop_last=True)
    model = Classifier().to(device)
    optimizer = optim.Adam(model.parameters(), lr=RATE)

    # A log keeps every redrawing of the bar, so it gets one a minute.
    progress = trange(EPOCHS, unit="epoch", mininterval=0.1 if sys.stderr.isatty() else 60)
    for _ in progress:
        for images, labels in loader:
            loss = nl.cross_entropy(model(images.to(device)), labels.to(device))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        progress.set_postfix(loss=f"{loss:.4f}", refresh=False)

    model.eval()
    [(images, labels)] = data.DataLoader(held_out, len(held_out))
    with nl.no_grad():
        correct = model(images.to(device)).argmax(1).to("cpu") == labels
    print(f"held-out accuracy: {correct.mean():.1%}")


if __name__ == "__main__":
    main()
