// Programs with known answers, for the reader of Dart. Dart 2.17 runs them too.
//
//   dart dart_work.dart inlined|isolates|crowd|churn|deep|wall|still SECONDS [JOB.dill]
import 'dart:convert';
import 'dart:developer';
import 'dart:io';
import 'dart:isolate';

int end = 0;
// A loop of a constant length would have no check, and so no position in compiled code.
final int unit = 1000 + pid ~/ (1 << 30);

class Mill {
  int value = 1;
  final ring = List<Object?>.filled(50000, null);

  // `heavy` does three times the work of `_light`, and both are inlined.
  @pragma('vm:prefer-inline')
  int heavy(int x, int unit) {
    for (var i = 0; i < 3 * unit; i++) x = (x * 1664525 + 1013904223) ^ (x >> 7); // hot: heavy
    return x;
  }

  @pragma('vm:prefer-inline')
  int _light(int x, int unit) {
    for (var i = 0; i < unit; i++) x = (x * 1664525 + 1013904223) ^ (x >> 7);
    return x;
  }

  @pragma('vm:never-inline')
  void both() {
    for (var i = 0; i < 20; i++) value = _light(heavy(value, unit), unit); // hot: both
  }

  // The stubs that it calls have no frames.
  @pragma('vm:never-inline')
  void fill() {
    for (var i = 0; i < 2000; i++) ring[(value++ * 7919) % ring.length] = [i];
  }
}

@pragma('vm:never-inline')
void spin() {
  final mill = Mill();
  final grinding = UserTag('grinding \u03b1'), filling = UserTag('filling');
  while (Timeline.now < end) {
    grinding.makeCurrent();
    mill.both();
    filling.makeCurrent();
    mill.fill();
  }
  UserTag.defaultTag.makeCurrent();
}

// Each prints its name, and when it ran.
void brief(SendPort done) {
  final begin = Timeline.now;
  end = begin + 8000;
  spin();
  done.send('${Isolate.current.debugName} ${1000 * begin} ${1000 * (Timeline.now + 1)}');
}

// More isolates than the VM has threads for, each of which keeps to one function.
Future<void> inCrowd(bool isHeavy) async {
  for (var x = 1;; await Future<void>.delayed(pause)) x = isHeavy ? odd(x) : even(x);
}

@pragma('vm:never-inline')
int odd(int x) => mill.heavy(x, 100 * unit);

@pragma('vm:never-inline')
int even(int x) => mill._light(x, 100 * unit);

final mill = Mill();
const pause = Duration(milliseconds: 15);

// Each job is a program with the same code under another name. Its heap is freed before the next
// starts, which so gets its addresses.
Future<void> churn(String program, int number, ReceivePort exited) async {
  final name = 'job${'$number'.padLeft(5, '0')}';
  final file = File('$program.$name.dill');
  final bytes = latin1.decode(File(program).readAsBytesSync());
  file.writeAsBytesSync(latin1.encode(bytes.replaceAll('job00000', name)));
  await Isolate.spawnUri(file.absolute.uri, [name], null, onExit: exited.sendPort);
  await exited.first;
  file.deleteSync();
}

@pragma('vm:never-inline')
int descend(int depth) {
  if (depth == 0) spin();
  return depth == 0 ? 0 : descend(depth - 1) + 1;
}

@pragma('vm:never-inline')
void block() {
  stdout.writeln('blocks');
  sleep(Duration(microseconds: end - Timeline.now));
}

@pragma('vm:never-inline')
void still(Mill mill) {
  UserTag('still').makeCurrent();
  while (end != 0) mill.both();
}

Future<void> main(List<String> arguments) async {
  end = Timeline.now + (1e6 * double.parse(arguments[1])).round();
  final mode = arguments[0];
  if (mode == 'inlined') spin();
  if (mode == 'deep') descend(1000);
  if (mode == 'wall') block();
  if (mode == 'still') still(Mill());
  if (mode == 'crowd') {
    for (var i = 0; i < 40; i++)
      await Isolate.spawn(inCrowd, i.isOdd, debugName: i.isOdd ? 'odd' : 'even');
    print('crowded');
    await Future<void>.delayed(Duration(microseconds: end - Timeline.now));
  }
  for (var number = 1; Timeline.now < end; number++) {
    final port = ReceivePort();
    if (mode == 'churn') {
      await churn(arguments[2], number, port);
    } else {
      await Isolate.spawn(brief, port.sendPort, debugName: 'an isolate with the number $number');
      print(await port.first);
    }
  }
}
