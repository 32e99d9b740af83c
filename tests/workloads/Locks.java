import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** The thread "waiter" waits for a lock and for a monitor, which "holder" has. */
public final class Locks {
  private static final int ROUNDS = 50;
  private static final long HOLD_NANOS = 20_000_000;
  private static final ReentrantLock lock = new ReentrantLock();
  private static final Object monitor = new Object();
  private static final Semaphore held = new Semaphore(0);
  private static final Semaphore passed = new Semaphore(0);

  private Locks() {}

  private static void linger() {
    held.release();
    long end = System.nanoTime() + HOLD_NANOS;
    while (System.nanoTime() < end) {
      LockSupport.parkNanos(end - System.nanoTime());
    }
  }

  static void holdLock() {
    lock.lock();
    linger();
    lock.unlock();
  }

  static void holdMonitor() {
    synchronized (monitor) {
      linger();
    }
  }

  static void wantLock() {
    lock.lock();
    lock.unlock();
  }

  static void wantMonitor() {
    synchronized (monitor) {
      passed.release();
    }
  }

  private static void hold() {
    for (int i = 0; i < ROUNDS; ++i) {
      holdLock();
      passed.acquireUninterruptibly();
      holdMonitor();
      passed.acquireUninterruptibly();
    }
  }

  private static void want() {
    for (int i = 0; i < ROUNDS; ++i) {
      held.acquireUninterruptibly();
      wantLock();
      passed.release();
      held.acquireUninterruptibly();
      wantMonitor();
    }
  }

  public static void main(String[] arguments) throws InterruptedException {
    // A profiler needs a moment to learn a new JVM.
    Thread.sleep(300);
    new Thread(Locks::hold, "holder").start();
    new Thread(Locks::want, "waiter").start();
  }
}
