// The loop of a C program, for through_c.py to time.

#include "painfeat.h"

// Pushes `length` values in pieces, and takes each row. It gives their number, or an error.
long feed(PainfeatStream *stream, const double *values, size_t length, size_t piece) {
    long rows = 0;
    for (size_t done = 0; done + piece <= length; done += piece) {
        PainfeatStatus status = painfeat_push(stream, 0, values + done, piece);
        if (status < 0) return status;
        for (PainfeatRow row; painfeat_next_row(stream, &row) == PAINFEAT_ROW;) rows++;
    }
    return rows;
}
