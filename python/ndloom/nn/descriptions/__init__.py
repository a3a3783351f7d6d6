"""Layers, apart from the container that holds their tensors. `layer.Layer` says how they meet."""
