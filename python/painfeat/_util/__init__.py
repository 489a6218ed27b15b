"""What every layer needs: checks of parameters, warnings, lazy imports and pickling."""
