public class Hot {
  static int hotLoop(int turns) {
    int state = 1;
    for (int turn = 0; turn < turns; turn++) state = state * 31 + turn;
    return state;
  }

  public static void main(String[] arguments) {
    int total = 0;
    for (int round = 0; round < 1000; round++) total ^= hotLoop(20000);
    System.out.println(total);
  }
}
