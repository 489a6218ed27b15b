// What both examples need: ending with a message, reading a file, and writing a cell of CSV.

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "painfeat.h"

static void fail(const char *subject, const char *cause) {
    fprintf(stderr, "%s: %s\n", subject, cause);
    exit(EXIT_FAILURE);
}

// Ends the program if a call of painfeat has failed.
static PainfeatStatus check(PainfeatStatus status) {
    if (status < 0) fail("error", painfeat_last_error());
    return status;
}

static void warn(const char *warning) {
    if (warning) fprintf(stderr, "warning: %s\n", warning);
}

// The caller frees what it gives.
static uint8_t *read_file(const char *path, size_t *length) {
    FILE *file = fopen(path, "rb");
    if (!file) fail(path, strerror(errno));
    uint8_t *bytes = NULL;
    *length = 0;
    for (size_t room = 4096; !feof(file); room *= 2) {
        if (!(bytes = realloc(bytes, room))) fail(path, "it does not fit into memory");
        *length += fread(bytes + *length, 1, room - *length, file);
        if (ferror(file)) fail(path, strerror(errno));
    }
    fclose(file);
    return bytes;
}

// Prints a comma and some text. Users name signals and classes, and a spreadsheet must not take
// those for formulas.
static void print_text_cell(const char *text) {
    char *end;
    strtod(text, &end);
    char first = text[strspn(text, " ")];
    bool is_formula = *end && first && strchr("=+-@\t\r", first);
    bool needs_quotes = strpbrk(text, ",\"\r\n");
    printf(",%s%s", needs_quotes ? "\"" : "", is_formula ? "'" : "");
    for (; *text; text++) {
        if (*text == '"') putchar('"');
        putchar(*text);
    }
    if (needs_quotes) putchar('"');
}
