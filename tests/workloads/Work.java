// Programs with known answers, for the reader of HotSpot.
//
//   java Work inlined|tiers|churn|deoptimized|virtual|deep|wall|still SECONDS
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntUnaryOperator;
import java.util.zip.Deflater;

public class Work {
  static volatile int sink;
  static long end;

  static boolean goesOn() { return System.nanoTime() < end; }

  // `heavy` does three times the work of `light`, and both are inlined.
  static int heavy(int x) {
    for (int i = 0; i < 300; i++) x = (x * 1664525 + 1013904223) ^ (x >>> 7);
    return x;
  }

  static int light(int x) {
    for (int i = 0; i < 100; i++) x = (x * 1664525 + 1013904223) ^ (x >>> 7);
    return x;
  }

  static int both(int x) {
    for (int i = 0; i < 100; i++) x = light(heavy(x));
    return x;
  }

  // The tests keep each of these in the tier of its name.
  static int interpreted(int x) {
    for (int i = 0; i < 20_000; i++) x = (x * 1664525 + 1013904223) ^ (x >>> 7); // hot: interpreted
    return compiled(x);
  }

  static int compiled(int x) {
    for (int i = 0; i < 400_000; i++) x = (x * 1664525 + 1013904223) ^ (x >>> 7); // hot: compiled
    return x + deflate();
  }

  static final byte[] INPUT = new byte[30_000], OUTPUT = new byte[60_000];

  static int deflate() {
    Deflater deflater = new Deflater();
    deflater.setInput(INPUT);
    deflater.finish();
    int size = deflater.deflate(OUTPUT); // hot: native
    deflater.end();
    // The VM's own code calls this back.
    return size + StackWalker.getInstance().walk(frames -> calledBack(size));
  }

  static int calledBack(int x) {
    for (int i = 0; i < 200_000; i++) x = (x * 1664525 + 1013904223) ^ (x >>> 7);
    return x;
  }

  public static class Job implements IntUnaryOperator {
    @Override public int applyAsInt(int x) { return job00000(x); }

    static int job00000(int x) {
      for (int i = 0; i < 20_000; i++) x = (x * 1664525 + 1013904223) ^ (x >>> 7);
      return x;
    }
  }

  static class Loader extends ClassLoader {
    Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
  }

  // Each job has the same code under another name, and is unloaded before the next, which so gets
  // its addresses. It prints which ran when.
  static void churn() throws Exception {
    String bytes = new String(
        Work.class.getResourceAsStream("Work$Job.class").readAllBytes(), StandardCharsets.ISO_8859_1);
    for (int number = 1; goesOn(); number++) {
      String name = String.format("job%05d", number);
      long begin = System.nanoTime();
      runJob(bytes.replace("job00000", name).getBytes(StandardCharsets.ISO_8859_1), begin);
      System.out.println(name + " " + begin + " " + System.nanoTime());
      System.gc();
    }
  }

  static void runJob(byte[] bytes, long begin) throws Exception {
    IntUnaryOperator job =
        (IntUnaryOperator) new Loader().define(bytes).getDeclaredConstructor().newInstance();
    while (System.nanoTime() - begin < 30_000_000) sink = job.applyAsInt(sink);
  }

  static class Shape { int sides() { return 0; } }
  public static class Square extends Shape { @Override int sides() { return 4; } }
  static Shape shape = new Shape();

  // Its compiled code takes for granted that Shape has no subclass, until its callee loads one.
  static int assumes(boolean isLast) throws Exception {
    return shape.sides() + breaks(isLast) + shape.sides(); // hot: deoptimized
  }

  static int breaks(boolean isLast) throws Exception {
    if (!isLast) return 1;
    Class.forName("Work$Square").getDeclaredConstructor().newInstance();
    return spin();
  }

  static int spin() {
    while (goesOn()) sink = both(sink);
    return sink;
  }

  static int descend(int depth, Runnable atBottom) {
    if (depth == 0) atBottom.run();
    return depth == 0 ? 0 : descend(depth - 1, atBottom) + 1;
  }

  static void virtual() throws Exception {
    Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);
    Runnable whole = () -> { while (goesOn()) sink = heavy(both(sink)); };
    Runnable parks = () -> {
      while (goesOn()) {
        LockSupport.parkNanos(1000);
        sink = calledBack(sink);
      }
    };
    Thread first = (Thread) start.invoke(null, (Runnable) () -> descend(300, parks));
    ((Thread) start.invoke(null, whole)).join();
    first.join();
  }

  static void block() throws InterruptedException { nap\ud835\udc65(); }

  static void nap\ud835\udc65() throws InterruptedException { Thread.sleep(1000); }

  static int still(int x) {
    while (true) x = light(x); // hot: still
  }

  static void run(String mode) throws Exception {
    switch (mode) {
      case "inlined": spin(); break;
      case "tiers": while (goesOn()) sink = interpreted(sink); break;
      case "churn": churn(); break;
      case "deoptimized":
        for (int i = 0; i <= 200_000; i++) sink = assumes(i == 200_000);
        break;
      case "virtual": virtual(); break;
      case "deep": descend(1000, Work::spin); break;
      case "wall": block(); break;
      default: sink = still(sink);
    }
  }

  public static void main(String[] arguments) throws Exception {
    new Random(1).nextBytes(INPUT);
    end = System.nanoTime() + (long) (1e9 * Double.parseDouble(arguments[1]));
    Thread worker = new Thread(() -> {
      try {
        run(arguments[0]);
      } catch (Exception failure) {
        throw new IllegalStateException(failure);
      }
    }, "a worker with a long name, \u03b1");
    worker.start();
    worker.join();
  }
}
