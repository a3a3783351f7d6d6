import os
import re
import subprocess
import sys
import time
from pathlib import Path

import ndloom as nl
import numpy as np
import pytest
import record_examples as cpp
from support import BUILD

ROOT = Path(__file__).parents[2]


def test_the_digits_classifier_learns(device):
    command = [sys.executable, ROOT / "examples/digits.py", "--device", device]
    start = time.monotonic()
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert float(re.search(r"held-out accuracy: ([\d.]+)%", done.stdout)[1]) > 95
    assert "100%" in done.stderr, "the progress bar"
    # A log gets the bar at the start, at the end, and once a minute.
    assert done.stderr.count("%|") <= 2 + (time.monotonic() - start) / 60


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


def cpp_example(name, model, *files):
    """The built program, and the folder to which its model's files were downloaded."""
    if not os.environ.get("NDLOOM_TEST_MODELS"):
        pytest.skip(f"set NDLOOM_TEST_MODELS=1 to download {model}")
    from huggingface_hub import hf_hub_download

    program = BUILD / "examples" / name
    assert program.exists(), (
        "`make test` builds it, but resnet18 only where libstb-dev is installed"
    )
    paths = [hf_hub_download(model, file) for file in files]
    return program, Path(paths[0]).parent


@pytest.mark.parametrize("case", range(len(cpp.SIZES)))
def test_resnet18_gives_pytorchs_logits(case, tmp_path):
    program, folder = cpp_example("resnet18", cpp.RESNET, "model.safetensors")
    image, logits = tmp_path / "image.png", tmp_path / "logits.npy"
    cpp.picture(*cpp.SIZES[case]).save(image)
    command = [program, folder / "model.safetensors", image, logits, "3"]
    text = subprocess.check_output(command, text=True)
    recorded = np.load(cpp.RECORDED)["logits"][case]
    np.testing.assert_allclose(np.load(logits), recorded, rtol=0, atol=1e-4)
    assert re.findall(r"class (\d+)", text) == [str(i) for i in np.argsort(-recorded)[:5]]
    assert text.endswith(" ms an image\n")

    image.write_text("not an image")
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, f"{image}: unknown image type\n")


def test_minilm_gives_pytorchs_embeddings_from_any_number_of_threads(tmp_path):
    program, folder = cpp_example("minilm", cpp.MINILM, "model.safetensors", "vocab.txt")

    def embed(lines, threads):
        command = [program, folder, tmp_path / f"{threads}.npy", str(threads)]
        return subprocess.run(
            command, input="\n".join(lines), capture_output=True, encoding="utf-8"
        )

    recorded = np.load(cpp.RECORDED)["embeddings"]
    for threads in (1, 4):
        cosines = re.findall(r"^(\S+)\t", embed(cpp.LINES, threads).stdout, re.M)
        np.testing.assert_allclose(np.float32(cosines), recorded @ recorded[0], rtol=0, atol=1e-4)
    np.testing.assert_allclose(np.load(tmp_path / "4.npy"), recorded, rtol=0, atol=1e-4)
    np.testing.assert_array_equal(np.load(tmp_path / "4.npy"), np.load(tmp_path / "1.npy"))

    refused = embed(["a loom", "a \u7e54\u6a5f"], 2)
    assert refused.returncode == 1
    assert "does not know the character at byte 3" in refused.stderr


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


def test_the_table_for_newcomers_agrees_with_numpy(tmp_path):
    page = (ROOT / "docs/coming-from.md").read_text()
    rows = re.findall(r"^\|[^|`]+\| (?:`(.*?)` )?\| `.*?` \| `(.*?)` \|$", page, re.M)
    assert len(rows) == 19
    a = np.array([[1, -2, 4], [8, 16, -32]], "float32")
    names = {"np": np, "nl": nl, "a": a, "path": tmp_path / "x.npy"}
    for theirs, ours in rows:
        found = eval(ours, {**names, "x": nl.tensor(a)})
        if theirs and "random" not in ours and "save" not in ours:
            np.testing.assert_allclose(np.array(found), eval(theirs, {**names, "x": a}), rtol=1e-6)
