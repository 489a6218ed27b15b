"""The words in a channel's name that tell what it measures."""

WORDS_BY_KIND = {
    "eda": {"eda", "gsr", "conductance", "electrodermal"},
    "ecg": {"ecg", "ekg"},
    "ppg": {"ppg", "bvp", "pleth", "cardiac"},
    "emg": {"emg"},
    "temp": {"temp", "tmp", "skt", "temperature"},
    "resp": {"resp", "rsp", "respiration", "respiratory"},
    "acc": {"acc", "accel", "acceleration", "accelerometer"},
}
