"""The check of the source's layers finds what it is there for."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/check_layers.py"
LAZY_IMPORT = "def later():\n    from . import a\n"


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ({"src/ops/shape/a.cpp": '#include "ops/nn/b.h"', "src/ops/nn/b.h": ""}, "must not use"),
        ({"src/ops/nn/a.cpp": '#include "ops/shape/b.h"', "src/ops/shape/b.h": ""}, ""),
        ({"src/ops/extra/a.cpp": ""}, "has no place"),
        ({"include/ndloom/a.h": "#include <fmt/core.h>"}, "is public"),
        (
            {"python/ndloom/_api/a.py": "from . import b", "python/ndloom/_api/b.py": LAZY_IMPORT},
            "a circle",
        ),
        (
            {"python/ndloom/torch/a.py": "from ..mxnet import b", "python/ndloom/mxnet/b.py": ""},
            "must not use",
        ),
        (
            {
                "python/ndloom/torch/x/a.py": "from ..y import b",
                "python/ndloom/torch/y/b.py": "",
                "python/ndloom/torch/y/c.py": "import ndloom.torch.x.a",
            },
            "a circle",
        ),
    ],
)
def test_a_wrong_use_is_named(tmp_path, files, complaint):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    done = subprocess.run([sys.executable, SCRIPT, tmp_path], capture_output=True, text=True)
    assert (done.returncode != 0) == bool(complaint)
    assert complaint in done.stderr
