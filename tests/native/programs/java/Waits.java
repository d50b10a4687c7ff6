import java.util.concurrent.locks.LockSupport;

/** Has a thread in each kind of wait, until its input ends. */
public class Waits {
    static final Object LOCK = new Object();

    static void sleeps() throws Exception { Thread.sleep(1000000); }
    static void parks() { while (true) LockSupport.park(); }
    static void waits() throws Exception { synchronized (LOCK) { while (true) LOCK.wait(); } }
    static void reads() throws Exception { System.in.read(); }

    interface Wait { void run() throws Exception; }

    static void start(String name, Wait wait) throws Exception {
        Thread thread = new Thread(() -> {
            try {
                wait.run();
            } catch (Exception error) {
                throw new IllegalStateException(error);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
        while (thread.getState() == Thread.State.RUNNABLE) Thread.sleep(1);
    }

    public static void main(String[] arguments) throws Exception {
        start("sleeps", Waits::sleeps);
        start("parks", Waits::parks);
        start("waits", Waits::waits);
        System.out.println("ready");
        reads();
    }
}
