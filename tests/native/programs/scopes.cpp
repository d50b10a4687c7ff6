// Inlined functions of internal linkage, to which g++ gives no mangled name.
#define INLINED __attribute__((always_inline))

static volatile unsigned long sink;

static inline INLINED void spin(unsigned long rounds)
{
    for (unsigned long i = 0; i < rounds; i++)
        sink = sink + i;
}

namespace oven
{
static inline INLINED void warm(unsigned long rounds)
{
    spin(rounds);
}
} // namespace oven

namespace
{
struct Fridge {
    void warm(unsigned long rounds) const;
};

inline INLINED void Fridge::warm(unsigned long rounds) const
{
    spin(rounds);
}
} // namespace

namespace kitchen
{
__attribute__((noinline)) void cook(unsigned long rounds);

void cook(unsigned long rounds)
{
    oven::warm(rounds);
    Fridge().warm(rounds);
    auto stir = [&]() INLINED { spin(rounds); };
    stir();
    if (rounds > 1) {
        auto whisk = [&]() INLINED { spin(rounds); };
        whisk();
    }
}
} // namespace kitchen

int main(int argc, char **)
{
    kitchen::cook(100000000UL * static_cast<unsigned long>(argc));
}
