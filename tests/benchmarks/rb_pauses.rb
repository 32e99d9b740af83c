# As py_pauses.py: ruby rb_pauses.rb FRAMES SECONDS
def frame2(seconds)
  start = last = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  paused = 0.0
  while last - start < seconds
    now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
    paused += now - last if now - last > 2e-6 && now - last < 3e-3
    last = now
  end
  100 * paused / seconds
end

(3..Integer(ARGV[0])).each { |depth| eval("def frame#{depth}(seconds) = frame#{depth - 1}(seconds)") }
send("frame#{ARGV[0]}", 0.5)
puts send("frame#{ARGV[0]}", Float(ARGV[1]))
$stdout.flush
