import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_digits_classifier_learns(device):
    command = [sys.executable, ROOT / "examples/digits.py", "--device", device]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert float(re.search(r"held-out accuracy: ([\d.]+)%", done.stdout)[1]) > 95
    assert "100%" in done.stderr, "the progress bar"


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
