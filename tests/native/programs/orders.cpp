// Sorts and sums orders, through templates, lambdas and the standard library.
#include <algorithm>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

namespace shop
{

struct Order {
    std::string customer;
    long cents;
};

template <typename Key> class Ledger
{
  public:
    __attribute__((noinline)) void add(const Key &key, long cents)
    {
        totals_[key] += cents;
    }
    std::size_t size() const
    {
        return totals_.size();
    }

  private:
    std::map<Key, long> totals_;
};

__attribute__((noinline)) static std::size_t settle(long round)
{
    std::vector<Order> orders;
    orders.reserve(20000);
    for (long i = 0; i < 20000; i++)
        orders.push_back({"customer number " + std::to_string(i * 7919 % 997), i * round % 1009});
    std::sort(orders.begin(), orders.end(),
              [](const Order &a, const Order &b) { return a.cents < b.cents; });
    Ledger<std::string> ledger;
    for (const Order &order : orders)
        ledger.add(order.customer, order.cents);
    return ledger.size();
}

} // namespace shop

int main(int argc, char **argv)
{
    std::size_t customers = 0;
    for (long round = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 40; round > 0; round--)
        customers += shop::settle(round);
    return customers == 0 ? 1 : 0;
}
