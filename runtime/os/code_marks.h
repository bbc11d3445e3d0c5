// Facts about machine code that the assembly and the C share.
#ifndef CPROF_OS_CODE_MARKS_H
#define CPROF_OS_CODE_MARKS_H

// The 8 bytes before each function of the link stub, by which the runtime knows one in any module.
#define STUB_MARK "cprofstb"

// From a function's start to the return address of its __fentry__ call, at most.
#define LONGEST_ENTRY 12

#endif
