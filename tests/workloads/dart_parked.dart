// Known answer: the isolate "parked" has nothing to do for the last second of the program.
//
//   dart dart_parked.dart [exit]
import 'dart:io';
import 'dart:isolate';

void park(SendPort ready) => ready.send(ReceivePort().sendPort);

Future<void> main(List<String> arguments) async {
  final life = Stopwatch()..start();
  final ready = ReceivePort();
  await Isolate.spawn(park, ready.sendPort, debugName: 'parked');
  await ready.first;
  await Future<void>.delayed(const Duration(seconds: 1));
  print('main-life ${life.elapsedMicroseconds / 1e6}');
  if (arguments.contains('exit')) exit(0);
}
