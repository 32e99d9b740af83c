# Waits, and works for a few milliseconds for each line of its input.
def fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)

def handle = (1..200).map { |key| (fib(12) * key).to_s }.sort

$stdout.sync = true
puts 'ready'
$stdin.each_line { handle }
