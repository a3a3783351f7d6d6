"""Where the dialects live."""

DIALECTS = ("mxnet", "torch", "mindspore")
PREFIX = "ndloom."
