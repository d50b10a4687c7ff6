// Leaks 1,000 blocks of 96 bytes, amid a flood of others that two threads free from many stacks.
#include <string>
#include <thread>
#include <vector>

namespace shop
{

struct Receipt {
    char text[96];
};
Receipt *volatile last;

__attribute__((noinline)) void print_receipt()
{
    last = new Receipt;
}

// Each bit of the path chooses a call, so that there are thousands of stacks.
__attribute__((noinline)) void stock(std::vector<std::string> &shelf, unsigned path) // NOLINT
{
    if (path <= 1) {
        shelf.emplace_back(100, 'x');
    } else if (path % 2) {
        stock(shelf, path / 2);
        shelf.back()[0] = 'a';
    } else {
        stock(shelf, path / 2);
        shelf.back()[1] = 'b';
    }
}

void trade()
{
    for (int day = 0; day < 500; day++) {
        std::vector<std::string> shelf;
        for (unsigned item = 0; item < 200; item++)
            stock(shelf, 8192 + (static_cast<unsigned>(day) * 200 + item) % 8192);
        print_receipt();
    }
}

} // namespace shop

int main()
{
    std::thread other(shop::trade);
    shop::trade();
    other.join();
}
