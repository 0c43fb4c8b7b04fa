/* A verbs provider that crashes as libibverbs loads it, as one built for another ABI can. */
#include <signal.h>

__attribute__((constructor)) static void crash(void)
{
    raise(SIGSEGV);
}
