"""What the recorded cases cannot show: files, memory, devices, and the names that do no work."""

import functools
import hashlib
import http.server
import io
import os
import pickle
import pkgutil
import subprocess
import sys
import threading
from pathlib import Path

import ndloom as nl
import ndloom.torch as torch
import pytest
from ndloom.torch import _stand_ins, nn
from ndloom.torch.utils.checkpoint import checkpoint
from support import run_python

HERE = Path(__file__).parent
OURS = [sys.executable, "-m", "ndloom", "run"]


def exchange(python, step, path):
    subprocess.run([*python, HERE / "exchange.py", step, path], check=True)


def test_a_run_that_pytorch_began_resumes_here():
    exchange(OURS, "resume", HERE / "pytorch_run.pt")


@pytest.mark.parametrize("resumer", ["ndloom", "pytorch"])
def test_a_run_that_began_here_resumes(resumer, tmp_path):
    real = os.environ.get("NDLOOM_TORCH_PYTHON")
    if resumer == "pytorch" and not real:
        pytest.skip("NDLOOM_TORCH_PYTHON names no Python with torch")
    exchange(OURS, "begin", tmp_path / "run.pt")
    exchange(OURS if resumer == "ndloom" else [real], "resume", tmp_path / "run.pt")


def reloaded(value, **options):
    file = io.BytesIO()
    torch.save(value, file)
    return torch.load(io.BytesIO(file.getvalue()), **options)


def test_a_file_builds_modules_but_calls_nothing(tmp_path):
    def named(module, name, form="name", *arguments):
        return nl.Record(module, f"{module}.{name}", form, arguments)

    mark = tmp_path / "called"
    layer = nn.Linear(2, 2)
    layer.inert = [
        named("os", "mkdir", "call", str(mark)),
        named("os", "mkdir"),
        named("torch", "load"),
        named("torch.nn.modules.linear", "Linear", "call", 10**9, 10**9),
        named("torch.nn.modules.linear", "fill_evenly"),
        named("subprocess", "Popen", "instance"),
        named("not_imported", "Net", "instance"),
    ]
    layer.activation = nn.functional.gelu
    loaded = reloaded(layer, weights_only=False)
    assert type(loaded) is nn.Linear
    assert torch.equal(loaded.weight, layer.weight)
    assert loaded.activation is nn.functional.gelu
    assert [type(x) for x in loaded.inert] == [nl.Record] * 7
    assert not mark.exists()
    with pytest.raises(Exception, match="weights_only=False"):
        reloaded(layer)


def test_weights_from_a_mapped_file_are_aligned_and_fuse(tmp_path):
    path, values = tmp_path / "weights", torch.arange(40_000.0)
    path.write_bytes(b"odd" + values.numpy().tobytes())
    storage = torch.UntypedStorage.from_file(path, False, path.stat().st_size)
    weight = torch.asarray(storage[3:], dtype=torch.uint8).view(torch.float32)
    assert weight.data_ptr() % 16 == 0
    result = (weight * 2 + 1).exp()
    assert "multiply(in0, 2)" in nl.explain(result)
    assert torch.equal(weight, values)

    storage[:3].fill_(0)
    assert (storage[0], path.read_bytes()[:3]) == (0, b"odd")
    torch.UntypedStorage.from_file(path, True, 3)[1:].fill_(ord("x"))
    assert path.read_bytes()[:3] == b"oxx"
    with pytest.raises(RuntimeError, match="has 160003 bytes"):
        torch.UntypedStorage.from_file(path, False, 10**6)


def test_copies_from_a_private_mapping_free_its_pages_but_lose_no_write(tmp_path):
    def resident_bytes():
        entry = Path("/proc/self/smaps").read_text().partition(str(path))[2]
        return 1024 * int(entry.partition("Rss:")[2].split()[0])

    path, size = tmp_path / "weights", 9 << 20
    path.write_bytes(bytes(range(256)) * (size // 256))
    storage = torch.UntypedStorage.from_file(path, False, size)
    assert (
        torch.asarray(storage[3:][2::1], dtype=torch.uint8).numpy().tobytes()
        == path.read_bytes()[5:]
    )
    assert resident_bytes() == 0

    storage[4:][1:3].fill_(9)
    for _ in range(2):
        assert torch.asarray(storage[4:8], dtype=torch.uint8).tolist() == [4, 9, 9, 7]
    assert pickle.loads(pickle.dumps(storage[4:8])).tolist() == [4, 9, 9, 7]


def test_weights_are_downloaded_once_and_checked(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    torch.save({"w": torch.ones(2)}, tmp_path / "net-0000.pth")
    content = (tmp_path / "net-0000.pth").read_bytes()
    name = f"net-{hashlib.sha256(content).hexdigest()[:8]}.pth"
    (tmp_path / name).write_bytes(content)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        address = f"http://127.0.0.1:{server.server_port}"
        try:
            torch.hub.load_state_dict_from_url(f"{address}/{name}", check_hash=True)
            with pytest.raises(RuntimeError, match="not 0000"):
                torch.hub.load_state_dict_from_url(f"{address}/net-0000.pth", check_hash=True)
        finally:
            server.shutdown()
    assert torch.hub.load_state_dict_from_url(f"{address}/{name}")["w"].tolist() == [1, 1]
    assert os.listdir(tmp_path / "home/hub/checkpoints") == [name]


def test_checkpointing_keeps_no_activations():
    x = torch.ones(1 << 18, requires_grad=True)

    def kept_by(run):
        nl.synchronize()
        before = nl.memory_stats()["in_use"]
        y = run(lambda a: functools.reduce(lambda b, _: b.sin(), range(12), a), x)
        nl.synchronize()
        return nl.memory_stats()["in_use"] - before, torch.autograd.grad(y.sum(), x)[0]

    (plain, expected), (saving, found) = kept_by(lambda f, a: f(a)), kept_by(checkpoint)
    assert saving < 2 * x.nbytes < 10 * x.nbytes < plain
    assert torch.equal(found, expected)


SLICE_FUNCTIONS = [
    lambda a, w: (a @ w).tanh().sum(0) * a.mean() - w[0],
    lambda a, w: nn.functional.linear(a[None], w.T, w[0]).log_softmax(-1)[..., 1:],
    lambda a, w: torch.stack([a.T, w[:, :2]], 1).transpose(0, 2).flatten(1).cumsum(1),
    lambda a, w: torch.where(a > 0, a, w[0]).sort().values[[1, 0]].mv(a[0]),
    lambda a, w: a.long().sum() * w.half() + a.sum().double() * w,
    lambda a, w: nn.functional.avg_pool1d(nn.functional.conv1d(a, w[:2, :2, None]), 2),
]


@pytest.mark.parametrize("function", SLICE_FUNCTIONS)
@pytest.mark.parametrize("axes", [(0, None), (1, 0), (None, 2)])
def test_vmap_calls_its_function_once(function, axes):
    shapes = [(2, 3), (3, 3)]
    slices = [
        torch.randn(5 if axis is not None else 1, *s).expand(5, *s)
        for s, axis in zip(shapes, axes, strict=True)
    ]
    given = [
        x[0] if axis is None else x.movedim(0, axis) for x, axis in zip(slices, axes, strict=True)
    ]
    gradient = torch.func.grad(lambda a, w: function(a, w).square().sum(), (0, 1))
    for each in (lambda *pair: (function(*pair),), gradient):
        calls = []
        found = torch.vmap(lambda *pair, f=each, calls=calls: calls.append(1) or f(*pair), axes)(
            *given
        )
        expected = [torch.stack(x) for x in zip(*map(each, *slices), strict=True)]
        torch.testing.assert_close(list(found), expected, rtol=1e-4, atol=1e-4)
        assert len(calls) == 1


@pytest.mark.parametrize(
    "function",
    [
        lambda a: a * a[0].item(),
        lambda a: a if a[0] > 0 else -a,
        lambda a: torch.zeros(2).add_(a),
        lambda a: torch.arange(5.0)[(a > 0).long()],
        lambda a: nl.exp(a),
        lambda a: nn.functional.relu(a * 1, True),
        lambda a: torch.autograd.functional.jacobian(torch.sin, a),
    ],
)
def test_vmap_falls_back_to_a_call_for_each_slice(function):
    x = torch.tensor([[1.0, -2.0], [-3.0, 4.0], [5.0, 6.0]])
    assert torch.equal(torch.vmap(function)(x), torch.stack([*map(function, x)]))


def test_a_write_under_vmap_happens_once_for_each_slice():
    x = torch.ones(3, 2)
    torch.vmap(lambda a: nn.functional.leaky_relu(a.mul_(-2), 0.5, True))(x)
    assert x.tolist() == [[-1, -1]] * 3


@pytest.mark.gpu
def test_a_model_trains_on_a_gpu_as_on_the_cpu():
    def losses(model, device):
        optimizer, x = torch.optim.Adam(model.parameters()), torch.arange(24.0).sin().view(2, 2, 6)
        for _ in range(2):
            optimizer.zero_grad()
            (loss := model(x).square().mean()).backward()
            optimizer.step()
            assert loss.device.type == device
            yield loss.item()

    model = nn.Sequential(nn.Conv1d(2, 2, 3), nn.ReLU(), nn.Flatten(), nn.Linear(8, 1))
    on_gpu = nn.DataParallel(reloaded(model, weights_only=False))
    assert [*losses(on_gpu, "cuda")] == pytest.approx([*losses(model, "cpu")], rel=1e-4)


def test_a_stand_in_does_only_what_its_sign_says():
    for path, words in _stand_ins.NAMES.items():
        module = pkgutil.resolve_name(f"ndloom.torch.{path}".rstrip("."))
        for word in words.split():
            stand_in = getattr(module, word.lstrip("@?~:"))
            if word[0] == "@":
                assert stand_in(len) is stand_in(hint=True)(len) is len
            elif word[0] in "?~":
                assert stand_in() is (False if word[0] == "?" else None)
            elif word[0] == ":":
                with stand_in() as entered:
                    assert entered is None
            else:
                with pytest.raises(NotImplementedError, match=f"{word} is only a name"):
                    stand_in()
        assert not hasattr(module, "auto")
    with pytest.raises(OSError, match="compiled against PyTorch"):
        torch.ops.load_library("library.so")
    with pytest.raises(NotImplementedError, match=r"no tensors of torch\.float8_e4m3fn"):
        torch.ones(1).to(torch.float8_e4m3fn)


def test_the_package_metadata_has_torch_only_while_it_stands_in():
    program = """
        import importlib.metadata as metadata, ndloom.torch
        print("torch" in metadata.packages_distributions())
        nl.install()
        print(metadata.version("torch"), metadata.packages_distributions()["torch"])
    """
    assert run_python(program).split("\n") == ["False", "2.10.0 ['torch']"]
