// Progress on standard error, as one line that is rewritten and then erased.
#ifndef CPROF_CLI_STATUS_LINE_H
#define CPROF_CLI_STATUS_LINE_H

// Does nothing unless standard error is a terminal and this process is in its foreground.
void status_line_enable(void);

#endif
