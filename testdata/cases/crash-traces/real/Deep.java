import sun.misc.Unsafe;
public class Deep {
  static final Unsafe U = Crash.U;
  static int count;
  static void poke(long p) { U.putLong(p, 1); }
  static void first(long p) {
    poke(p);
  }
  static void second() {
    count++;
  }
  static void outer(long p) {
    first(p);
    second();
  }
  public static void main(String[] a) {
    long p = U.allocateMemory(8);
    for (int i = 0; i < 50000; i++) outer(p);
    outer(16);
  }
}
