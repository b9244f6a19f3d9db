/* Built twice, with another NAME, to be loaded at the same address. */
#include "spin.h"

NOINLINE void NAME(void)
{
    SPIN(0.1);
}

void run(void)
{
    NAME();
}
