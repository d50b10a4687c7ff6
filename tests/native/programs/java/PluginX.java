/** What Reload loads under many names. */
public class PluginX implements java.util.function.LongUnaryOperator {
    public long applyAsLong(long seed) {
        for (long i = 0; i < 20000; i++) seed = seed * 31 + (seed >>> 7) + 1;
        return seed;
    }
}
