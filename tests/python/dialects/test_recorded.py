"""Each dialect against results recorded from the real framework."""

import json

import pytest
from dialects.check import agrees, case_files, mismatches

FRAMEWORKS = ["mxnet", "torch", "mindspore"]


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_the_dialect_gives_what_the_real_framework_gave(framework):
    paths = case_files(framework)
    assert sum(len(json.loads(path.with_suffix(".json").read_text())) for path in paths) >= 300
    problems = mismatches(paths)
    assert not problems, "\n".join(problems)


@pytest.mark.parametrize(
    "change",
    [{"values": [1.001]}, {"values": [1]}, {"values": ["nan"]}, {"shape": []}, {"dtype": "int8"}],
)
def test_the_comparison_notices(change):
    recorded = {"dtype": "float32", "shape": [1], "values": [1.0]}
    assert agrees({**recorded, "values": [1.000001]}, recorded)
    assert not agrees({**recorded, **change}, recorded)
