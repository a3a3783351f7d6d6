"""Continues a text with transformers. It runs the same on PyTorch and under `ndloom run`."""

import sys

from transformers import pipeline

prompt = sys.argv[1] if len(sys.argv) > 1 else "The oldest looms were"
writer = pipeline("text-generation", "distilbert/distilgpt2")
print(writer(prompt, max_new_tokens=10, do_sample=False)[0]["generated_text"])
