/** Works in one loop without a safepoint, and says when that has been compiled. */
public class Warm {
  static long total;

  static void note(long value) { total += value; }

  static void afterwards(long value) { note(value); }

  static void work() {
    long x = total;
    for (int i = 0; i < 900; i++) x = (x * 31 + i) ^ (x >>> 7);
    afterwards(x);
  }

  public static void main(String[] arguments) {
    for (long round = 0; ; round++) {
      work();
      if (round == 300_000) System.out.println("ready");
    }
  }
}
