"""The home that MindSpore gives the classes of its dtypes."""
