// With -DNEW, the program gives the C library more to do, in the way that its argument names. The
// new lines move those below them.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

volatile double sink;
char text[32768];

__attribute__((noinline)) void convert(int row, const char *change)
{
    sink += change[0];
#ifdef NEW
    for (int again = 0; change[0] == 'c' && again < 12; again++)
        sink += strtod("1234567.890123456789e-200", NULL); // converts
#endif
    snprintf(text, sizeof text, "%e %e %e", row / 7.0, row / 11.0, row / 13.0);
    sink += text[0];
}

__attribute__((noinline)) void pad(int row, const char *change)
{
    int digits = 1;

    sink += change[0];
#ifdef NEW
    digits = change[0] == 'w' ? 700 : 1;
#endif
    snprintf(text, sizeof text, "%e %e", row / 3.0, row / 9.0);
    snprintf(text, sizeof text, "%.*f", digits, row * 1e-290 / 7); // pads
    sink += text[0];
}

int main(int count, char **arguments)
{
    for (int row = 1; row < 30000; row++) {
        convert(row, arguments[count - 1]);
        pad(row, arguments[count - 1]);
    }
}
