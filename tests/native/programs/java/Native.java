/** Calls C, which calls Java again. Usage: Native LIBRARY spin|nap|scribble */
public class Native {
    static long sink;

    static native void spin();
    static native void nap();
    static native void scribble(int seed);

    static void calledBack() {
        for (int i = 0; i < 2000000; i++) sink = sink * 31 + i;
    }

    static int descend(int depth, int seed) {
        if (depth > 0) return descend(depth - 1, seed) + 1;
        if (seed > 0) scribble(seed);
        return 0;
    }

    public static void main(String[] arguments) {
        System.load(arguments[0]);
        System.out.println("ready");
        if (arguments[1].equals("spin")) spin();
        if (arguments[1].equals("nap")) nap();
        for (int seed = 1; arguments[1].equals("scribble") && seed <= 4; seed++) {
            for (int i = 0; i < 20000; i++) sink += descend(10, 0); // so that it is compiled
            descend(10, seed);
        }
    }
}
