package Bench::Fairness;

# Five overloads of 8 seats, through each gate.

use v5.36;

use List::Util qw(pairs uniq);

use Bench::Gates    qw(haproxy_gate nginx_gate);
use Bench::KubeGate qw(kube_gate);
use Bench::Overload;
use Bench::Report qw(figure percent quantile table verdict);
use Bench::Service;
use Bench::Setup qw(tenant_zone);

my $SEATS   = 8;
my $SECONDS = $ENV{BENCH_SECONDS} // 10;
my $WARM_UP = $SECONDS / 5;

sub _tenants ($count, $kind, $connections, $ms, %more) {
    return map {
        +{
            name        => "$kind$_",
            connections => $connections,
            ms          => $ms,
            %more
        }
    } 1 .. $count;
}

my @QUIET = _tenants(20, 'quiet', 1, 20, pause_ms => 400);

my @SCENARIOS = (
    flood   => [ _tenants(1, 'noisy', 300, 20), @QUIET ],
    herd    => [ _tenants(16, 'noisy', 30, 20), @QUIET ],
    unequal => [ _tenants(1, 'noisy', 300, 20), _tenants(1, 'modest', 6, 20) ],
    slow => [ _tenants(1, 'noisy', 100, 200), _tenants(1, 'modest', 100, 20) ],
    hog  => [
        _tenants(1, 'noisy',  30, 20_000, start_ms => 1000),
        _tenants(1, 'modest', 30, 20)
    ],
);

sub _in_front ($start, @arguments) {
    my $service = Bench::Service->new;

    return { $start->($service->address, @arguments)->%*, service => $service };
}

sub _module ($queuing) {
    return _in_front(
        \&nginx_gate,
        http     => tenant_zone($SEATS, $queuing),
        location => 'apf api;'
    );
}

sub _limit_conn () {
    return _in_front(
        \&nginx_gate,
        module => 0,
        http   => 'limit_conn_zone $http_x_tenant zone=each:1m;'
            . 'limit_conn_zone $server_port zone=all:1m;'
            . 'limit_conn_status 429; limit_conn_log_level info;',
        location => "limit_conn each @{[ $SEATS / 2 ]}; limit_conn all $SEATS;"
    );
}

sub _kube () {
    my @users = uniq map { $_->{name} } map { ref ? @$_ : () } @SCENARIOS;

    return kube_gate({ name => 'tenants', users => \@users });
}

# A flow's 400 places are those of a hand of 8 queues.
my @GATES = (
    'nginx-apf'          => sub { _module('queue_length=400') },
    'nginx-apf, sharded' => sub { _module('queues=64 hand_size=8') },
    'kube-apiserver'     => \&_kube,
    'HAProxy'            => sub { _in_front(\&haproxy_gate, $SEATS) },
    '`limit_conn`'       => \&_limit_conn,
);

sub _figures ($run) {
    my $seats = $run->seats(qr/./, $WARM_UP, $SECONDS);
    my @ms    = map { 1000 * $_->{delay} }
        grep { $_->{from} > $WARM_UP } $run->calls(qr/quiet/);

    return {
        busy  => $seats / $SEATS,
        share => $run->seats(qr/modest/, $WARM_UP, $SECONDS) / $seats,
        @ms ? (p50 => quantile(0.5, @ms), p99 => quantile(0.99, @ms)) : (),
    };
}

sub _measure ($title, $start) {
    my $gate = { $start->()->%*, title => $title, most_seats => $SEATS };

    return {
        title => $title,
        map {
            $_->key =>
                _figures(Bench::Overload->play($gate, $SECONDS, $_->value->@*))
        } pairs @SCENARIOS
    };
}

sub _row ($title, $scenario, $key, $format, @results) {
    return [
        "\u$scenario: $title",
        map { $format->($_->{$scenario}{$key}) } @results
    ];
}

sub _scenario_rows ($scenario, @results) {
    my @rows =
        defined $results[0]{$scenario}{p99}
        ? (
        [ 'median delay, ms', p50 => \&figure ],
        [ 'p99 delay, ms',    p99 => \&figure ]
        )
        : [ 'share', share => sub ($share) { figure($share, 2) } ];

    return map { _row($_->[0], $scenario, $_->@[ 1, 2 ], @results) } @rows,
        [ 'seats busy', busy => \&percent ];
}

sub _delay_target ($scenario, $ours, $theirs, $most) {
    my ($our_ms, $their_ms) = map { $_->{$scenario}{p99} } $ours, $theirs;

    return [
        "\u$scenario: p99 delay, to kube-apiserver's",
        figure($our_ms / $their_ms, 3),
        verdict("at most $most", $our_ms <= $most * $their_ms)
    ];
}

sub _share_target ($scenario, $ours, $least, $most = undef) {
    my $share = $ours->{$scenario}{share};

    return [
        "\u$scenario: share",
        figure($share, 3),
        verdict(
            $most ? "$least to $most" : "at least $least",
            $share >= $least && $share <= ($most // 1)
        )
    ];
}

sub _targets ($ours, $kube) {
    return table(
        [qw(nginx-apf Ratio Target)],
        _delay_target(flood => $ours, $kube, 1),
        _delay_target(herd  => $ours, $kube, 0.05),
        _share_target(unequal => $ours, 0.47, 0.53),
        _share_target(slow    => $ours, 0.47, 0.53),
        _share_target(hog     => $ours, 0.45),
    );
}

sub tables () {
    my @results = map { _measure(@$_) } pairs @GATES;

    return table(
        [ 'Overload', map { $_->{title} } @results ],
        map { _scenario_rows($_->key, @results) } pairs @SCENARIOS
        ),
        _targets(@results[ 0, 2 ]);
}

1;
