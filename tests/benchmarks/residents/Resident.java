import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Arrays;

/** Waits, and works for a few milliseconds for each line of its input. */
public class Resident {
  static int fib(int n) {
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
  }

  static void handle() {
    String[] texts = new String[400];
    for (int key = 0; key < texts.length; key++) texts[key] = String.valueOf(fib(17) * key);
    Arrays.sort(texts);
  }

  public static void main(String[] arguments) throws IOException {
    System.out.println("ready");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    while (input.readLine() != null) handle();
  }
}
