package Bench::Throughput;

# Requests a second when the backend answers at once, and 256 connections
# compete for 16 seats.

use v5.36;

use APF::System   qw(run);
use Bench::Gates  qw(haproxy_gate nginx_gate);
use Bench::Report qw(check figure median ratio table verdict);
use Bench::Setup  qw(nginx tenant_zone);

my $SEATS       = 16;
my $CONNECTIONS = 256;
my $ROUNDS      = 7;
my $SECONDS     = $ENV{BENCH_SECONDS} // 2;

# The gates are compared with as many workers as nginx_gate() gives.
my @OTHER_WORKERS = (1, 4, 8, 16);

sub _rate ($gate) {
    my ($ok, $output) = run(
        qw(wrk -t1 --timeout 30s), "-c$CONNECTIONS",
        "-d${SECONDS}s",           '-HX-Tenant: one',
        "http://$gate->{address}/"
    );

    my ($rate) = $output =~ m{^Requests/sec:\s+(\d+)}m;

    check($ok && $rate && $output !~ /Non-2xx|Socket errors/, "wrk: $output");

    return $rate;
}

# The gates take turns, so that a change in the machine's load meets them all.
sub _rates (@gates) {
    my @rounds = map { [ map { _rate($_) } @gates ] } 1 .. $ROUNDS;

    return map {
        my $index = $_;

        median(map { $_->[$index] } @rounds)
    } keys @gates;
}

# Returns an unlimited gate and a limited one.
sub _pair ($backend, @options) {
    my $limited = nginx_gate(
        $backend, @options,
        http     => tenant_zone($SEATS, "queue_length=$CONNECTIONS"),
        location => 'apf api;'
    );

    check(
        $limited->{servers}->request(q{/})
            ->header('X-Kubernetes-PF-FlowSchema-UID'),
        'requests pass the module by'
    );

    return nginx_gate($backend, @options, module => 0), $limited;
}

sub _peer_row ($title, $theirs, $ours, $least) {
    return [
        $title, figure($theirs),
        ratio($ours, $theirs),
        verdict("at least $least", $ours >= $least * $theirs)
    ];
}

sub _workers_row ($workers, $unlimited, $ours) {
    return [
        $workers,      figure($unlimited),
        figure($ours), ratio($ours, $unlimited)
    ];
}

sub tables () {
    my $nginx   = nginx(module => 0, server => 'location / { empty_gif; }');
    my $backend = $nginx->start->address;

    my ($unlimited, $ours, $haproxy) =
        _rates(_pair($backend), haproxy_gate($backend, $SEATS));

    return table(
        [ 'Gate', 'Requests a second', 'nginx-apf to it', 'Target' ],
        [ 'nginx-apf', figure($ours) ],
        _peer_row('nginx with no limit', $unlimited, $ours, 0.9),
        _peer_row('HAProxy',             $haproxy,   $ours, 1.6),
        ),
        table(
        [ 'Workers', 'No limit', 'nginx-apf', 'Ratio' ],
        map { _workers_row($_, _rates(_pair($backend, workers => $_))) }
            @OTHER_WORKERS
        );
}

1;
