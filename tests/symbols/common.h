// Tests find a line by the word after `line:` in its comment.
#define NOINLINE __attribute__((noinline))

extern volatile int sink;

__attribute__((cold)) void complain(int value);
int second_entry(int value);

// Out of line in both files: two functions with one name and one definition.
static NOINLINE int from_header(int value)
{
    sink = value;
    return sink * 3;
}

static inline __attribute__((always_inline)) int innermost(int value)
{
    sink = value; // line: store
    return sink + 1;
}
