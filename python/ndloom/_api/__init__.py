"""The native tensor class, and the functions that Python gives their shape."""
