#include "cli/command.hpp"

#include <csignal>

int main(int argc, char** argv)
{
    // Past a file size limit, the write fails and is reported like a full disk.
    std::signal(SIGXFSZ, SIG_IGN);
    return ra::run_command_line(argc, argv);
}
