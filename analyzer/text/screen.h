// Fits the default report to a screen.
#ifndef CPROF_TEXT_SCREEN_H
#define CPROF_TEXT_SCREEN_H

#include "analyzer/text/report.h"

// `write` writes the whole report, and is called for each layout that is tried. One that is too
// long becomes brief, then loses rows, then becomes cramped. It keeps all warnings and legends, and
// a few functions, so it may still be too long.
void write_for_screen(struct report *report, void (*write)(struct report *report));

#endif
