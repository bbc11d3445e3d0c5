#include "burn.h"

APART void NAME(void)
{
    burn(100);
}
