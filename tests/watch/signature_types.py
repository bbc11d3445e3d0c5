"""The types that signatures.py draws from, each with a way to make a value and to use one."""
from dataclasses import dataclass
from typing import Callable

PRELUDE = """\
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#define APART __attribute__((noinline))
#define UNHOOKED __attribute__((noinline, no_instrument_function))
volatile long sink;
volatile long double float_sink;
const void *volatile address_sink;
UNHOOKED void take(const void *bytes) { __asm__ volatile("" : : "r"(bytes) : "memory"); }
UNHOOKED void pause_here(void) { __asm__ volatile("" ::: "memory"); }
enum colour { RED, GREEN = 5, BLUE = -3 };
enum access { READ = 1, WRITE = 2, RUN = 4 };
typedef const volatile unsigned short tally;
typedef float four_floats __attribute__((vector_size(16)));
typedef struct { char a; } one_char;
typedef struct { int a, b; } two_ints;
typedef struct { int a[3]; } three_ints;
typedef struct { long a; void *b; } two_words;
typedef struct { float a, b; } two_floats;
typedef struct { float a; two_floats b; } three_floats;
typedef struct { double a, b; } two_doubles;
typedef struct { float a; int b; } float_and_int;
typedef struct { long a; double b; } long_and_double;
typedef struct { double a; char b[5]; } double_and_chars;
typedef struct { long a, b, c; } three_words;
typedef struct { char a[21]; } many_chars;
typedef struct { long double a; } one_long_double;
typedef struct { char a; long double b; } padded;
typedef struct __attribute__((packed)) { char a; int b; } unaligned;
typedef struct __attribute__((aligned(16))) { long a, b; } aligned;
typedef struct { unsigned a : 3, b : 20; float c; double d; } bits;
typedef union { double a; long b; } either;
typedef struct {} nothing;
"""

CXX_PRELUDE = """\
#include <string>
#include <string_view>
#include <utility>
enum class Small : unsigned char { LOW = 1, HIGH = 200 };
enum Large : long { FAR = 1L << 40, BEHIND = -9 };
struct Copied { int a; Copied(int a) : a(a) {} Copied(const Copied &o) : a(o.a + 1) {} };
struct Destroyed { double a; ~Destroyed() { sink = 1; } };
struct Defaulted { long a; Defaulted(int a) : a(a) {} Defaulted(const Defaulted &) = default;
                   ~Defaulted() = default; };
struct Moved { long a; Moved(int a) : a(a) {} Moved(Moved &&) = default; };
struct Pinned { long a; Pinned(int a) : a(a) {} Pinned(const Pinned &) = delete; };
struct Virtual { int a; Virtual(int a) : a(a) {} virtual int get() { return a; } };
struct Holder { Copied a; };
struct Derived : two_floats { int c; static int shared; };
struct Base { int a = 1; };
typedef std::pair<int, double> Pair;
typedef int (Virtual::*Method)();
typedef int Virtual::*Field;
"""

TEXTS = ["", "a", "two words", 'quote\\" and \\\\', "line\\n", "too long to be kept in the object"]


@dataclass(frozen=True)
class Type:
    spelling: str
    make: Callable  # from a random.Random to an expression, and the text that cprof shows for it
    use: str = "sink = (long){};"
    is_scalar: bool = True  # it can be held in a volatile variable
    is_shown: bool = True


def integer(spelling, bits, is_signed):
    def make(random):
        width = random.choice([3, bits])
        number = random.getrandbits(width) - (is_signed << width - 1)
        high, low = divmod(number % 2**128, 2**64)
        whole = f"(unsigned __int128){high}UL << 64 | {low}UL" if bits > 64 else f"{low}UL"
        return f"({spelling})({whole})", str(number)
    return Type(spelling, make, "sink = (long)({0} >> 64) + (long){0};" if bits > 64 else Type.use)


def real(spelling):
    def make(random):
        number = random.randrange(-8000, 8000) / 8
        return f"({spelling}){number}", f"{number:.10g}"
    return Type(spelling, make, "float_sink = {};")


def one_of(spelling, *values, **how):
    return Type(spelling, lambda random: random.choice(values), **how)


def pointer(spelling):
    return one_of(spelling, *[(f"({spelling}){address:#x}", f"{address:#x}" if address else "NULL")
                              for address in (0, 0x1230, 0x7fff12345670)])


def text(spelling, expression, **how):
    return one_of(spelling, *[(expression.format(f'"{each}"'), f'"{each}"') for each in TEXTS],
                  **how)


def aggregate(spelling, expression, use="take(&{});"):
    return one_of(spelling, (expression, "?"), use=use, is_scalar=False, is_shown=False)


def reference(to):
    return Type(f"const {to.spelling} &", to.make, to.use, is_scalar=False)


INTEGERS = [integer("signed char", 8, True), integer("uint8_t", 8, False),
            integer("short", 16, True), integer("tally", 16, False), integer("int", 32, True),
            integer("unsigned", 32, False), integer("long", 64, True), integer("size_t", 64, False)]
REALS = [real("float"), real("double")]
WIDE = [integer("__int128", 128, True), integer("unsigned __int128", 128, False),
        real("long double")]
OTHER_SCALARS = [
    one_of("bool", ("true", "true"), ("false", "false")),
    one_of("char", ("'a'", "97 'a'"), ("'\\n'", "10 '\\n'"), ("'7'", "55 '7'")),
    one_of("enum colour", ("RED", "RED"), ("GREEN", "GREEN"), ("BLUE", "BLUE"),
           ("(enum colour)2", "2")),
    one_of("enum access", ("WRITE", "WRITE"), ("(enum access)(READ | RUN)", "READ|RUN")),
    pointer("void *"), pointer("unsigned char *"), pointer("two_ints *"),
    text("const char *", "{}", use="sink = *{};"),
]
AGGREGATES = [
    *(aggregate(name, f"({name}){{1}}", "sink = (long){}.a;") for name in (
        "one_char two_ints two_words two_floats three_floats two_doubles float_and_int "
        "long_and_double three_words one_long_double padded unaligned aligned bits either"
    ).split()),
    *(aggregate(name, f"({name}){{1}}")
      for name in "three_ints double_and_chars many_chars long_and_double four_floats".split()),
    aggregate("nothing", "(nothing){}", ""), aggregate("_Complex float", "1"),
    aggregate("_Complex double", "1"), aggregate("_Complex long double", "1"),
    aggregate("__float128", "1"),
]

READS_TEXT = "sink = {0}.size() ? {0}[0] : 0;"
STRINGS = [text("std::string", "std::string({})", use=READS_TEXT, is_scalar=False),
           text("std::string_view", "std::string_view({})", use=READS_TEXT, is_scalar=False)]
CXX_SCALARS = [one_of("Small", ("Small::LOW", "LOW"), ("Small::HIGH", "HIGH")),
               one_of("Large", ("FAR", "FAR"), ("BEHIND", "BEHIND"))]
REFERENCES = [
    *map(reference, [INTEGERS[4], REALS[1], WIDE[2], OTHER_SCALARS[0], *STRINGS]),
    one_of("two_ints &", ("*(two_ints *)0x4560", "0x4560"), use="address_sink = &{};",
           is_scalar=False),
]
CLASSES = [
    *(aggregate(name, f"{name}{{1}}")
      for name in "Copied Destroyed Defaulted Moved Pinned Virtual Holder".split()),
    aggregate("Derived", "Derived{}"), aggregate("Pair", "Pair{1, 2}", "sink = {}.first;"),
    aggregate("Method", "&Virtual::get"), aggregate("Field", "&Virtual::a"),
    aggregate("std::nullptr_t", "nullptr", ""),
]
