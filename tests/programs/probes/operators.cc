// Every form of new and delete, and their failures. As a plugin, it is entered by `run`.
#include <cstdint>
#include <exception>
#include <new>
#include <stdexcept>

#include "scenarios.h"

void *kept[8];

constexpr std::align_val_t WIDE{256};

#ifndef __cpp_sized_deallocation // the library has them even so
void operator delete(void *, size_t) noexcept;
void operator delete[](void *, size_t) noexcept;
void operator delete(void *, size_t, std::align_val_t) noexcept;
void operator delete[](void *, size_t, std::align_val_t) noexcept;
#endif

APART static void freed_forms()
{
    operator delete(USED(operator new(1)));
    operator delete[](USED(operator new[](2)));
    operator delete(USED(operator new(4)), 4);
    operator delete[](USED(operator new[](8)), 8);
    operator delete(USED(operator new(16, std::nothrow)), std::nothrow);
    operator delete[](USED(operator new[](32, std::nothrow)), std::nothrow);
}

APART static void freed_aligned_forms()
{
    operator delete(USED(operator new(64, WIDE)), WIDE);
    operator delete[](USED(operator new[](128, WIDE)), WIDE);
    operator delete(USED(operator new(256, WIDE)), 256, WIDE);
    operator delete[](USED(operator new[](512, WIDE)), 512, WIDE);
    operator delete(USED(operator new(1024, WIDE, std::nothrow)), WIDE, std::nothrow);
    operator delete[](USED(operator new[](2048, WIDE, std::nothrow)), WIDE, std::nothrow);
}

APART static void kept_forms()
{
    kept[0] = new long;
    kept[1] = new char[100];
    kept[2] = operator new(0);
    kept[3] = operator new(1000, WIDE);
    CHECK(reinterpret_cast<uintptr_t>(USED(kept[3])) % 256 == 0);
}

APART static void forms()
{
    freed_forms();
    freed_aligned_forms();
    kept_forms();
}

static int handled;

APART static void handler()
{
    kept[handled] = new char[10];
    if (++handled == 3)
        std::set_new_handler(nullptr);
}

APART static void afterwards()
{
    kept[7] = USED(malloc(77));
}

APART static void failures()
{
    size_t huge = USED(SIZE_MAX / 4);
    bool caught = false;

    CHECK(USED(operator new(huge, std::nothrow)) == nullptr);
    std::set_new_handler(handler);
    try {
        kept[6] = operator new[](huge);
    } catch (const std::bad_alloc &) {
        caught = true;
    }
    CHECK(caught && handled == 3);
    afterwards();
}

APART static void thrower()
{
    throw std::runtime_error("thrown");
}

APART static void rethrower()
{
    try {
        thrower();
    } catch (...) {
        throw;
    }
}

APART static void from_pointer(const std::exception_ptr &pointer)
{
    std::rethrow_exception(pointer);
}

APART static void in_library()
{
    std::__throw_out_of_range("by the library");
}

APART static void throws()
{
    int caught = 0;

    for (int i = 0; i < 12; i++) {
        try {
            if (i < 5)
                thrower();
            else if (i < 8)
                rethrower();
            else if (i < 10)
                from_pointer(std::make_exception_ptr(std::logic_error("kept")));
            else
                in_library();
        } catch (const std::exception &) {
            caught++;
        }
    }
    CHECK(caught == 12);
}

extern "C" int run(char **argv)
{
    SCENARIO(forms);
    SCENARIO(failures);
    SCENARIO(throws);
    return 2;
}

int main(int, char **argv)
{
    return run(argv);
}
