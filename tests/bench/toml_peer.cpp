// The peer of the fleet benchmark: TOML++ parses every *.toml of a folder, on all cores, and nothing is done with them.

#include <toml++/toml.h>

#include <sched.h>

#include <atomic>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <thread>

int main(int argc, char** argv)
{
    if (argc != 2) {
        std::fputs("usage: toml-peer FOLDER\n", stderr);
        return 2;
    }
    std::vector<std::filesystem::path> files;
    for (const auto& entry : std::filesystem::directory_iterator(argv[1])) {
        if (entry.path().extension() == ".toml") {
            files.push_back(entry.path());
        }
    }
    std::atomic<std::size_t> next = 0;
    std::atomic<std::size_t> tables = 0;
    const auto work = [&] {
        for (std::size_t index = next++; index < files.size(); index = next++) {
            std::string text(std::filesystem::file_size(files[index]), '\0');
            std::ifstream(files[index]).read(text.data(), std::ssize(text));
            tables += toml::parse(text).size();
        }
    };
    cpu_set_t cpus;
    ::sched_getaffinity(0, sizeof cpus, &cpus);
    {
        std::vector<std::jthread> threads(CPU_COUNT(&cpus));
        for (std::jthread& thread : threads) {
            thread = std::jthread(work);
        }
    }
    std::printf("%zu files, %zu top-level keys\n", files.size(), tables.load());
}
