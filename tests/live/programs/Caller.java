import java.nio.file.*;

/** Prints the line from which `call` calls, as the JVM's own stack trace has it. */
public class Caller {
  static void print() {
    System.out.println(new Throwable().getStackTrace()[1].getLineNumber());
  }

  static void call() {
    print();
  }

  public static void main(String[] arguments) throws Exception {
    call();
    // The agent hears of compiled code a little later.
    Path ranges = Path.of("jit-" + ProcessHandle.current().pid() + ".ranges");
    while (!Files.readString(ranges).contains("Caller.call()")) Thread.sleep(10);
  }
}
