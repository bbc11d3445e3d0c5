// Facts about machine code that the assembly and the C share.
#ifndef CPROF_CODE_CODE_MARKS_H
#define CPROF_CODE_CODE_MARKS_H

// The 8 bytes before each function of the link stub, by which the runtime knows one in any module.
#define STUB_MARK "cprofstb"

// From a tail jump's target, as code_jump_target gives it, to the return address of the __fentry__
// call there, at most.
#define LONGEST_ENTRY 12

#endif
