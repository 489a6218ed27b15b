"""The names by which time is recognised in files, standard input, DataFrames and xarrays.

They differ because a wrong match costs something else in each. A file's time column is checked
against its rows, so many names will do. A match in a DataFrame or an xarray can refuse the input,
so only unmistakable names count.
"""

import re

#: A file's time column has one of these words in its name.
TIME_WORDS = {
    *("t", "time", "times", "timestamp", "timestamps", "datetime", "elapsed", "ts"),
    *("zeit", "zeitstempel", "temps", "tiempo", "tempo", "tijd"),
}
#: Its other words are among these or are units of time, which rules out "reaction time".
TIME_QUALIFIERS = {
    *("unix", "epoch", "utc", "local", "system", "device", "date", "stamp", "sample", "sync"),
    *("abs", "absolute", "rel", "relative", "in", "hh", "mm", "ss", "fff", "iso", "recording"),
    *("phone", "formatted"),
}
#: A file's time column can also be named by its unit alone, or in Shimmer's way.
UNITS_AS_TITLES = {"sec", "secs", "seconds", "ms", "msec", "milliseconds", "millis", "micros"}
SHIMMER_TIME = re.compile(r".*_timestamp(?:sync)?(?:_(?:formatted)?unix)?_cal", re.I)

#: A name that ends like "pc_time" or "lsl_stamp" is a clock's unless its values say otherwise.
TIME_ENDING = re.compile(
    r"(?:(?<![A-Za-z])(?:time|stamp|clock)|Time|TIME|Stamp|Clock)(?:stamp)?(?:[\W_]+[mun]?s)?$"
)
#: One that also starts like this is a clock's even where it stands still, as in a long packet.
COMPUTERS_TIME = re.compile(r"pc|lsl|host|computer|sensor|packet|arriv|receiv", re.I)
#: Beside a column with such a name, time may start again.
RUNS = re.compile(r"(?:run|trial|block)(?:[\W_]?(?:id|nr|no|number))?", re.I)

#: A DataFrame with such a column or index holds a recording, and not a window in each row.
DATA_FRAME_TIME = re.compile(
    r"(?:(?:unix|elapsed|date)[\W_]?)?(?:t|times?|time[\W_]?stamps?|seconds|zeit)"
    r"(?:[\W_]+(?:[mun]?s|secs?|seconds|unix|utc)\W*)?",
    re.I,
)

#: An xarray's time axis must be the dimension with one of these names, which the manual lists.
XARRAY_TIME = ("t", "time", "times", "time_s", "seconds", "timestamp")
