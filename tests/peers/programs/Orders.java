import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** Works, allocates and contends for a lock in two threads, deep down if given a depth. */
public class Orders {
    static final Object lock = new Object();
    static volatile long sink;

    static void price(IntUnaryOperator rule) {
        List<long[]> lines = new ArrayList<>();
        for (int i = 0; i < 20000; i++) {
            sink += rule.applyAsInt(i);
            if (i % 100 == 0) lines.add(new long[1000]);
        }
        synchronized (lock) {
            for (int i = 0; i < 2000000; i++) sink += lines.size();
        }
    }

    static void serve(int depth) {
        if (depth > 0) {
            serve(depth - 1);
            return;
        }
        for (long end = System.nanoTime() + 1_000_000_000L; System.nanoTime() < end; ) price(n -> n % 7);
    }

    public static void main(String[] arguments) throws InterruptedException {
        Thread other = new Thread(() -> serve(0), "till");
        other.start();
        serve(Integer.parseInt(arguments[0]));
        other.join();
    }
}
