"""Features that a neural network learns, as scikit-learn transformers.

They need the ``learned`` extra, and follow Gouverneur et al., Sensors 21:4838 (2021).
"""

from ._transformers import CNN, MLP, Autoencoder, ConvLSTM

__all__ = ["CNN", "MLP", "Autoencoder", "ConvLSTM"]
