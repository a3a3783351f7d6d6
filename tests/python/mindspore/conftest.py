import ndloom.mindspore as ms
import pytest


@pytest.fixture(autouse=True)
def _fresh_context():
    ms.set_seed(0)
    yield
    ms.set_context(device_target="CPU", device_id=0, mode=ms.PYNATIVE_MODE)
