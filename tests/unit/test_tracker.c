// Machine code is written out as bytes, so that these run on any machine.
#include "analyzer/arguments/paths.h"
#include "tests/unit/unit.h"

#define CALL "\xe8\x00\x00\x00\x00"
#define RET "\xc3"
#define FRAME "\x55\x48\x89\xe5" // push %rbp; mov %rsp,%rbp

#define enter(text) run_entry((struct bytes){(const uint8_t *)(text), sizeof(text) - 1})
#define leave(text) run_exit((struct bytes){(const uint8_t *)(text), sizeof(text) - 1})

#define assert_place(found, ...) assert_true(places_equal(found, make_place(__VA_ARGS__)))
#define assert_nowhere(found) assert_int_equal((found).kind, TRACE_PLACE_NOWHERE)

enum { START = 0x1000, CONSTANTS = 0x2000 };

static struct tracker tracker;
static bool calls_fail;

static struct bytes bytes_at(void *context, uint64_t address)
{
    const struct bytes *code = context;
    uint64_t offset = address - START;

    return offset < code->size ? (struct bytes){code->data + offset, code->size - offset}
                               : (struct bytes){0};
}

static struct bytes constants_at(void *context, uint64_t address)
{
    (void)context;
    return (struct bytes){(const uint8_t *)"\x00\x00\xc0\x3f", address == CONSTANTS ? 4 : 0};
}

static bool calls_stack_failure(void *context, const struct instruction *call)
{
    (void)context, (void)call;
    return calls_fail;
}

static uint64_t run_entry(struct bytes bytes)
{
    struct code_reader code = {&bytes, bytes_at, constants_at, calls_stack_failure};

    return track_to_first_call(&tracker, &code, START);
}

static bool run_exit(struct bytes bytes)
{
    struct code_reader code = {&bytes, bytes_at, constants_at, calls_stack_failure};

    return track_to_return(&tracker, &code, START);
}

static struct trace_place argument(unsigned number, unsigned size)
{
    return tracker_find(&tracker, make_place(TRACE_PLACE_REGISTER, number, 0), size, false);
}

static struct trace_place result(unsigned size, bool is_bool)
{
    return tracker_origin(&tracker, make_place(TRACE_PLACE_REGISTER, RAX, 0), size, is_bool);
}

UNIT_TEST(a_call_before_the_prologue_finds_all_in_place)
{
    assert_int_equal(enter("\xf3\x0f\x1e\xfa" CALL), START + 9); // endbr64
    assert_place(argument(RDI, 8), TRACE_PLACE_REGISTER, RDI, 0);
    assert_place(tracker_find(&tracker, make_place(TRACE_PLACE_STACK, RSP, 8), 8, false),
                 TRACE_PLACE_STACK, RSP, 8);
}

UNIT_TEST(a_copy_keeps_only_its_width)
{
    assert_true(enter("\x53\x89\xfb" // push %rbx; mov %edi,%ebx
                      "\x31\xff"     // xor %edi,%edi
                      CALL));
    assert_place(argument(RDI, 4), TRACE_PLACE_REGISTER, RBX, 0);
    assert_nowhere(argument(RDI, 8));
}

UNIT_TEST(a_spill_is_found_from_the_stack_pointer)
{
    assert_true(enter(FRAME "\x48\x83\xec\x20"     // sub $32,%rsp
                            "\x40\x88\xf0"         // mov %sil,%al
                            "\x88\x45\xff"         // mov %al,-1(%rbp)
                            "\xc5\xfb\x11\x4d\xf0" // vmovsd %xmm1,-16(%rbp)
                      CALL));
    assert_place(argument(RSI, 1), TRACE_PLACE_STACK, RSP, 31);
    assert_place(argument(RSI, 2), TRACE_PLACE_REGISTER, RSI, 0);
    assert_place(tracker_find(&tracker, make_place(TRACE_PLACE_VECTOR, 1, 0), 8, false),
                 TRACE_PLACE_STACK, RSP, 16);
}

UNIT_TEST(a_spill_is_lost_if_it_is_overwritten_or_below_the_stack)
{
    assert_true(enter("\x57"                 // push %rdi
                      "\xc6\x44\x24\x02\x07" // movb $7,2(%rsp)
                      "\x48\x89\x74\x24\xf8" // mov %rsi,-8(%rsp)
                      "\x31\xff\x31\xf6" CALL));
    assert_place(argument(RDI, 2), TRACE_PLACE_STACK, RSP, 0);
    assert_nowhere(argument(RDI, 4));
    assert_nowhere(argument(RSI, 8));
}

UNIT_TEST(a_second_byte_is_not_the_first)
{
    assert_true(enter("\x88\xf3" CALL)); // mov %dh,%bl
    assert_place(argument(RDX, 1), TRACE_PLACE_REGISTER, RDX, 0);
    assert_place(argument(RSI, 1), TRACE_PLACE_REGISTER, RSI, 0);
}

UNIT_TEST(an_aligned_stack_hides_its_distance_from_the_caller)
{
    assert_true(enter(FRAME "\x48\x83\xe4\xc0" // and $-64,%rsp
                            "\x57" CALL));     // push %rdi
    assert_place(argument(RDI, 8), TRACE_PLACE_STACK, RSP, 0);
    assert_place(tracker_find(&tracker, make_place(TRACE_PLACE_STACK, RSP, 8), 8, false),
                 TRACE_PLACE_STACK, RBP, 16);

    assert_true(enter(FRAME "\x48\x83\xe4\xc0\x57"
                            "\x48\x89\x75\xe0" // mov %rsi,-32(%rbp), which may be the same word
                            "\x31\xff" CALL));
    assert_nowhere(argument(RDI, 8));
}

UNIT_TEST(what_a_branch_may_skip_is_unknown)
{
    assert_true(enter("\x48\x89\xfb"     // mov %rdi,%rbx
                      "\x84\xc0\x74\x03" // test %al,%al; je past the next
                      "\x48\x89\xf5"     // mov %rsi,%rbp
                      "\x31\xf6" CALL));
    assert_place(argument(RDI, 8), TRACE_PLACE_REGISTER, RBX, 0);
    assert_nowhere(argument(RSI, 8));
    assert_false(enter("\x74\x05" CALL CALL));
}

UNIT_TEST(it_gives_up_on_what_it_does_not_follow)
{
    assert_false(enter("\x48\x87\xfb" CALL));             // xchg %rdi,%rbx
    assert_false(enter("\x48\x89\x3c\x04" CALL));         // mov %rdi,(%rsp,%rax)
    assert_false(enter("\x62\xf1\xfd\x48\x6f\xc1" CALL)); // vmovdqa64 %zmm1,%zmm0
    assert_false(enter("\xeb\xfe"));                      // an endless loop
    assert_false(enter("\x48\x89"));
    assert_false(enter(RET));
}

UNIT_TEST(a_result_comes_from_a_kept_register_the_stack_or_a_constant)
{
    assert_true(leave("\x8d\x43\x05\x5b" RET)); // lea 5(%rbx),%eax; pop %rbx
    assert_place(result(4, false), TRACE_PLACE_REGISTER, RBX, 5);
    assert_nowhere(result(8, false));

    assert_true(leave("\xeb\x01\xf4\x48\x8b\x45\xf8\xc9" RET)); // jmp; mov -8(%rbp),%rax; leave
    assert_place(result(8, false), TRACE_PLACE_STACK, RBP, -8);

    assert_true(leave("\x6a\xfe\x58" RET)); // push $-2; pop %rax
    assert_place(result(8, false), TRACE_PLACE_CONSTANT, 0, -2);

    assert_true(leave("\xf3\x0f\x10\x05\xf8\x0f\x00\x00" RET)); // movss CONSTANTS,%xmm0
    assert_place(tracker_origin(&tracker, make_place(TRACE_PLACE_VECTOR, 0, 0), 4, false),
                 TRACE_PLACE_CONSTANT, 0, 0x3fc00000);
}

UNIT_TEST(a_result_that_is_not_only_moved_is_unknown)
{
    assert_true(leave(RET));
    assert_nowhere(result(4, false));
    assert_true(leave("\x58" RET)); // pop %rax, only to move rsp
    assert_nowhere(result(4, false));
    assert_true(leave("\x89\xd8\x01\xe8" RET)); // mov %ebx,%eax; add %ebp,%eax
    assert_nowhere(result(4, false));
    assert_true(leave("\x48\x89\x1c\x24\x8b\x45\xf8" RET)); // mov %rbx,(%rsp); mov -8(%rbp),%eax
    assert_nowhere(result(4, false));
}

UNIT_TEST(only_a_bool_survives_a_mask)
{
    assert_true(leave("\x88\xd8\x24\x01\x0f\xb6\xc0" RET)); // mov %bl,%al; and $1,%al; movzbl
    assert_place(result(1, true), TRACE_PLACE_REGISTER, RBX, 0);
    assert_nowhere(result(1, false));
}

UNIT_TEST(only_a_stack_protector_may_branch)
{
    calls_fail = true;
    assert_true(leave("\x75\x03\x89\xd8" RET CALL)); // jne to the call
    assert_place(result(4, false), TRACE_PLACE_REGISTER, RBX, 0);
    assert_true(leave("\x74\x05" CALL "\x89\xd8" RET)); // je past it
    assert_place(result(4, false), TRACE_PLACE_REGISTER, RBX, 0);
    calls_fail = false;
    assert_false(leave("\x75\x03\x89\xd8" RET CALL));
    assert_false(leave(CALL RET));
}

UNIT_TEST(random_bytes_do_no_harm)
{
    uint64_t seed = 1;

    for (int round = 0; round < 50000; round++) {
        uint8_t bytes[24];

        for (size_t index = 0; index < sizeof bytes; index++)
            bytes[index] = (uint8_t)((seed = seed * 6364136223846793005 + 1) >> 56);
        run_entry((struct bytes){bytes, sizeof bytes});
        argument(RDI, 8);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_before_the_prologue_finds_all_in_place),
        cmocka_unit_test(a_copy_keeps_only_its_width),
        cmocka_unit_test(a_spill_is_found_from_the_stack_pointer),
        cmocka_unit_test(a_spill_is_lost_if_it_is_overwritten_or_below_the_stack),
        cmocka_unit_test(a_second_byte_is_not_the_first),
        cmocka_unit_test(an_aligned_stack_hides_its_distance_from_the_caller),
        cmocka_unit_test(what_a_branch_may_skip_is_unknown),
        cmocka_unit_test(it_gives_up_on_what_it_does_not_follow),
        cmocka_unit_test(a_result_comes_from_a_kept_register_the_stack_or_a_constant),
        cmocka_unit_test(a_result_that_is_not_only_moved_is_unknown),
        cmocka_unit_test(only_a_bool_survives_a_mask),
        cmocka_unit_test(only_a_stack_protector_may_branch),
        cmocka_unit_test(random_bytes_do_no_harm),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
