"""A trained model with its recipe."""

import json
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from .._engine.core_constants import CORE
from .._signal.recording import Signal
from .._util.types import AnyPath, Names
from .._util.warnings import warn
from .calibration import Rest, checked_rest
from .live import ModelStream
from .runtime import Runtime

if TYPE_CHECKING:
    import pandas as pd

    from .._readers.memory import Inputs


class Model:
    """A trained model, which goes from samples to predictions. It is not a medical device.

    ``painfeat train``, `painfeat.evaluate.train` and `from_pipeline` make one, and `load` opens its
    file.

    Attributes
    ----------
    recipe : dict
        Its signals with their rates and sets, its window, columns, calibration and classes, and its
        scores on subjects that were left out.
    """

    def __init__(self, content: bytes) -> None:
        self._runtime = Runtime(content)
        self.recipe: dict[str, Any] = json.loads(self._runtime.recipe.text())
        if note := self._runtime.retraining_note:
            warn(UserWarning(note))

    @classmethod
    def load(cls, path: AnyPath) -> Self:
        """Open an ONNX file that painfeat wrote. No code in it is run.

        It warns if this painfeat gives some columns other values than the model was trained on.
        """
        try:
            return cls(Path(path).read_bytes())
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    @classmethod
    def from_pipeline(
        cls,
        pipeline: object,
        *,
        fs: float | Mapping[str, float] | None = None,
        window: float | None = None,
        hop: float | None = None,
        signals: Names | None = None,
    ) -> Self:
        """Convert a fitted scikit-learn pipeline, which then runs from files and live.

        On a window that is ``ok`` it predicts as the pipeline does. Each step is checked against
        scikit-learn, and one that cannot be converted is named. It needs the extra ``train``.

        Parameters
        ----------
        pipeline : Pipeline, or a search such as GridSearchCV over one
            First painfeat's feature sets or `BagOfWords`, alone, in unions or in `by_channel`. Then
            any imputers, scalers, selectors or projections, and a classifier or a regression.
        fs : float or dict, optional
            The rate in Hz of the fitted windows, or each signal's, unless the transformers know it.
        window : float, optional
            The seconds of a window, unless all fitted windows were equally long.
        hop : float, optional
            The seconds from one window's start to the next; by default `window`.
        signals : str or list of str, optional
            What recordings call the signal, or each channel of the fitted array. By default that is
            the name in `by_channel` or ``channel_names``, or the kind that the sets are for.
        """
        from .pipelines import stored_pipeline  # A stream must not need scikit-learn.

        with warnings.catch_warnings(action="ignore"):  # They would be about synthetic windows.
            content = stored_pipeline(pipeline, fs, window, hop, signals)
        model = cls(content)
        # What no recording could satisfy, such as a hop under one sample, fails now.
        model.stream({signal.title: signal.rates[0] for signal in model._runtime.recipe.signals})
        return model

    def save(self, path: AnyPath) -> None:
        """Write it as one ONNX file, whole or not at all."""
        from .._pipeline.store import replacing

        with replacing(Path(path)) as draft:
            draft.write_bytes(self._runtime.content)

    def predict(
        self,
        inputs: "Inputs",
        *,
        signal: str | Mapping[str, str] | None = None,
        hop: float | None = None,
        labels: "AnyPath | pd.DataFrame | None" = None,
        corrections: "AnyPath | pd.DataFrame | None" = None,
        rest: Rest | None = None,
        subject_from: str | None = None,
        n_jobs: int | None = None,
        **reading: Any,  # noqa: ANN401
    ) -> "pd.DataFrame":
        """Cut, flag and measure recordings as the training table was, and predict each window.

        A signal with a higher rate than the model knows is resampled, with a warning. One with a
        lower rate, another unit or another kind is refused.

        Parameters
        ----------
        inputs : path, Signal, Recording, list of those, or dict
            Files, folders or what is in memory, as `painfeat.io.extract` takes them.
        signal : str or dict, optional
            What the recordings call the model's signal, or each of them: ``{"EDA": "Channel 3"}``.
        hop : float, optional
            The seconds from one window's start to the next; by default as in training. With it, a
            model of windows at events slides too.
        labels : path or DataFrame, optional
            Spans to cut the windows in, whose labels come along.
        corrections : path or DataFrame, optional
            What overrules the flags and the detectors, as in `painfeat.io.extract`.
        rest : (float, float), optional
            For a model whose calibration or baseline is a rest, in place of `labels`: its times.
        subject_from : str, optional
            What names a file's subject, as in `painfeat.io.extract`. A subject is calibrated once.
        n_jobs : int, optional
            The most threads to use.
        **reading
            What a file can leave open, such as `fs`; see `painfeat.io.read`.

        Returns
        -------
        DataFrame
            ``source``, ``subject``, ``start_s``, ``end_s``, ``quality``, any labels, at events also
            ``event``, ``trial`` and ``onset_s``, then ``prediction``, and each ``p_<class>``. A
            window that is flagged or calibrates has no prediction. A model of several signals
            predicts from those that are usable, and names them under ``signals``.
        """
        from .._readers.options import ReadOptions
        from . import files  # A stream must not need pandas.

        recipe = self._runtime.recipe
        if isinstance(inputs, Signal):
            signal = signal or ""
        rest = checked_rest(rest, recipe.rest_label)
        settings = files.settings_of(recipe, signal, hop, ReadOptions(**reading), subject_from)
        extraction, reports = files.started(
            recipe, inputs, labels, corrections, settings, rest, n_jobs
        )
        batches = extraction.rows_of(reports)
        return files.predictions_of(self._runtime, batches, extraction, rest, n_jobs)

    def stream(
        self,
        fs: float | Mapping[str, float],
        *,
        hop: float | None = None,
        delay: float | None = None,
        rest: Rest | None = None,
        wait: float = CORE.wait,
    ) -> ModelStream:
        """Start one subject's live predictions. They need NumPy and ONNX Runtime alone.

        Parameters
        ----------
        fs : float or dict
            The rate in Hz at which the samples come, or each signal's: ``{"EDA": 4, "BVP": 64}``.
            Those of other signals are ignored.
            A higher rate than the model knows is resampled. A lower one is refused. With a rate
            for ``"ACC"``, a PPG's windows wait for the acceleration, and are checked for motion.
        hop : float, optional
            The seconds from one window's start to the next; by default as in training.
        delay : float, optional
            The seconds to wait after a window's end. By default it is 4 for EDA, whose artefacts
            are known by then, and 0 for other signals. With less, some artefacts pass as ``ok``.
            For ``autonomic`` it is 31.
        rest : (float, float), optional
            For a model whose calibration or baseline is a rest: its times, in seconds from the
            first sample.
        wait : float
            The seconds that the others may go on, in at least 16 pushes, while a signal sends
            nothing. The rows then go on too, with that signal ``missing`` until it sends again.
            With infinity they wait for ever.

        Returns
        -------
        ModelStream
            With ``push(samples)`` and ``flush()``. Memory does not grow with time.
        """
        return ModelStream(self._runtime, fs, hop, delay, rest, wait)

    def __repr__(self) -> str:
        recipe = self._runtime.recipe
        signals = ", ".join(signal.title for signal in recipe.signals)
        return f"<Model: {recipe.target} by {recipe.model}, from {recipe.window:g} s of {signals}>"

    def __reduce__(self) -> Any:  # noqa: ANN401
        raise TypeError("a Model is not pickled: use its save and load")
