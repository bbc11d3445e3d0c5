#define KEEP __attribute__((noinline))

extern volatile long sink;

void call_other_file();
void call_library();

// Each function of the program is called a number of times that no other is.
#define TIMES(count, ...)                                                                          \
    for (int turn = 0; turn < count; turn++)                                                       \
    __VA_ARGS__

KEEP static void in_header()
{
    sink = 1;
}
