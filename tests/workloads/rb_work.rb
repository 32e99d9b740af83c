# Known answers: ruby rb_work.rb MODE SECONDS. py_work.py says what the first four modes do.
SECONDS = Float(ARGV[1])

def now(clock = Process::CLOCK_MONOTONIC) = Process.clock_gettime(clock)

def turns
  stop = now + SECONDS
  yield while now < stop
end

def spin(n)
  x = 1
  x = (x * 1_664_525 + 1_013_904_223) & 0xFFFFFFF while (n -= 1) > 0 # hot
  x
end

def heavy = spin(90_000) + 0
def light = spin(30_000) + 0

def split
  spent = [0, 0]
  turns do
    start = now(Process::CLOCK_THREAD_CPUTIME_ID)
    heavy
    middle = now(Process::CLOCK_THREAD_CPUTIME_ID)
    light
    spent = [spent[0] + middle - start, spent[1] + now(Process::CLOCK_THREAD_CPUTIME_ID) - middle]
  end
  puts "heavy #{spent[0] / spent.sum}"
end

def ping(depth) = depth > 1 ? pong(depth - 1) : bottom
def pong(depth) = depth > 1 ? ping(depth - 1) : bottom

def bottom
  turns { spin(10_000) }
  sleep(Float(ARGV[2])) if ARGV[2]
end

def deep = ping(1000)

def jobs
  7.times { |kind| eval("def via_#{kind}(job, name) = job.send(name)") }
  number = 0
  turns do
    name = format("job_%d_%03d", (number += 1) % 7, number % 1000)
    job = Object.new
    job.instance_eval("def #{name}; i = 0; i += 1 while i < 30_000; end")
    send("via_#{number % 7}", job, name)
    GC.start(full_mark: false) if number % 3 == 0
  end
end

def probe
  calls = caller_locations.reverse.map { |call| "#{call.label}:#{call.lineno}" }
  $stderr.syswrite("view #{calls.join(';')}\n")
  stop = now(Process::CLOCK_THREAD_CPUTIME_ID) + 0.003
  nil while now(Process::CLOCK_THREAD_CPUTIME_ID) < stop
end

# Runs RubyGems and OptionParser, and now and then prints Ruby's own view of the stack.
def views
  lines = 0
  TracePoint.new(:line) { probe if (lines += 1) % 97 == 0 && lines < 30_000 }.enable do
    require "optparse"
    require "rubygems/gem_runner"
    Gem::GemRunner.new.run(%w[list --local])
  end
  # A method's class is read a moment after its first sample.
  sleep 0.2
end

module Farm
  class Mill
    def grind = [1].each { [2].map { spin(30_000) } }
    def self.build = spin(30_000) + 0
  end
end

def in_fiber = spin(30_000) + 0
def in_thread = turns { spin(30_000) }

# Blocks, a class's methods, a fiber and a thread.
def kinds
  fiber = Fiber.new { loop { Fiber.yield(in_fiber) } }
  thread = Thread.new { in_thread }
  turns do
    Farm::Mill.new.grind
    Farm::Mill.build
    fiber.resume
  end
  thread.join
end

def in_named = turns { spin(30_000) }
def in_unnamed = turns { spin(30_000) }

def ractors
  Warning[:experimental] = false
  others = [Ractor.new(name: "alpha") { in_named }, Ractor.new { in_unnamed }]
  turns { heavy }
  others.each { |ractor| ractor.respond_to?(:join) ? ractor.join : ractor.take }
end

User, Order = Array.new(2) { Class.new { def save = "a".match(/a/) && spin(30_000) } }

# One `def` serves two classes, files take each other's addresses, and all that is in a child.
def namesakes
  Process.wait(fork do
    turns do
      [User, Order].each { |model| model.new.save }
      %w[a b].each do |page|
        Object.new.instance_eval("def render = spin(30_000) + 0; render", "#{page}.erb")
        GC.start(full_mark: false)
      end
    end
  end)
end

def still = turns { spin(100_000) }

send(ARGV[0])
