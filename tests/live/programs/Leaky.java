import java.lang.reflect.Field;

/** Takes native memory from compiled code, and keeps it. */
public class Leaky {
  static long keep(sun.misc.Unsafe memory, int bytes) {
    return memory.allocateMemory(bytes);
  }

  public static void main(String[] arguments) throws Exception {
    Field field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
    field.setAccessible(true);
    sun.misc.Unsafe memory = (sun.misc.Unsafe) field.get(null);
    for (int round = 0; round < 30000; round++) keep(memory, 1000 + round % 3000);
  }
}
