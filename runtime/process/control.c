#include "runtime/process/control.h"

void control_prepare(void)
{
}
