import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]


def test_the_digits_classifier_learns(device):
    command = [sys.executable, ROOT / "examples/digits.py", "--device", device]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert float(re.search(r"held-out accuracy: ([\d.]+)%", done.stdout)[1]) > 95
    assert "100%" in done.stderr, "the progress bar"


def test_distilgpt2_gives_pytorchs_logits(tmp_path):
    if not os.environ.get("NDLOOM_TEST_MODELS"):
        pytest.skip("set NDLOOM_TEST_MODELS=1 to download distilgpt2, which is 350 MB")
    prompt = (
        "A loom holds the warp threads under tension so that the weft can pass between them. "
        "The oldest looms"
    )
    logits = tmp_path / "logits.npy"
    arguments = [ROOT / "examples/distilgpt2.py", prompt, "--tokens", "4", "--logits", logits]
    text = subprocess.check_output([sys.executable, "-m", "ndloom", "run", *arguments], text=True)
    # What the same file gave on PyTorch 2.10.
    assert text == f"{prompt} above the warp threads\n"
    recorded = [
        [-31.14392, -40.10073, -40.81134, -39.36950, -35.74420],
        [-54.91220, -57.95098, -60.90354, -58.58251, -62.78725],
        [-71.96068, -76.13888, -81.94850, -80.39608, -80.83922],
        [-78.20207, -85.68137, -91.56849, -90.08540, -92.03883],
    ]
    np.testing.assert_allclose(np.load(logits)[::7, ::12000], recorded, rtol=0, atol=1e-3)


def test_the_manuals_python_runs():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    blocks = [
        block
        for page in pages
        for block in re.findall(r"```python\n(.*?)```", page.read_text(), re.S)
    ]
    assert blocks
    for block in blocks:
        exec(block, {})
