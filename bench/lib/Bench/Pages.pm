package Bench::Pages;

# What an operator asks of a small, a crowded and a large zone: how long each
# thing takes, and how long it keeps the zone's lock from the requests.

use v5.36;

use File::Temp ();
use List::Util qw(max pairs);

use APF::Loop     qw(now);
use APF::System   qw(read_file write_file);
use Bench::Report qw(check figure median table verdict);
use Bench::Setup  qw(built $MOST_SCHEMAS);
use Bench::Waiters;

my $REPEATS      = 3;
my $MOST_LOCK_MS = 2;

# Schemas and waiters.
my @ZONES = (
    '10 waiting'                 => [ 10,            10 ],
    '10,000 waiting'             => [ 10,            10_000 ],
    '10,000 schemas and waiting' => [ $MOST_SCHEMAS, 10_000 ],
);

# Each is given an nginx and the number of its waiters.
my @OPERATIONS = (
    'A scrape'               => _page('/metrics', qr/^\w+inqueue_requests/m),
    '`dump_priority_levels`' =>
        _page('/admin/dump_priority_levels', qr/^catch-all,/m),
    '`dump_queues`'                => _dump('dump_queues'),
    '`dump_requests` with details' =>
        _dump('dump_requests?includeRequestDetails=1'),
    q{The live page's data} => _page('/admin/status.json', qr/"catch-all"/),
    'A reload' => sub ($nginx, $) { check($nginx->reload, 'a reload failed') },
);

sub _body ($nginx, $target) {
    my $response = $nginx->request($target)->wait_for_end;

    check($response->is_complete && $response->status == 200,
        "$target answered " . $response->status);

    return $response->body;
}

sub _page ($target, $pattern) {
    return sub ($nginx, $) {
        check(scalar(_body($nginx, $target) =~ $pattern),
            "$target lacks $pattern");
    };
}

sub _dump ($name) {
    return sub ($nginx, $waiters) {
        my $lines = _body($nginx, "/admin/$name") =~ tr/\n//;

        check($lines > $waiters, "$name has $lines lines for $waiters waiters");
    };
}

# Returns, for each operation, what the instrument makes of its repeats.
sub _measure ($instrument, $schemas, $count) {
    my $waiters = Bench::Waiters->start($schemas, $count);

    # nginx says so when it is stopped while an old worker still has requests.
    $waiters->server->allow(qr/open socket .* left in connection|: aborting$/);

    my @figures = map {
        my $operation = $_->value;

        $instrument->(sub { $operation->($waiters->server, $count) });
    } pairs @OPERATIONS;

    check($waiters->total('WaitingRequests') == $count, 'waiters have gone');

    return \@figures;
}

sub _elapsed_ms ($operation) {
    my @ms;

    for (1 .. $REPEATS) {
        my $start = now();

        $operation->();
        push @ms, 1000 * (now() - $start);
    }

    return median(@ms);
}

# See bench/lock_timer.c.
sub _lock_ms ($operation) {
    my $path = $ENV{BENCH_LOCK_FILE};

    # Not write_file(), which would cut the file from under nginx's mapping.
    open my $file, '+<:raw', $path or check(0, "cannot open $path: $!");
    print {$file} pack 'Q', 0;
    close $file;

    $operation->() for 1 .. $REPEATS;

    my $ns = unpack 'Q', read_file($path);

    check($ns, 'the timer saw nobody take the lock');

    return $ns / 1e6;
}

# Returns a row for each operation: its title, and a figure for each zone.
sub _rows ($instrument) {
    my @columns = map { _measure($instrument, $_->value->@*) } pairs @ZONES;

    return map { [ $_->key, map { shift @$_ } @columns ] } pairs @OPERATIONS;
}

sub _time_row ($title, @ms) {
    return [ $title, map { figure($_, 1) } @ms ];
}

sub _lock_row ($title, @ms) {
    return [
        $title,
        (map { figure($_, 3) } @ms),
        verdict("at most $MOST_LOCK_MS", max(@ms) <= $MOST_LOCK_MS)
    ];
}

sub tables () {
    my @zones = map { $_->key } pairs @ZONES;
    my @times = _rows(\&_elapsed_ms);
    my $file  = File::Temp->new;

    local $ENV{TEST_APF_MODULE} = built('timed_module.so');
    local $ENV{BENCH_LOCK_FILE} = write_file("$file", pack 'Q', 0);

    return table([ 'Time, ms', @zones ], map { _time_row(@$_) } @times),
        table([ 'Longest hold of the lock, ms', @zones, 'Target' ],
        map { _lock_row(@$_) } _rows(\&_lock_ms));
}

1;
