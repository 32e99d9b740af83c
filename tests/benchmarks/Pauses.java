// Spins on the clock under so many frames, and prints the percentage of its time that it was kept from running.
//
//   java Pauses FRAMES SECONDS
public class Pauses {
  static double spin(double seconds) {
    long start = System.nanoTime(), paused = 0;
    for (long last = start; last - start < 1e9 * seconds;) {
      long now = System.nanoTime();
      // A longer gap is another program's turn.
      if (now - last > 2_000 && now - last < 1_000_000) paused += now - last;
      last = now;
    }
    return paused / (1e7 * seconds);
  }

  static double descend(int frames, double seconds) {
    return frames > 3 ? descend(frames - 1, seconds) + 0 : spin(seconds);
  }

  public static void main(String[] arguments) {
    int frames = Integer.parseInt(arguments[0]);
    descend(frames, 0.5);
    System.out.println(descend(frames, Double.parseDouble(arguments[1])));
  }
}
