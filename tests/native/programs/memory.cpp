// A leak of 20 MB in small blocks, a peak of 60 MB, and 400 MB of churn.
#include <cstring>
#include <memory>
#include <thread>
#include <vector>

#define STEP [[gnu::noinline]] static

struct alignas(64) Line {
    char bytes[1024];
};

static void *volatile sink;

STEP void leak()
{
    sink = new char[1000];
    sink = nullptr;
}

STEP void churn()
{
    for (int i = 0; i < 5; i++) {
        std::unique_ptr<char[]> scratch(new char[4000]);
        sink = scratch.get();
    }
}

STEP void spike()
{
    static Line *lines[60000];
    for (Line *&line : lines)
        sink = line = new Line;
    for (Line *line : lines)
        delete line;
}

int main()
{
    std::thread(spike).join();
    for (int i = 0; i < 20000; i++) {
        leak();
        churn();
    }
}
