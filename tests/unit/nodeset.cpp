#include "base/nodeset.hpp"

#include "base/error.hpp"
#include "base/files.hpp"

#include <doctest/doctest.h>

#include <array>
#include <cstdio>
#include <random>
#include <set>

namespace ra {
namespace {

// What ClusterShell's own command prints for each line of arguments, one answer a line.
Strings ask_nodeset(const Strings& requests)
{
    // One interpreter runs the command's main() for all of them: starting it is what takes the time.
    const std::string command = "/usr/bin/python3 -c '\n"
                                "import sys\n"
                                "from ClusterShell.CLI.Nodeset import nodeset\n"
                                "for request in sys.stdin.read().splitlines():\n"
                                "    sys.argv = [\"nodeset\", *request.split()]\n"
                                "    nodeset()\n"
                                "' <<'END'\n" +
                                join(requests, "\n") + "\nEND\n";
    std::FILE* pipe = ::popen(command.c_str(), "r"); // NOLINT(cert-env33-c,bugprone-command-processor)
    REQUIRE(pipe != nullptr);
    const auto output = read_all(::fileno(pipe), 1U << 24U);
    REQUIRE_MESSAGE(::pclose(pipe) == 0, "this test needs Debian's clustershell");
    const auto lines = split_lines(*output);
    REQUIRE(lines.size() == requests.size());
    return {lines.begin(), lines.end()};
}

class Dice {
public:
    int below(int limit) { return static_cast<int>(engine_() % static_cast<unsigned>(limit)); }

    template <typename Index>
    std::string fill(std::string_view shape, Index index)
    {
        std::string text;
        for (const char c : shape) {
            text += c == '#' ? index() : std::string(1, c);
        }
        return text;
    }

    std::string_view shape()
    {
        constexpr std::array shapes{"n#", "gpu#-ib", "r#n#", "r#n#", "x#c#s#b", "#.#", "n#.site", "login"};
        return shapes.at(static_cast<std::size_t>(below(shapes.size())));
    }

    Strings names()
    {
        constexpr std::array starts{0, 7, 97};
        const int start = starts.at(static_cast<std::size_t>(below(starts.size())));
        const int spread = 2 + below(6);
        const int width = below(4); // 0 for mixed padding
        const std::array shapes{shape(), shape()};
        Strings all(static_cast<std::size_t>(1 + below(30)));
        for (std::string& name : all) {
            name = fill(shapes.at(below(5) == 0 ? 1 : 0),
                        [&] { return fmt::format("{:0{}}", start + below(spread), width > 0 ? width : 1 + below(3)); });
        }
        return all;
    }

    std::string expression()
    {
        const std::string_view common = shape();
        const int width = 1 + below(3);
        const auto range = [&] {
            const int first = below(12);
            return fmt::format("{0:0{2}}-{1:0{2}}{3}", first, first + below(5), width, below(4) == 0 ? "/2" : "");
        };
        const auto bracket = [&] { return "[" + range() + (below(3) == 0 ? "," + range() : "") + "]"; };
        std::string text = fill(common, bracket);
        for (int more = below(3); more > 0; --more) {
            text += std::string_view(",!&^").at(static_cast<std::size_t>(below(4)));
            text += fill(common, bracket);
        }
        return text + ",last";
    }

private:
    std::mt19937 engine_{1}; // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
};

std::set<std::string> as_set(const Strings& names)
{
    return {names.begin(), names.end()};
}

} // namespace

TEST_CASE("node sets fold as ClusterShell's do, and expand back")
{
    Dice dice;
    std::vector<Strings> sets(400);
    Strings requests;
    for (Strings& names : sets) {
        names = dice.names();
        requests.push_back("-f " + join(names, ","));
    }
    const Strings answers = ask_nodeset(requests);
    for (std::size_t i = 0; i < sets.size(); ++i) {
        CAPTURE(requests[i]);
        CHECK(fold_nodeset(sets[i]) == answers[i]);
        CHECK(as_set(expand_nodeset(answers[i])) == as_set(sets[i]));
    }
}

TEST_CASE("node sets expand as ClusterShell's do")
{
    Dice dice;
    Strings requests(200);
    for (std::string& request : requests) {
        request = "-e " + dice.expression();
    }
    const Strings answers = ask_nodeset(requests);
    for (std::size_t i = 0; i < requests.size(); ++i) {
        CAPTURE(requests[i]);
        const auto names = split_words(answers[i]);
        CHECK(as_set(expand_nodeset(requests[i].substr(3))) == as_set({names.begin(), names.end()}));
    }
}

TEST_CASE("a node set expands in natural order, with digits beside its brackets")
{
    CHECK(expand_nodeset("n10, n[8-9]") == Strings{"n8", "n9", "n10"});
    CHECK(expand_nodeset("n0[8-9]0") == Strings{"n080", "n090"});
    CHECK(expand_nodeset("n[1-100000]").size() == largest_nodeset);
    CHECK(fold_nodeset({}).empty());
}

TEST_CASE("a malformed or huge node set is refused")
{
    for (const char* text :
         {"", "a,", "a[", "a]", "a[]", "a[2-1]", "a[1-2/0]", "a[01-100]", "a[x]", "a[1-[2]]", "a b", "@all", "a*",
          "n[0-100000]", "a[1-1000]b[1-1000]", "a[1-60000],b[1-60000]", "n[1-99999999999999999999]"}) {
        CAPTURE(text);
        CHECK_THROWS_AS(expand_nodeset(text), Error);
    }
}

} // namespace ra
