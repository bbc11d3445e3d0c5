// Each kind of control flow. "runs N" states a line's count.
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noinline))
#define NOTE_TWICE(value)                                                                          \
    do {                                                                                           \
        note(value);                                                                               \
        note(value);                                                                               \
    } while (0)

static volatile int total, ten = 10;
static jmp_buf escape;

APART void note(int value) // runs 69
{
    total += value; // runs 69
}

APART void unused(void) // runs 0
{
    note(-1); // runs 0
}

APART void branches(int number) // runs 10
{
    if (number < 3) {          // runs 10
        note(1);               // runs 3
    } else if (number > 100) { // runs 7
        unused();              // runs 0
    } else {
        total *= 3; // runs 7
    }
    if (number == 9)    // runs 10
        return;         // runs 1
    NOTE_TWICE(number); // runs 9
}

APART void loops(void) // runs 1
{
    for (int step = 0; step < 2 * ten; step++) {
        if (step % 2)   // runs 15
            continue;   // runs 7
        if (step == 14) // runs 8
            break;      // runs 1
        note(step);     // runs 7
    }
    int left = ten;

    while (left > 0) {
        note(left); // runs 10
        left--;
    }
    while (left > ten)
        note(left--); // runs 0
again:
    note(left); // runs 4
    if (++left < ten - 6)
        goto again; // runs 3
}

APART void cases(int number) // runs 10
{
    switch (number) { // runs 10
    case 0:
        note(10); // runs 1
        break;    // runs 1
    case 1:
        total ^= 5; // runs 1
        __attribute__((fallthrough));
    case 2:
    case 3:
        total -= 7; // runs 3
        break;
    case 4:
        total *= 9; // runs 1
        break;
    case 5:
        total |= 2; // runs 1
        break;
    case 11:
        unused(); // runs 0
        break;    // runs 0
    default:
        note(number); // runs 4
    }
}

APART int fibonacci(int number) // runs 177
{
    if (number < 2)                                          // runs 177
        return number;                                       // runs 89
    int sum = fibonacci(number - 1) + fibonacci(number - 2); // runs 88

    total += sum; // runs 88
    return sum;
}

APART void perhaps_jump(int number) // runs 10
{
    if (number >= 6)
        longjmp(escape, 1); // runs 4
    note(number);           // runs 6
}

APART void jumps(int number) // runs 10
{
    int has_jumped = setjmp(escape);

    total += 4; // runs 14
    if (!has_jumped) {
        perhaps_jump(number); // runs 10
        note(2);              // runs 6
    } else {
        total -= 3; // runs 4
    }
    note(3); // runs 10
}

__attribute__((always_inline)) static inline void add(int value)
{
    total += value;
}

// The copying of an inlined call's arguments has no line.
APART void inlines(int number) // runs 10
{
    if (number > 100)
        note(number); // runs 0
    else
        add(number);
}

APART void finish(void) // runs 1
{
    if (ten == 10) {
        printf("%d\n", total); // runs 1
        exit(0);               // runs 1
    }
}

int main(void) // runs 1
{
    for (int number = 0; number < ten; number++) {
        branches(number); // runs 10
        cases(number);    // runs 10
        jumps(number);    // runs 10
        inlines(number);  // runs 10
    }
    loops();        // runs 1
    fibonacci(ten); // runs 1
    finish();       // runs 1
    unused();       // runs 0
    return 1;       // runs 0
}
