// painfeat: from live samples to the flagged, calibrated rows that a stored model's graph takes.
// It is research software, and no medical device. MIT licence.
//
// Errors. A function that can fail gives PAINFEAT_OK or a negative status, and
// painfeat_last_error() then tells the cause. A null pointer is an error, unless it is stated to be
// allowed or the length that goes with it is 0.
//
// Ownership. Free each recipe and each stream once, with its function, and nothing else. All other
// pointers that you are given are borrowed, for as long as their function states. The library
// keeps no pointer that you pass. Some filters and working memory are kept for the next stream, until
// the thread or the program ends. All text is UTF-8.
//
// Threads. A recipe never changes, so threads may share it. A stream may move between threads, but
// takes one call at a time. The library starts no thread, and opens no file.
//
// Memory. Once a stream has given a row with values, a push allocates nothing. Its memory grows
// only for a larger push or more waiting rows than ever before, for a signal that lags by over
// 30 s, for windows of over an hour, and for the text of a warning or an error.

#ifndef PAINFEAT_H
#define PAINFEAT_H

// cbindgen makes this file from rust/c/src. `cargo test -p painfeat-c` writes it again.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// What to measure, and how. It serves any number of streams.
typedef struct PainfeatRecipe PainfeatRecipe;

// One subject's signals, and the rows that have not been taken.
typedef struct PainfeatStream PainfeatStream;

// PAINFEAT_OK, PAINFEAT_ROW, or one of the errors, which are negative.
typedef int32_t PainfeatStatus;

// One signal that a stream takes.
typedef struct {
    // Such as "EDA".
    const char *name;
    // The unit that its samples must have, such as "µS". It is "" if the recipe knows none.
    const char *unit;
    // The rate in Hz that it had in training, or 0 if the recipe states none.
    double rate_hz;
    // 1, or 3 for an acceleration.
    uint32_t axes;
    // True for the acceleration that only checks a pulse. It is the last signal.
    bool is_optional;
} PainfeatSignal;

// What a recipe takes, and what its model gives.
typedef struct {
    // A window's length in seconds.
    double window_s;
    // The seconds from one window's start to the next.
    double hop_s;
    // A signal's number is its place here.
    const PainfeatSignal *signals;
    // How many there are.
    size_t signal_count;
    // The labels that the graph's "prediction" is an index of, in the order of its "probabilities".
    const char *const *classes;
    // It is 0 for a regression, and without a model.
    size_t class_count;
    // Null, or names the columns whose values have changed since the model was trained.
    const char *warning;
    // Whether a stream needs the times of a rest in its settings.
    bool needs_rest;
} PainfeatRecipeInfo;

// What a stream does otherwise than its recipe says. With all of it 0, that is nothing.
typedef struct {
    // The seconds from one window's start to the next.
    double hop_s;
    // With `has_delay`: the seconds to wait after a window's end. By default they are 4 for EDA,
    // whose artefacts are known by then, 31 for the set "autonomic", and otherwise 0.
    double delay_s;
    // The seconds that the other signals may go on, while one sends nothing. It must also be left out
    // of 16 pushes in a row, or of twice as many as there are signals if that is more.
    // The rows then go on too, with that signal "missing". By default they are 10.
    double wait_s;
    // For a recipe that `needs_rest`: when that starts, in seconds from the first sample.
    double rest_start_s;
    // When it ends.
    double rest_end_s;
    // The rate in Hz at which each signal comes, or 0 for its `rate_hz`. A higher one is resampled,
    // and a lower one is refused. Give the optional signal a rate if you will push it.
    const double *rates_hz;
    // 0, or the recipe's `signal_count`.
    size_t rate_count;
    // Whether `delay_s` counts.
    bool has_delay;
} PainfeatSettings;

// What a stream's rows hold.
typedef struct {
    // The seconds of signal from a window's end to its row.
    double delay_s;
    // The features' names, in the order of the graph's input.
    const char *const *columns;
    // How many there are.
    size_t column_count;
} PainfeatStreamInfo;

// One window.
typedef struct {
    // The time of its first sample, in seconds from the stream's.
    double start_s;
    // The time of the sample after its last.
    double end_s;
    // One for each column, calibrated. Those of a flagged signal are NaN, as is an undefined one.
    const double *features;
    // "ok", or reasons such as "repaired", "calibrating" or "EDA_gap+BVP_no_beats".
    const char *quality;
    // Null, or a doubt about the samples' unit or the windows' length. Each comes only once.
    const char *warning;
    // Whether to run the model on `features`. If not, its output would mean nothing. A pipeline
    // without an imputer can still give NaN as its probabilities, and that is no prediction either.
    bool can_predict;
} PainfeatRow;

// The call succeeded.
#define PAINFEAT_OK 0

// painfeat_next_row() gave a row.
#define PAINFEAT_ROW 1

// A pointer is null or misaligned, or a length or a signal's number is wrong.
#define PAINFEAT_BAD_ARGUMENT -1

// The model's file or the JSON is damaged, another program's, or a later painfeat's.
#define PAINFEAT_BAD_RECIPE -2

// The recipe, the settings and the samples do not go together.
#define PAINFEAT_UNFIT -3

// A buffer for samples or rows could not be had.
#define PAINFEAT_NO_MEMORY -4

// A fault in painfeat. If a stream gave it, all that stream's later calls do too.
#define PAINFEAT_BUG -5

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Reads the recipe from the bytes of a model's ONNX file, and checks the file's checksum.
// After an error, `*recipe` is null.
PainfeatStatus painfeat_recipe_from_model(const uint8_t *bytes,
                                          size_t length,
                                          PainfeatRecipe **recipe);

// Reads a recipe that has no model from `length` bytes of JSON, such as
// {"window": 10, "signals": [{"rates": [4], "sets": {"hcf": {}}}]}.
// After an error, `*recipe` is null.
PainfeatStatus painfeat_recipe_from_json(const char *text, size_t length, PainfeatRecipe **recipe);

// Fills `info`. Its pointers hold until the recipe is freed.
PainfeatStatus painfeat_recipe_info(const PainfeatRecipe *recipe, PainfeatRecipeInfo *info);

// Frees a recipe. Its streams go on without it. Null is allowed.
void painfeat_recipe_free(PainfeatRecipe *recipe);

// The library's version, such as "1.2.3".
const char *painfeat_version(void);

// Why the last call on this thread that failed did so, or "". It holds until the next one fails.
const char *painfeat_last_error(void);

// Starts one subject's stream. `settings` may be null. After an error, `*stream` is null.
PainfeatStatus painfeat_stream_new(const PainfeatRecipe *recipe,
                                   const PainfeatSettings *settings,
                                   PainfeatStream **stream);

// Fills `info`. Its pointers hold until the stream is freed.
PainfeatStatus painfeat_stream_info(const PainfeatStream *stream, PainfeatStreamInfo *info);

// Takes the next `length` values of the signal with this number, and measures the windows that
// fall due. Push NaN for each sample that was lost, and an acceleration as x, y, z, x, y, z, ...
// All signals must start at the same moment. From then on, each can come at its own pace.
PainfeatStatus painfeat_push(PainfeatStream *stream,
                             size_t signal,
                             const double *values,
                             size_t length);

// Measures the windows that still wait for their delay, as the signals end here. Their rows can
// be taken afterwards, but nothing more can be pushed.
PainfeatStatus painfeat_flush(PainfeatStream *stream);

// Fills `row` with the oldest that waits and gives PAINFEAT_ROW, or else gives PAINFEAT_OK. Its
// pointers hold until the next call on this stream. Rows that are never taken pile up in memory.
PainfeatStatus painfeat_next_row(PainfeatStream *stream, PainfeatRow *row);

// Frees a stream. Null is allowed.
void painfeat_stream_free(PainfeatStream *stream);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* PAINFEAT_H */
