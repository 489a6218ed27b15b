// Prints the predictions of a model of one signal, through ONNX Runtime's C interface.
// Usage: predict MODEL.onnx < samples, with one number on each line.

#include <math.h>
#include <onnxruntime_c_api.h>

#include "common.h"

static const OrtApi *ort;

static void check_ort(OrtStatus *status) {
    if (status) fail("ONNX Runtime", ort->GetErrorMessage(status));
}

// Runs the graph on one row, and tells whether that gave a prediction.
// A classifier gives the index of a class, and each one's probability.
static bool print_prediction(OrtSession *session, const PainfeatRecipeInfo *info,
                             const double *features, size_t columns) {
    const char *input_name = "features", *output_names[] = {"prediction", "probabilities"};
    const int64_t shape[] = {1, (int64_t)columns};
    OrtMemoryInfo *memory;
    OrtValue *input, *outputs[2] = {NULL, NULL};
    check_ort(ort->CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault, &memory));
    check_ort(ort->CreateTensorWithDataAsOrtValue(memory, (void *)features, columns * sizeof(double),
                                                  shape, 2, ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE,
                                                  &input));
    check_ort(ort->Run(session, NULL, &input_name, (const OrtValue **)&input, 1, output_names,
                       info->class_count ? 2 : 1, outputs));
    bool has_prediction = true;
    void *prediction, *probabilities;
    check_ort(ort->GetTensorMutableData(outputs[0], &prediction));
    if (info->class_count) {
        check_ort(ort->GetTensorMutableData(outputs[1], &probabilities));
        size_t index = (size_t)*(int64_t *)prediction;
        // A pipeline without an imputer gives NaN for a row that lacks a feature.
        has_prediction = index < info->class_count && !isnan(*(double *)probabilities);
        if (has_prediction) {
            print_text_cell(info->classes[index]);
            printf(",%.17g", ((double *)probabilities)[index]);
        }
    } else {
        printf(",%.17g", *(double *)prediction);
    }
    ort->ReleaseValue(outputs[0]);
    ort->ReleaseValue(outputs[1]);
    ort->ReleaseValue(input);
    ort->ReleaseMemoryInfo(memory);
    return has_prediction;
}

int main(int count, char **arguments) {
    if (count != 2) fail("usage", "predict MODEL.onnx < samples");
    size_t length;
    uint8_t *model = read_file(arguments[1], &length);

    PainfeatRecipe *recipe;
    PainfeatRecipeInfo info;
    PainfeatStream *stream;
    PainfeatStreamInfo table;
    check(painfeat_recipe_from_model(model, length, &recipe));
    check(painfeat_recipe_info(recipe, &info));
    check(painfeat_stream_new(recipe, NULL, &stream));
    check(painfeat_stream_info(stream, &table));
    if (info.signal_count > 1 && !info.signals[1].is_optional)
        fail(arguments[1], "it has several signals, and this example reads one");
    warn(info.warning);

    OrtEnv *environment;
    OrtSession *session;
    if (!(ort = OrtGetApiBase()->GetApi(ORT_API_VERSION))) fail("ONNX Runtime", "it is too old");
    check_ort(ort->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "painfeat", &environment));
    check_ort(ort->DisableTelemetryEvents(environment));
    check_ort(ort->CreateSessionFromArray(environment, model, length, NULL, &session));
    free(model);

    puts(info.class_count ? "start_s,end_s,quality,prediction,probability"
                          : "start_s,end_s,quality,prediction");
    for (bool has_sample = true; has_sample;) {
        double sample;
        has_sample = scanf("%lf", &sample) == 1;
        check(has_sample ? painfeat_push(stream, 0, &sample, 1) : painfeat_flush(stream));
        PainfeatRow row;
        while (check(painfeat_next_row(stream, &row)) == PAINFEAT_ROW) {
            warn(row.warning);
            printf("%.17g,%.17g", row.start_s, row.end_s);
            print_text_cell(row.quality);
            bool has_prediction = row.can_predict &&
                                  print_prediction(session, &info, row.features, table.column_count);
            puts(has_prediction ? "" : info.class_count ? ",," : ",");
            fflush(stdout);
        }
    }

    ort->ReleaseSession(session);
    ort->ReleaseEnv(environment);
    painfeat_stream_free(stream);
    painfeat_recipe_free(recipe);
    if (!feof(stdin)) fail("standard input", "it holds something that is no number");
    return EXIT_SUCCESS;
}
