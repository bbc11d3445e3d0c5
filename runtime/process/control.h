// Does nothing: delete it with its call in settings_read.
#ifndef CPROF_PROCESS_CONTROL_H
#define CPROF_PROCESS_CONTROL_H

void control_prepare(void);

#endif
