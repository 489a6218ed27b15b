# The public names. __init__.py reads this file, and imports each on first use.
from . import (
    bow as bow,
    datasets as datasets,
    evaluate as evaluate,
    face as face,
    fnirs as fnirs,
    io as io,
    learned as learned,
    plot as plot,
)
from ._core import simd_level as simd_level
from ._features.artefacts import eda_artefacts as eda_artefacts
from ._features.autonomic import autonomic as autonomic
from ._features.beats import pulses as pulses, r_peaks as r_peaks, transit_times as transit_times
from ._features.catch22 import catch22 as catch22
from ._features.cvxeda import cvxeda as cvxeda
from ._features.eda import decompose as decompose, hcf as hcf, scr_peaks as scr_peaks
from ._features.emg import emg as emg
from ._features.feature_set import Feature as Feature
from ._features.hrv import hrv as hrv, hrv_from_intervals as hrv_from_intervals
from ._features.motion import motion as motion
from ._features.ppg import ppg as ppg
from ._features.resp import resp as resp
from ._features.scr import event_responses as event_responses, scr as scr
from ._features.sets import describe as describe, feature_names as feature_names
from ._features.stream import (
    ArtefactStream as ArtefactStream,
    ResponseStream as ResponseStream,
    Stream as Stream,
)
from ._features.sympathetic import (
    combined as combined,
    dpheda as dpheda,
    edasymp as edasymp,
    mtvsymp as mtvsymp,
    sympathetic as sympathetic,
    tvsymp as tvsymp,
)
from ._features.temperature import temperature as temperature
from ._model.model import Model as Model
from ._sklearn.channels import Channel as Channel, by_channel as by_channel
from ._sklearn.transformers import (
    EMG as EMG,
    HCF as HCF,
    HRV as HRV,
    PPG as PPG,
    SCR as SCR,
    Catch22 as Catch22,
    Combined as Combined,
    EDASymp as EDASymp,
    Motion as Motion,
    Resp as Resp,
    Sympathetic as Sympathetic,
    Temperature as Temperature,
)
from ._util.warnings import ShortWindowWarning as ShortWindowWarning, UnitWarning as UnitWarning
from .bow._transformer import BagOfWords as BagOfWords

__version__: str
