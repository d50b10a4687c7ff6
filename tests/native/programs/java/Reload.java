import com.shop.Clock;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.function.LongUnaryOperator;

/**
 * Loads, runs and unloads one class after another, so that each gets the memory of an earlier one.
 * even() runs Plugin0, Plugin2 and so on, and odd() the others. Usage: Reload FOLDER_OF_CLASSES
 */
public class Reload extends ClassLoader {
    static long sink;

    static void run(byte[] bytes) throws Exception {
        Class<?> plugin = new Reload().defineClass(null, bytes, 0, bytes.length);
        LongUnaryOperator work = (LongUnaryOperator) plugin.getConstructor().newInstance();
        for (long end = Clock.milliseconds() + 150; Clock.milliseconds() < end;)
            sink = work.applyAsLong(sink);
    }

    static void even(byte[] bytes) throws Exception { run(bytes); }
    static void odd(byte[] bytes) throws Exception { run(bytes); }

    public static void main(String[] arguments) throws Exception {
        byte[] model = Files.readAllBytes(Paths.get(arguments[0], "PluginX.class"));
        for (int i = 0; i < 8; i++) {
            String text = new String(model, StandardCharsets.ISO_8859_1);
            byte[] bytes = text.replace("PluginX", "Plugin" + i).getBytes("ISO-8859-1");
            if (i % 2 == 0) even(bytes);
            else odd(bytes);
            System.gc();
            System.gc();
        }
    }
}
