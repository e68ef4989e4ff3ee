import javax.tools.ToolProvider;

/** java Javac ROUNDS FILE...: runs the Java compiler on the files, again and again. */
public class Javac {
  public static void main(String[] arguments) {
    int rounds = Integer.parseInt(arguments[0]);
    arguments[0] = "-proc:none";
    for (int round = 0; round < rounds; round++) {
      ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments);
    }
  }
}
