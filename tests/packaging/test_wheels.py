"""The wheel for each Python, alone in a new environment. `make test-wheels` builds them."""

import os
import re
import subprocess
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
VERSIONS = os.environ.get("NDLOOM_TEST_PYTHONS", "").split()

PROGRAM = """
import gc, multiprocessing, pickle, threading
import ndloom as nl
import torch
from torch import nn

torch.manual_seed(0)
images = torch.randn(64, 1, 8, 8)
labels = (images.mean((1, 2, 3)) > 0).long()
layers = nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.Flatten(), nn.Linear(144, 2)
model = nn.Sequential(*layers)
optimizer = torch.optim.Adam(model.parameters(), 0.01)
samples = torch.utils.data.TensorDataset(images, labels)
loader = torch.utils.data.DataLoader(samples, 16, num_workers=2)

def train():
    for _ in range(10):
        for x, y in loader:
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(x), y).backward()
            optimizer.step()
        gc.collect()

if __name__ == "__main__":
    train()
    torch.save(model.state_dict(), "model.pth")
    copy = pickle.loads(pickle.dumps(model)).eval()
    copy.load_state_dict(torch.load("model.pth"))
    thread = threading.Thread(target=lambda: print((copy(images).argmax(1) == labels).sum().item()))
    thread.start()
    thread.join()
    print(nl.from_dlpack(nl.linalg.inv(nl.tensor([[2.0, 0], [0, 4]]))).tolist())
    with multiprocessing.Pool(1) as pool:
        print(pool.apply(torch.ones, [2]).tolist())
    try:
        nl.ones(1).sum(dim=0)
    except TypeError as error:
        print(error)
"""


def wheel_for(version):
    return max(ROOT.glob(f"dist/*-cp{version.replace('.', '')}-*.whl"), key=os.path.getmtime)


@pytest.mark.parametrize("version", VERSIONS)
def test_the_wheel_is_small_and_typed(version):
    assert wheel_for(version).stat().st_size < 20e6
    with zipfile.ZipFile(wheel_for(version)) as archive:
        names = set(archive.namelist())
    assert {"ndloom/py.typed", "ndloom/_core.pyi"} <= names
    assert {re.match("[a-z]+", name)[0] for name in names} == {"ndloom"}


@pytest.mark.parametrize("version", VERSIONS)
def test_a_model_trains_with_nothing_else_installed(version, tmp_path):
    subprocess.run(
        [ROOT / f"build/pythons/{version}/bin/python", "-m", "venv", tmp_path], check=True
    )
    subprocess.run(
        [tmp_path / "bin/pip", "install", "-q", "--no-index", wheel_for(version)], check=True
    )
    (tmp_path / "train.py").write_text(PROGRAM)
    output = subprocess.check_output(
        [tmp_path / "bin/ndloom", "run", "train.py"], cwd=tmp_path, text=True
    )
    correct, *others = output.splitlines()
    assert int(correct) > 56
    assert others == [
        "[[0.5, 0.0], [0.0, 0.25]]",
        "[1.0, 1.0]",
        "sum: there is no argument 'dim'; use axis=",
    ]
