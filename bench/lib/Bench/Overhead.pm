package Bench::Overhead;

# What instructions do not show: system calls, allocations and wake-ups.

use v5.36;

use File::Temp ();
use List::Util qw(sum0);

use APF::System      qw(read_file);
use Bench::Callgrind qw(calls);
use Bench::Replay    qw(profile replay $REQUESTS);
use Bench::Report    qw(check figure table verdict);
use Bench::Setup     qw(nginx tenant_zone);

my $SETTLE_SECONDS = 1;
my $IDLE_SECONDS   = $ENV{BENCH_SECONDS} // 12;

# A pool gets its blocks from posix_memalign().
my $HEAP = qr/malloc|calloc|realloc|mmap/;
my $POOL = qr/posix_memalign/;

sub _system_calls ($name) {
    my $log = File::Temp->new;

    # With -D, the process that is started and stopped is nginx itself.
    replay($name, qw(strace -D -o), "$log");

    my (undef, $measured) = split m{GET /-/pid}, read_file("$log");
    my $count = ($measured // q{}) =~ tr/\n//;

    check($count >= 2 * $REQUESTS, "strace missed the requests of $name");

    return $count;
}

sub _heap_calls ($name) {
    return calls(profile($name), $HEAP);
}

sub _pool_blocks ($name) {
    my $count = calls(profile($name), $POOL);

    check($count >= $REQUESTS, "callgrind missed the pools of $name");

    return $count;
}

sub _context_switches (@pids) {
    return sum0 map { read_file($_) =~ /ctxt_switches:\s+(\d+)/g }
        map { glob "/proc/$_/task/*/status" } @pids;
}

# Requests have waited before, so that a timer left running would show.
sub _wake_ups () {
    my $nginx = nginx(
        workers => 2,
        http    => tenant_zone(1),
        server  => 'apf api;'
    )->start;

    my @responses = map { $nginx->request(q{/}) } 1 .. 20;

    $nginx->backend->wait_for_held(1);
    $nginx->backend->serve;
    check($_->wait_for_end->status == 200, 'a waiter was refused')
        for @responses;
    sleep $SETTLE_SECONDS;

    my @pids   = ($nginx->pid, $nginx->workers);
    my $before = _context_switches(@pids);

    check($before, 'the kernel counts no context switches');
    sleep $IDLE_SECONDS;

    return _context_switches(@pids) - $before;
}

sub _added ($title, $count, $has_target = 1) {
    my $added =
        figure(($count->('one-schema') - $count->('plain')) / $REQUESTS, 2);

    return [ $title, $added, $has_target ? verdict('none', $added <= 0) : () ];
}

sub tables () {
    my $wake_ups = _wake_ups();

    return table(
        [qw(Measure Count Target)],
        _added('System calls added to a request',    \&_system_calls),
        _added('Allocations added outside its pool', \&_heap_calls),
        _added('Blocks added to its pool',           \&_pool_blocks, 0),
        [
            "Wake-ups of an idle nginx in $IDLE_SECONDS s",
            $wake_ups,
            verdict('none', !$wake_ups)
        ],
    );
}

1;
