using System.Runtime.CompilerServices;

public static class Hot {
  [MethodImpl(MethodImplOptions.NoInlining)]
  static int HotLoop(int turns) {
    int state = 1;
    for (int turn = 0; turn < turns; turn++) state = state * 31 + turn;
    return state;
  }

  public static void Main() {
    int total = 0;
    for (int round = 0; round < 500; round++) total ^= HotLoop(20000);
    System.Console.WriteLine(total);
  }
}
