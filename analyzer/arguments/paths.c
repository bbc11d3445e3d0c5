#include "analyzer/arguments/paths.h"

enum { LONGEST_PATH = 512 };

bool code_decode(const struct code_reader *code, uint64_t address, struct instruction *instruction)
{
    struct bytes bytes = code->bytes_at(code->context, address);
    instruction->address = address;
    return bytes.size > 0 && decode_x86_64(instruction, bytes.data, bytes.size);
}

bool code_operands(const struct code_reader *code, const struct instruction *instruction,
                   struct operation *operation)
{
    if (!operation_decode(operation, code->bytes_at(code->context, instruction->address).data,
                          instruction->size))
        return false;
    if (operation->rm.kind == OPERAND_RELATIVE) {
        struct bytes bytes =
            code->constants_at(code->context, instruction->address + instruction->size +
                                                  (uint64_t)operation->rm.displacement);
        operation->constant = bytes.data;
        operation->constant_size = bytes.size;
    }
    return true;
}

static bool goes_on(struct tracker *tracker, const struct code_reader *code,
                    const struct instruction *instruction)
{
    struct operation operation;
    if (instruction->flow != FLOW_ONWARD)
        return instruction->flow == FLOW_NOTHING;
    return code_operands(code, instruction, &operation) && tracker_step(tracker, &operation);
}

// Not `loop`, which changes rcx.
static bool is_plain_branch(const struct code_reader *code, const struct instruction *instruction)
{
    uint8_t first = code->bytes_at(code->context, instruction->address).data[0];
    return instruction->flow == FLOW_BRANCH && (first == 0x0f || (first & 0xf0) == 0x70);
}

uint64_t track_to_first_call(struct tracker *tracker, const struct code_reader *code,
                             uint64_t start)
{
    struct instruction each;
    uint64_t at = start, skipped_to = 0;
    tracker_start(tracker, false);
    for (int count = 0; count < LONGEST_PATH && code_decode(code, at, &each); count++) {
        skipped_to = at == skipped_to ? 0 : skipped_to;
        tracker->may_be_skipped = skipped_to != 0;
        at += each.size;
        if (each.flow == FLOW_CALL)
            return skipped_to ? 0 : at;
        if (!skipped_to && each.flow == FLOW_JUMP && each.target)
            at = each.target;
        else if (!skipped_to && is_plain_branch(code, &each) && each.target >= at)
            skipped_to = each.target;
        else if (!goes_on(tracker, code, &each))
            return 0;
    }
    return 0;
}

static bool fails_stack_check(const struct code_reader *code, uint64_t address)
{
    struct instruction call;
    return code_decode(code, address, &call) && call.flow == FLOW_CALL &&
           code->calls_stack_failure(code->context, &call);
}

bool track_to_return(struct tracker *tracker, const struct code_reader *code, uint64_t site)
{
    struct instruction each;
    uint64_t at = site;
    tracker_start(tracker, true);
    for (int count = 0; count < LONGEST_PATH && code_decode(code, at, &each); count++) {
        at += each.size;
        bool is_branch = is_plain_branch(code, &each);
        if (each.flow == FLOW_RETURN)
            return true;
        if (each.target && (each.flow == FLOW_JUMP || (is_branch && fails_stack_check(code, at))))
            at = each.target;
        else if (is_branch ? !fails_stack_check(code, each.target) : !goes_on(tracker, code, &each))
            return false;
    }
    return false;
}
