"""Programs that use libraries written for PyTorch. Each returns texts and numbers.

python programs.py NAME...            prints them as JSON, on whichever torch Python finds
python programs.py --record NAME...   writes them to recorded.json, on the real PyTorch
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from PIL import Image

RECORDED = Path(__file__).with_name("recorded.json")
SENTENCES = ["A loom holds the warp under tension.", "Weaving is an old craft, and a slow one."]
GPT2, MINILM = "distilbert/distilgpt2", "sentence-transformers/all-MiniLM-L6-v2"
PROGRAMS = {}


def program(function):
    PROGRAMS[function.__name__] = function
    return function


def some(x, count=24):
    """Elements from all over a tensor."""
    flat = torch.as_tensor(x).detach().float().flatten()
    return flat[:: max(len(flat) // count, 1)].tolist()


def picture(shift=0):
    y, x = np.mgrid[:260, :330]
    waves = [np.sin(x / (9 + c + shift)) * np.cos(y / (23 - 5 * c)) for c in range(3)]
    return Image.fromarray((np.stack(waves, -1) * 110 + 128).astype(np.uint8))


def without_dropout(model):
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0
    return model


def generated(kind, name, prompts, **options):
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(
        name, padding_side="right" if "t5" in name else "left"
    )
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    model = kind.from_pretrained(name, **options)
    inputs = tokenizer(prompts, return_tensors="pt", padding=True)

    def generate(seed=0, **settings):
        torch.manual_seed(seed)
        return model.generate(**inputs, max_new_tokens=10, **settings)

    # The draws are another generator's, so what is compared is where they may fall.
    sampling = {"do_sample": True, "top_k": 5, "temperature": 2.0}
    drawn = generate(**sampling, output_logits=True, return_dict_in_generate=True)
    likeliest = torch.stack(drawn.logits, 1).topk(5).indices
    tokens = drawn.sequences[:, -likeliest.shape[1] :, None]
    return {
        "greedy": tokenizer.batch_decode(generate(do_sample=False)),
        "beam": tokenizer.batch_decode(generate(do_sample=False, num_beams=3)),
        "sampled from one": tokenizer.batch_decode(generate(do_sample=True, top_k=1)),
        "sampled among five": bool(
            ((tokens == likeliest) | (tokens == tokenizer.pad_token_id)).any(-1).all()
        ),
        "a seed repeats": torch.equal(generate(**sampling), drawn.sequences),
        "another differs": not torch.equal(generate(1, **sampling), drawn.sequences),
    }


@program
def distilgpt2():
    from transformers import AutoModelForCausalLM

    return generated(AutoModelForCausalLM, GPT2, ["The oldest looms were", "Once"])


@program
def smollm2():
    from transformers import AutoModelForCausalLM

    name, prompts = "HuggingFaceTB/SmolLM2-135M-Instruct", ["The capital of France is", "One, two,"]
    halves = generated(AutoModelForCausalLM, name, prompts[1:] * 2)
    result = generated(AutoModelForCausalLM, name, prompts, dtype=torch.float32)
    return result | {"in bfloat16": halves["greedy"][0][:20]}


@program
def t5_small():
    from transformers import AutoModelForSeq2SeqLM

    prompts = [f"translate English to German: {text}" for text in SENTENCES]
    return generated(AutoModelForSeq2SeqLM, "google-t5/t5-small", prompts)


@program
def pipelines():
    from transformers import pipeline

    writer = pipeline("text-generation", GPT2)
    classifier = pipeline("image-classification", "google/vit-base-patch16-224")
    return {
        "text": writer("The loom", max_new_tokens=8, do_sample=False),
        "features": some(pipeline("feature-extraction", MINILM)(SENTENCES, batch_size=2)[0]),
        "image": classifier(picture().resize((224, 224)), top_k=3),
    }


@program
def minilm():
    from transformers import AutoModel, AutoTokenizer

    inputs = AutoTokenizer.from_pretrained(MINILM)(SENTENCES, padding=True, return_tensors="pt")
    model = AutoModel.from_pretrained(MINILM)
    hidden = model(**inputs).last_hidden_state
    with tempfile.TemporaryDirectory() as folder:
        model.save_pretrained(folder)
        again = AutoModel.from_pretrained(folder)(**inputs).last_hidden_state
    return {"hidden": some(hidden), "saved": torch.equal(hidden, again), "printed": str(model)}


@program
def vit():
    from transformers import AutoImageProcessor, AutoModelForImageClassification

    name = "google/vit-base-patch16-224"
    processor = AutoImageProcessor.from_pretrained(name)
    inputs = processor([picture(), picture(4)], return_tensors="pt")
    with torch.no_grad():
        logits = AutoModelForImageClassification.from_pretrained(name)(**inputs).logits
    return {"pixels": some(inputs.pixel_values, 61), "logits": some(logits)}


@program
def whisper():
    from transformers import AutoProcessor, WhisperForConditionalGeneration

    name, time = "openai/whisper-tiny", np.arange(32000) / 16000
    sound = np.sin(2000 * time * (1 + time)) * np.sin(9 * time) ** 2
    processor = AutoProcessor.from_pretrained(name)
    features = processor(sound, sampling_rate=16000, return_tensors="pt").input_features
    model = WhisperForConditionalGeneration.from_pretrained(name)
    return {
        "features": some(features[..., :200], 61),
        "encoded": some(model.model.encoder(features).last_hidden_state),
        "text": processor.batch_decode(model.generate(features, max_new_tokens=6, language="en")),
    }


@program
def trainer():
    from transformers import AutoModelForCausalLM, AutoTokenizer, Trainer, TrainingArguments

    tokens = AutoTokenizer.from_pretrained(GPT2)(" ".join(SENTENCES * 2))["input_ids"]
    rows = [dict.fromkeys(("input_ids", "labels"), tokens[i : i + 12]) for i in range(4)]

    def train(folder, **resuming):
        # One batch holds all the rows, so their order does not matter.
        settings = {"per_device_train_batch_size": 4, "max_steps": 4, "learning_rate": 1e-4}
        logging = {"logging_steps": 1, "save_steps": 3, "disable_tqdm": True, "report_to": []}
        arguments = TrainingArguments(folder, **settings, **logging, gradient_checkpointing=True)
        model = without_dropout(AutoModelForCausalLM.from_pretrained(GPT2))
        run = Trainer(model, arguments, train_dataset=rows, eval_dataset=rows)
        run.train(**resuming)
        steps = [[x["loss"], x["grad_norm"]] for x in run.state.log_history if "loss" in x]
        return {"steps": steps, "evaluated": run.evaluate()["eval_loss"]}

    with tempfile.TemporaryDirectory() as folder:
        return {
            "whole": train(folder),
            "resumed": train(folder, resume_from_checkpoint=f"{folder}/checkpoint-3"),
        }


@program
def sentence_transformers():
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(MINILM)
    embeddings = model.encode(SENTENCES)
    return {
        "embeddings": some(embeddings),
        "cosines": some(model.similarity(embeddings, embeddings)),
    }


@program
def peft():
    from peft import LoraConfig, PeftModel, get_peft_model
    from transformers import AutoModelForCausalLM

    settings = LoraConfig(r=4, target_modules=["c_attn"], fan_in_fan_out=True)
    model = get_peft_model(AutoModelForCausalLM.from_pretrained(GPT2), settings).eval()
    trained = [x for x in model.parameters() if x.requires_grad]
    for x in trained[::2]:
        x.data = torch.arange(x.numel()).sin().view(x.shape) / 30
    optimizer, tokens, losses = torch.optim.SGD(trained, 0.05), torch.arange(300, 316)[None], []
    for _ in range(3):
        optimizer.zero_grad()
        losses.append(model(tokens, labels=tokens).loss)
        losses[-1].backward()
        optimizer.step()
    with tempfile.TemporaryDirectory() as folder:
        model.save_pretrained(folder)
        loaded = PeftModel.from_pretrained(AutoModelForCausalLM.from_pretrained(GPT2), folder)
    losses.append(loaded.merge_and_unload()(tokens, labels=tokens).loss)
    return {"trained": len(trained), "losses": some(torch.stack(losses))}


@program
def resnets():
    import timm
    import torchvision
    from torchvision import transforms

    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    twin = torchvision.models.resnet18()
    twin.load_state_dict(model.state_dict())
    with tempfile.TemporaryDirectory() as folder:
        for shift in range(4):
            os.makedirs(f"{folder}/{shift % 2}", exist_ok=True)
            picture(shift).save(f"{folder}/{shift % 2}/{shift}.png")
        crop = transforms.Compose(
            [transforms.Resize(80), transforms.CenterCrop(64), transforms.ToTensor()]
        )
        images = torchvision.datasets.ImageFolder(folder, crop)
        batch, labels = next(iter(torch.utils.data.DataLoader(images, 4, num_workers=1)))
    loss = torch.nn.functional.cross_entropy(twin(batch), labels)
    loss.backward()
    return {
        "timm": some(model(prepare(picture())[None])),
        "torchvision": [loss.item(), *some(twin.fc.weight.grad), *some(twin.bn1.running_var)],
    }


@program
def transforms_v2():
    from torchvision import tv_tensors
    from torchvision.transforms import v2

    boxes = tv_tensors.BoundingBoxes([[10, 20, 200, 150]], format="XYXY", canvas_size=(260, 330))
    steps = [
        v2.ToImage(),
        v2.ToDtype(torch.float32, scale=True),
        v2.Resize((64, 80)),
        v2.RandomHorizontalFlip(1),
        v2.RandomRotation((30, 30), v2.InterpolationMode.BILINEAR),
        v2.GaussianBlur(5, 1.0),
        v2.ColorJitter(hue=(0.2, 0.2)),
        v2.Pad(3),
        v2.Normalize([0.5] * 3, [0.2] * 3),
    ]
    image, moved = v2.Compose(steps)(picture(), boxes)
    chance = v2.Compose(
        [v2.PILToTensor(), v2.RandomResizedCrop(32), v2.RandAugment(6), v2.RandomErasing(1)]
    )
    return {
        "classes": [type(x).__name__ for x in (image, moved, image + 1, image.clone())],
        "image": some(image, 61),
        "boxes": [*moved.tolist(), moved.canvas_size],
        "augmented": [list(chance(picture()).shape) for _ in range(8)],
    }


@program
def array_api():
    os.environ["SCIPY_ARRAY_API"] = "1"
    import scipy.fft
    import scipy.special
    import scipy.stats
    import sklearn
    from sklearn.decomposition import PCA
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.preprocessing import MinMaxScaler

    x = (torch.arange(120.0, dtype=torch.float64) ** 2).sin().view(30, 4)
    labels = torch.arange(30) % 3
    with sklearn.config_context(array_api_dispatch=True):
        results = {
            "fft": scipy.fft.rfft(x).imag,
            "softmax": scipy.special.softmax(x, 1),
            "zscore": scipy.stats.zscore(x),
            "pca": PCA(2, svd_solver="full").fit_transform(x),
            "scaler": MinMaxScaler().fit_transform(x),
            "discriminant": LinearDiscriminantAnalysis().fit(x, labels).predict_proba(x),
        }
    return {name: [type(value).__name__, some(value)] for name, value in results.items()}


def rounded(text):
    return float(f"{float(text):.6g}")


if __name__ == "__main__":
    names = [name for name in sys.argv[1:] if name != "--record"]
    results = {name: PROGRAMS[name]() for name in names}
    if "--record" in sys.argv:
        results = json.loads(RECORDED.read_text()) | json.loads(
            json.dumps(results), parse_float=rounded
        )
        lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in results.items())
        RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    else:
        print(json.dumps(results))
