/** Runs its arguments as a command, as a build tool runs its tests. */
public class Parent {
    public static void main(String[] arguments) throws Exception {
        System.exit(new ProcessBuilder(arguments).inheritIO().start().waitFor());
    }
}
