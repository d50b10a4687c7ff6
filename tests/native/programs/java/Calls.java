import com.shop.Clock;

/**
 * Does little but call, so that samples fall in prologues, epilogues, adapters and stubs. The digit
 * in a method's name is its depth. Usage: Calls MILLISECONDS
 */
public class Calls {
    interface Shape { int at3(int n); }
    static class Dot implements Shape { public int at3(int n) { return at4(n) + 1; } }
    static class Box implements Shape { public int at3(int n) { return slow4(n, n, n) + 2; } }
    static class Arc implements Shape { public int at3(int n) { return copy4(n) + 3; } }
    static class Cut implements Shape { public int at3(int n) { return native4(n) + 4; } }

    static final Shape[] SHAPES = {new Dot(), new Box(), new Arc(), new Cut()};
    static final int[] FROM = new int[256], TO = new int[256];
    static int sink;

    static int at5(int n) { return (int) (1e9 / (n + 3) / (n + 5)); } // slow enough to be sampled
    static int at4(int n) { return at5(n) + 1; }
    static int slow4(int a, long b, int c) { int d = a + c, e = d + 1; return at5(e); }
    static int copy4(int n) { System.arraycopy(FROM, 0, TO, 0, n & 255); return n; }
    static int native4(int n) { return Thread.holdsLock(FROM) ? 0 : (int) System.nanoTime(); }
    static int at2(int n) { return SHAPES[n & 3].at3(n); }
    static int slow2(int n) { return SHAPES[n & 3].at3(n); }

    static void at1() {
        for (int i = 0; i < 1000; i++) sink += at2(i) + slow2(i);
    }

    public static void main(String[] arguments) {
        long end = Clock.milliseconds() + Long.parseLong(arguments[0]);
        while (Clock.milliseconds() < end) at1();
    }
}
