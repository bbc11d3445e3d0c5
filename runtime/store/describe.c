#include "runtime/store/describe.h"

#include <errno.h>

#include "runtime/os/text.h"

const char *describe_error(int error)
{
    switch (error) {
    case -ENODEV:
        return "Not a regular file";
    case -ENOTTY:
        return "Not a pipe, a socket or a regular file";
    case -ENXIO:
        return "Nothing is reading it";
    case -ETIME:
        return "Its reader has stalled";
    default:
        return string_for_error(error);
    }
}

const char *describe_loss(enum trace_loss loss)
{
    switch (loss) {
    case TRACE_LOSS_FILE:
        return "the file cannot grow";
    case TRACE_LOSS_MEMORY:
        return "memory ran out";
    case TRACE_LOSS_DEPTH:
        return "calls are nested past the depth limit";
    case TRACE_LOSS_SAMPLES:
        return "there is too little lockable memory for samples (see ulimit -l)";
    case TRACE_LOSS_ROWS:
        return "there is no room for more measurements of the heap or of locks";
    case TRACE_LOSS_TIMELINE:
        return "there is no room for more of the timeline";
    case TRACE_LOSS_CLONE:
        return "the calls of a task made by clone with CLONE_VM cannot be recorded";
    case TRACE_LOSS_NAMES:
        return "the program's names are past their limit";
    default:
        return "suspended stacks are past their limit";
    }
}
