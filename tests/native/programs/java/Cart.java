package com.shop;

/** Spends three parts of its time in total() and one in tax(). Usage: Cart MILLISECONDS */
public class Cart {
    static long sink;

    static long mix(long seed, long rounds) {
        for (long i = 0; i < rounds; i++) seed = seed * 6364136223846793005L + (seed >>> 17); // mix
        return seed;
    }

    static long total(long seed) {
        return mix(seed, 3000); // total
    }

    static long tax(long seed) {
        return mix(seed, 1000); // tax
    }

    static void checkout() {
        sink = total(sink + 1); // checkout
        sink = tax(sink + 1);
    }

    public static void main(String[] arguments) {
        long end = Clock.milliseconds() + Long.parseLong(arguments[0]);
        System.out.println("ready");
        while (Clock.milliseconds() < end) {
            for (int i = 0; i < 500; i++) checkout(); // main
        }
    }
}
