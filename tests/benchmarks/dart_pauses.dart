// Spins on the clock under so many frames, and prints the percentage of its time that it was kept from running.
//
//   dart dart_pauses.dart FRAMES SECONDS
double spin(double seconds) {
  final clock = Stopwatch()..start();
  final microsecond = clock.frequency ~/ 1000000;
  var paused = 0;
  for (var last = 0; last < clock.frequency * seconds;) {
    final now = clock.elapsedTicks;
    // A longer gap is another program's turn.
    if (now - last > 2 * microsecond && now - last < 1000 * microsecond) paused += now - last;
    last = now;
  }
  return 100 * paused / (clock.frequency * seconds);
}

// Dart's own frames at the root are five.
@pragma('vm:never-inline')
double descend(int frames, double seconds) =>
    frames > 8 ? descend(frames - 1, seconds) + 0 : spin(seconds);

void main(List<String> arguments) {
  final frames = int.parse(arguments[0]);
  descend(frames, 0.3);
  print(descend(frames, double.parse(arguments[1])));
}
