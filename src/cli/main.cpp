#include "cli/command.hpp"

#include <malloc.h>

#include <csignal>

int main(int argc, char** argv)
{
    // Past a file size limit, the write fails and is reported like a full disk.
    std::signal(SIGXFSZ, SIG_IGN);
#ifdef M_TOP_PAD
    // Otherwise the memory of each snapshot in a fleet goes back to the kernel, and is faulted in again for the next.
    ::mallopt(M_TOP_PAD, 4 << 20);
#endif
    return ra::run_command_line(argc, argv);
}
