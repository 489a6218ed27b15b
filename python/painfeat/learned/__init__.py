"""Features that a neural network learns, as scikit-learn transformers.

They need the ``learned`` extra, and follow Gouverneur et al., Sensors 21:4838 (2021). Keras runs on
JAX unless you chose another back end: by importing Keras first, by ``KERAS_BACKEND``, or by naming
an installed one in ``keras.json``.
"""

from ._transformers import CNN, MLP, Autoencoder, ConvLSTM

__all__ = ["CNN", "MLP", "Autoencoder", "ConvLSTM"]
