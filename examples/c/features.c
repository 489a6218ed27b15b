// Prints a model's input for live samples, as a line of CSV for each window.

#include <math.h>

#include "common.h"

#define USAGE                                                                         \
    "features MODEL.onnx|RECIPE.json [SIGNAL=HZ]... [--rest START,END] < samples\n"   \
    "A line holds one sample, such as 5.02, or nan if it was lost. With several\n"    \
    "signals it starts with the name of one, as in EDA 5.02 or ACC 0.1 0.9 0.2."
#define SPACES " \t"
#define SEPARATORS ",;\"" SPACES
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static PainfeatRecipe *open_recipe(const char *path) {
    size_t length;
    uint8_t *bytes = read_file(path, &length);
    const char *ending = strrchr(path, '.');
    PainfeatRecipe *recipe;
    PainfeatStatus status = ending && !strcmp(ending, ".json")
                                ? painfeat_recipe_from_json((char *)bytes, length, &recipe)
                                : painfeat_recipe_from_model(bytes, length, &recipe);
    free(bytes);
    if (status < 0) fail(path, painfeat_last_error());
    return recipe;
}

// Gives the number of the signal whose name starts `*text`, and moves on to what follows it. One of
// the characters in `ends` must do that. Without such a signal, it gives -1.
static int take_name(const PainfeatRecipeInfo *info, char **text, const char *ends) {
    int found = -1;
    size_t longest = 0;
    for (size_t number = 0; number < info->signal_count; number++) {
        const char *name = info->signals[number].name;
        size_t length = strlen(name);
        if (length > longest && !strncmp(*text, name, length) && strchr(ends, (*text)[length])) {
            found = (int)number;
            longest = length;
        }
    }
    *text += longest;
    return found;
}

// Reads a number of an option up to the character `end`, and moves on to what follows that.
static double take_number(char **text, char end) {
    char *start = *text;
    double number = strtod(start, text);
    if (*text == start || *(*text)++ != end) fail("usage", USAGE);
    return number;
}

static PainfeatStream *start_stream(const PainfeatRecipe *recipe, const PainfeatRecipeInfo *info,
                                    char **options) {
    double *rates = calloc(info->signal_count + 1, sizeof *rates);
    if (!rates) fail("error", strerror(errno));
    PainfeatSettings settings = {.rates_hz = rates, .rate_count = info->signal_count};
    for (char *option; (option = *options); options++) {
        int signal = take_name(info, &option, "=");
        if (signal >= 0 && *option++ == '=') {
            rates[signal] = take_number(&option, '\0');
        } else if (signal < 0 && !strcmp(option, "--rest") && (option = *++options)) {
            settings.rest_start_s = take_number(&option, ',');
            settings.rest_end_s = take_number(&option, '\0');
        } else {
            fail("usage", USAGE);
        }
    }
    PainfeatStream *stream;
    PainfeatStatus status = painfeat_stream_new(recipe, &settings, &stream);
    free(rates);
    check(status);
    return stream;
}

// Reads a line without its end, which from a serial port can be \r alone. It gives the line's length,
// or `room` if that is too little, or -1 when the input is over.
static int read_line(char *line, int room) {
    static int last;
    int length = 0, next = getchar();
    if (last == '\r' && next == '\n') next = getchar();
    if (next == EOF) return -1;
    for (; next != EOF && next != '\n' && next != '\r'; next = getchar()) {
        if (length + 1 == room) return room;
        line[length++] = (char)next;
    }
    line[length] = '\0';
    last = next;
    return length;
}

// Gives what is wrong with the line, if anything.
static const char *push_line(PainfeatStream *stream, const PainfeatRecipeInfo *info, char *line) {
    if (!line[strspn(line, SPACES)]) return NULL;
    line += strspn(line, "\"" SPACES);
    int signal = take_name(info, &line, SEPARATORS);
    bool has_one_signal = info->signal_count == 1 || info->signals[1].is_optional;
    if (signal < 0 && !has_one_signal) return "it starts with none of the model's signals";
    if (signal < 0) signal = 0;

    double sample[3];
    size_t axes = info->signals[signal].axes;
    for (size_t axis = 0; axis < axes; axis++) {
        char *start = line + strspn(line, SEPARATORS);
        sample[axis] = strtod(start, &line);
        if (line == start) return "a number is missing (a lost sample is nan)";
    }
    if (line[strspn(line, SEPARATORS)]) return "it holds more than one sample, or a decimal comma";
    return painfeat_push(stream, signal, sample, axes) < 0 ? painfeat_last_error() : NULL;
}

static void print_rows(PainfeatStream *stream, size_t columns) {
    PainfeatRow row;
    while (check(painfeat_next_row(stream, &row)) == PAINFEAT_ROW) {
        warn(row.warning);
        printf("%.17g,%.17g", row.start_s, row.end_s);
        print_text_cell(row.quality);
        for (size_t column = 0; column < columns; column++)
            printf(",%.17g", isnan(row.features[column]) ? NAN : row.features[column]);
        if (putchar('\n') == EOF || fflush(stdout)) fail("standard output", strerror(errno));
    }
}

int main(int count, char **arguments) {
    if (count < 2 || arguments[1][0] == '-') fail("usage", USAGE);
    PainfeatRecipe *recipe = open_recipe(arguments[1]);
    PainfeatRecipeInfo info;
    check(painfeat_recipe_info(recipe, &info));
    warn(info.warning);
    PainfeatStream *stream = start_stream(recipe, &info, arguments + 2);
    PainfeatStreamInfo table;
    check(painfeat_stream_info(stream, &table));
    printf("start_s,end_s,quality");
    for (size_t column = 0; column < table.column_count; column++)
        print_text_cell(table.columns[column]);
    putchar('\n');

    char line[1024];
    const char *fault = NULL;
    unsigned long long lines = 0;
    for (int length; !fault && (length = read_line(line, sizeof line)) >= 0;) {
        bool is_whole = length < (int)sizeof line && length == (int)strlen(line);
        bool has_mark = ++lines == 1 && is_whole && !strncmp(line, BYTE_ORDER_MARK, 3);
        fault = is_whole ? push_line(stream, &info, has_mark ? line + 3 : line)
                         : "it is too long, or is no UTF-8";
        print_rows(stream, table.column_count);
    }
    if (!fault && ferror(stdin)) fault = strerror(errno);
    if (fault) fprintf(stderr, "line %llu: %s\n", lines, fault);
    // A bad line must not cost the samples before it.
    check(painfeat_flush(stream));
    print_rows(stream, table.column_count);
    painfeat_stream_free(stream);
    painfeat_recipe_free(recipe);
    return fault ? EXIT_FAILURE : EXIT_SUCCESS;
}
