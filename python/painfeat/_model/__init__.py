"""A stored model, and applying it. Its live path needs NumPy and ONNX Runtime alone."""
