"""Where the dialects live."""

DIALECTS = ("mxnet", "torch", "mindspore")
PREFIX = "ndloom."
TORCH_VERSION = "2.10.0"
