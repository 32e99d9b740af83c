// One job of `dart_work.dart churn`. It prints its name, and when it ran.
import 'dart:developer';

@pragma('vm:never-inline')
int job00000(int x) {
  for (var i = 0; i < 20000; i++) x = (x * 1664525 + 1013904223) ^ (x >> 7);
  return x;
}

void main(List<String> arguments) {
  final begin = Timeline.now;
  for (var x = 1; Timeline.now - begin < 30000;) x = job00000(x);
  print('${arguments[0]} ${1000 * begin} ${1000 * (Timeline.now + 1)}');
}
