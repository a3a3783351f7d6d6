"""What other threads, and the end of the interpreter, do to a call that is under way."""

import pytest
from support import run_python


@pytest.mark.parametrize(
    "change", ["w.data = torch.ones(n, n)", "w.resize_(n, n).fill_(1)", "w.set_(torch.ones(n, n))"]
)
def test_a_tensor_may_be_rebound_while_another_thread_uses_it(change):
    program = f"""
    import threading, time
    import numpy
    from ndloom import torch
    w = torch.ones(256, 256)
    uses = [
        lambda: [w @ w for _ in range(40)][-1][0, 0].item(),
        lambda: [w.sort(0).values + 1 for _ in range(40)][-1].sum().item(),
        lambda: w.mul_(1).tolist(),
        lambda: numpy.asarray(w).sum(),
        lambda: nl.tensor([w, w]).wait(),
        lambda: w[w > 0].sum().item(),
    ]
    done = []
    def use():
        for call in uses * 12:
            try:
                call()
            except (RuntimeError, IndexError, ValueError, BufferError):
                pass  # Python code may see both shapes in one call.
        done.append(True)
    thread = threading.Thread(target=use)
    thread.start()
    n = 256
    while thread.is_alive():
        n = 256 + 264 - n
        {change}
        time.sleep(0)
    print(done, (w @ w)[0, 0].item() == n)
    """
    assert run_python(program) == "[True] True"


@pytest.mark.parametrize(
    "work",
    [
        "(x @ x + 1).sum().item()",
        "nl.save(io.BytesIO(), x, 'npy', progress=lambda *_: time.sleep(0.001))",
        "nl.load(io.BytesIO(saved.getvalue()), progress=lambda *_: time.sleep(0.001))",
        "nl.grad(lambda a: time.sleep(0.001) or a.sum())(x)",
        "hooked.sum().backward()",
        "nl.linalg.svd(x)",
    ],
)
def test_the_interpreter_may_end_while_a_daemon_works(work):
    program = f"""
    import io, threading, time
    from ndloom import torch
    x = nl.random.normal((400, 400))
    nl.save(saved := io.BytesIO(), x, "npy")
    hooked = torch.ones(3, requires_grad=True)
    hooked.register_hook(lambda _: time.sleep(0.001))
    started = threading.Event()
    def loop():
        while True:
            {work}
            started.set()
    class Lingers:
        def __del__(self, sleep=time.sleep):
            sleep(0.1)
    time.lingers = Lingers()
    threading.Thread(target=loop, daemon=True).start()
    print(started.wait(60))
    """
    assert run_python(program) == "True"


def test_the_process_may_end_inside_lapack():
    program = """
    import threading, time
    x = nl.random.normal((3000, 3000))
    nl.linalg.svd(nl.eye(2))
    threading.Thread(target=nl.linalg.svd, args=(x,), daemon=True).start()
    time.sleep(0.5)
    print("bye")
    """
    assert [run_python(program) for _ in range(3)] == ["bye"] * 3
