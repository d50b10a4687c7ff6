// It does little but allocate: it builds and drops maps of short strings.
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <map>
#include <string>

// Prints its own CPU time in seconds.
int main(int argc, char **argv)
{
    long allocations = argc > 1 ? strtol(argv[1], nullptr, 10) : 0;
    const int entries = 1000;
    for (long made = 0; made < allocations; made += 2 * entries) {
        std::map<int, std::string> record;
        for (int i = 0; i < entries; i++)
            record.emplace(i * 7919 % entries, std::string(20 + i % 80, 'x'));
    }
    printf("%f\n", double(clock()) / CLOCKS_PER_SEC);
}
