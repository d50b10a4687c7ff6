package com.shop;

/** A fixed amount of work, for comparing runs. Usage: Shop ROUNDS_OF_DISCOUNT */
public class Shop {
    static long sink;

    static void price() {
        for (long i = 0; i < 3000; i++) sink = sink * 6364136223846793005L + (sink >>> 17) + 1;
    }

    static void discount(long rounds) {
        for (long i = 0; i < rounds; i++) sink = sink * 6364136223846793005L + (sink >>> 17) + 1;
    }

    public static void main(String[] arguments) {
        long rounds = Long.parseLong(arguments[0]);
        for (int i = 0; i < 50000; i++) {
            price();
            discount(rounds);
        }
    }
}
