"""A pickle names a module and an object in it, so those names last."""

import json
import pickle
from pathlib import Path

import ndloom as nl
from support import run_python

# All that pickles of the first release's public functions, classes, methods and constants name.
NAMES = Path(__file__).parent / "files/fixtures/ndloom/format1_names.json"


def test_every_name_that_a_pickle_may_hold_is_found():
    assert len(json.loads(NAMES.read_text())) > 100
    program = f"""
    import json, pickle
    for module, names in json.load(open({str(NAMES)!r})).items():
        for name in names.split():
            try:
                pickle.loads(b"\\x80\\x04c" + f"{{module}}\\n{{name}}\\n.".encode())
            except (ImportError, AttributeError):
                print(module, name)
    """
    assert run_python(program) == ""


def test_new_pickles_use_the_same_names():
    for value, module in [
        (nl.float32, b"ndloom._dtypes"),
        (nl.cpu, b"ndloom._device"),
        (nl.AxisError("axis"), b"ndloom._errors"),
        (nl.topk(nl.ones(2), 1), b"ndloom._wrapped"),
        (nl.zeros, b"ndloom._creation"),
    ]:
        stored = pickle.dumps(value)
        assert module in stored
        assert type(pickle.loads(stored)) is type(value)
