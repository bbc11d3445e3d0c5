// $ORIGIN, RUNPATH and RTLD_NEXT depend on which module calls the loader.
//
// library lib/libfinder.so finder.c -Wl,--enable-new-dtags,-rpath,$ORIGIN/deeper
// library lib/deeper/alpha.so alpha.c
// library lib/deeper/beta.so beta.c
// flags -Llib -lfinder -Wl,--enable-new-dtags,-rpath,$ORIGIN/lib
// expect edge use_plugin alpha_run 1
// expect edge use_plugin beta_run 1
// expect edge main rand 1
// expect stdout plugins 50, wrapped -7
#include <stdio.h>
#include <stdlib.h>

int find_plugins(void);

int main(void)
{
    printf("plugins %d, wrapped %d\n", find_plugins(), rand());
}
