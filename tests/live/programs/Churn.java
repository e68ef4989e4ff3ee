import java.lang.invoke.MethodHandles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.LongUnaryOperator;

/** Runs one copy of a class after another, and drops each, so that its code is freed. */
public class Churn {
  public static class Work implements LongUnaryOperator {
    public long applyAsLong(long x) {
      for (int i = 0; i < 1000; i++) x = x * 31 + (x >>> 7);
      return x;
    }
  }

  public static void main(String[] arguments) throws Exception {
    byte[] bytes = Files.readAllBytes(Path.of("Churn$Work.class"));
    long sum = 1;
    for (char generation = 'A'; generation <= 'H'; generation++) {
      String renamed = new String(bytes, "ISO-8859-1").replace("Churn$Work", "Generated" + generation);
      Class<?> copy = MethodHandles.lookup().defineHiddenClass(renamed.getBytes("ISO-8859-1"), true).lookupClass();
      LongUnaryOperator work = (LongUnaryOperator) copy.getConstructor().newInstance();
      long start = System.nanoTime();
      for (int call = 0; call < 100000; call++) sum = work.applyAsLong(sum);
      System.out.println(generation + " " + start + " " + System.nanoTime());
      copy = null;
      work = null;
      System.gc();
      Thread.sleep(100);
    }
  }
}
