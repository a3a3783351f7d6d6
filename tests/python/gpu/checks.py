"""Checks that the tests of a device and of the stand-in for CUDA share."""

import contextlib
import functools
import json
from pathlib import Path

import ndloom as nl
import numpy as np
from support import run_python


@functools.cache
def nvrtc_releases():
    found = []
    for release in (12, 13):
        with contextlib.suppress(nl.DeviceError):
            nl._core.compile_for_cuda("", 75, release)
            found.append(release)
    return found


def assert_compiles_with_nvrtc(cache):
    sources = [path.read_text() for path in cache.glob("kernels/*.source")]
    assert sources
    for source in sources:
        for release in nvrtc_releases():
            architecture = {12: 61, 13: 90}[release]
            assert nl._core.compile_for_cuda(source, architecture, release).startswith(b"\x7fELF")


def assert_trains_as_on_the_cpu(name, opening="", **environment):
    def train(device):
        program = f"""{opening}
import json, runpy
run = runpy.run_path({str(Path(__file__).with_name("models.py"))!r})["run"]
print(json.dumps(run({name!r}, {device!r})))"""
        return json.loads(run_python(program, **environment))

    found, expected = train("cuda"), train("cpu")["losses"]
    np.testing.assert_allclose(found["losses"], expected, rtol=2e-4)
    assert expected[-1] < 0.9 * expected[0]
    # Only the losses, and the checks of indices, come back to the host.
    assert found["kernels"] > 100
    assert 0 < max(found["fetched"]) <= 16
