// Known answer: hotAlpha (isolate alpha only) : hotBeta (isolate beta only) = 3:1 CPU; only beta allocates (churn -> GC); both yield to the event loop each round (beta waits 40 x 25 ms).
import 'dart:developer';
import 'dart:ffi';
import 'dart:io';
import 'dart:isolate';

const rounds = 40, unit = 8000000;
// The helper threads of Dart 2.17 leave little of each collection to the isolate.
final allocations = Platform.version.startsWith('2.17') ? 900000 : 150000;

@pragma('vm:never-inline')
int hotAlpha(int n) {
  var x = 1;
  for (var i = 0; i < n; i++) x = (x * 1664525 + 1013904223) ^ (x >> 7);
  return x;
}

@pragma('vm:never-inline')
int hotBeta(int n) {
  var x = 2;
  for (var i = 0; i < n; i++) x = (x * 1664525 + 1013904223) ^ (x >> 7);
  return x;
}

@pragma('vm:never-inline')
void churn(List<Object?> ring) {
  for (var i = 0; i < allocations; i++) ring[i % ring.length] = [i, i + 1];
}

// Ground truth: this thread's CPU clock. Equal loops need not be equally fast in an AOT snapshot.
final libc = DynamicLibrary.process();
final timespec = libc.lookupFunction<Pointer<Int64> Function(IntPtr), Pointer<Int64> Function(int)>('malloc')(16);
final clockGettime = libc.lookupFunction<Int32 Function(Int32, Pointer<Int64>), int Function(int, Pointer<Int64>)>('clock_gettime');
int cpuUs() {
  const threadCpuClock = 3;
  clockGettime(threadCpuClock, timespec);
  return timespec[0] * 1000000 + timespec[1] ~/ 1000;
}

String tid() => Link('/proc/thread-self').targetSync().split('/').last;

Future<void> runIsolate(String role) async {
  final ring = List<Object?>.filled(50000, null);
  final tids = <String>[];
  final start = Timeline.now;
  var sum = 0, hotUs = 0;
  for (var r = 0; r < rounds; r++) {
    tids.add(tid()); // Ground truth: which OS thread ran this round.
    final before = cpuUs();
    for (var k = 0; k < 100; k++) {
      sum ^= role == 'alpha' ? hotAlpha(3 * unit ~/ 100) : hotBeta(unit ~/ 100);
    }
    hotUs += cpuUs() - before;
    if (role == 'beta') churn(ring);
    await Future<void>.delayed(Duration(milliseconds: role == 'beta' ? 25 : 5));
  }
  var moves = 0;
  for (var i = 1; i < tids.length; i++) if (tids[i] != tids[i - 1]) moves++;
  final comm = File('/proc/thread-self/comm').readAsStringSync().trim();
  print('$role hotCpuMs:${hotUs ~/ 1000} pid=$pid comm=$comm tids=${tids.toSet()} moves=$moves startUs=$start sum=$sum');
}

Future<void> main() async {
  final exited = ReceivePort();
  for (final role in ['alpha', 'beta'])
    await Isolate.spawn(runIsolate, role, debugName: role, onExit: exited.sendPort);
  await exited.take(2).length;
}
