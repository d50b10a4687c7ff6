import java.nio.file.Files;
import java.nio.file.Path;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.Recording;

/** Records only events that are no samples, into waits.jfr. */
public class Waits {
    @Name("shop.Order")
    static class Order extends Event {
        String item;
    }

    static void nap() throws InterruptedException {
        Thread.sleep(20);
    }

    static void refuse() {
        try {
            throw new IllegalStateException("closed");
        } catch (IllegalStateException expected) {
            // Only the throw matters.
        }
    }

    static void order() throws Exception {
        Order event = new Order();
        event.item = "tea";
        event.begin();
        Files.writeString(Path.of("order.txt"), event.item);
        event.commit();
    }

    public static void main(String[] args) throws Exception {
        try (Recording recording = new Recording()) {
            for (String name : new String[] {"ThreadSleep", "JavaExceptionThrow", "FileWrite"}) {
                recording.enable("jdk." + name).withStackTrace().withoutThreshold();
            }
            recording.start();
            for (int i = 0; i < 5; i++) {
                nap();
                refuse();
                order();
            }
            recording.dump(Path.of("waits.jfr"));
        }
    }
}
