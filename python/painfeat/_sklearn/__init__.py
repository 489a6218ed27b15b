"""The scikit-learn side of the feature sets."""
